#!/usr/bin/env bash
# Counts follow their code through edits: in both stages, in imported copies, and with lines or probes.
source "$(dirname "$0")/../annotate/build.sh"

cat >callee.c <<'END'
void callee(int x) {
    if (x)
        a();
    else
        b();
}
END
cat >caller.c <<'END'
void callee(int);
void caller(int x) {
    c();
    callee(x);
}
END
cat >plain.c <<'END'
void plain(int x, volatile int *p) {
    p[0] = 1;
    if (x) {
        p[1] = 2;
        p[2] = 3;
    }

    p[3] = 4;
}
END
cat >profile <<'END'
callee:20000:10000
 1: 10000
 2: 8000 a:8000
 4: 2000 b:2000
caller:400000:100000
 1: 100000 c:100000
 2: callee:200000
  1: 100000
  2: 10000 a:10000
  4: 90000 b:90000
plain:26000:10000
 1: 10000
 2: 10000
 3: 3000
 4: 3000
 7: 10000
END
llvm-profdata merge --sample --use-md5 profile -o hashed
cp callee.c original.c
sed -i 's/) {$/&\n\n/; s/else/\n&/' callee.c caller.c
sed -i '1s/$/\n\n/' plain.c
for profile in profile hashed; do
    build_program $profile callee.c caller.c plain.c
    assert_ir <<'END'
[prelink postlink]
callee runs a: 8000
plain branch plain:4: 70%
[postlink repair]
caller calls callee: -
caller runs a: 10000
caller runs b: 90000
END
done

# An object keeps its match under one profile, and is matched again under another.
sed '1,4s/8000/1000/g; 1,4s/2000\b/9000/g' profile >newer
select_flags --profile newer
link_program callee.o caller.o plain.o
assert_ir <<<$'[postlink]\ncallee runs a: 1000\ncaller runs a: 10000'

# A probe's id changes with each block or call before it.
checksum=$(clang "${base[@]}" -fpseudo-probe-for-profiling -S -emit-llvm original.c -o - |
    sed -En 's/.*, i64 ([0-9]+), !"callee"\}/\1/p')
cat >probes <<END
callee:40000:10000
 1: 10000
 2: 8000
 3: 8000 a:8000
 4: 2000
 5: 2000 b:2000
 6: 10000
 !CFGChecksum: $checksum
END
sed '1s/$/\n    if (x == 7)\n        c();\n    d();/' original.c >callee.c
build_program probes callee.c
assert_ir <<<$'[prelink postlink]\ncallee runs a: 8000\ncallee runs b: 2000'

# A rewritten function has no profile, and is not cold.
sed 's/a()/c(), d()/; s/b()/while (x++) d()/; 1s/$/\n    c();/' original.c >callee.c
build_program profile callee.c
assert_ir <<<$'[prelink postlink]\ncallee entry: unknown'

# Only the baseline shows that the two arms were swapped.
print_arms() {
    printf 'void arms(int x, volatile int *p, volatile long *q) {\n    if (x == 1) {\n%s    }\n' "$1"
    printf '    if (*p == 2) {\n%s    }\n}\n' "$2"
}
small=$'        p[0] = p[1] + 1;\n        p[1] = p[2] ^ 2;\n        p[2] = p[3] / x;\n'
large=$'        *q = *p * 3;\n        *q = (*q << x) % 5;\n        *p = (int)-*q;\n'
printf 'arms:90000:10000\n 1: 10000\n 2: 9000\n 3: 9000\n 4: 9000\n 6: 10000\n 7: 500\n 8: 500\n 9: 500\n' >profile
print_arms "$small" "$large" >arms.c
select_flags --summaries profiled
clang "${base[@]}" -g -fdebug-info-for-profiling "${compile_flags[@]}" -c arms.c
link_program arms.o
print_arms "$large" "$small" >arms.c
rm -rf ir
select_flags --profile profile --baseline profiled
compile_source arms.c
link_program arms.o
assert_ir <<<$'[prelink postlink]\narms branch arms:1: 95%\narms branch arms:6: 90%'

# A statement splits the hot case. Its probe stays with the first half.
print_cases() {
    printf 'int pick(int x, volatile int *p) {\n switch (x) {\n case 1: a(); return p[1];\n'
    printf ' case 2: p[2] = x; %s return p[3] ^ p[4];\n' "$1"
    printf ' case 3: b(); return p[5];\n default: return p[6] * 3;\n }\n}\n'
}
print_cases '' >pick.c
select_flags --summaries probed
clang "${base[@]}" -g -fpseudo-probe-for-profiling "${compile_flags[@]}" -c pick.c
link_program pick.o
checksum=$(thinprof show probed/modules/pick.c.*.prelink | awk '$1 == "checksum" { print $2 }')
printf 'pick:30000:10000\n 1: 10000\n 2: 1000\n 4: 9000\n 5: 0\n 8: 10000\n !CFGChecksum: %s\n' "$checksum" >profile
print_cases 'if (*p) p[9]++; else c();' >pick.c
rm -rf ir
select_flags --profile profile --baseline probed
compile_source pick.c
link_program pick.o
assert_ir <<<$'[prelink]\npick branch pick:1: 90%\npick runs c: >100'
