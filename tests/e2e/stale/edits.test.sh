#!/usr/bin/env bash
# The weights of code that is newer than the profile, and of the code around it.
source "$(dirname "$0")/../annotate/build.sh"

# A new side branch is rare, a new guard is mostly true, and a new loop iterates.
cat >work.c <<'END'
void work(int x, volatile int *p) {
    a();
    if (p[0] > 5)
        c();
    b();
    if (p[1] > 5)
        p[2] = x;
    else
        d();
    a();
    while (p[3] > 5)
        p[4] = x;
    b();
    if (p[5] > 5)
        a();
    b();
}
END
cat >profile <<'END'
work:60000:10000
 1: 10000 a:10000
 2: 10000 b:10000
 3: 10000 a:10000
 4: 10000 b:10000
 5: 10000 a:10000
 6: 10000 b:10000
END
sed '3,4d; 6,9d; 11,12d; 14d' work.c >old.c
mv work.c new.c
cp old.c work.c
select_flags --summaries profiled
clang "${base[@]}" -g -fdebug-info-for-profiling "${compile_flags[@]}" -c work.c
link_program work.o
cp new.c work.c
select_flags --profile profile --baseline profiled
rm -rf ir
compile_source work.c
link_program work.o
assert_ir <<'END'
[prelink postlink]
work runs c: <500
work runs d: <1000
work runs a: 30000
[prelink]
work branch work:10: 95%
END

# print_probe_profile SOURCE NUMBER:COUNT...: a probe profile of the function `scan` in SOURCE.
print_probe_profile() {
    echo "scan:50000:${2#*:}"
    printf ' %s\n' "${@:2}" | sed 's/:/: /'
    clang "${base[@]}" -fpseudo-probe-for-profiling -S -emit-llvm "$1" -o - |
        sed -En 's/.*, i64 ([0-9]+), !"scan"\}/ !CFGChecksum: \1/p'
}

# Without calls, only flow inference shows that the first condition is the new one. Otherwise the
# counts would need the edge that bypasses the second, which the profiled loop did not have.
cat >old.c <<'END'
int scan(volatile char *p, int strict) {
    for (; *p; p++) {
        if (*p == '_' || *p > '@')
            continue;
        if (*p == '$' || *p == '.')
            continue;
        return 0;
    }
    return 1;
}
END
print_probe_profile old.c 1:200 2:17200 3:17000 4:16000 6:0 7:0 10:17000 11:200 12:200 >profile
sed "2a\\        if (strict \&\& *p == '.')\\n            break;
     s/|| \\*p == '.'/& || *p == ':'/" old.c >scan.c
build_program profile scan.c
assert_ir <<'END'
[prelink]
scan branch scan:4: 94% | 100%
END
