/* What polls sample after an exact segment, with this process as the running thread. */
#include "tools/command/record/segment_runner.h"
#include "tests/support/unit.h"

#include <unistd.h>

static double get_fraction(enum tp_trace_mode mode, struct tp_coverage coverage, int64_t now_ns)
{
    const struct tp_traced_thread thread = {.tid = getpid(), .mode = mode, .coverage = coverage};
    return tp_thread_get_uncovered_fraction(&thread, now_ns);
}

static void complete_segment_leaves_nothing_to_sample(struct tp_arena *)
{
    const struct tp_coverage coverage = {.kind = TP_COVERAGE_UNTIL_CALL};
    assert_true(get_fraction(TP_TRACE_EXACT, coverage, 0) == 0);
    assert_true(get_fraction(TP_TRACE_DETACHED, coverage, 0) == 1);
}

static void short_partial_segment_covers_its_wall_time(struct tp_arena *)
{
    const struct tp_coverage coverage = {.kind = TP_COVERAGE_UNTIL_TIME, .end_wall_ns = 100};
    assert_true(get_fraction(TP_TRACE_EXACT, coverage, 99) == 0);
    assert_true(get_fraction(TP_TRACE_EXACT, coverage, 100) == 1);
}

/* The estimate may exceed the thread's whole remaining run. A window changes the kind. */
static void long_partial_segment_is_still_sampled(struct tp_arena *)
{
    struct tp_coverage coverage = {.kind = TP_COVERAGE_UNTIL_TIME, .end_run_ns = INT64_MAX};
    assert_true(get_fraction(TP_TRACE_EXACT, coverage, 0) == 0.125);
    coverage.kind = TP_COVERAGE_UNTIL_CALL;
    assert_true(get_fraction(TP_TRACE_DETACHED, coverage, 0) == 0.125);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(complete_segment_leaves_nothing_to_sample),
        UNIT(short_partial_segment_covers_its_wall_time),
        UNIT(long_partial_segment_is_still_sampled),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
