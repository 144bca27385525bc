#!/usr/bin/env bash
# A renamed function keeps its profile, and no other function gets it.
source "$(dirname "$0")/../annotate/build.sh"

print_function() { printf '%s {\n if (x)\n  a();\n else\n  b();\n}\n' "$1"; }
print_record() { printf '%s:20000:10000\n 1: 10000\n 2: 8000 a:8000\n 4: 2000 b:2000\n' "$1"; }
print_inlined_record() { printf '%s:200000:100000\n 1: %s:200000\n  1: 100000\n  2: 10000 a:10000\n  4: 90000 b:90000\n' "$1" "$2"; }

# A caller in the same module reveals the former name.
{
    print_function 'NOINLINE void current_name(int x)'
    printf 'void caller(int x) {\n current_name(x);\n}\n'
} >named.c
{ print_record former_name && printf 'caller:10000:10000\n 1: 10000 former_name:10000\n'; } >profile
build_program profile named.c
assert_ir <<<$'[prelink postlink]\ncurrent_name runs a: 8000'

# A new signature and namespace, with the caller's context in another module.
print_function 'namespace now { void callee(long x)' >callee.cpp
echo '}' >>callee.cpp
printf 'namespace now { void callee(long); }\nextern "C" void caller(int x) {\n now::callee(x);\n}\n' >caller.cpp
{ print_record _ZN3was6calleeEi && print_inlined_record caller _ZN3was6calleeEi; } >profile
build_program profile callee.cpp caller.cpp
assert_ir <<<$'[postlink repair]\n_ZN3now6calleeEl runs a: 8000\ncaller runs a: 10000'

# Two functions fit one record.
{
    print_function 'void foo(int x)'
    print_function 'struct bar; template <class> void foo(float x)'
    echo 'template void foo<bar>(float);'
} >siblings.cpp
print_record _Z3foov >profile
rm -rf ir
select_flags --profile profile --summaries summaries
compile_source siblings.cpp
link_program siblings.o
assert_ir <<<$'[prelink postlink]\n_Z3fooi entry: unknown\n_Z3fooI3barEvf entry: unknown'
assert_equal "$(thinprof show summaries/modules/siblings.cpp.*.prelink | grep -c ambiguous)" 2

# A function that prelink inlined away looks unused in postlink, beside one that is just like it.
{
    print_function 'static void old(int x)'
    print_function 'void unsampled(int x)'
    printf 'void caller(int x) {\n old(x);\n}\n'
} >gone.c
print_inlined_record caller old >profile
build_program profile gone.c
assert_ir <<<$'[prelink postlink]\nunsampled entry: unknown\ncaller runs a: 10000'

# Only other modules call it, so its callees reveal the former name, once the module has evidently
# changed. The cold function beside it makes one of the calls too, but has much code besides.
print_caller() { printf '%s(int x) {\n a();\n b();\n c();\n if (x)\n  d();\n a();\n b();\n%b}\n' "$1" "${2-}"; }
print_caller_record() {
    printf '%s:90000:10000\n 1: 10000 a:10000\n 2: 10000 b:10000\n 3: 10000 c:10000\n' "$1"
    printf ' 4: 10000\n 5: 3000 d:3000\n 6: 10000 a:10000\n 7: 10000 b:10000\n'
}
{
    print_caller 'void moved' | sed 's/{$/{\n\n\n/'
    print_caller 'void current_name'
    print_caller 'void larger' "$(printf ' c();\\n%.0s' {1..30})"
} >outer.c
{ print_caller_record moved && print_caller_record former_name; } >profile
build_program profile outer.c
assert_ir <<<$'[prelink postlink]\ncurrent_name runs d: 3000\nlarger entry: unknown'

# In an unchanged module it is more likely a cold sibling of a function elsewhere.
{ print_caller 'void moved' && print_caller 'void sibling'; } >outer.c
build_program profile outer.c
assert_ir <<<$'[prelink postlink]\nsibling entry: unknown'

# Unless it is large, and the old name called a function of this very module.
print_long_function() {
    printf 'NOINLINE void near(void) { a(); }\nvoid current_name(void) {\n'
    for _ in {1..24}; do echo " $1();"; done
    echo '}'
}
print_long_record() {
    printf 'near:240000:240000\n 0: 240000 a:240000\nformer_name:240000:10000\n'
    for line in {1..24}; do echo " $line: 10000 $1:10000"; done
}
for case in 'near 10000' 'b unknown'; do
    print_long_function "${case% *}" >outer.c
    print_long_record "${case% *}" >profile
    build_program profile outer.c
    assert_ir <<<$'[prelink postlink]\ncurrent_name entry: '"${case#* }"
done

# A hot call was removed beside a cold one. The tiny callee's record is not the cold function's.
{
    printf 'NOINLINE static void fail(int x) {\n'
    printf ' if (x)\n  c();\n%.0s' {1..4}
    printf '}\nvoid caller(int x) {\n a();\n if (x)\n  fail(x);\n b();\n}\n'
} >removed.c
printf 'caller:9000:900\n 1: 900 a:900\n 2: 900\n 3: 900 tick:900\n 4: 900 b:900\ntick:900:900\n 1: 900\n' >profile
build_program profile removed.c
assert_ir <<<$'[prelink]\nfail entry: unknown'

# With a baseline, a function may change its name and its file at once.
print_function 'void former_name(int x)' >first.c
select_flags --summaries profiled
clang "${base[@]}" -g -fdebug-info-for-profiling "${compile_flags[@]}" -c first.c
link_program first.o
print_function 'void current_name(int x)' >second.c
print_record former_name >profile
rm -rf ir
select_flags --profile profile --baseline profiled
compile_source second.c
link_program second.o
assert_ir <<<$'[prelink postlink]\ncurrent_name runs a: 8000'
