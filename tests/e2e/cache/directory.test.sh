#!/usr/bin/env bash
# Directory storage: verification, eviction, read-only mode and `thinprof cache`.
source "$(dirname "$0")/../lib.sh"
source "$here/client.sh"

get_statistic() { thinprof cache stats --json --cache "$1" | jq ".$2"; }

reset_local_cache
assert_lookup miss "" small
put_entry "" small small
assert_lookup hit "" small small
assert_lookup hit "$XDG_CACHE_HOME/thinprof" small small
thinprof cache >table
assert_has table '^test +2 +0 +1 +0 +0 +1$'
assert_has table '^entries +1 '
thinprof cache zero
assert_counted local_hits null

# An entry that is truncated, or stored under another key, is a miss.
THINPROF_CACHE=team put_entry "" small small
put_entry team large large
entries=(team/thinprof-entries/*/*)
cp "${entries[0]}" "${entries[1]}"
truncate -s -1 "${entries[0]}"
assert_lookup miss team small
assert_lookup miss team large
assert_warned_once 'an entry is corrupt'
put_entry team small small

# A read-only directory is not modified.
reset_local_cache
find team -printf '%p %s %T@\n' >before
THINPROF_CACHE_READ_ONLY=1 assert_lookup hit team small small
THINPROF_CACHE_READ_ONLY=1 put_entry team private small
THINPROF_CACHE_READ_ONLY=1 assert_lookup hit team private small
find team -printf '%p %s %T@\n' | diff before -
assert_counted shared_hits 1

# Eviction enforces the limit, and keeps recently used entries and the user's own files.
head -c 60000 large >medium
mkdir -p small-cache/thinprof-files/index
cp large small-cache/mine
cp large small-cache/thinprof-files/index/unused.tpi
cp large small-cache/thinprof-files/index/abandoned.tmp
touch -d '2 days ago' small-cache/mine small-cache/thinprof-files/index/abandoned.tmp
for key in {1..30}; do
    THINPROF_CACHE_SIZE=1M put_entry small-cache "$key" medium
    assert_lookup hit small-cache 1 medium
done
(($(get_statistic small-cache entries.bytes) <= 1 << 20))
(($(get_statistic small-cache entries.count) >= 12))
assert_lookup miss small-cache 2
assert_lookup hit small-cache 30 medium
assert_equal "$(get_statistic small-cache files.count)" 0

thinprof cache clean --cache small-cache --max-size 130K >cleaned
assert_has cleaned '^entries +2 '
thinprof cache clean --cache small-cache --all >cleaned
assert_has cleaned '^entries +0 '
cmp large small-cache/mine

assert_fails "'5 apples' is not a size" thinprof cache clean --max-size '5 apples'
assert_fails 'not an action' thinprof cache polish
assert_fails 'wrong arguments' thinprof cache stats --all
assert_fails 'is not a cache' thinprof cache --cache rediss://127.0.0.1
assert_fails XDG_CACHE_HOME env -u HOME -u XDG_CACHE_HOME thinprof cache
assert_fails "unknown option '--bogus'" thinprof cache --bogus=1
assert_fails "option '--max-size' requires a value" thinprof cache clean --max-size
assert_fails "option '--json' takes no value" thinprof cache --json=yes
