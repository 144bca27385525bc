#!/usr/bin/env bash
# Hot calls of standard library functions go through the GOT, and all other calls stay as they are.
source "$(dirname "$0")/build.sh"

[[ $(uname -m) == x86_64 ]] || skip "the test reads x86-64 instructions"

cat >main.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
char buffer[64];
int (*volatile parse)(const char *);
int optional(int);
int main(int argc, char **argv) {
    size_t size = strlen(argv[0]);
    memcpy(buffer, argv[0], size);
    parse = puts; puts(buffer);
    if (argc > 5) optional(1);
    if (argc > 6)
        perror("cold");
    return 0;
}
END
echo 'int optional(int x) { return x; }' >optional.c
clang -shared -fPIC optional.c -o liboptional.so
printf '%s\n' main:6000000:1000000 ' '{1,2,3,4,4.1,4.2,5,7}': 1000000' ' 6: 0' >profile

# assert_bound_eagerly FUNCTIONS FLAG...: those that have a GOT entry and no PLT entry.
assert_bound_eagerly() {
    build_program profile main.c -L. -loptional -Wl,-rpath,"$PWD" -Qunused-arguments "${@:2}"
    assert_prints $'./program\na=0 b=0 c=0 d=0'
    llvm-objdump -d program >listing
    assert_equal "$(for name in strlen memcpy puts optional perror; do
        grep -q "callq.*<$name@plt>" listing || echo $name
    done | xargs)" "$1"
}

assert_bound_eagerly 'strlen memcpy' -fno-pie -no-pie
assert_bound_eagerly 'strlen memcpy' -fpie -pie
assert_bound_eagerly '' -fPIC -pie
assert_bound_eagerly '' -fno-pie -no-pie -ffreestanding
assert_bound_eagerly '' -fno-pie -no-pie -mretpoline

# A static link turns the calls back into direct ones, or resolves their IFUNCs.
build_program profile main.c optional.c -static -Qunused-arguments
assert_prints $'./program\na=0 b=0 c=0 d=0'
