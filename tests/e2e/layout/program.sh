# shellcheck shell=bash disable=SC2154 # lib.sh sets here
# A program for the tests of --layout. Its argument selects which way the branches of `classify` go,
# so a profile of one argument gives a bad layout for the other. `idle` never runs. Source it after
# lib.sh.
source "$here/../record/tracing.sh"

((LLVM_VERSION >= 22)) || skip "LLVM $LLVM_VERSION has no layout relink"

cat >main.c <<'EOF'
#include <stdio.h>
#include <stdlib.h>
int classify(int), scale(int), idle(int);
volatile int sink;
__attribute__((noinline)) void add(int x) { sink += x; }
__attribute__((noinline)) void mix(int x) { sink ^= x; }
int main(int argc, char **argv) {
    int mode = atoi(argv[1]), sum = 0;
    for (int i = 0; i < 3000; i++)
        sum += classify(mode + i % 100 / 99) + scale(i);
    printf("%d %d\n", argc > 2 ? idle(sum) : sum, sink);
}
EOF
cat >classify.c <<'EOF'
#include <stdio.h>
#include <stdlib.h>
void add(int), mix(int);
__attribute__((noinline)) int classify(int x) {
    if (x & 2)
        add(x);
    else
        mix(x + 1);
    if (x & 4)
        mix(x);
    if (x > 99) {
        printf("%d is above %d by %d\n", x, 99, x - 99);
        printf("%d %d %d\n", x * 3, x * 5, x * 7);
        fflush(stdout);
        abort();
    }
    add(1);
    return x;
}
EOF
cat >scale.c <<'EOF'
void add(int);
__attribute__((noinline)) int scale(int x) {
    if (x % 3)
        add(x);
    return x * 5;
}
EOF
echo '__attribute__((noinline)) int idle(int x) { return x * 3; }' >idle.c

# record_run PROFILE COMMAND...
record_run() { thinprof record -q --method trace -o "$1" -- "${@:2}" >/dev/null 2>messages; }

thinprof cc --recordable -- clang -O2 main.c classify.c scale.c idle.c -o plain
record_run p.prof ./plain 0
expected_output=$(./plain 6)

# count_taken_jumps PROGRAM: records it with the argument 6, into PROGRAM.prof.
count_taken_jumps() {
    record_run "$1.prof" "./$1" 6
    thinprof show "$1.prof" | awk '$1 == "jump" { sum += $NF } END { print sum }'
}

# print_code PROGRAM FUNCTION: its instructions, without addresses.
print_code() {
    local start size
    read -r start size _ < <(llvm-nm --print-size "$1" | grep " $2$")
    llvm-objdump -d --no-show-raw-insn --no-leading-addr "$1" \
        --start-address="0x$start" --stop-address=$((0x$start + 0x$size)) |
        sed -E '1,/>:$/d; s/-?0x[0-9a-f]+ ?(<|\(%rip)/\1/; s/#.*//'
}

# assert_laid_out PROGRAM: it computes the same, and the error path of `classify` has left it.
assert_laid_out() {
    assert_equal "$("./$1" 6)" "$expected_output"
    llvm-nm "$1" >symbols
    assert_has symbols 'classify\.cold$'
    assert_equal "$(print_code "$1" classify)" "${expected_code:=$(print_code "$1" classify)}"
}
