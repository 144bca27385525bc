#!/usr/bin/env bash
# However much of a profile is hot, the optimiser's inliner keeps to a budget, and spends it on the
# most frequent calls.
source "$(dirname "$0")/build.sh"

caller_count=40
{
    echo 'volatile int sink;'
    echo 'void big(int x) {'
    for ((i = 0; i < 100; i++)); do echo "    sink = x + $i;"; done
    echo '}'
    for ((i = 0; i < caller_count; i++)); do
        printf 'void caller%d(int x) {\n    big(x);\n    a();\n}\n' "$i"
    done
    echo 'int main(void) { caller0(1); return sink != 100; }'
} >main.c
{
    printf 'big:9000000:90000\n 1: 90000\n'
    for ((i = 0; i < caller_count; i++)); do
        count=$((2000 + 10 * i))
        printf 'caller%d:%d:%d\n 1: %d big:%d\n' "$i" "$count" "$count" "$count" "$count"
    done
} >profile

# count_calls [OBJDUMP_OPTION...]: the remaining calls to big().
count_calls() {
    llvm-objdump -d --no-show-raw-insn "$@" program >disassembly
    assert_has disassembly '>:$'
    grep_or_empty -c 'call.*<big>' disassembly
}

build_program profile main.c
assert_prints 'a=1 b=0 c=0 d=0'
assert_equal "$(count_calls --disassemble-symbols=caller0)" 1
assert_equal "$(count_calls --disassemble-symbols="caller$((caller_count - 1))")" 0
(($(count_calls) > caller_count / 2)) || fail "too many calls were inlined"
# The late annotation restores the counts that were capped.
assert_ir <<'END'
[repair]
caller0 counts big: 2000
END

select_flags --profile profile --inline-growth 1000
link_program main.o
assert_equal "$(count_calls --disassemble-symbols=caller0)" 0

# A profile makes a module import functions that are too large to inline. They are not optimised.
large_count=12
{
    echo 'volatile int sink;'
    for ((f = 0; f < large_count; f++)); do
        echo "void large$f(int x) {"
        for ((i = 0; i < 400; i++)); do echo "    sink = x + $i;"; done
        echo '}'
    done
    echo 'void small(int x) { sink = x; }'
} >callees.c
{
    for ((f = 0; f < large_count; f++)); do echo "void large$f(int);"; done
    printf 'void small(int);\nint main(void) {\n small(1);\n'
    for ((f = 0; f < large_count; f++)); do echo " large$f(1);"; done
    printf ' a();\n}\n'
} >caller.c
{
    printf 'main:100000:1000\n 1: 1000 small:1000\n'
    for ((f = 0; f < large_count; f++)); do printf ' %d: large%d:9000\n  1: 1000\n' $((f + 2)) "$f"; done
    printf 'small:1000:1000\n 0: 1000\n'
} >profile
count_imported() {
    cat ir/*thinprof-postlink* | grep_or_empty -c "^define available_externally .*@$1"
}
select_flags --profile profile --inline-growth 0
compile_source callees.c caller.c
link_program callees.o caller.o
assert_prints 'a=1 b=0 c=0 d=0'
assert_equal "$(count_imported large) $(count_imported small)" '0 1'
assert_equal "$(cat ir/*thinprof-postlink* | grep -c '^declare .*@large')" "$large_count"

# The thin link imports `medium` for the hot call in `wrapper`, whether or not that is called often.
{
    printf 'volatile int sink;\nvoid medium(int x) {\n'
    for ((i = 0; i < 100; i++)); do echo "    sink = x + $i;"; done
    printf '}\nvoid wrapper(int x) {\n medium(x);\n}\n'
} >callees.c
printf 'void wrapper(int);\nint main(void) {\n wrapper(1);\n}\n' >caller.c
# count_medium_bodies CALLS: after postlink, if `main` calls `wrapper` that often.
count_medium_bodies() {
    printf 'main:%d:%d\n 1: %d wrapper:%d\n' "$1" "$1" "$1" "$1" >profile
    printf 'wrapper:9000:9000\n 1: 9000 medium:9000\nmedium:9000:9000\n 1: 9000\n' >>profile
    build_program profile callees.c caller.c
    count_imported medium
}
assert_equal "$(count_medium_bodies 9000) $(count_medium_bodies 1)" '1 0'
