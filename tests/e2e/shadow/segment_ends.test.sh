#!/bin/bash
# A segment that cannot reach its system call ends for the right reason, and later ones still count.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/e2e/shadow/shadow.sh
source "$here/shadow.sh"

compile program -std=c23 "$here/segment_ends.c"

# check_scenario SCENARIO END
check_scenario() {
    run_traced ./program "$1"
    assert_equal "$1: $(list_segment_ends)" "$1: $2 system_call"
    assert_equal "$(count_executions program finish)" 1
}

for scenario in guard read-only jump-to-data illegal breakpoint division; do
    check_scenario $scenario fault
done
check_scenario spin spin
check_scenario pause spin
check_scenario heap limit
limit_ns=2000000 run_traced ./program loop
assert_has trace '^segment limit [1-9]'
assert_equal "$(awk '$2 == "limit" && $4 < 1999999' trace)" ""
kill_segment=3 check_scenario none lost

assert_fails 'missing is missing or not executable' \
    "$build_directory/tests/driver_shadow" missing trace 1 0 true
assert_fails 'false exited at startup' "$build_directory/tests/driver_shadow" /bin/false trace 1 0 true
