#!/usr/bin/env bash
# --recordable and a recorded profile rename static functions. Code that refers to one by its name in
# an attribute or in assembly still builds.
source "$(dirname "$0")/../lib.sh"
source "$here/tracing.sh"

cat >attributes.c <<'END'
#warning printed once
static int triple(int x) { return 3 * x; }
static void *resolve(void) { return triple; }
int aliased(int) __attribute__((alias("triple")));
int resolved(int) __attribute__((ifunc("resolve")));
END
cat >assembly.c <<'END'
__attribute__((used)) static int add_one(int x) { return x + 1; }
__attribute__((used)) static int add_two(int x) { return x + 2; }
__attribute__((used)) static int unmentioned(int x) { return x + 3; }
__asm__(".text\n.globl from_module\nfrom_module: jmp add_one\n");
__attribute__((naked)) int from_function(int x) { __asm__("jmp add_two"); }
__attribute__((used)) static int add_ten(int x) { return x + 10; }
static int negate(int x) { return -x; }
static int weak(int) __attribute__((weakref("add_ten")));
extern int labelled(int) __asm__("negate");
int from_declarations(int x) { return weak ? weak(x) + labelled(x) + negate(x) : 0; }
END
# In C++ the source's name is another symbol, here one that the assembly defines.
cat >mangled.cpp <<'END'
__attribute__((used)) static int from_cpp(int x) { return x + 4; }
__asm__(".text\n.globl from_cpp\nfrom_cpp: jmp _ZL8from_cppi\n");
END
cat >main.c <<'END'
int aliased(int), resolved(int), from_module(int), from_function(int), from_cpp(int), from_declarations(int);
int main(void) { return from_declarations(1) != 9 || aliased(1) + resolved(2) + from_module(3) + from_function(4) + from_cpp(5) != 28; }
END

# build_and_run OPTION CLANG_OPTION
build_and_run() {
    local source
    for source in attributes.c assembly.c mangled.cpp main.c; do
        thinprof cc "$1" -- clang -O2 "$2" -c "$source"
    done 2>messages
    assert_equal "$(grep -c 'warning: printed once' messages)" 1
    assert_lacks messages error
    thinprof cc "$1" -- clang -O2 "$2" ./*.o -o program
    ./program || fail "$*: the program computes another result"
}

build_and_run --recordable -flto=thin
thinprof record -q --method trace -o p.prof -- ./program
for pipeline in -flto=thin -flto=full -fno-lto; do
    build_and_run --profile=p.prof "$pipeline"
done
# Only the file that needs it loses the unique names, and only named functions get an alias.
llvm-nm -j attributes.o assembly.o >symbols
assert_has symbols '^resolve$'
assert_has symbols 'unmentioned.*__uniq'
assert_lacks symbols '^unmentioned$'

# The error remains if it is the source's own, if the command asks for the flag, or if the source
# cannot be read twice.
cc=(thinprof cc --recordable -- clang -O2 -c)
echo 'int aliased(int) __attribute__((alias("missing")));' >broken.c
assert_fails 'alias must point' "${cc[@]}" broken.c
assert_equal "$(grep -c 'error:' failure)" 1
assert_fails 'alias must point' "${cc[@]}" -funique-internal-linkage-names attributes.c
assert_fails 'alias must point' "${cc[@]}" -x c - <attributes.c
