#!/usr/bin/env bash
# A profile that names a dead function with undefined references does not break the link.
source "$(dirname "$0")/../lib.sh"
((LLVM_VERSION >= 22)) || skip "LLVM $LLVM_VERSION supports only ThinLTO with lld"

cat >main.c <<'END'
int dispatch(int (*)(int), int), get_length(int);
static int retained __attribute__((used, section("registry"))) = 7;
extern int __start_registry[] __attribute__((weak));
int (*volatile pointer)(int) = get_length;
int main(int argc, char **argv) { return dispatch(pointer, argc) + *__start_registry != 9; }
END
cat >dispatch.c <<'END'
int call_undefined(int);
const char *volatile text = "1";
__attribute__((noinline)) int dispatch(int (*target)(int), int x) {
    return target(x) + 1;
}
int get_length(int x) { return x * __builtin_strlen(text); }
int dead_neighbour(int x) { return call_undefined(x) + 1; }
END
echo 'int call_undefined(int); int dead_remote(int x) { return call_undefined(x) + 2; }' >remote.c
echo 'int undefined(int); __attribute__((noinline)) int call_undefined(int x) { return undefined(x); }' >callee.c
sources=(main.c dispatch.c remote.c callee.c)

# write_profile DEAD_TARGET
write_profile() {
    printf 'dispatch:9000:9000\n 1: 9000 %s:5000 get_length:4000\n' "$1" >profile
    printf '%s:5000:5000\n 0: 5000\nget_length:4000:4000\n 0: 4000\n' "$1" >>profile
}

# build_and_run OPTION...: leaves the link's messages in the file `messages`.
build_and_run() {
    rm -rf summaries
    thinprof cc --profile profile --summaries summaries -- clang -O2 "$@" "${sources[@]}" -o program \
        2>messages || fail "$(<messages)"
    ./program || fail "$*: the program computes another result"
}

count_promotions() { thinprof show summaries/modules/*.postlink | grep_or_empty -c 'decision .* promotion done'; }

# Where the caller's module can tell, only the dead target is not promoted.
write_profile dead_neighbour
build_and_run -fno-lto -ffunction-sections -Wl,--gc-sections
assert_equal "$(<messages) $(count_promotions)" " 1"
# Nor is one that needs libm or libatomic, even if only the code generator creates the call.
cp dispatch.c original.c
for expression in '__builtin_fmod(x, *text)' '__builtin_nan(text)' '__atomic_load_n((__int128 *)text, 5)' \
    '({ struct { long a[4]; } v; __atomic_load((typeof(v) *)text, &v, 5); v.a[1]; })'; do
    sed "s/return call_undefined(x)/return ${expression//&/\\&}/" original.c >dispatch.c
    build_and_run -fno-lto -fno-math-errno -w -ffunction-sections -Wl,--gc-sections
    assert_equal "$(<messages) $(count_promotions)" " 1"
done
mv original.c dispatch.c
write_profile dead_remote
build_and_run -flto=full
assert_equal "$(<messages) $(count_promotions)" " 1"

# The thin link keeps the target and its callees, so the link runs again.
for linker in "" bfd gold; do
    build_and_run ${linker:+"-fuse-ld=$linker"}
    assert_has messages '^thinprof: warning: program: linked with --gc-sections and without promotion'
    assert_equal "$(wc -l <messages) $(count_promotions)" "1 0"
done
assert_equal "$(thinprof replay --summaries summaries --json | jq .identical)" true

# With --summaries, a link with `flags` has the linker wrapper too.
thinprof flags --compile --link --compiler clang --profile profile --summaries summaries >options.rsp
clang -O2 -flto=thin -fuse-ld=lld @options.rsp "${sources[@]}" -o program 2>messages || fail "$(<messages)"
assert_has messages 'linked with --gc-sections and without promotion'
./program || fail "the link with flags computes another result"

# The error of a live reference is printed once, and dead native code stays an error.
cc=(thinprof cc --profile profile -- clang -O2)
assert_fails 'undefined symbol: undefined' "${cc[@]}" "${sources[@]}" -Wl,-u,dead_remote
assert_equal "$(grep -c 'undefined symbol' failure)" 1
assert_fails 'undefined symbol: undefined' "${cc[@]}" -fno-lto -ffunction-sections "${sources[@]}"
