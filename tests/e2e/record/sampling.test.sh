#!/usr/bin/env bash
# Windows estimate the counts of runs that are not counted exactly. The tolerances are wide, since
# they must hold on a loaded machine; `bench recorder` measures the real error.
source "$(dirname "$0")/../lib.sh"
source "$here/tracing.sh"
compile_program workload

# assert_estimate FUNCTION EXPECTED: its call count is from a quarter to 12 times EXPECTED. These
# loops are limited by latency, so translation slows them less than the recorder assumes.
assert_estimate() {
    local count
    count=$(get_call_count "$1")
    ((count * 4 > $2 && count < $2 * 12)) || fail "$1 has $count calls, expected about $2: $(<messages)"
}

# Threads, which a training run samples after their first segment.
record_command -- ./workload threads 3000000 long 1000
assert_estimate short_leaf 12000000
assert_equal "$(get_call_count long_leaf)" 1000

# Short processes that only polls find.
# shellcheck disable=SC2016
record_command --exact-budget 0 -- sh -c 'for i in $(seq 100); do ./workload short 200000 long 20000; done'
assert_estimate short_leaf 20000000
assert_estimate long_leaf 2000000

# A run that uses up its budget in system calls. The time for which it was held is not deducted later.
record_command --exact-budget 0.3 -- ./workload short 1000 calls 20000 long 200000
assert_equal "$(get_call_count short_leaf)" 1000
assert_estimate long_leaf 200000

# A run that is too short for its overhead gets no sample, and keeps the old profile.
cp profile expected
assert_fails 'too short .* --overhead 0.001' "${recorder[@]}" --overhead 0.001 -- ./workload short 1
cmp profile expected
