#!/usr/bin/env bash
# Enough samples override a hint, and -Wmisexpect reports each wrong one once, in the compile.
source "$(dirname "$0")/build.sh"

print_function() { printf '%s(int x) {\n if %s\n  a();\n else\n  b();\n}\n' "$1" "$2"; }
likely='(__builtin_expect(x, 1))'
{
    echo 'extern "C" {'
    print_function 'void wrong' "$likely"
    print_function 'void attributed' '(x) [[likely]]'
    print_function 'static inline void copied' "$likely"
    for name in right few never_run unsampled; do print_function "void $name" "$likely"; done
    print_function 'void modest' '(__builtin_expect_with_probability(x, 1, 0.7))'
    print_function 'void unhinted' '(x)'
    print_function 'void lookalike' '(x)'
    cat <<'END'
void twice(int x, int y) {
    copied(x);
    copied(y);
}
void chosen(int x) {
    switch (__builtin_expect(x, 2)) {
    case 1: a(); break;
    case 2: b(); break;
    case 7: c(); break;
    }
}
}
template <int N> NOINLINE void generic(int x) {
    if (__builtin_expect(x, 1))
        a();
    else
        b();
}
template void generic<1>(int);
template void generic<2>(int);
extern "C" void short_loop(volatile int *is_done) {
    for (;;) {
        a();
        if (__builtin_expect(*is_done, 0))
            break;
    }
    b();
}
END
} >main.cpp
print_record() { printf '%s:%d:%d\n 1: %d\n 2: %d\n 4: %d\n' "$1" $((2 * ($2 + $3))) $(($2 + $3)){,} "$2" "$3"; }
{
    print_record wrong 19000 81000
    print_record attributed 40000 60000
    print_record right 99940 60
    print_record few 2 10
    print_record never_run 0 0
    print_record modest 70000 30000
    print_record unhinted 10 99990
    print_record lookalike 2000 1
    print_record _Z7genericILi1EEvi 10000 90000
    print_record _Z7genericILi2EEvi 30000 70000
    cat <<'END'
twice:400000:100000
 1: _ZL6copiedi:200000
  1: 100000
  2: 20000
  4: 80000
 2: _ZL6copiedi:200000
  1: 100000
  2: 40000
  4: 60000
chosen:200000:100000
 1: 100000
 2: 70000
 3: 25000
 4: 5000
short_loop:42:2
 2: 20
 3: 20
 6: 2
END
} >profile
build_program profile main.cpp -Wmisexpect -std=c++20 2>messages
assert_ir <<'END'
[prelink postlink repair]
wrong runs b: 81000
attributed runs b: 60000
chosen runs a: 70000
right branch right:1: 100% hint
few weights few:1: 2000 1
few runs b: 0
short_loop runs a: 20
never_run weights never_run:1: 2000 1
unsampled weights unsampled:1: 2000 1
lookalike branch lookalike:1: 100%
END

# The line and the percentage of each warning, to the nearest 5%.
list_warnings() {
    sed -En 's/^main.cpp:([0-9]+):[0-9]+: warning: .* correct on ([0-9.]+)% .*-Wmisexpect.*/\1 \2/p' "$1" |
        sort -n | awk '{ printf "%d:%d ", $1, 5 * int($2 / 5 + 0.5) }'
}
assert_equal "$(list_warnings messages)" '3:20 9:40 15:30 67:25 75:20 '
assert_equal "$(grep -c warning: messages)" 5

compile_source main.cpp -std=c++20 -Wall 2>messages
assert_lacks messages .
compile_source main.cpp -std=c++20 -Wmisexpect -fdiagnostics-misexpect-tolerance=72 2>messages
assert_equal "$(list_warnings messages)" '3:20 67:25 75:20 '
link_program main.o -Wl,-mllvm=-pgo-warn-misexpect 2>messages
assert_lacks messages .
