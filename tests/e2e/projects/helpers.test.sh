#!/usr/bin/env bash
# A project's generators and tests have no samples, but do not warn about the profile.
source "$(dirname "$0")/../lib.sh"
((LLVM_VERSION >= 22)) || skip "LLVM $LLVM_VERSION has no such warning"

echo 'int scale(int value) { return value * 3; }' >scale.c
echo 'int get_version(void) { return 1; }' >version.c
echo 'int main(void) { return 0; }' >generator.c
echo 'int get_version(void); int check(void) { return get_version(); } int main(void) { return !check(); }' >test.c
printf 'scale:1000:1000\n 0: 1000\n' >profile
cc=(thinprof cc --profile profile -- clang -O2)

# assert_warning_count COUNT LINK_ARGUMENT...
assert_warning_count() {
    "${cc[@]}" "${@:2}" -o program 2>messages
    assert_equal "$(grep_or_empty -c 'warning: program: under 1% of the samples' messages)" "$1"
}

# A generator is linked before the library, and has too few functions to be the profiled program.
assert_warning_count 0 generator.c

# A test uses only cold functions of the library that has the samples.
"${cc[@]}" -fPIC -c scale.c version.c test.c
"${cc[@]}" -shared -s scale.o version.o -o libshared.so
llvm-ar rcT libstatic.a scale.o version.o
assert_warning_count 0 test.o ./libshared.so
assert_warning_count 0 test.o -L. -lstatic
assert_warning_count 0 test.o -L. -l:libshared.so -fuse-ld=bfd

# Earlier links do not affect the warning.
assert_warning_count 1 test.o version.o
assert_warning_count 1 test.o version.o -fuse-ld=bfd
