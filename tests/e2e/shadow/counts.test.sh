#!/bin/bash
# Every kind of event has its exact count, however the program is linked and loaded.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/e2e/shadow/shadow.sh
source "$here/shadow.sh"

echo 'volatile int value; void library_function(void) { value++; }' >library.c
compile library.so -shared -fPIC library.c

# count_calls OBJECT SYMBOL [CONDITION]
count_calls() { sum_events "$1" call "operand == $(get_address "$1" "$2") && (${3:-1})"; }

# check_counts RUN_COUNT
check_counts() {
    local runs=$1 move jump size
    move=$(get_address program conditional_move)
    jump=$(get_address program conditional_jump)
    assert_equal "$(list_segment_ends)" system_call
    assert_equal "$(count_executions program conditional_jump)" $((runs * 60001))
    assert_equal "$(count_executions program fall_through)" $((runs * 45000))
    assert_equal "$(sum_events program jump \
        "address == $jump && operand == $(get_address program jump_target) && !caller")" \
        $((runs * 15001))
    assert_equal "$(sum_events program relation "address == $move && operand == 1")" $((runs * 15001))
    assert_equal "$(sum_events program relation "address == $move && operand == 0")" $((runs * 45000))
    # Both conditions have the period 4, which the predictor learns.
    (($(sum_events program move_prediction "address == $move && operand == 0") > runs * 50000))
    (($(sum_events program move_prediction "address == $move && operand == 1") < runs * 100))
    (($(sum_events program branch_prediction "address == $jump && operand == 1") < runs * 100))
    assert_equal "$(count_calls program first_target)" $((runs * 20000))
    assert_equal "$(count_calls program second_target)" $((runs * 40000))
    assert_equal "$(count_calls program exit_handler)" "$runs"
    for size in 17 18; do
        assert_equal "$(sum_events program size "operand == $size && $in_copy_bytes")" $((runs * 20))
    done
    # 1020 to 1031 bytes are rounded down to 3 significant bits.
    assert_equal "$(sum_events program size "operand == 896 && $in_copy_bytes")" $((runs * 9))
    assert_equal "$(sum_events program size "operand == 1024 && $in_copy_bytes")" $((runs * 21))
}

# build_program ARGUMENT...
build_program() {
    compile program "$here/counts.c" "$@"
    in_copy_bytes="address >= $(get_address program copy_bytes) &&
                   address < $(get_address program exit_handler)"
}

for flags in '-fPIE -pie' '-fno-pic -no-pie -fuse-ld=lld' '-fno-plt' '-fcf-protection -Wl,-z,now'; do
    # shellcheck disable=SC2086 # several options
    build_program ./library.so $flags
    run_traced ./program
    check_counts 1
    assert_equal "$(count_calls library.so library_function "address == $external")" 1000
    assert_equal "$(count_calls program exit_handler "address == $external")" 1
done

# The one execution for call_with_zero() is attributed to it, and the others to main().
in_caller="caller >= $(get_address program call_with_zero) && caller < $(get_address program copy_bytes)"
in_main="caller >= $(get_address program main)"
assert_equal "$(count_executions program conditional_jump "$in_caller")" 1
assert_equal "$(count_executions program fall_through "$in_caller")" 0
assert_equal "$(count_executions program fall_through "$in_main")" 45000

# Processes at different addresses add up.
run_traced sh -c './program && ./program && ./program'
check_counts 3

if setarch -R true; then
    run_traced setarch -R ./program
    check_counts 1
else
    skip_part "address randomization cannot be disabled"
fi

for flags in -static -static-pie; do
    build_program library.c $flags
    run_traced ./program
    check_counts 1
    assert_equal "$(count_calls program library_function)" 1000
done
