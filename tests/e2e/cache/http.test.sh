#!/usr/bin/env bash
# HTTP storage, against nginx.
source "$(dirname "$0")/../lib.sh"
source "$here/servers.sh"
source "$here/client.sh"

echo 'ci:{PLAIN}s3cret' >users
start_nginx "
    location /basic/ { auth_basic cache; auth_basic_user_file $PWD/users; }
    location /bearer/ { if (\$http_authorization != 'Bearer t0ken') { return 403; } }
    location /read-only/ { alias $PWD/www/open/; dav_methods off; }
    location /slow/ { alias $PWD/www/open/; limit_rate 2k; }
    location /no-content/ { return 204; }
    location /small/ { client_max_body_size 1m; }
    location /moved/ { return 302 /open/; }
    location /broken/ { return 500; }"
assert_shares_entries "$url/open/"

# Bazel's layout: a blob is named by its SHA-256, and each action names a blob.
assert_equal "$(find www/open/ac -regextype egrep -regex '.*/[0-9a-f]{64}' | wc -l)" 3
for blob in www/open/cas/*; do
    assert_equal "$(sha256sum <"$blob")" "${blob##*/}  -"
    grep -qr "${blob##*/}" www/open/ac
done

reset_local_cache
assert_lookup unreachable "$url/basic" small
put_entry "$url/basic" small small
assert_warned_once 'HTTP status 401.*THINPROF_CACHE_PASSWORD'
THINPROF_CACHE_USER=ci THINPROF_CACHE_PASSWORD=s3cret assert_shares_entries "$url/basic"
THINPROF_CACHE_TOKEN=t0ken assert_shares_entries "$url/bearer"
THINPROF_CACHE_TOKEN=t0ken-wrong assert_lookup unreachable "$url/bearer" small
assert_fails THINPROF_CACHE_PASSWORD thinprof cache --cache "${url/\/\////ci:s3cret@}/basic"
assert_equal "$(grep -rlE 's3cret|t0ken' log failure www tmp.* access.log || true)" ""

# A server that refuses writes still serves reads.
reset_local_cache
put_entry "$url/read-only" one small
put_entry "$url/read-only" two small
assert_lookup hit "$url/read-only" large large
assert_warned_once 'HTTP status 405 for PUT'

reset_local_cache
THINPROF_CACHE_TIMEOUT=1 assert_lookup unreachable "$url/slow" large
assert_warned_once 'timed out after'
assert_lookup unreachable "$url/moved" small
assert_lookup unreachable "$url/broken" small

reset_local_cache
assert_lookup miss "$url/no-content" small
assert_lacks log warning
put_entry "$url/small" large large
assert_warned_once "HTTP status 413 .* raise the server's size limit"
assert_hides_connection "$url/compiles"

# A corrupt blob or action, and an evicted blob, are misses that a put repairs.
for corruption in 'truncate -s -1 www/open/cas/*' 'truncate -s 20 www/open/ac/*' 'rm www/open/cas/*'; do
    eval "$corruption"
    reset_local_cache
    for file in small large; do
        assert_lookup miss "$url/open" "$file"
        put_entry "$url/open" "$file" "$file"
    done
    [[ $corruption == rm* ]] || assert_warned_once 'an entry is corrupt'
    reset_local_cache
    assert_lookup hit "$url/open" large large
done
assert_tolerates_outages "$url/open" "$server_pid"

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=cache \
    -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem 2>/dev/null
start_nginx "ssl_certificate $PWD/certificate.pem; ssl_certificate_key $PWD/key.pem;" ssl
THINPROF_CACHE_CA_FILE=certificate.pem assert_shares_entries "$url/secure"
assert_lookup unreachable "$url/secure" small
assert_warned_once THINPROF_CACHE_CA_FILE
