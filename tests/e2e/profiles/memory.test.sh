#!/bin/bash
# The memory for indexing and refreshing is a small multiple of the profile's size, whatever the profile's shape.
source "$(dirname "$0")/../lib.sh"
driver=$(dirname "$THINPROF")/../tests/driver_index

get_peak_kib() {
    PRINT_PEAK_KIB=1 "$driver" cache "$1" | tail -n 1
}
printf 'f:1:1\n 1: 1\n' >tiny.prof
base_kib=$(get_peak_kib tiny.prof)

# assert_max_ratio RATIO AWK_STATEMENT: the statement prints item i of the profile.
assert_max_ratio() {
    awk "BEGIN { print \"main:1:1\"; for (i = 0; i < 100000; i++) $2 }" >large.prof
    local peak_kib size_bytes
    peak_kib=$(get_peak_kib large.prof)
    size_bytes=$(stat -c %s large.prof)
    (((peak_kib - base_kib) * 1024 <= $1 * size_bytes)) ||
        fail "$2: $((peak_kib - base_kib)) KiB for $size_bytes bytes"
}

assert_max_ratio 5 'printf "main:9:1\n %d.%d: callee:9\n  2: 9\n", i % 1000, i / 1000'
assert_max_ratio 5 'printf "function%d:7:1\n 1: 7 function%d:7\n", i, i + 1'
assert_max_ratio 10 'printf " 1: function%d:1\n", i'
assert_max_ratio 7 'printf "[main:%d @ caller%d:1 @ leaf]:5:1\n 1: 5\n", i % 1000, i / 5'

# print_functions COUNT: 5,000 functions, each with 20 inlined callees whose first line has COUNT.
print_functions() {
    awk -v count="$1" 'BEGIN { for (i = 0; i < 100000; i++) {
        if (i % 20 == 0) printf "function%d:9:1\n", i
        printf " %d: callee%d:9\n  1: %d\n  2: 900\n", i % 20, i % 100, count } }'
}
# The peak includes that of the interpreter before its exec, which is about the command's own size.
measure_refresh_kib() {
    python3 -S -c 'import os, sys; _, status, usage = os.wait4(os.posix_spawnp("thinprof", sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss); sys.exit(status != 0)' thinprof refresh --from "$1" --to "$2" -o out | tail -n 1
}
print_functions 100 | thinprof convert /dev/stdin -o old.afdo
print_functions 900 | thinprof convert /dev/stdin -o new.afdo
used_kib=$(($(measure_refresh_kib old.afdo new.afdo) - $(measure_refresh_kib tiny.prof tiny.prof)))
size_bytes=$(cat old.afdo new.afdo | wc -c)
((used_kib * 1024 <= 4 * size_bytes)) || fail "refresh: $used_kib KiB for $size_bytes bytes"
