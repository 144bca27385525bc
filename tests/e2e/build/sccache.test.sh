#!/usr/bin/env bash
# In front of sccache, which hashes no profile at all, keys still follow each module's profile dependencies.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

command -v sccache >/dev/null || skip "sccache is not installed"
source "$(dirname "$0")/../cache/servers.sh"

: >sccache.conf
SCCACHE_SERVER_PORT=$(find_free_port)
export SCCACHE_SERVER_PORT SCCACHE_DIR=$work/sccache SCCACHE_CONF=$work/sccache.conf
start_server "$SCCACHE_SERVER_PORT" env SCCACHE_START_SERVER=1 SCCACHE_NO_DAEMON=1 sccache

# compile_and_count PROFILE MISSES
compile_and_count() {
    sccache --zero-stats >/dev/null
    compile_all thinprof cc --profile "$1" -- sccache clang -O2
    assert_equal "$(sccache --show-stats --stats-format json |
        jq -r '.stats | [.cache_misses, .cache_hits] | map([.counts[]] | add // 0) | join(" ")')" \
        "$2 $((4 - $2))"
    thinprof cc --profile "$1" -- clang -O2 -c left.c -o uncached.o
    assert_same left.o uncached.o
}

write_program
write_profile p.prof 900 900
compile_and_count p.prof 4
compile_and_count p.prof 0
write_profile p.prof 100 900
compile_and_count p.prof 1
