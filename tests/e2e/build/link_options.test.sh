#!/usr/bin/env bash
# A link through `thinprof cc` has the output, diagnostics and exit status of a link in process.
# THINPROF_TEST_SEED and THINPROF_TEST_CASES extend the random part.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

((LLVM_VERSION >= 22)) || skip "lld $LLVM_VERSION cannot distribute backends"

write_program
write_profile p.prof 900 100
read_flags --profile p.prof
cc=(thinprof cc --profile p.prof -- clang -O2 -fuse-ld=lld)
compile_all clang "${cflags[@]}" -fPIC
echo '__attribute__((used)) void fill(void (*f)(char *)) { char b[9000]; f(b); }' >large_frame.c
echo '__attribute__((used)) void warn(void) { __asm__(".warning \"text\""); }' >asm_warning.c
clang "${cflags[@]}" -fPIC -Wframe-larger-than=1000 -c large_frame.c asm_warning.c
llvm-ar rc sides.a left.o right.o
llvm-ar rcT thin.a left.o right.o
echo '{ main; left; };' >symbols.map

# compare_link ROUTE ARGUMENT...: ROUTE is a regular expression for the launcher's debug log.
compare_link() {
    local expected_status=0 actual_status=0
    rm -f program expected
    clang "${ldflags[@]}" "${@:2}" -o program >expected.log 2>&1 || expected_status=$?
    [[ ! -e program ]] || mv program expected
    THINPROF_DEBUG=1 "${cc[@]}" "${@:2}" -o program >log 2>&1 || actual_status=$?
    assert_has log "debug: program: $1"
    sed '/^thinprof: debug: /d; /under 1% of the samples/d' log | diff expected.log - || fail "the diagnostics differ"
    assert_equal $actual_status $expected_status
    [[ ! -e expected && ! -e program ]] || assert_same program expected
}

# Warnings come back on a cache hit, in the style that the link asks for.
objects=("${modules[@]/%/.o}")
compare_link "5 of 5 backends" "${objects[@]}" large_frame.o
assert_has log "ld.lld: warning: .*stack frame size"
compare_link "0 of 5 backends" "${objects[@]}" large_frame.o -Wl,--color-diagnostics
compare_link "0 of 5 backends" "${objects[@]}" large_frame.o -Wl,-w,--fatal-warnings
compare_link ".*a backend reported an error" "${objects[@]}" large_frame.o -Wl,--fatal-warnings

# A cached warning does not name the path that the module had in another link.
compare_link ". of 1 backends" -shared asm_warning.o
cp asm_warning.o moved.o
compare_link "1 of 1 backends" -shared moved.o

# DTLTO renames archive members, and cannot store a name that is not ASCII.
llvm-ar rc warning.a asm_warning.o
compare_link ".*a diagnostic names a module" -shared -Wl,-u,warn warning.a
compare_link ".*printed the name of an object" -shared -Wl,-u,left,-z,defs sides.a
compare_link ".*'-M' uses the names of objects" main.o idle.o sides.a -Wl,-M
cp left.o größe.o
llvm-ar rc accented.a größe.o
compare_link ".*not ASCII" main.o idle.o right.o accented.a

# LLVM's options: in two arguments, in a response file that changes, and with direct output.
compare_link "1 of 1 backends" -shared idle.o -Wl,-plugin-opt,-align-all-functions=8
for alignment in 5 6; do
    echo "-align-all-functions=$alignment" >llvm.rsp
    compare_link "1 of 1 backends" -shared idle.o -Wl,-mllvm=@llvm.rsp
done
compare_link ".*not a diagnostic" -shared idle.o -Wl,-plugin-opt=mcpu=x86-64,-mllvm,-mattr=+nosuch,--threads=1
compare_link ".*do not reproduce '--no-such-option'" idle.o -Wl,--no-such-option

# Targets with mapping symbols.
for target in aarch64-linux-gnu riscv64-linux-gnu; do
    clang "${cflags[@]}" --target=$target -fPIC -c left.c -o cross.o
    compare_link "1 of 1 backends" --target=$target -nostdlib -shared cross.o
done

# A pipe can be read only once.
THINPROF_DEBUG=1 "${cc[@]}" -shared idle.o -Wl,--version-script=/dev/stdin -o program \
    < <(echo '{ local: *; };') 2>log
assert_has log "is a pipe"

python3 "$here/link_differential.py" "${THINPROF_TEST_SEED:-1}" "${THINPROF_TEST_CASES:-12}"
