#!/usr/bin/env bash
# Old objects linked with a newer profile: postlink replaces weights, and clears what no longer runs.
source "$(dirname "$0")/build.sh"

cat >main.c <<'END'
NOINLINE void one(void) { a(); }
NOINLINE void two(void) { b(); }
void (*volatile pointer)(void) = one;
void flips(int x) {
    if (x)
        a();
    else
        b();
}
void dies(int x, int y, int z) {
    if (x) {
        if (y)
            a();
        pointer();
        if (__builtin_expect(z, 0))
            b();
        c();
    }
    d();
}
void vanishes(int x, int z) {
    if (x)
        a();
    pointer();
    if (__builtin_expect(z, 0))
        b();
}
void appears(int x) {
    if (x)
        a();
    c();
}
void retargets(void) {
    pointer();
}
int picks(int x, int y, int z) {
    if (x)
        y += z;
    return y;
}
void stays(int x) {
    if (x)
        a();
    c();
}
int main(int argc, char **argv) {
    flips(argc), dies(1, 1, 1), vanishes(0, 0), appears(0), retargets(), stays(0);
}
END
same=$'stays:30000:10000\n 1: 10000\n 2: 7000\n 3: 10000'
cat >old <<END
flips:20000:10000
 1: 10000
 2: 9000
 4: 1000
dies:80000:10000
 1: 10000
 2: 8000
 3: 6000
 4: 8000 one:8000
 5: 8000
 7: 8000
 9: 10000
vanishes:30000:10000
 1: 10000
 2: 9000
 3: 10000 one:10000
 4: 10000
retargets:10000:10000
 1: 10000 one:10000
picks:30000:10000
 1: 10000
 2: 9000
 3: 10000
$same
END
cat >new <<END
flips:40000:20000
 1: 20000
 2: 4000
 4: 16000
dies:20000:10000
 1: 10000
 2: 0
 3: 0
 4: 0
 5: 0
 7: 0
 9: 10000
appears:30000:10000
 1: 10000
 2: 2500
 3: 10000
retargets:10000:10000
 1: 10000 two:10000
$same
END
build_program old main.c
assert_ir <<'END'
[prelink postlink]
flips runs a: 9000
dies branch dies:2: 75%
dies counts c: 8000
vanishes branch vanishes:1: 90%
appears entry: unknown
[prelink]
dies values dies:4: 8000 one=8000
END
assert_has ir/*thinprof-repair* 'select .*!prof'

for option in '' --no-overwrite; do
    select_flags --profile new $option
    link_program main.o
    assert_prints 'a=5 b=1 c=3 d=1'
    assert_ir <<'END'
[postlink repair]
flips entry: 20000
flips runs a: 4000
flips counts b: 16000
dies branch dies:1: 100%
dies branch dies:2: none
dies values dies:4: -
dies counts *: 0
dies counts a: 0
dies counts c: 0
dies counts d: 10000
dies branch dies:5: 100% hint
vanishes entry: unknown
vanishes branch vanishes:1: none
vanishes counts a: none
vanishes counts *: none
vanishes branch vanishes:4: 100% hint
vanishes nomerge: 0
appears runs a: 2500
retargets calls one: -
retargets counts two: 10000
stays runs a: 7000
END
    assert_lacks ir/*thinprof-repair* 'select .*!prof'
done

# The context in which a callee is inlined is known only at the link. --no-overwrite ignores it.
printf 'void callee(int);\nvoid caller(int x) {\n callee(x);\n}\n' >caller.c
printf 'void callee(int x) {\n if (x)\n  a();\n c();\n}\n' >callee.c
cat >contexts <<'END'
caller:30000:10000
 1: callee:30000
  1: 10000
  2: 9000
  3: 10000
callee:30000:10000
 1: 10000
 2: 3000
 3: 10000
END
build_program contexts caller.c callee.c
assert_ir <<<$'[postlink repair]\ncaller branch callee:1: 90%\ncallee branch callee:1: 70%'
select_flags --profile contexts --no-overwrite
link_program caller.o callee.o
assert_ir <<<$'[postlink repair]\ncaller branch callee:1: 70%'

# A function that the old profile's symbol list showed to be cold is unknown to one without a list.
echo appears >symbols
llvm-profdata merge --sample --prof-sym-list=symbols old -o listed
build_program listed main.c
assert_ir <<<$'[prelink postlink]\nappears entry: 0'
select_flags --profile contexts
link_program main.o
assert_ir <<<$'[postlink]\nappears entry: unknown\nappears counts a: none'
