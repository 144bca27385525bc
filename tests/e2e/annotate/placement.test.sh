#!/usr/bin/env bash
# The plugin's block placement: hot jumps are replaced by their targets, an indirect jump is no
# fall-through, and the handlers of an interpreter keep their frequencies.
source "$(dirname "$0")/build.sh"

((LLVM_VERSION >= 21)) || skip "a plugin cannot add machine passes before LLVM 21"
[[ $(uname -m) == x86_64 ]] || skip "the test reads x86-64 instructions"

opcodes=({0..19})
{
    for opcode in "${opcodes[@]}"; do echo "int step$opcode(int x) { return x * 3 + $opcode; }"; done
    cat <<'END'
#include <stdio.h>
int run(const char *);
int main(void) { printf("%d\n", run((char[]){7, 19, 2, 12, 7, 20})); }
END
} >steps.c
clang -O1 -fPIC -c steps.c

# write_profile OPCODE=COUNT...: the handler of opcode N is at line offset N + 2.
write_profile() {
    local -A counts=()
    local assignment opcode total=0
    for assignment; do
        counts[${assignment%=*}]=${assignment#*=}
        total=$((total + ${assignment#*=}))
    done
    printf 'run:%d:1000\n' $((total * 3))
    for opcode in "${opcodes[@]}"; do
        printf ' %d: %d step%d:%d\n' $((opcode + 2)) "${counts[$opcode]:-0}" "$opcode" "${counts[$opcode]:-0}"
    done
} >profile

# build_listing [LINK_FLAG...]: builds run.c, checks its result and disassembles it.
build_listing() {
    select_flags --profile profile
    compile_source run.c
    link_program run.o steps.o -Wl,-mllvm=-verify-machineinstrs "$@"
    assert_prints $'1141\na=0 b=0 c=0 d=0'
    llvm-objdump -d --no-show-raw-insn --disassemble-symbols=run program >listing
}

count_indirect_jumps() { grep -c 'jmpq.\*' listing; }

# A switch of this size is not duplicated by LLVM. Three hot handlers need three dispatches: one
# falls through into the original, and the others get a copy.
{
    printf 'int step%d(int);\n' "${opcodes[@]}"
    echo 'int run(const char *code) {'
    echo '    for (int x = 0;;) switch (*code++) {'
    for opcode in "${opcodes[@]}"; do echo "    case $opcode: x = step$opcode(x); break;"; done
    echo '    case 20: return x;'
    echo '    default: __builtin_unreachable();'
    echo '} }'
} >run.c
write_profile 7=400000 12=300000 19=200000
build_listing
assert_equal "$(count_indirect_jumps)" 3
# Had the dispatch been placed before its hottest target, that handler would need a jump to it.
assert_lacks <(grep -A2 'callq.*<step7>' listing) 'jmp[[:space:]]'
build_listing -Wl,-mllvm=-enable-ext-tsp-block-placement=false
assert_equal "$(count_indirect_jumps)" 1

# A dispatch whose inline assembly defines a symbol is not duplicated.
sed -i 's/switch (\*code++)/switch (({ __asm__ volatile("dispatch: nop"); *code++; }))/' run.c
select_flags --profile profile
compile_source run.c
link_program run.o steps.o
assert_prints $'1141\na=0 b=0 c=0 d=0'

# LLVM copies a computed goto into each handler, which makes the loop irreducible.
{
    printf 'int step%d(int);\n' "${opcodes[@]}"
    echo 'int run(const char *code) {'
    echo "    static void *labels[] = {$(printf '&&l%d, ' "${opcodes[@]}")&&end}; int x = 0; goto *labels[*code++];"
    for opcode in "${opcodes[@]}"; do echo "l$opcode: x = step$opcode(x); goto *labels[*code++];"; done
    echo 'end: return x; }'
} >run.c
write_profile 7=400000 12=40000 19=200000 2=4000
build_listing
assert_equal "$(grep -o 'step[0-9]*' listing | sed -n 1,4p | xargs)" 'step7 step19 step12 step2'

# The alignment that the source requests stays at the top of its loop.
cat >run.c <<'END'
int step7(int), step19(int);
int run(const char *code) { int x = 0;
    [[clang::code_align(128)]] do {
        if (*code > 10) x = step7(x);
        x = step19(x); } while (*++code != 20);
    return x > 0 ? 1141 : 0; }
END
printf '%s\n' run:3000000:1000 ' 1: 1000000' ' 2: 1000000' ' 2.1: 100000 step7:100000' \
    ' 3: 900000 step19:900000' ' 4: 1000' >profile
base+=(-std=c23)
build_listing
loop_start=$(awk '$2 ~ /^j/ && $3 < "0x" $1 { print $3 }' listing | sort | sed -n 1p)
assert_equal $((loop_start % 128)) 0

# On AArch64, a block that precedes a shrink-wrapped prologue would be unwound without its frame.
{
    echo 'int step(int);'
    echo 'int run(int x) {'
    echo '    if (x == 0) return 0;'
    echo '    switch (x = step(x)) {'
    echo '    case 0: do x = step(x) + 1; while (x & 1); break;'
    for opcode in {1..13}; do echo "    case $opcode: x = step(x) * ${opcode}1; break;"; done
    echo '    } return x; }'
} >run.c
printf '%s\n' run:3000000:100000 ' 1: 100000' ' 2: 1000 step:1000' ' 3: 1000000 step:1000000' \
    ' 3.2: 1000000' ' 17: 100000' >profile
select_flags --profile profile
clang --target=aarch64-linux-gnu -O2 "${compile_flags[@]}" -fno-lto -S run.c -o listing
assert_equal "$(grep -m1 -Eo 'cfi_offset w30|bl\sstep' listing)" 'cfi_offset w30'
