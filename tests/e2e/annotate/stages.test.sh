#!/usr/bin/env bash
# What each stage inlines, imports and writes, and where samples go that are not inlined again.
source "$(dirname "$0")/build.sh"

cat >main.c <<'END'
void remote(int), cold_callee(int), noinline_callee(int), context_only(int);
void local(int x) {
    if (x)
        a();
    else
        b();
}
void top(int x, int y) {
    local(x);
    remote(y);
    noinline_callee(x);
    context_only(x);
}
void cold_caller(int x) {
    cold_callee(x);
}
void loop(int n, int x) {
    while (n--) {
        if (x & n)
            a();
        else
            b();
        c();
    }
    d();
}
void unsampled(int x) {
    if (x)
        a();
}
int main(int argc, char **argv) {
    top(argc, argc), top(0, 0), cold_caller(0), loop(4, 1), unsampled(0);
}
END
{
    for name in 'static void nested' 'NOINLINE void cold_callee' 'NOINLINE void noinline_callee' 'NOINLINE void context_only'; do
        printf '%s(int x) {\n if (x)\n  c();\n else\n  d();\n}\n' "$name"
    done
    printf 'void remote(int x) {\n if (x)\n  nested(x - 1);\n else\n  b();\n}\n'
} >other.c
cat >profile <<'END'
top:10000000:100000
 1: local:200000
  1: 100000
  2: 90000 a:90000
  4: 10000 b:10000
 2: remote:400000
  1: 100000
  2: nested:160000
   1: 80000
   2: 20000 c:20000
   4: 60000 d:60000
  4: 20000 b:20000
 3: noinline_callee:200000
  1: 100000
  2: 100000 c:100000
  4: 0
 4: context_only:200000
  1: 100000
  2: 30000 c:30000
  4: 70000 d:70000
local:40000:20000
 1: 20000
 2: 2000 a:2000
 4: 18000 b:18000
remote:40000:20000
 1: 20000
 2: 0
 4: 20000 b:20000
noinline_callee:100000:50000
 1: 50000
 2: 0
 4: 50000 d:50000
cold_caller:1000:500
 1: cold_callee:1000
  1: 500
  2: 500 c:500
  4: 0
cold_callee:600:300
 1: 300
 2: 0
 4: 300 d:300
loop:4000000:10000
 1: 1010000
 2: 1000000
 3: 750000 a:750000
 6: 1000000 c:1000000
END
build_program profile main.c other.c
assert_prints 'a=3 b=4 c=6 d=5'
assert_ir <<'END'
[prelink]
top calls remote: 1
top counts remote: 100000
top imports: b c context_only d nested noinline_callee remote
[prelink postlink repair]
# A context in the module is inlined with its own weights, and leaves the callee's alone.
top entry: 100000
top calls local: -
top runs a: 90000
top counts a: 90000
local entry: 20000
local runs a: 2000
local counts b: 18000
# A context too cold to inline reaches its callee in another module, once.
cold_callee entry: 800
cold_callee runs c: 500
cold_callee runs d: 300
# So does a hot one that cannot be inlined, whether or not the callee has samples.
noinline_callee entry: 150000
noinline_callee runs c: 100000
context_only entry: 100000
context_only runs d: 70000
top counts noinline_callee: 100000
unsampled entry: unknown
unsampled branch unsampled:1: none
unsampled counts a: none
[prelink postlink]
# Flow is conserved through blocks that have no samples.
loop entry: 10000
loop runs a: 750000
loop runs b: 250000
loop counts b: 250000
loop counts d: 10000
[postlink repair]
# Contexts from another module are inlined, a static one too, and their weights replaced.
top calls remote: -
top calls nested: -
top counts b: 20000 10000
top runs c: 20000
top runs d: 60000
remote entry: 20000
remote runs b: 20000
END

# With no budget, the contexts in the module are merged into their callees instead.
rm -r ir
select_flags --profile profile --inline-growth 0
compile_source main.c
assert_ir <<'END'
[prelink]
top counts local: 100000
local entry: 120000
local runs a: 92000
END

# The summary records a refused context if its callee has enough samples of its own not to use it.
select_flags --profile profile --inline-growth 0
compile_source other.c
THINPROF_DUMP=dump link_program main.o other.o
thinprof show dump/main.c-*.postlink >shown
assert_has shown 'decision .* callee remote .* inlining budget lost'
assert_lacks shown 'decision .* callee context_only .* lost'

# A context that cannot be inlined takes the contexts within it along to its callee.
cat >nested.c <<'END'
void leaf(int x) {
    if (x)
        a();
    c();
}
NOINLINE void middle(int x) {
    leaf(x);
}
void outer(int x) {
    middle(x);
}
END
cat >profile <<'END'
outer:300000:100000
 1: middle:300000
  1: leaf:300000
   1: 100000
   2: 90000
   3: 100000
leaf:30000:10000
 1: 10000
 2: 1000
 3: 10000
END
build_program profile nested.c
assert_ir <<'END'
[prelink postlink repair]
middle entry: 100000
middle runs a: 90000
leaf runs a: 1000
END

# A callee with few samples of its own uses the hot contexts that another module refuses.
printf 'void callee(int x) {\n if (x)\n  a();\n else\n  b();\n}\n' >callee.c
printf 'void callee(int);\nint main(int argc, char **argv) {\n callee(argc);\n}\n' >caller.c
cat >profile <<'END'
main:200000:100000
 1: callee:200000
  1: 100000
  2: 100000 a:100000
callee:600:300
 1: 300
 4: 300 b:300
END
rm -r ir
select_flags --profile profile --inline-growth 0
compile_source callee.c caller.c
THINPROF_DUMP=refused link_program callee.o caller.o
assert_ir <<'END'
[prelink postlink repair]
callee.c/callee entry: 100300
callee.c/callee runs a: 100000
END
thinprof show refused/caller.c-*.postlink >shown
assert_has shown 'decision .* callee callee .* inlining budget$'
