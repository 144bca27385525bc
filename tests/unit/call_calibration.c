/* Runs the calibration against simulated threads whose windows cover less or more than estimated.
 */
#include "tools/command/record/call_calibration.h"
#include "tests/support/unit.h"
#include "tools/command/record/window_scheduler.h"

enum {
    WINDOW_COUNT = 1000,
    WINDOW_WEIGHT = 50
};

/* The thread makes `mean_call_count` calls in the time of a window. One window in `period` observes
 * `observed_call_count` of them. Returns the mean correction of the weights. */
static double simulate_thread(double mean_call_count, int period, unsigned observed_call_count)
{
    struct tp_call_calibration calibration = {};
    double weight_sum = 0;
    for (int i = 0; i < WINDOW_COUNT; i++) {
        struct tp_call_sample sample;
        weight_sum += tp_call_calibration_start_window(
            &calibration, &sample, WINDOW_WEIGHT, (uint64_t)(mean_call_count * WINDOW_WEIGHT),
            tp_scheduler_params.window_ns * WINDOW_WEIGHT);
        tp_call_calibration_add_call(&calibration, &sample, i % period ? 0 : observed_call_count);
    }
    return weight_sum / WINDOW_COUNT / WINDOW_WEIGHT;
}

static void weights_converge_to_the_real_call_count(struct tp_arena *)
{
    assert_float_equal(simulate_thread(10, 1, 5), 2, 0.1);
    assert_float_equal(simulate_thread(10, 1, 20), 0.5, 0.03);
    assert_float_equal(simulate_thread(1, 2, 1), 2, 0.15);
}

static void rare_calls_leave_weights_unchanged(struct tp_arena *)
{
    assert_float_equal(simulate_thread(0, 1, 0), 1, 0);
    assert_float_equal(simulate_thread(0.1, 100, 1), 1, 0);
}

static void bursts_that_few_windows_observe_hardly_change_weights(struct tp_arena *)
{
    assert_float_equal(simulate_thread(10, 100, 500), 1, 0.05);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(weights_converge_to_the_real_call_count),
        UNIT(rare_calls_leave_weights_unchanged),
        UNIT(bursts_that_few_windows_observe_hardly_change_weights),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
