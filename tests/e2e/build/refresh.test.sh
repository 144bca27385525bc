#!/usr/bin/env bash
# With a build's summaries, `thinprof refresh` predicts the rebuild. Of the users of a C++ inline
# function only the one with a newly hot call is compiled again, changed weights need only a backend,
# and moved thresholds only the modules whose code they reclassify.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

modules=(main hot warm idle)
cat >shared.h <<'EOF'
extern "C" void update_sum(int), update_xor(int);
extern "C" [[gnu::always_inline]] inline void shared(int x) {
    update_sum(x * 3);
}
EOF
for module in hot warm idle; do
    cat >$module.c <<EOF
#include "shared.h"
extern "C" __attribute__((noinline)) void $module(int x) {
    if (x % 7)
        update_sum(x);
    else
        update_xor(x + 1);
    shared(x);
}
EOF
done
cat >main.c <<'EOF'
extern "C" {
void hot(int), warm(int), idle(int);
volatile int sum;
__attribute__((noinline)) void update_sum(int x) { sum = sum + x; }
__attribute__((noinline)) void update_xor(int x) { sum = sum ^ x; }
}
int main(int argc, char **) { hot(argc), warm(argc), idle(argc); }
EOF

# print_record NAME CALLS PERCENT_TAKEN
print_record() {
    printf '%s:%d:%d\n 1: %d\n 2: %d\n 4: %d\n 5: shared:%d\n  1: %d\n' \
        "$1" $((3 * $2)) "$2" "$2" $(($2 * $3 / 100)) $(($2 * (100 - $3) / 100)) "$2" "$2"
}
# print_background COUNT: a function outside the program, whose second line sets the hot threshold.
print_background() { printf 'z:1:0\n 1: 9000000\n 2: %d\n' "$1"; }
{ print_record hot 1000000 99 && print_record warm 3000 90 && print_background 50000; } >old.prof
{ print_record hot 1100000 10 && print_record warm 3000 10 && print_background 50000; } >new.prof

clang_flags=()
# build_with PROFILE [OPTION...]
build_with() {
    local cc=(thinprof cc --profile "$1" --summaries summaries "${@:2}" -- ccache clang++ -O2 "${clang_flags[@]}")
    zero_counts
    compile_all "${cc[@]}" -x c++
    link_all program "${cc[@]}"
}

# assert_rebuild OLD NEW OUTPUT COMPILES BACKENDS: the latest build must be with OLD.
assert_rebuild() {
    thinprof refresh --from "$1" --to "$2" --summaries summaries -o "$3" >report 2>&1
    assert_lacks report warning
    assert_has report "rebuild     $4 of 4 compiles and $5 of 4 backends"
    llvm-profdata-22 merge --sample --text "$3" -o /dev/null
    build_with "$3"
    assert_equal "$(count_compiles)" "$4"
    ((LLVM_VERSION < 22)) || assert_equal "$(count_backends)" "$5"
    mv program cached
    XDG_CACHE_HOME=$work/cold CCACHE_DISABLE=1 build_with "$3"
    assert_same cached program
    thinprof replay --profile "$3" --summaries summaries >replayed
    assert_has replayed 'No change: the replay reproduces'
}

build_with old.prof
assert_rebuild old.prof new.prof refreshed.afdo 1 1
assert_has report 'held back   2 of the changed jobs; 0\.[0-9]+% of the executions'

# The backend gets the new counts, and the object is not reported as outdated.
{ print_record hot 1100000 30 && print_record warm 3000 10 && print_background 50000; } >shifted.prof
assert_rebuild refreshed.afdo shifted.prof shifted.afdo 0 1
assert_has report 'held back   3 of the changed jobs'
thinprof show --function hot summaries/modules/hot.c.*.postlink >shown
assert_has shown 'to b[0-9]+ count 3[23][0-9]{4} '
thinprof report --summaries summaries >coverage 2>&1
assert_lacks coverage 'another profile'
assert_has coverage '3,309,000 .* 3  applied'

# The profile has the new counts of `warm`, whose jobs have read the first ones through two refreshes.
thinprof convert shifted.afdo --format text -o shifted.txt 2>/dev/null
assert_has shifted.txt '^ 2: 300$'
thinprof explain warm --summaries summaries >explained
assert_has explained 'warm.c:4 +2 +2,700 '

# Without overwriting, the compile's weights are final.
build_with refreshed.afdo --no-overwrite
thinprof refresh --from refreshed.afdo --to shifted.prof --summaries summaries -o out >report
assert_has report 'rebuild     1 of 4 compiles'

# Much lukewarm code elsewhere makes the blocks of `warm` hot. Those of `hot` already were.
{ print_record hot 1000000 90 && print_record warm 30000 50 && print_background 200000; } |
    grep -v -e shared -e '^  ' >high.prof
cp high.prof low.prof
printf 'y:1:0\n' >>low.prof
printf ' %d: 10000\n' {1..40} >>low.prof
build_with high.prof
assert_rebuild high.prof low.prof low.afdo 1 1
assert_has report 'thresholds  changed'
assert_has report 'held back   2 of the changed jobs'

# Even without a refresh, a module that did not run does not depend on the inline function.
build_with new.prof
assert_equal "$(count_compiles)" 1

thinprof refresh --from high.prof --to old.prof --summaries summaries -o out >report 2>&1
assert_has report 'warning: summaries: [1-4] of 4 modules were not built with high.prof'

# Every module reads the profile's flags, so a change that was held would save nothing.
llvm-profdata-22 merge --sample --extbinary --gen-partial-profile shifted.prof -o partial.afdo
thinprof refresh --from new.prof --to partial.afdo --summaries summaries -o out >report
assert_has report 'rebuild     every module: only one profile is partial'
assert_lacks report 'held back'

# Without LTO, a compile runs again for a function that was known to be cold and has become hot.
if ((LLVM_VERSION >= 22)); then
    clang_flags=(-fno-lto -fprofile-sample-accurate)
    { print_record hot 1000000 90 && print_record warm 3000 90; } >before.prof
    { print_record hot 1000000 90 && print_record warm 3000 10 && print_record idle 50000 50; } >after.prof
    build_with before.prof
    thinprof refresh --from before.prof --to after.prof --summaries summaries -o after.afdo >report
    assert_has report 'rebuild     1 of 4 compiles and 0 of 0 backends'
    build_with after.afdo
    assert_equal "$(count_compiles)" 1
    thinprof show --function idle summaries/modules/idle.c.*.postlink >shown
    assert_has shown 'pre-codegen .* entry [45][0-9]{4} '
    clang_flags=()
fi

# The build's remapping file decides which record a module reads.
modules=(renamed)
echo 'volatile int sum; void current(int x) { if (x) sum = 1; } int main() { current(sum); }' >renamed.c
echo 'name 6former 7current' >remapping
printf '_Z6formeri:1:1\n 0: %d\n 1: %d\n' 9000 1000 >before.prof
printf '_Z6formeri:1:1\n 0: %d\n 1: %d\n' 1000 9000 >after.prof
rm -r summaries
build_with before.prof --remapping-file remapping --no-match-stale
thinprof refresh --from before.prof --to after.prof --summaries summaries -o out >report 2>&1
assert_has report 'rebuild     1 of 1 compiles and 1 of 1 backends'
assert_lacks report warning

assert_fails "--max-error is '-1'" thinprof refresh --from old.prof --to new.prof -o out --max-error -1
assert_fails missing thinprof refresh --from old.prof --to new.prof -o out --summaries missing
