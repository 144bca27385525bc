#!/usr/bin/env bash
# An archive that was built with a profile links into a program that has none.
source "$(dirname "$0")/../lib.sh"

cat >library.c <<'END'
void on_even(void), on_odd(void);
[[gnu::noinline]] void classify(int value) {
    if (value & 1)
        on_odd();
    else
        on_even();
}
END
cat >dispatch.c <<'END'
void on_odd(void);
[[gnu::noinline]] void dispatch(void (*handler)(void)) {
    handler();
    on_odd();
}
END
cat >user.c <<'END'
#include <stdio.h>
void classify(int), dispatch(void (*)(void));
[[gnu::noinline]] void on_even(void) { puts("even"); }
[[gnu::noinline]] void on_odd(void) { puts("odd"); }
int main(int argc, char **argv) {
    void (*volatile handler)(void) = on_odd;
    classify(argc + 1), dispatch(handler);
}
END
cat >profile <<'END'
classify:2000:1000
 1: 1000
 2: 100 on_odd:100
 4: 900 on_even:900
dispatch:2000:1000
 1: 1000 on_odd:1000
 2: 1000 on_odd:1000
END
build_archive() {
    thinprof cc --profile profile -- clang -std=c23 -O2 "$@" -c library.c dispatch.c
    llvm-ar rc libclassify.a library.o dispatch.o
}
link_without_profile() {
    thinprof cc "$@" user.c libclassify.a -o program 2>messages
    assert_equal "$(./program | xargs)" 'even odd odd'
    assert_equal "$(grep -c 'warning: .*compiled with a profile, but this link has none' messages)" 1
    assert_equal "$(wc -l <messages)" 1
}

build_archive -flto=full
link_without_profile -- clang -std=c23 -O2

build_archive
link_without_profile -- clang -std=c23 -O2
link_without_profile -- clang -std=c23 -O2 # from the cache
link_without_profile --summaries summaries -- clang -std=c23 -O2
link_without_profile --summaries summaries -- clang -std=c23 -O2 -Wl,--save-temps # in process
link_without_profile -- clang -std=c23 -O2 -Wl,--save-temps

# Prelink's weights remain, and LLVM promotes no call with prelink's value profiles.
llvm-dis libclassify.a\(library.o*.4.opt.bc -o library.ll
assert_has library.ll '"branch_weights", i32 90[01], i32 10[01]'
llvm-dis libclassify.a\(dispatch.o*.4.opt.bc -o dispatch.ll
assert_lacks dispatch.ll 'icmp|nomerge'
