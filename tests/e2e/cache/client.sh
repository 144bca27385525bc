# shellcheck shell=bash
# Drives the cache as a build does, one short process per request. Source it after lib.sh.
client=$(dirname "$THINPROF")/../tests/driver_cache
# Only the timeout tests may time out, however busy the machine is.
export TMPDIR=$PWD THINPROF_CACHE_TIMEOUT=60

# Simulates another machine: switches to an empty local cache, and starts a new log.
reset_local_cache() {
    XDG_CACHE_HOME=$(mktemp -d)
    export XDG_CACHE_HOME
    : >log
}

# put_entry LOCATION KEY FILE
put_entry() { "$client" "$1" put "$2" <"$3" 2>>log; }

# assert_lookup OUTCOME LOCATION KEY [FILE]
assert_lookup() {
    "$client" "$2" get "$3" >got 2>>log
    assert_equal "$(tail -n 1 log)" "$1"
    [[ -z ${4-} ]] || cmp got "$4"
}

# assert_warned_once REGEX
assert_warned_once() {
    [[ $(grep -c '^warning' log) == 1 ]] || fail "not exactly one warning: $(cat log)"
    assert_has log "^warning: cache: .*$1"
}

# assert_counted EVENT COUNT [OPTION...]
assert_counted() { assert_equal "$(thinprof cache --json "${@:3}" | jq ".kinds.test.$1")" "$2"; }

# assert_shares_entries URL: what every kind of shared storage must do.
assert_shares_entries() {
    local file
    reset_local_cache
    assert_lookup miss "$1" small
    for file in empty small large; do put_entry "$1" "$file" "$file"; done
    assert_lacks log warning
    reset_local_cache
    for file in empty small large small; do assert_lookup hit "$1" "$file" "$file"; done
    assert_counted shared_hits 3
    assert_counted local_hits 1
    THINPROF_CACHE_READ_ONLY=1 put_entry "$1" private small
    assert_lookup hit "$1" private small
    assert_lacks log warning
    reset_local_cache
    assert_lookup miss "$1" private
}

# assert_tolerates_outages URL PID: a hung server costs one timeout, a dead one one warning.
assert_tolerates_outages() {
    local key
    reset_local_cache
    kill -STOP "$2"
    THINPROF_CACHE_TIMEOUT=1 assert_lookup unreachable "$1" small
    for key in a b c; do
        THINPROF_CACHE_TIMEOUT=3600 assert_lookup unreachable "$1" "$key"
        THINPROF_CACHE_TIMEOUT=3600 put_entry "$1" "$key" small
        assert_lookup hit "$1" "$key" small
    done
    assert_warned_once 'timed out after 1 s'

    reset_local_cache
    kill -KILL "$2"
    for key in {1..12}; do put_entry "$1" "$key" large & done
    wait
    assert_lookup unreachable "$1" small
    assert_counted unreachable 1
    assert_warned_once 'check the server'
}

# assert_hides_connection URL: a compiler inherits the caller's descriptors, but no cache connection.
assert_hides_connection() {
    reset_local_cache
    cat >list-descriptors <<'END'
#!/bin/sh
ls -l /proc/$$/fd >>descriptors
exec clang "$@"
END
    chmod +x list-descriptors
    echo 'int f(void) { return 1; }' >f.c
    printf 'f:10:10\n 0: 10\n' >f.prof
    thinprof cc --cache "$1" --profile f.prof -- ./list-descriptors -O2 -c f.c \
        </dev/null >>log 2>&1 7<small
    assert_lacks log warning
    assert_has descriptors ' 7 -> .*/small$'
    ls -l /proc/self/fd >inherited
    grep -o 'socket:.*' inherited >inherited-sockets || (($? == 1))
    grep -vFf inherited-sockets descriptors >new-descriptors
    assert_lacks new-descriptors socket:
}

: >empty
echo 'a small value' >small
python3 -c 'import random, sys; random.seed(1); sys.stdout.buffer.write(random.randbytes(3 << 20))' >large
