#!/usr/bin/env bash
# BOLT reads what --bolt writes, and gets the counts of taken branches and of fall-throughs.
source "$(dirname "$0")/../lib.sh"
source "$here/tracing.sh"
command -v llvm-bolt-22 >/dev/null || skip "bolt-22 is not installed"

cat >main.c <<'END'
#include <stdio.h>
volatile int sum;
__attribute__((noinline)) void add(int value) { sum += value; }
__attribute__((noinline)) void decide(int i)
{
    if (i % 10)
        add(i);
    sum++;
}
int main(void)
{
    for (volatile int i = 0; i < 1000; i++)
        decide(i);
    printf("%d\n", sum);
}
END
build_program() { clang -O2 -gline-tables-only -fdebug-info-for-profiling -Wl,--emit-relocs "$@" main.c -o program; }
record_program() { thinprof record -q --method trace --append -o profile --bolt bolt -- ./program; }
build_program -Wl,--build-id
record_program >/dev/null
expected=$(record_program)

llvm-bolt-22 program --pa -p bolt/program.preagg -o optimised --reorder-blocks=ext-tsp \
    --print-cfg --print-only=decide >log 2>&1
assert_equal "$(./optimised)" "$expected"
assert_has log 'mismatching disassembled function contents: 0 '
assert_has log 'Exec Count +: 2000$'
assert_has log 'Successors: .*count: 200\), .*count: 1800\)'

rm profile
build_program -Wl,--build-id=none
assert_fails 'program has no build id' record_program
