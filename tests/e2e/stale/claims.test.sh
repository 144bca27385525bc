#!/usr/bin/env bash
# The link decides which module's function owns a record, in every kind of backend.
source "$(dirname "$0")/../annotate/build.sh"

print_function() { printf '%s(int x) {\n if (x)\n  a();\n else\n  b();\n}\n' "$1"; }
print_record() { printf '%s:20000:10000\n 1: 10000\n 2: 8000 a:8000\n 4: 2000 b:2000\n' "$1"; }
print_caller_record() { printf '%s:10000:%d\n 0: %d %s:%d\n' "$1" "$3" "$3" "$2" "$3"; }

# A cold overload fits the record of a hot one, and gets it only if the link lacks the hot one.
print_function 'NOINLINE void run' >hot.cpp
print_function 'NOINLINE void run' | sed 's/(int x)/(long x)/' >cold.cpp
print_record _Z3runi >profile
build_program profile hot.cpp cold.cpp
assert_ir <<<$'[postlink repair]\n_Z3runi runs a: 8000\n_Z3runl entry: unknown\n_Z3runl runs a: -'
llvm-nm program >symbols
assert_lacks symbols 'thinprof\.claim'
link_program cold.o
assert_ir <<<$'[postlink repair]\n_Z3runl runs a: 8000'

# Cached backends give the same answers, whichever link comes first, and replay is exact.
link_through_launcher() {
    thinprof cc --profile profile --summaries summaries -- clang++ -O2 -rdynamic marks.o -o program "$@"
    thinprof show summaries/modules/cold.cpp.*.postlink >shown
}
link_through_launcher cold.o
assert_has shown 'match matched'
rm -r summaries
link_through_launcher cold.o hot.o
assert_lacks shown 'match matched'
thinprof postlink --profile profile summaries/modules/cold.cpp.*.postlink -o replayed
cmp replayed summaries/modules/cold.cpp.*.postlink

# Two static functions have one name. The record's callers show whose it is.
for side in left right; do
    print_function 'static NOINLINE void helper' >$side.c
    echo "NOINLINE void $side(int x) { helper(x); }" >>$side.c
done
get_helper_states() {
    rm -rf summaries
    select_flags --profile profile --summaries summaries
    compile_source left.c
    compile_source right.c
    link_program left.o right.o
    for side in left right; do
        thinprof show summaries/modules/$side.c.*.postlink |
            awk '$1 == "function" { name = $2 } $1 == "match" && name == "helper" { printf "%s ", $2 }'
    done
}
{ print_record helper && print_caller_record left helper 10000; } >profile
assert_equal "$(get_helper_states)" 'fresh ambiguous '
{ print_record helper && print_caller_record left helper 5000 && print_caller_record right helper 5000; } >profile
assert_equal "$(get_helper_states)" 'ambiguous ambiguous '

# A module that imports the cold overload reaches the same decision.
print_function 'void run' | sed 's/(int x)/(long x)/' >cold.cpp
echo 'void run(long); void importer(long x) { run(x); }' >importer.cpp
print_record _Z3runi >profile
build_program profile hot.cpp cold.cpp importer.cpp
assert_ir <<<$'[repair]\n_Z8importerl runs a: -\n_Z3runl runs a: -\n_Z3runi runs a: 8000'
