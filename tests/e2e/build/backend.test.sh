#!/usr/bin/env bash
# Backends that run apart from the link give the program that an in-process link gives.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

write_program
write_profile a.prof 900 100
write_profile b.prof 100 900
read_flags --profile a.prof
compile_all clang "${cflags[@]}" -g
echo 'int unused(void) { return 1; }' >unused.c
clang "${cflags[@]}" -c unused.c

# Linked with a newer profile, so that the test fails if a backend skips postlink.
link_all older clang "${ldflags[@]}"
read_flags --profile b.prof
link_all in-process clang "${ldflags[@]}"
assert_differ older in-process

run_backends() {
    local module
    for module in "$@"; do
        thinprof backend --profile b.prof -- clang -O2 -fPIE -c -x ir "$module.o" \
            "-fthinlto-index=$module.o.thinlto.bc" -o "$module.native.o"
    done
}

disassemble_objects() { llvm-objdump -d --no-addresses --no-show-raw-insn "${modules[@]/%/.native.o}"; }

link_all none clang -O2 -flto=thin -fuse-ld=lld -Wl,--thinlto-index-only \
    -Wl,--start-lib unused.o -Wl,--end-lib
zero_counts
run_backends "${modules[@]}" unused
llvm-nm --quiet unused.native.o >symbols
assert_lacks symbols unused
clang -fuse-ld=lld "${modules[@]/%/.native.o}" -o separate
# lld orders the symbols of native inputs differently.
assert_equal "$(llvm-objdump -d - <separate)" "$(llvm-objdump -d - <in-process)"
cp in-process full-link
zero_counts
run_backends "${modules[@]}"
assert_equal "$(count_backends)" 0
disassemble_objects >with-lld
thinprof cc --profile b.prof -- clang -O2 -fPIE -c left.o -fthinlto-index=left.o.thinlto.bc -o x.o
assert_same x.o left.native.o

for linker in bfd gold; do
    if ! command -v "ld.$linker" >/dev/null; then
        skip_part "ld.$linker is not installed"
        continue
    fi
    rm ./*.thinlto.bc ./*.native.o
    link_all none clang -O2 -flto=thin "-fuse-ld=$linker" -Wl,-plugin-opt=thinlto-index-only
    run_backends "${modules[@]}"
    assert_equal "$(disassemble_objects)" "$(<with-lld)"
    clang "-fuse-ld=$linker" "${modules[@]/%/.native.o}" -o "$linker"
    assert_runs "$linker"
    llvm-readelf --sections "$linker" >sections
    assert_lacks sections thinprof
done

# As in clang, the output may be the standard output, also through a symbolic link.
idle_backend=(thinprof backend --profile b.prof -O2 idle.o -fthinlto-index=idle.o.thinlto.bc)
"${idle_backend[@]}" -o expected.o
ln -s /proc/self/fd/1 stdout
for output in - stdout; do
    "${idle_backend[@]}" -o "$output" >redirected.o
    assert_same redirected.o expected.o
done

assert_fails "is not the shard of idle.o" \
    thinprof backend -O2 idle.o -fthinlto-index=left.o.thinlto.bc -o x.o
assert_fails "idle.c: not a ThinLTO index shard" thinprof backend idle.o -fthinlto-index=idle.c -o x.o
assert_fails "'-gsplit-dwarf' is not supported" \
    thinprof backend -gsplit-dwarf idle.o -fthinlto-index=idle.o.thinlto.bc -o x.o

# Options that clang's driver translates for a link reach the backend too.
cat >matrix.c <<'EOF'
typedef float matrix __attribute__((matrix_type(2, 2)));
void multiply(matrix *a, matrix *b) { *a = *a * *b; }
EOF
matrix_options=(-O3 -fenable-matrix -fstack-size-section -fPIC)
clang "${cflags[@]}" "${matrix_options[@]}" -c matrix.c
clang "${ldflags[@]}" "${matrix_options[@]}" -shared matrix.o -o in-process.so
clang -O3 -flto=thin -fuse-ld=lld -shared -Wl,--thinlto-index-only matrix.o
thinprof backend --profile b.prof -- clang "${matrix_options[@]}" -c -x ir matrix.o \
    -fthinlto-index=matrix.o.thinlto.bc -o matrix.native.o
clang -fuse-ld=lld -shared matrix.native.o -o separate.so
assert_equal "$(llvm-objdump -d -s -j .text -j .stack_sizes - <separate.so)" \
    "$(llvm-objdump -d -s -j .text -j .stack_sizes - <in-process.so)"

if ((LLVM_VERSION < 22)); then
    skip_part "lld $LLVM_VERSION cannot distribute backends"
    exit 0
fi

# DTLTO, whose names for archive members hold a process id.
distribute=("-fthinlto-distributor=$THINPROF" -Xthinlto-distributor=distribute)
llvm-ar rc sides.a left.o right.o unused.o
for variant in "-pie" "-no-pie -O3 -Wl,-mllvm,-align-all-functions=6" "-shared" "-r"; do
    read -ra options <<<"$variant"
    inputs=(main.o idle.o sides.a "${options[@]}")
    [[ $variant != -shared ]] || inputs=(sides.a -u left -shared)
    clang "${ldflags[@]}" "${inputs[@]}" -o in-process
    clang "${ldflags[@]}" "${distribute[@]}" "${inputs[@]}" -o distributed
    assert_same distributed in-process
    zero_counts
    clang "${ldflags[@]}" "${distribute[@]}" "${inputs[@]}" -o again
    assert_same again in-process
    assert_equal "$(count_backends)" 0
done

# With build options of its own, the distributor needs no other flags.
standalone=(clang -O2 -flto=thin -fuse-ld=lld "${distribute[@]}" -Xthinlto-distributor=--profile=b.prof)
link_all distributed "${standalone[@]}" -Xthinlto-distributor=--summaries=direct
assert_same distributed full-link
assert_fails "older profile" link_all distributed "${standalone[@]}" -Wl,--thinlto-cache-dir=lto-cache
assert_fails "unexpected operand 'second'; clang splits" \
    link_all distributed "${standalone[@]}" -Xthinlto-distributor=--engine-arg=--sshlogin=first,second
read_flags --profile b.prof --summaries wrapped
link_all distributed clang "${ldflags[@]}" "${distribute[@]}"
diff -r direct wrapped

write_failing_module
assert_fails "failing.o.*no_such_instruction" "${standalone[@]}" failing.o -o failed
[[ ! -e failed ]] || fail "a failed link left a program"

echo 'int main(void) { __asm__(".warning \"text\""); }' >warning.c
clang -O2 -flto=thin -c warning.c
for _ in cold warm; do
    assert_fails "ld.lld: error: warning.o <inline asm>" "${standalone[@]}" warning.o -Wl,--fatal-warnings
done

# The assembler reads these files only in the backend, so no key covers them.
cat >embed.c <<'EOF'
#include <stdio.h>
extern const char text[];
__asm__(".pushsection .rodata\ntext: .incbin \"text\"\n.byte 0\n.popsection");
int number(void);
int main(void) { printf("%s %d\n", text, number()); }
EOF
cat >number.c <<'EOF'
extern const int value;
__attribute__((noinline)) int number(void) {
    __asm__(".pushsection .rodata\n.p2align 2\nvalue: .include \"value.s\"\n.popsection");
    return value;
}
EOF
for version in 1 2; do
    printf 'text%d' $version >text
    echo ".long $version" >value.s
    thinprof cc -- clang -O2 -fvisibility=hidden embed.c number.c -o embed
    assert_equal "$(./embed)" "text$version $version"
done
llvm-readelf -S embed >sections
assert_lacks sections thinprof
