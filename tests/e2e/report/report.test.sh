#!/usr/bin/env bash
# The report accounts for each sample once, whatever else is in the directory.
source "$(dirname "$0")/program.sh"

total=$(sum_samples profile.txt)
# assert_adds_up REPORT TOTAL
assert_adds_up() {
    assert_json "$1" '[.samples, ([.fates[].samples] | add), ([.functions[].samples] | add)]' "[$2,$2,$2]"
    assert_json "$1" '([.losses[].samples] | add) + ([.functions[].used] | add)' "$2"
}
count_samples() { jq ".fates[] | select(.fate == \"$2\") | .samples" "$1"; }

build --profile profile.txt --summaries s
thinprof report --summaries s --json >fresh.json
assert_adds_up fresh.json "$total"
assert_equal "$(count_samples fresh.json absent) $(count_samples fresh.json no_debug_info) $(count_samples fresh.json recovered)" "3000 700 0"
assert_json fresh.json '[.hints[] | [.source, .function, .cost > 9800]]' '[["common.h:12","check",true]]'
assert_json fresh.json '[.claimed_twice, (.functions[] | select(.function == "helper") | .source)]' '[[],"util.c:2"]'
assert_json fresh.json '[.indirect_calls[] | [.source, .calls, [.targets[] | [.function, .calls, .promoted]]]]' \
    '[["main.c:14",10000,[["twice",9990,true],["halve",10,false]]]]'

thinprof report --summaries s >out
assert_has out ' 3,000 .* absent .* memcpy$'
assert_has out 'no_debug_info: compile with -g'
assert_has out 'geo::operator<\(geo::Point const&, geo::Point const&\)'
assert_lacks out $'\e'
TERM=xterm NO_COLOR='' script -qec 'thinprof report --summaries s' /dev/null >out
assert_has out $'\e\\[1mLargest losses'

thinprof report --summaries s --min-applied 80 >/dev/null
assert_fails 'below --min-applied 99.5' thinprof report --summaries s --min-applied 99.5
assert_fails 'takes a percentage' thinprof report --summaries s --min-applied most

# A second program of the same modules, and a summary that no list names, change no result.
link_as other --profile profile.txt --summaries s
cp s/modules/main.c.*.prelink s/modules/deleted.c.0123456789abcdef.prelink
thinprof report --summaries s --json >two.json
assert_json two.json '.programs' '["other","program"]'
assert_json two.json 'del(.programs)' "$(jq -c 'del(.programs)' fresh.json)"

assert_fails "no program is called 'x'; the programs are: other, program" thinprof report --summaries s --program x

# The profile of the latest link is reported, even from a copy. The objects are older than that profile.
flip_profile >flipped.txt
link_as newer --profile flipped.txt --summaries s
thinprof report --summaries s --program other --json >other.json
assert_json other.json '.fates' "$(jq -c .fates fresh.json)"
cp -r s copy
thinprof report --summaries copy --json >newer.json 2>out
assert_json newer.json '.programs' '["newer"]'
assert_json newer.json '.profile.file' '"flipped.txt"'
assert_json other.json '.profile.file | test("^profiles/.*tpi$")' true
assert_has out "'other' is omitted"
assert_has out 'compiled with another profile'
thinprof replay --summaries s --program newer >/dev/null 2>out
assert_has out 'objects older than its profile'
assert_adds_up newer.json "$total"
assert_json newer.json '.functions[] | select(.function == "decide") | .used' 30000

# A corrupt summary is named, and the others are still used.
rm s/programs/{newer,other}.*
truncate -s 40 s/modules/order.cpp.*
for command in report replay 'explain decide'; do
    # shellcheck disable=SC2086 # the command may have an operand
    assert_fails 'order\.cpp\..*\.prelink: the summary is corrupt' thinprof $command --summaries s
done
status=0
thinprof report --summaries s --json >corrupt.json 2>/dev/null || status=$?
assert_equal "$status" 1
assert_adds_up corrupt.json "$total"
assert_json corrupt.json '[(.errors | length), (.functions[] | select(.function == "decide") | .used)]' '[2,30000]'
link_as program --profile profile.txt --summaries s
thinprof report --summaries s --json | cmp - fresh.json

printf 'zzz:500:5\n 1: 300\n 2: 200\n' >unrelated.txt
build --profile unrelated.txt --summaries s 2>/dev/null
thinprof report --summaries s --json >unrelated.json 2>out
assert_adds_up unrelated.json 500
assert_equal "$(count_samples unrelated.json absent)" 500
assert_has out 'warning: only 0.0% of the profile.s samples are used'

sed -i 's|^    if (x & 7)|\n\n\n&|' main.c
build --profile profile.txt --summaries s
thinprof report --summaries s --json >drifted.json
assert_adds_up drifted.json "$total"
assert_json drifted.json '.functions[] | select(.function == "decide") | [.fate, .used]' '["recovered",30000]'
thinprof replay --summaries s --json >replay.json
assert_json replay.json '.identical' true
thinprof explain decide --summaries s --json >decide.json
assert_json decide.json '.positions[] | select(.source == "main.c:9") | [.key, .profile_key, .samples]' '["6","3",9000]'

# A build with a baseline replays exactly, even after the baseline's directory is removed.
cp "$here/program/main.c" main.c
build --summaries old
sed -i 's|^    if (x & 7)|\n\n\n&|' main.c
sed -i 's/\border\b/compare/' main.c common.h order.cpp
sed -i 's/\btwice\b/doubled/' main.c common.h leaves.c
build --profile profile.txt --baseline old --summaries based
thinprof replay --summaries based --baseline old --json >replay.json
assert_json replay.json '.identical' true
rm -r old
thinprof replay --summaries based --json >remembered.json
cmp remembered.json replay.json
thinprof replay --summaries based --no-baseline --json >without.json 2>/dev/null
assert_json without.json '.identical' false
rm based/profiles/*.baseline
thinprof replay --summaries based >/dev/null 2>out
assert_has out "link again to restore the build's baseline"

# With a newer profile that is just as stale, postlink is replayed with prelink's new matches.
thinprof replay --summaries s --profile flipped.txt --json >replay.json
assert_json replay.json '[.flipped_branches[] | [.source, .stage, .after < 15, .after > 5]]' '[["main.c:8","postlink",true,true]]'
