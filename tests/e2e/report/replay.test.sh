#!/usr/bin/env bash
# Replay reproduces a build exactly, and predicts what another profile or option changes.
source "$(dirname "$0")/program.sh"

build --profile profile.txt --summaries s
thinprof replay --profile profile.txt --summaries s --json >same.json
assert_json same.json '[.identical, .modules, .changed_modules_count, .errors]' '[true,5,0,[]]'
thinprof replay --summaries s >out
assert_has out "reproduces the build's weights exactly"

# Each stage produces the same bytes as it did inside clang and lld.
for stage in prelink postlink; do
    for summary in s/modules/*."$stage"; do
        thinprof "$stage" "$summary" --profile profile.txt -o again
        cmp "$summary" again
    done
    thinprof "$stage" "$summary" --profile profile.txt -o - | cmp "$summary" -
    assert_fails "error: -o is empty" thinprof "$stage" "$summary" --profile profile.txt -o ''
done

for command in report replay; do
    thinprof "$command" --summaries s --html page.html
    thinprof "$command" --summaries s --html - | cmp page.html -
    assert_fails "both write to the standard output" thinprof "$command" --summaries s --html - --json
    assert_fails "cannot write to standard output" \
        bash -c "thinprof $command --summaries s --html - >/dev/full"
done
[[ ! -e - ]] || fail "an output was written to the file '-'"

flip_profile >flipped.txt
thinprof replay --profile flipped.txt --summaries s --json >flipped.json
assert_json flipped.json '[.identical, .cause, .build_producers == [.producer], .warnings]' '[false,"inputs",true,[]]'
assert_json flipped.json '[.flipped_branches[] | [.function, .source, .before > 85, .after < 15, .estimate]]' \
    '[["decide","main.c:5",true,true,true]]'
assert_json flipped.json '.changed_modules[0] | [.module, .stage]' '["main.c","both"]'
taskset -c "$(taskset -cp $$ | grep -o '[0-9]*$')" \
    thinprof replay --profile flipped.txt --summaries s --json | cmp - flipped.json

thinprof replay --summaries s --max-promotions 0 --json >options.json
assert_json options.json '[.promotions[] | [.function, .callee, .before, .after, .source]]' \
    '[["main","twice","done","limit","main.c:14"]]'
assert_json options.json '[.imports[] | [.module, .callee, .after]]' '[["main.c","twice","unasked"]]'

echo decide >names
thinprof replay --summaries s --exclude names --json >excluded.json
assert_json excluded.json '.warnings' '[]'
assert_json excluded.json '.fates[] | select(.fate == "excluded") | .samples' 30000
assert_json excluded.json '[.heat[] | [.function, .before, .after]]' '[["decide","hot","unknown"]]'

# A context that the profiled build had inlined.
sed 's/ 6: 10000 order:10000/ 6: order:20000\n  2: 10000\n  3: 10000/' profile.txt >inlined.txt
thinprof replay --profile inlined.txt --summaries s --json >inlined.json
assert_json inlined.json '[.inlining[] | [.function, .callee, .after, .estimate]]' '[["main","order","done",true]]'

# Offline prelink produces the same summary as the compiler.
thinprof prelink main.c.o --profile flipped.txt >predicted
compile --profile flipped.txt
thinprof show main.c.o | cmp - predicted

build --summaries plain
assert_fails 'had no profile; pass --profile' thinprof replay --summaries plain
assert_fails 'had no profile.*replay' thinprof report --summaries plain
thinprof replay --profile profile.txt --summaries plain --json >plain.json
assert_json plain.json '.fates' "$(jq -c .fates same.json)"
assert_json plain.json '.heat[] | select(.function == "decide") | [.before, .after]' '["unknown","hot"]'

printf 'main:10:1\n 1: 10\n !CFGChecksum: 7\n' >probes.txt
assert_fails 'summary uses line offsets.*profile uses pseudo-probes' thinprof replay --profile probes.txt --summaries plain
assert_fails 'nowhere: cannot read' thinprof replay --profile profile.txt --summaries nowhere
assert_fails 'summaries DIR is required' thinprof replay --profile profile.txt
