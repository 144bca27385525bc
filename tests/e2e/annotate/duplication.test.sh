#!/usr/bin/env bash
# A program that builds without a profile also builds with one that asks for its code to be
# duplicated: no frame exceeds -Wframe-larger-than, and no assembler symbol is defined twice.
source "$(dirname "$0")/build.sh"

cat >main.c <<'END'
#define USE(buffer) __asm__ volatile("" : : "r"(buffer) : "memory")
#define BODY(bytes) char buffer[bytes]; USE(buffer); for (int i = 0; i < n; i++) CALLS
#define CALLS { a(); b(); a(); b(); a(); b(); a(); b(); a(); b(); a(); b(); a(); b(); a(); b(); }
void large_recursion(int n) {
    char buffer[600]; USE(buffer);
    if (n)
        large_recursion(n - 1);
    c(); USE(buffer);
}
void label_recursion(int n) {
    __asm__ volatile("1: first_label: nop");
    if (n)
        label_recursion(n - 1);
    c();
}
void unique_label_recursion(int n) {
    __asm__ volatile("1: label%=: nop" : :);
    if (n)
        unique_label_recursion(n - 1);
    c();
}
void label_callee(int n) {
    __asm__ volatile("nop\n second_label: nop"); BODY(1)
}
void operand_label_recursion(int n) {
    __asm__ volatile("label_%c0: nop" : : "i"(__LINE__));
    if (n)
        operand_label_recursion(n - 1);
    c();
}
void inner(int n) {
    BODY(390)
}
void middle(int n) {
    char buffer[300]; USE(buffer);
    inner(n);
    USE(buffer); while (n--) CALLS
}
void outer(int n) {
    char buffer[400]; USE(buffer);
    middle(n);
    label_callee(n);
    USE(buffer);
}
static inline void require_inlining(int constant) {
    __asm__ volatile(".macro emit; .fill %c0, 0; .endm; emit; .purgem emit" : : "i"(constant));
}
int main(int argc, char **argv) {
    require_inlining(1), require_inlining(2);
    large_recursion(argc), label_recursion(argc), unique_label_recursion(argc);
}
END
{
    for name in {large,label,unique_label,operand_label}_recursion; do
        printf '%s:3000000:1000000\n 2: 1000000\n 3: 900000 %s:900000\n 4: 1000000\n' "$name" "$name"
    done
    printf 'outer:900000:100000\n 1: 100000\n 2: middle:400000\n  2: inner:200000\n   1: 100000\n'
    printf ' 3: label_callee:200000\n  1: 100000\n'
} >profile
select_flags --profile profile --inline-growth 1000
compile_source main.c -Wframe-larger-than=1024
link_program main.o -Wl,--fatal-warnings
assert_prints 'a=0 b=0 c=6 d=0'
assert_ir <<'END'
[postlink]
large_recursion calls c: 1
label_recursion calls c: 1
unique_label_recursion calls c: 2
operand_label_recursion calls c: 1
[repair]
outer calls middle: -
outer calls inner: 1
outer calls label_callee: 1
END

# Without a limit, a large frame still is not doubled at every level of a recursion.
rm -r ir
compile_source main.c
link_program main.o
assert_ir <<'END'
[postlink]
large_recursion calls c: 1
outer calls inner: -
END
