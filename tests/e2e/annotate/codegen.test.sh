#!/usr/bin/env bash
# The weights reach the code generator: unexecuted code is split off, and hot tails are not merged.
source "$(dirname "$0")/build.sh"

# Eight checks share each error path.
print_checks() {
    echo "int $1(int x) {"
    printf ' if (get(%d)) goto error;\n' {1..8}
    printf ' return 0;\nerror:\n a();\n b();\n return -1;\n}\n'
}
print_check_counts() {
    echo "$1:900000:100000"
    printf ' %d: 100000 get:100000\n' {1..8}
}
{
    echo 'int get(int);'
    for name in zero rare; do print_checks "$name"; done
} >checks.c
{
    print_check_counts zero
    printf ' 11: 0\n 12: 0\n'
    print_check_counts rare
    printf ' 11: 60 a:60\n 12: 60 b:60\n'
} >profile
echo 'int get(int x) { return x < 0; }' >get.c
clang -fPIC -c get.c

select_flags --profile profile
compile_source checks.c
link_program checks.o get.o -fsplit-machine-functions 2>messages
llvm-objdump -t program >symbols
assert_has symbols ' zero\.cold$'
assert_lacks symbols ' rare\.cold$'
assert_ir <<END
[repair]
zero runs a: 0
rare entry: 100000
rare runs a: <70
rare runs b: >50
END

# Two cases end in the same instructions. Only machine code has them in common, because each case
# stores a different type.
if ((LLVM_VERSION >= 21)); then
    cat >tails.c <<'END'
int get(int);
#define TAIL(type) *(type volatile *)p = 0, *(type volatile *)(p + 8) = 0, *(type volatile *)(p + 344) = 0
void tails(char *p) {
    switch (get(0)) {
    case 1: a(); TAIL(long); break;
    case 2: b(); TAIL(void *); break;
    }
}
END
    # count_tails COUNT: builds with that count for each case, and prints the copies of the tail.
    count_tails() {
        printf 'tails:900000:300000\n 1: 300000 get:300000\n 2: %d a:%d\n 3: %d b:%d\n' \
            "$1"{,,,} >profile
        select_flags --profile profile
        compile_source tails.c
        link_program tails.o get.o
        llvm-objdump -d --disassemble-symbols=tails program >listing
        grep -c -E '0x158|#344' listing
    }
    assert_equal "$(count_tails 100000)" 2
    assert_equal "$(count_tails 2)" 1
else
    skip_part "tail merging: a plugin cannot add machine passes before LLVM 21"
fi
