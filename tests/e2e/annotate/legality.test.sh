#!/usr/bin/env bash
# A profile that asks for illegal transformations changes neither the build's success nor the program's output.
source "$(dirname "$0")/build.sh"
[[ $(uname -m) == x86_64 ]] || skip "the test names features of x86-64"

cat >main.c <<'END'
#include <setjmp.h>
typedef int (*call)(int);
typedef float wide __attribute__((vector_size(64)));
#define WIDE(x) wide v = {x}; __asm__ volatile("vaddps %0, %0, %0" : "+v"(v)); return v[0]
__attribute__((target("avx512f"))) int needs_avx512(int x) { WIDE(x); }
__attribute__((target("avx512f"), always_inline)) int always_inlined(int x) { WIDE(x); }
double other_types(double x, long y) { return x + y; }
__attribute__((ms_abi)) int other_convention(int x) { return x + 2; }
int variadic(int x, ...) { __builtin_va_list v; __builtin_va_start(v, x); return __builtin_va_arg(v, int); }
__attribute__((error("never call this"))) int forbidden(int x) { return x; }
__attribute__((weak)) int replaced(int x) { return -1000; }
jmp_buf buffer;
int calls_setjmp(int x) { if (setjmp(buffer)) return x; longjmp(buffer, 1); }
int calls_alloca(int x) { char *volatile p = __builtin_alloca(x << 16); return *p = 1; }
__attribute__((noduplicate)) void barrier(void);
int calls_noduplicate(int x) { barrier(); return x; }
int plain(int x) { return x + 1; }
int absent(int);
static NOINLINE int address_not_taken(int x) { a(); return x; }
void *volatile taken[] = {needs_avx512, always_inlined, other_types, other_convention, variadic, forbidden};
int tail(int x) {
    __attribute__((musttail)) return ((call)taken[0])(x);
}
int self_recursive(int x) {
    return x ? ((call)taken[1])(x - 1) + 1 : 0;
}
int direct(int x) {
    return replaced(x) + address_not_taken(x);
}
END
targets=(needs_avx512 always_inlined other_types other_convention variadic forbidden replaced calls_setjmp calls_alloca calls_noduplicate
    plain absent address_not_taken)
print_context() { printf ' 1: %s:100000\n  0: 100000\n' "$1"; }
{
    for target in "${targets[@]}"; do
        printf 'NOINLINE int to_%s(call p, int x) {\n return p(x);\n}\n' "$target" >>main.c
        echo "to_$target:100000:100000" && print_context "$target"
    done
    echo 'tail:100000:100000' && print_context plain
    echo 'direct:100000:100000' && print_context replaced
    printf 'self_recursive:100000:100000\n 1: self_recursive:100000\n  1: self_recursive:100000\n   1: 100000 self_recursive:100000\n'
    # A context that was never entered, and a target that was never called.
    printf 'to_unentered:100000:0\n 1: plain:100000\n  0: 0\n  1: 100000\n'
    printf 'to_uncalled:100000:100000\n 1: 100000 plain:0\n'
} >profile
cat >>main.c <<END
int to_unentered(call p, int x) {
    return p(x);
}
int to_uncalled(call p, int x) {
    return p(x);
}
int main(void) {
    call volatile p = plain;
    int sum = $(printf 'to_%s(p, 1) + ' "${targets[@]}") to_unentered(p, 1) + to_uncalled(p, 1);
    sum += to_calls_setjmp(calls_setjmp, 5) + to_replaced(replaced, 1) + direct(1);
    for (int i = 0; i < 1000; i++)
        sum += to_calls_alloca(calls_alloca, 1);
    taken[0] = plain, taken[1] = self_recursive;
    if (sum == 30 + 5 + 7 + 8 + 1000 && tail(1) == 2 && self_recursive(9) == 9)
        b();
}
END
printf 'int replaced(int x) { return 7; }\nvoid barrier(void) {}\n' | clang -c -xc - -o native.o
select_flags --profile profile
compile_source main.c
link_program main.o native.o
assert_prints 'a=1 b=1 c=0 d=0'
assert_ir <<'END'
[postlink]
to_plain calls plain: -
to_plain values to_plain:1: 0 plain=promoted
to_needs_avx512 calls needs_avx512: 1
to_calls_setjmp calls calls_setjmp: 1
to_calls_alloca calls calls_alloca: 1
to_calls_noduplicate calls calls_noduplicate: 1
to_always_inlined values to_always_inlined:1: 100000 always_inlined=100000
to_other_types values to_other_types:1: 100000 other_types=100000
to_other_convention calls other_convention: -
to_variadic calls variadic: -
to_forbidden calls forbidden: -
to_absent calls absent: -
# No pointer can hold a static function whose address is not taken.
to_address_not_taken calls address_not_taken: -
tail values tail:1: 100000 plain=100000
to_uncalled calls plain: -
END
for module in ir/*; do assert_lacks "$module" '"branch_weights", i32 0, i32 0'; done

# Without inline line tables, an inlined call has the debug location of the call that it replaced.
cat >again.c <<'END'
void (*volatile next)(int);
void step(int x) {
    if (x)
        next(x - 1);
    a();
}
void start(void) {
    next(3);
}
int main(void) { next = step, start(); }
END
printf 'start:200000:100000\n 1: step:200000\n  1: 100000\n  3: 100000\n' >profile
(ulimit -t 20 && build_program profile again.c -g -gno-inline-line-tables)
assert_prints 'a=4 b=0 c=0 d=0'
assert_ir <<<$'[postlink]\nstart calls step: 1'
