#!/usr/bin/env bash
# A baseline is published on one machine, and used by name on another.
source "$(dirname "$0")/../lib.sh"
source "$here/servers.sh"
source "$here/client.sh"
example=$here/../../../tools/example

build_with_summaries() {
    thinprof cc --summaries "$1" -- clang -O2 -flto=thin -fuse-ld=lld -gline-tables-only "${@:2}" \
        "$example"/*.c -o synth
}
# assert_same_baseline BASELINE BASELINE
assert_same_baseline() {
    local first second
    first=$(get_baseline_path "$1")
    second=$(get_baseline_path "$2")
    cmp "$first" "$second"
}
# Prints the file that the flags name for a baseline.
get_baseline_path() {
    thinprof flags --compile --lines --profile "$example/synth.prof" --baseline "$1" 2>>log |
        sed -n 's/.*baseline=//p'
}

build_with_summaries second -Dmain=other_main -shared -fPIC
build_with_summaries first
start_nginx "rewrite ^/project-[ab](/.*) \$1;"
export THINPROF_CACHE=$url
reset_local_cache
assert_fails "no baseline 'v 1/ü'" thinprof cache fetch 'v 1/ü' copy
THINPROF_CACHE_READ_ONLY=1 assert_fails 'cannot publish' thinprof cache publish 'v 1/ü' first
thinprof cache publish 'v 1/ü' first

reset_local_cache
thinprof cache fetch 'v 1/ü' copy
diff <(cat first/modules/*.prelink) <(cat copy/modules/*.prelink)
assert_same_baseline first 'cache:v 1/ü'
assert_equal "$(grep -c 'GET /cas/' access.log)" 3 # the name twice, but the contents once

(reset_local_cache && thinprof cache publish 'v 1/ü' second)
assert_same_baseline second 'cache:v 1/ü'
first_path=$(get_baseline_path first)
second_path=$(get_baseline_path second)
assert_fails differ cmp "$first_path" "$second_path"

# Projects stay separate on a server that ignores the URL's path, and in one local cache.
(
    reset_local_cache
    thinprof cache publish --cache "$url/project-a" release first
    assert_fails "no baseline 'release'" thinprof cache fetch --cache "$url/project-b" release copy
    thinprof cache publish --cache "$url/project-b" release second
    reset_local_cache
    THINPROF_CACHE=$url/project-a assert_same_baseline first cache:release
    THINPROF_CACHE=$url/project-b assert_same_baseline second cache:release
)

# Version 0.1.0 stored a name under the key that a directory uses, on every server.
thinprof cache publish --cache published old first
for entry in published/thinprof-entries/*/*; do
    key=$(tr -d / <<<"${entry#published/thinprof-entries/}")
    read -r hash _ < <(sha256sum "$entry")
    cp "$entry" "www/cas/$hash"
    printf '\x12\x44\x12\x42\x0a\x40%s' "$hash" >"www/ac/$key"
done
(reset_local_cache && THINPROF_CACHE=$url/project-a assert_same_baseline first cache:old)

kill -KILL "$server_pid"
assert_same_baseline second 'cache:v 1/ü'
assert_has log 'warning: cache: .*check the server'
assert_fails 'check the server' thinprof cache publish other first
assert_fails "cannot fetch the baseline 'other'" thinprof cache fetch other copy

# A whole build continues without the server, and warns once.
reset_local_cache
for source in "$example"/*.c; do
    thinprof cc --profile "$example/synth.prof" -- ccache clang -O2 -flto=thin -c "$source" 2>>log
done
thinprof cc --profile "$example/synth.prof" -- clang -O2 -flto=thin -fuse-ld=lld ./*.o 2>>log
./a.out 3 5 >actual
./synth 3 5 >expected
cmp actual expected
assert_equal "$(grep -c . log)" 1
