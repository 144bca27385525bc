#!/usr/bin/env bash
# Bitcode that never went through prelink is matched and annotated at the link.
source "$(dirname "$0")/build.sh"

for name in plain opted_out; do
    printf 'void %s(int x) {\n if (x)\n  a();\n else\n  b();\n}\n' $name >$name.c
done
# Five lines were added to this function after it was profiled.
printf 'void edited(int x) {\n\n\n\n\n\n c();\n if (x)\n  a();\n else\n  b();\n d();\n}\n' >edited.c
cat >main.c <<'END'
void plain(int), opted_out(int), edited(int);
void target(int x) { c(); }
void dispatch(void (*p)(int)) {
    p(1);
}
int main(int argc, char **argv) {
    plain(argc);
    opted_out(argc);
    edited(argc);
    void (*volatile p)(int) = target;
    dispatch(p);
}
END
print_samples() { printf '%s:20000:10000\n 1: 10000\n 2: 8000 a:8000\n 4: 2000 b:2000\n' "$1"; }
{
    print_samples plain
    print_samples opted_out
    printf 'edited:40000:10000\n 1: 10000 c:10000\n 2: 10000\n 3: 1000 a:1000\n 5: 9000 b:9000\n 6: 10000 d:10000\n'
    printf 'dispatch:10000:10000\n 1: 10000 target:10000\ntarget:10000:10000\n 0: 10000 c:10000\n'
} >profile

clang "${base[@]}" -gline-tables-only -c plain.c edited.c main.c
select_flags --profile profile --summaries summaries
compile_source opted_out.c -gline-tables-only -fno-profile-sample-use
link_program main.o plain.o edited.o opted_out.o
assert_prints 'a=3 b=0 c=2 d=1'
assert_ir <<'END'
[postlink]
plain branch plain:1: 80%
edited runs a: 1000
dispatch counts target: 10000
[repair]
plain branch plain:1: 80%
edited runs a: 1000
opted_out entry: unknown
END
thinprof report --summaries summaries --json >report.json
assert_equal "$(jq -c '[.fates[] | select(.fate == "excluded") | .samples]' report.json)" '[20000]'
assert_has <(thinprof explain --summaries summaries edited.c:8) 'edited.*edited.c:1'
thinprof replay --summaries summaries --json >replay.json
assert_equal "$(jq -c '[.warnings, .heat]' replay.json)" '[[],[]]'
assert_equal "$(jq -c .fates replay.json)" "$(jq -c .fates report.json)"
