#!/usr/bin/env bash
# A callee that is inlined at a new call gets its own samples, although the call has no count.
source "$(dirname "$0")/../annotate/build.sh"

cat >old.c <<'END'
void scan(int x) {
    if (x == 7)
        b();
    else
        a();
}
void work(int x, volatile int *p) {
    c();
    d();
}
END
cat >profile <<'END'
scan:20000:10000
 1: 10000
 2: 0
 4: 10000 a:10000
work:20000:10000
 1: 10000 c:10000
 2: 10000 d:10000
END
cp old.c work.c
select_flags --summaries profiled
clang "${base[@]}" -g -fdebug-info-for-profiling "${compile_flags[@]}" -c work.c
link_program work.o

# The optimiser merges the new condition with the callee's, and keeps estimated weights.
sed 's/^    c();/&\n    if (x == 7)\n        *p = 1;\n    scan(x);/' old.c >work.c
select_flags --profile profile --baseline profiled
rm -rf ir
compile_source work.c
link_program work.o
assert_ir <<'END'
[repair]
work calls scan: -
work runs a: 10000
work runs b: <100
END
