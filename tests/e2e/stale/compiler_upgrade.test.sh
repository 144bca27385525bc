#!/usr/bin/env bash
# A baseline that LLVM 19 made matches in a build with a newer LLVM, whose opcodes have other numbers.
source "$(dirname "$0")/../annotate/build.sh"

old_bin=$(llvm-config-19 --bindir) || skip "LLVM 19 is not installed"
[[ -f $(dirname "$THINPROF")/../lib/thinprof/thinprof-llvm19.so ]] ||
    skip "the plugin for LLVM 19 is not built"

# The function changes both its name and its file, so only its fingerprint identifies it. Its
# comparisons and its select are among the instructions that LLVM has renumbered.
write_function() {
    cat <<END
void $1(int x, volatile int *p) {
    p[0] = x > 3 ? 4 : 9;
    if (x == 7)
        a();
    else
        b();
    if (p[1] < x)
        c();
    p[2] = x * p[3];
}
END
}
write_function old_name >old.c
write_function new_name >new.c
printf '%s\n' old_name:50000:10000 ' 1: 10000' ' 2: 10000' ' 3: 8000 a:8000' ' 5: 2000 b:2000' \
    ' 6: 10000' ' 7: 500 c:500' ' 8: 10000' >profile

(
    PATH=$old_bin:$PATH
    select_flags --summaries baseline
    compile_source old.c -g -fdebug-info-for-profiling
    link_program old.o
)
assert_has <(llvm-readelf -p .comment program) 'LLD 19'

build_program profile new.c
assert_ir <<<$'[prelink]\nnew_name entry: unknown'

rm -r ir
select_flags --profile profile --baseline baseline
compile_source new.c
link_program new.o
assert_ir <<<$'[prelink postlink]\nnew_name runs a: 8000\nnew_name runs c: 500'
