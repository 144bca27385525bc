#!/usr/bin/env bash
# A call is promoted exactly where the link proves that taking the target's address is harmless, and
# an interposable body never runs in place of its interposer. Each case is built with in-process
# backends and through `thinprof cc`, whose backends are distributed.
source "$(dirname "$0")/../lib.sh"

cat >caller.c <<'END'
__attribute__((noinline)) int dispatch(int (*callback)(int), int x) {
    return callback(x) + 1;
}
END
printf 'dispatch:200000:100000\n 1: 100000 target:100000\n' >without-samples.prof
printf 'dispatch:200000:100000\n 1: target:100000\n  1: 100000\n' >context.prof

# build_with MODE PROFILE CLANG_ARGUMENT...
build_with() {
    local command=(clang -O2 -flto=thin -fuse-ld=lld -L. "-Wl,-rpath,$work") flags
    if [[ $1 == cc ]]; then
        thinprof cc --profile "$2" -- "${command[@]}" "${@:3}"
    else
        thinprof flags --compile --link --lines --compiler clang --profile "$2" >flags.txt
        mapfile -t flags <flags.txt
        "${command[@]}" "${flags[@]}" "${@:3}"
    fi
}

# write_target SPECIFIERS: target() multiplies by 12345, which is easy to find in machine code.
write_target() {
    printf '%s int target(int x) {\n    return x * 12345;\n}\n' "$1" >target.c
    echo 'int (*get_target(void))(int) { return target; }' >>target.c
}

disassemble_dispatch() { llvm-objdump -d --disassemble-symbols=dispatch "$1" >dispatch.s; }

assert_output() {
    "${@:2}" >output || fail "$2 failed"
    assert_equal "$(<output)" "$1"
}

cat >main.c <<'END'
#include "caller.c"
int printf(const char *, ...), (*get_target(void))(int);
int main(int argc, char **argv) { printf("%d\n", dispatch(get_target(), argc)); }
END

# A function that cannot be imported is still promoted to if another module of the link defines it.
test_defined_in_link() {
    write_target "$2 __attribute__((noinline))"
    build_with "$1" without-samples.prof "${@:3}" main.c target.c -o program
    assert_output 12346 ./program
    disassemble_dispatch program
    assert_has dispatch.s '<target[.>]'
    llvm-nm program >symbols
    assert_lacks symbols thinprof
}

# In a non-PIC executable, taking the address of a library's function would make a PLT entry its
# canonical address. That is an error for a protected symbol, and -Bsymbolic-functions ignores it.
echo 'int target(int); int (*observe_target(void))(int) { return target; }' >observer.c
clang -fPIC -shared observer.c -o libobserver.so
cat >compare.c <<'END'
#include "caller.c"
int printf(const char *, ...), target(int), (*get_target(void))(int), (*observe_target(void))(int);
int main(int argc, char **argv) {
    printf("%d %d\n", get_target() == observe_target(), dispatch(get_target(), argc) + target(argc));
}
END
test_defined_in_library() {
    write_target "$2"
    clang -fPIC -shared -fuse-ld=lld -Wl,-Bsymbolic-functions target.c -o libtarget.so
    build_with "$1" context.prof -fno-pic -no-pie "${@:3}" compare.c -ltarget -lobserver -o program
    assert_output '1 24691' ./program
}

# The only reference to an undefined function is bound lazily, or is removed by LTO.
cat >optional.c <<'END'
#include "caller.c"
extern const int has_target;
int target(int);
static int identity(int x) { return x; }
int (*volatile hook)(int) = identity;
int run(int x) { return has_target ? target(x) : dispatch(hook, x); }
END
echo 'const int has_target = 0;' >config.c
printf '%s\n' 'int printf(const char *, ...), run(int); int main(void) { printf("%d\n", run(6)); }' >run.c
test_undefined() {
    build_with "$1" context.prof optional.c config.c run.c -o program
    assert_output 7 ./program
    build_with "$1" context.prof -fPIC -shared optional.c -o liboptional.so
    clang -fuse-ld=lld -Wl,--allow-shlib-undefined,-z,lazy run.c config.c ./liboptional.so -o program
    assert_output 7 ./program
}

# The library inlines its own target(), which must run only for a pointer to that very body.
cat >interposer.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
int dispatch(int (*)(int), int);
int target(int x) { return 500; }
int main(void) {
    int (*library_target)(int) = dlsym(dlopen("./libinterposed.so", RTLD_LAZY), "target");
    printf("%d %d\n", dispatch(target, 1), dispatch(library_target, 1));
}
END
test_interposed() {
    write_target ''
    cat caller.c target.c >single_module.c
    build_with "$1" context.prof -fPIC -shared "${@:2}" -o libinterposed.so
    disassemble_dispatch libinterposed.so
    assert_has dispatch.s 0x3039
    clang -fuse-ld=lld interposer.c ./libinterposed.so -o program
    assert_output '501 12346' ./program
}

# With --wrap, the symbol denotes a function that has a side effect, unlike the one that LLVM sees.
cat >wrapped.c <<'END'
int printf(const char *, ...), dispatch(int (*)(int), int), target(int), wrapper_call_count;
int __wrap_target(int x) { return ++wrapper_call_count; }
int main(int argc, char **argv) {
    int (*volatile callback)(int) = target;
    int result = dispatch(callback, argc);
    printf("%d %d\n", result, wrapper_call_count);
}
END
test_wrapped() {
    printf '__attribute__((noinline)) int target(int x) {\n    return 7;\n}\n' >target.c
    cat caller.c target.c >single_module.c
    build_with "$1" context.prof -Wl,--wrap=target wrapped.c "${@:2}" -o program
    assert_output '2 1' ./program
}

for mode in flags cc; do
    test_defined_in_link $mode ''
    test_defined_in_link $mode static -fno-pic -no-pie
    test_defined_in_link $mode '' -fPIC
    test_defined_in_library $mode ''
    test_defined_in_library $mode '__attribute__((visibility("protected")))'
    test_undefined $mode
    test_interposed $mode single_module.c
    test_interposed $mode caller.c target.c
done

# An inline definition does not show that the link defines the function.
printf 'extern inline __attribute__((gnu_inline)) int target(int x) {\n    return x * 12345;\n}\n' >inline.h
test_defined_in_library flags '' -include inline.h

test_wrapped flags single_module.c
test_wrapped cc caller.c target.c
