#!/usr/bin/env bash
# A good recording lists the functions that never ran, so that a build treats them as cold.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"
source "$here/tracing.sh"

cat >main.c <<'END'
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))
volatile int sink;
NOINLINE void hot(int i) { sink += i; }
NOINLINE void folded(int i) { sink += i; }
void inlined_into_idle(int i) { sink *= i; }
void inlined_into_main(int i) { sink /= i; }
NOINLINE void idle(int i) { inlined_into_idle(i); sink--; }
int main(int argc, char **argv)
{
    for (int i = atoi(argv[1]); i > 0; i--) {
        hot(i);
        folded(i);
        if (sink == 77 && argc > 5)
            inlined_into_main(argc);
    }
    if (argc > 2)
        idle(argc);
}
END
thinprof cc --recordable -- clang -O2 -fno-lto -ffunction-sections -fuse-ld=lld -Wl,--icf=all \
    main.c -o program
echo 'void added(void) { sink = 9; }' >>main.c

# list_cold_functions [OPTION...] -- COMMAND...: records, and prints those with the entry count 0.
list_cold_functions() {
    thinprof record -q --method trace -o profile "$@" 2>messages
    local flags nodes
    mapfile -t flags < <(thinprof flags --lines --compiler clang --compile --profile profile)
    clang -O2 -fno-inline -flto=thin "${flags[@]}" -S main.c -o main.ll
    nodes=$(sed -n 's/ = !{!"function_entry_count", i64 0[,}].*//p' main.ll | paste -sd '|')
    sed -En "s/^define .*@([a-z_]*)\(.*!prof ($nodes) .*/\1/p" main.ll | xargs
}

assert_equal "$(list_cold_functions -- ./program 200000)" 'inlined_into_idle inlined_into_main idle'
assert_equal "$(list_cold_functions --append -- ./program 1 idle)" 'inlined_into_main'
# A run this short says nothing about the functions that it missed.
assert_equal "$(list_cold_functions -- ./program 10)" ''
