# shellcheck shell=bash
# Sourced by the tests of shadow execution: builds programs, runs them under the driver, and queries
# its output.
[[ $(uname -m) == x86_64 ]] || skip "shadow execution needs x86-64"
build_directory=$(dirname "$THINPROF")/..
limit_ns=10000000000
kill_segment=0
# The operand or address of an event in another object.
export external=18446744073709551615

# compile OUTPUT ARGUMENT...
compile() { clang -O2 -gline-tables-only -fdebug-info-for-profiling -D_GNU_SOURCE -I"${here:?}" -o "$@"; }

# run_traced COMMAND...: writes segments and events to the file `trace`.
run_traced() {
    "$build_directory/tests/driver_shadow" "$build_directory/lib/thinprof/thinprof-shadow" trace \
        "$limit_ns" "$kill_segment" "$@"
}

# get_address OBJECT SYMBOL: in decimal.
get_address() { llvm-nm -t d "$1" | awk -v name="$2" '$3 == name { print $1 + 0 }'; }

# sum_events OBJECT KIND CONDITION: the total count of the events for which an awk condition on
# `address`, `operand` and `caller` holds.
sum_events() {
    awk -v object="$1" -v kind="$2" '{ address = $4; operand = $5; caller = $6 }
        $1 == "event" && $2 == object && $3 == kind && ('"$3"') { sum += $7 }
        END { printf "%.0f\n", sum }' trace
}

# count_executions OBJECT SYMBOL [CALLER_CONDITION]: of the instruction at SYMBOL.
count_executions() {
    local address
    address=$(get_address "$1" "$2")
    sum_events "$1" range "address <= $address && $address <= operand && (${3:-caller == 0})"
}

# list_segment_ends: the distinct reasons, sorted, on one line.
list_segment_ends() { awk '$1 == "segment" { print $2 }' trace | sort -u | xargs; }

# assert_same_observations OBJECT OUTPUT: the shadow passed observe() the same bytes as the program
# itself, which printed them to OUTPUT.
assert_same_observations() {
    local site
    site=$(get_address "$1" observation_site)
    assert_has "$2" '^observed'
    assert_equal "$(awk -v site="$site" '$3 == "size" && $4 == site { print $7, $5 }' trace | sort)" \
        "$(awk '$1 == "observed" { n[$2]++ } END { for (byte in n) print n[byte], byte }' "$2" | sort)"
}
