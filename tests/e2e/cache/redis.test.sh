#!/usr/bin/env bash
# Redis storage, against redis-server.
source "$(dirname "$0")/../lib.sh"
source "$here/servers.sh"
source "$here/client.sh"

run_redis_cli() { redis-cli -p "$redis_port" "$@"; }

start_redis
assert_shares_entries "$url"
assert_shares_entries "$url/2"
assert_equal "$(run_redis_cli -n 2 keys '*' | grep -cE '^thinprof:[0-9a-f]{64}$')" 3

for key in $(run_redis_cli keys '*'); do run_redis_cli setrange "$key" 40 corrupt >/dev/null; done
reset_local_cache
assert_lookup miss "$url" small
assert_lookup miss "$url" large
assert_warned_once 'an entry is corrupt'
assert_counted damaged 2

# A full server still serves reads.
run_redis_cli config set maxmemory 1 >/dev/null
reset_local_cache
put_entry "$url/2" one small
put_entry "$url/2" two small
assert_lookup hit "$url/2" large large
assert_warned_once 'OOM for SET'
run_redis_cli config set maxmemory 0 >/dev/null

assert_hides_connection "$url"

# A connection that the server closes during a compile, as after its idle timeout, is reopened.
cat >disconnecting-clang <<END
#!/bin/sh
redis-cli -p $redis_port client kill type normal >>disconnected
exec clang "\$@"
END
chmod +x disconnecting-clang
reset_local_cache
thinprof cc --cache "$url/3" --profile f.prof -- ./disconnecting-clang -O2 -c f.c 2>>log
assert_has disconnected '^1$'
assert_lacks log warning
(($(run_redis_cli -n 3 dbsize) > 0))

# The limit on a value's size, lowered from its default of 512 MB.
run_redis_cli config set proto-max-bulk-len 1mb >/dev/null
reset_local_cache
put_entry "$url" large large
assert_warned_once 'exceeds the server.s limit.*proto-max-bulk-len'
run_redis_cli config set proto-max-bulk-len 512mb >/dev/null

# This limit makes the server disconnect during an upload, without a reply.
run_redis_cli config set client-query-buffer-limit 1mb >/dev/null
reset_local_cache
put_entry "$url" large large
assert_warned_once 'client-query-buffer-limit'
assert_tolerates_outages "$url" "$server_pid"

start_redis --requirepass s3cret --user ci on '>ci-s3cret' '~thinprof:*' +get +set +select \
    --user guest on nopass '~thinprof:*' +get +set +select
reset_local_cache
assert_lookup unreachable "$url" small
THINPROF_CACHE_PASSWORD=s3cret-wrong assert_lookup unreachable "$url" small
assert_warned_once 'NOAUTH.*THINPROF_CACHE_PASSWORD'
THINPROF_CACHE_PASSWORD=s3cret assert_shares_entries "$url"
THINPROF_CACHE_USER=ci THINPROF_CACHE_PASSWORD=ci-s3cret assert_shares_entries "$url/1"

THINPROF_CACHE_USER=guest assert_shares_entries "$url/2"
reset_local_cache
THINPROF_CACHE_USER=ci assert_lookup unreachable "$url" small
assert_warned_once 'WRONGPASS.*set THINPROF_CACHE_PASSWORD'

# A node of a cluster rejects SELECT, and keys outside its slots.
start_redis --cluster-enabled yes --cluster-port "$(find_free_port)"
for location in "$url" "$url/1"; do
    reset_local_cache
    assert_lookup unreachable "$location" small
    assert_warned_once 'Redis Cluster is not supported'
done

# A server without AUTH quotes the command in its error.
start_redis --rename-command AUTH ''
reset_local_cache
THINPROF_CACHE_PASSWORD=s3cret assert_lookup unreachable "$url" small
assert_warned_once 'ERR for AUTH'
assert_equal "$(grep -rl s3cret log tmp.* || true)" ""
