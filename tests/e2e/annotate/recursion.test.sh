#!/usr/bin/env bash
# Postlink inlines a function's hot calls to itself, one level deep. The copy keeps its promoted
# calls, and the counts are shared between the function and the copy.
source "$(dirname "$0")/build.sh"

cat >main.c <<'END'
NOINLINE void target(void) { a(); }
void (*volatile visit)(void) = target;
void walk(int depth) {
    visit();
    if (depth)
        walk(depth - 1);
    b();
}
NOINLINE void never_inlined(int depth) {
    if (depth)
        never_inlined(depth - 1);
    c();
}
void cold(int depth) {
    if (depth)
        cold(depth - 1);
    d();
}
int main(int argc, char **argv) {
    walk(9 * argc), never_inlined(4 * argc), cold(2 * argc);
}
END
other_records='never_inlined:270000:100000
 1: 100000
 2: 90000 never_inlined:90000
 3: 100000 c:100000
cold:27:10
 1: 10
 2: 7 cold:7
 3: 10 d:10
warm:20000:4000
 1: 4000
 2: 4000
 3: 4000
 4: 4000
 5: 4000'
cat >profile <<END
walk:390000:100000
 1: 100000 target:100000
 2: 100000
 3: 90000 walk:90000
 4: 100000 b:100000
$other_records
END
# The same run, of the program that results.
cat >iterated <<END
walk:390000:52632
 1: 52632 target:52632
 2: 52632
 4: 52632 b:52632
 3: walk:184735
  1: 47368 target:47368
  2: 47368
  3: 42631 walk:42631
  4: 47368 b:47368
$other_records
END

for profile in profile iterated; do
    build_program $profile main.c -g
    assert_prints 'a=10 b=10 c=5 d=3'
    assert_ir <<'END'
[prelink]
walk calls b: 1
[postlink]
walk entry: 52632
walk counts target: 52632 47368
walk counts b: 52632 47368
walk counts walk: 42631
never_inlined calls c: 1
cold calls d: 1
END
done

select_flags --profile profile --inline-growth 0
link_program main.o
assert_ir <<'END'
[postlink]
walk calls b: 1
walk entry: 100000
END

# LLVM does not inline a recursive function into its other callers either.
cat >>profile <<'END'
main:40000:1
 1: 40000 walk:40000
END
build_program profile main.c -g
assert_prints 'a=10 b=10 c=5 d=3'
assert_ir <<'END'
[postlink]
main calls b: 1
main calls walk: 1
END

# The profiled build merged two calls to line 0. Their blocks show which of them is hot.
cat >>main.c <<'END'
volatile int sink;
void dispatch(int x) {
    if (x) { sink = 1;
        walk(1); a(); }
    else { sink = 2;
        walk(2); c(); }
}
END
cat >>profile <<'END'
dispatch:160000:40000
 1: 40000
 1.1: 40000
 3: 0
 65516: 40000 walk:40000
END
build_program profile main.c -g
assert_ir <<'END'
[postlink]
dispatch calls b: 1
dispatch calls walk: 2
END
