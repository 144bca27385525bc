#!/usr/bin/env bash
# `explain` finds a function by any of its names, and `show` prints a summary.
source "$(dirname "$0")/program.sh"

build --profile profile.txt --summaries s
find_symbol() { thinprof explain "$1" --summaries s --json | jq -r .symbol; }
for name in _ZN3geoltERKNS_5PointES2_ 'geo::operator<(geo::Point const&, geo::Point const&)' \
    'geo::operator<' 'operator<' order.cpp:6 src/order.cpp:9; do
    assert_equal "$(find_symbol "$name")" _ZN3geoltERKNS_5PointES2_
done
for name in 'geo::Box<int>::get(int)' 'Box::get' get; do
    assert_equal "$(find_symbol "$name")" _ZN3geo3BoxIiE3getEi
done
assert_fails "no function named 'ecide'" thinprof explain ecide --summaries s
assert_fails "no function at 'main.c:99'" thinprof explain main.c:99 --summaries s
assert_fails 'missing operand FUNCTION' thinprof explain --summaries s
thinprof explain helper --summaries s >out
assert_has out 'Several functions match'

thinprof explain decide --summaries s --json >decide.json
assert_json decide.json '[.views[].stage]' '["prelink","postlink","late"]'
assert_json decide.json '.views[0].blocks[0] | [.samples, .origin, .source]' '[10000,"sampled","main.c:5"]'
assert_json decide.json '.positions[] | select(.source == "main.c:6") | [.samples, (.prelink, .postlink | . / 100 | round)]' '[9000,90,90]'
thinprof explain decide --summaries s >out
assert_has out '^  b0 +10,000 +[0-9,]+ +sampled +main.c:5 '

for name in decide 'operator<' leaves.c:8; do
    thinprof explain "$name" --summaries s --dot | dot -Tsvg >graph.svg
    assert_has graph.svg 'After prelink'
done
assert_has graph.svg '&lt;/script&gt;'

thinprof show s/modules/main.c.*.prelink >out
assert_has out '^prelink summary of main.c'
assert_has out "^  producer [0-9.]+\+[0-9a-f]+$"
assert_has out "^  producer $(thinprof replay --summaries s --json | jq -r '.producer | sub("[+]"; "[+]")')$"
assert_has out '^  snapshot initial fingerprint [0-9a-f]{16} '
assert_has out '^    b0 fingerprint [0-9a-f]{16} branch count [0-9]+ origin sampled'
thinprof show main.c.o | cmp - out
thinprof show --function decide main.c.o >out
assert_equal "$(grep -c '^function' out)" 1
assert_fails 'main.c: not a thinprof summary' thinprof show main.c
assert_fails 'profile.txt: the profile has no recording section' thinprof show profile.txt
assert_fails 'a postlink summary' thinprof prelink s/modules/main.c.*.postlink --profile profile.txt
