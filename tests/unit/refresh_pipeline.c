/* Which changes a refresh holds back, and that the records of those stay the same. */
#include "tools/command/report/refresh_pipeline.h"
#include "io/profile/recording_section.h"
#include "tests/support/indexes.h"
#include "tests/support/profiles.h"
#include "tests/support/unit.h"

enum {
    FUNCTION_COUNT = 30
};

struct outcome {
    struct tp_refresh_outcome refresh;
    struct tp_span bytes;
};

static struct outcome run_refresh(struct tp_arena *arena, struct tp_span old,
                                  struct tp_span current, double max_error)
{
    struct tp_refresh_request request = {{"old", old}, {"new", current}, 10, max_error, nullptr};
    struct outcome outcome;
    struct tp_error err;
    assert_int_equal(tp_refresh_pipeline_run(arena, &request, &outcome.refresh, &err), TP_OK);
    outcome.bytes = unit_profile_extbinary(outcome.refresh.profile, false);
    return outcome;
}

static bool has_same_record(struct tp_arena *arena, struct tp_span a, struct tp_span b,
                            const char *name)
{
    return unit_record(unit_lookup_over(arena, unit_index_bytes(arena, a, nullptr)), name)
               ->digest ==
           unit_record(unit_lookup_over(arena, unit_index_bytes(arena, b, nullptr)), name)->digest;
}

/* `hot` and `warm` both inline `shared`. Each argument is the percentage of a branch. */
static struct tp_span format_profile(struct tp_arena *arena, int hot, int warm, int shared)
{
    return tp_span_from_string(
        tp_arena_printf(arena,
                        "steady:1:0\n 1: 9000000\n 2: 100000\n"
                        "hot:1:0\n 1: %d0000\n 2: %d0000\n 3: shared:200000\n  1: %d000\n"
                        "warm:1:0\n 1: %d00\n 2: %d00\n 3: shared:200000\n  1: 200000\n",
                        hot, 100 - hot, shared, warm, 100 - warm));
}

static void only_a_change_that_is_worth_its_rebuild_is_applied(struct tp_arena *arena)
{
    struct tp_span old = format_profile(arena, 90, 90, 200),
                   current = format_profile(arena, 10, 10, 240);
    struct outcome outcome = run_refresh(arena, old, current, 0.01);
    assert_int_equal(outcome.refresh.changes.change_count, 1);
    assert_false(has_same_record(arena, old, outcome.bytes, "hot"));
    assert_true(has_same_record(arena, old, outcome.bytes, "warm"));
    assert_true(has_same_record(arena, old, outcome.bytes, "shared"));
    /* Two lines of `warm` are wrong by a factor of 9, and run 10,000 times of 10.5 million. */
    assert_float_equal(outcome.refresh.selection.error, 0.00084, 0.00005);
    assert_true(
        tp_span_equals(run_refresh(arena, outcome.bytes, current, 0.01).bytes, outcome.bytes));

    for (int step = 0; step < 2; step++)
        assert_false(has_same_record(
            arena, old, run_refresh(arena, old, current, step * 0.0008).bytes, "warm"));
}

/* `cool` calls nothing, and the argument is the count of its second line. */
static struct tp_span append_cool_function(struct tp_arena *arena, struct tp_span text, int count)
{
    return tp_span_from_string(tp_arena_printf(arena, "%.*scool:1:0\n 1: %d\n 2: %d\n",
                                               TP_SPAN_ARGS(text), 5000 - count, count));
}

static void an_earlier_retained_record_counts_towards_the_limit(struct tp_arena *arena)
{
    struct tp_span old = append_cool_function(arena, format_profile(arena, 90, 90, 200), 1000),
                   text = format_profile(arena, 10, 90, 600),
                   current = append_cool_function(arena, text, 1000);
    struct tp_span first = run_refresh(arena, old, current, 0.05).bytes;
    assert_true(has_same_record(arena, old, first, "shared"));
    assert_false(
        has_same_record(arena, old, run_refresh(arena, first, current, 0).bytes, "shared"));

    /* The only change of samples is held. */
    current = append_cool_function(arena, text, 4000);
    assert_true(tp_span_equals(run_refresh(arena, first, current, 0.05).bytes, first));
    struct outcome outcome = run_refresh(arena, first, current, 0.001);
    assert_int_equal(outcome.refresh.changes.change_count, 0);
    assert_false(has_same_record(arena, old, outcome.bytes, "shared"));
}

static struct tp_span draw_profile(struct tp_arena *arena, uint64_t *seed)
{
    const char *text = "";
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        unsigned count = 1000U << (i / 3), taken = count / 100 * (1 + unit_draw_random(seed, 99));
        text = tp_arena_printf(arena, "%sf%d:%u:0\n 1: %u\n 2: %u\n 3: g%d:%u\n  1: %u\n", text, i,
                               2 * count, taken, count - taken, i % 4, count, count);
    }
    return tp_span_from_string(text);
}

static double compute_error(const struct tp_profile *actual, const struct tp_profile *expected)
{
    double difference = 0, total = 0;
    for (uint32_t f = 0; f < FUNCTION_COUNT; f++) {
        for (uint32_t i = 0; i < 2; i++) {
            double count = (double)expected->root.children[f].lines[i].count,
                   ratio = (double)actual->root.children[f].lines[i].count / count;
            difference += count * (1 - TP_MIN(ratio, 1 / ratio));
            total += 2 * count;
        }
    }
    return difference / total;
}

/* Each refresh also keeps what is within the tolerance, as one with a limit of 0 does. */
static void the_limit_holds_over_many_refreshes(struct tp_arena *arena)
{
    uint64_t seed = 1;
    struct tp_span current = draw_profile(arena, &seed);
    for (int step = 0; step < 10; step++) {
        struct tp_span recording = draw_profile(arena, &seed);
        struct outcome outcome = run_refresh(arena, current, recording, 0.01);
        assert_true(outcome.refresh.selection.held_count > 0);
        assert_true(outcome.refresh.selection.error <= 0.01);
        double error =
            compute_error(unit_profile(arena, outcome.bytes),
                          unit_profile(arena, run_refresh(arena, current, recording, 0).bytes));
        assert_true(error > 0 && error < 0.013); /* which includes the noise */
        current = outcome.bytes;
    }
}

static struct tp_span make_recording(struct tp_arena *arena, int percent, uint64_t error_count)
{
    struct tp_profile *profile = unit_profile(
        arena, tp_span_from_string(tp_arena_printf(
                   arena, "f:1:0\n 1: %d000000\ng:1:0\n 1: %d000000\n", percent, 100 - percent)));
    profile->recording_section = tp_recording_section_encode(
        &(struct tp_recording_section){.arena = arena,
                                       .estimated_instruction_count = 1000,
                                       .error_instruction_count = error_count});
    return unit_profile_extbinary(profile, false);
}

static uint32_t count_changes(struct tp_arena *arena, int percent, uint64_t error_count)
{
    return run_refresh(arena, make_recording(arena, 10, error_count),
                       make_recording(arena, percent, error_count), 0)
        .refresh.changes.change_count;
}

static void a_recording_is_as_noisy_as_its_windows(struct tp_arena *arena)
{
    const uint64_t error_of_400_windows = 25;
    assert_int_equal(count_changes(arena, 13, 0), 1);
    assert_int_equal(count_changes(arena, 13, error_of_400_windows), 0);
    assert_int_equal(count_changes(arena, 30, error_of_400_windows), 2);
}

static void thresholds_are_held_while_they_select_the_right_share(struct tp_arena *arena)
{
    struct tp_span old = tp_span_from_string("f:1:0\n 1: 960000\n 2: 31000\n 3: 9000\n");
    struct tp_span current = tp_span_from_string("f:1:0\n 1: 900000\n 2: 91000\n 3: 9000\n");
    assert_int_equal(run_refresh(arena, old, current, 0).refresh.changes.thresholds.hot, 91000);
    assert_int_equal(run_refresh(arena, old, current, 0.01).refresh.changes.thresholds.hot, 31000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(only_a_change_that_is_worth_its_rebuild_is_applied),
        UNIT(an_earlier_retained_record_counts_towards_the_limit),
        UNIT(the_limit_holds_over_many_refreshes),
        UNIT(a_recording_is_as_noisy_as_its_windows),
        UNIT(thresholds_are_held_while_they_select_the_right_share),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
