/* Which counts a refresh keeps, and which it updates. */
#include "io/profile/refresh.h"
#include "tests/support/indexes.h"
#include "tests/support/profiles.h"
#include "tests/support/unit.h"

#include <math.h>

/* Keeps the scale constant while other functions change. */
#define DOMINANT_FUNCTION "z:100000000:1\n 1: 100000000\n"

enum {
    TOLERANCE = 10,
    FUNCTIONS = 40,
    LINES = 12
};

struct outcome {
    struct tp_refresh_result run_refresh;
    struct tp_span bytes;
    struct tp_profile *profile;
};

static struct outcome run_refresh(struct tp_arena *arena, struct tp_span old,
                                  struct tp_span current)
{
    struct tp_profile *profile = unit_profile(arena, current);
    struct outcome outcome = {.run_refresh = tp_profile_refresh(
                                  unit_profile(arena, old), profile,
                                  &(struct tp_refresh_options){.tolerance_percent = TOLERANCE})};
    outcome.bytes = unit_profile_extbinary(profile, false);
    outcome.profile = unit_profile(arena, outcome.bytes);
    return outcome;
}

static const char *refresh_to_text(struct tp_arena *arena, const char *old, const char *current)
{
    return unit_profile_text(
        run_refresh(arena, tp_span_from_string(old), tp_span_from_string(current)).profile);
}

/* By Knuth's method, in steps that keep exp() in range. */
static unsigned draw_poisson(uint64_t *seed, double mean)
{
    if (mean > 200)
        return draw_poisson(seed, 200) + draw_poisson(seed, mean - 200);
    unsigned count = 0;
    for (double product = exp(mean); (product *= unit_draw_random(seed, 1 << 30) / 0x1p30) > 1;)
        count++;
    return count;
}

/* A recording of one made-up program, whose functions each inline a shared one. */
static struct tp_span simulate_recording(struct tp_arena *arena, uint64_t seed, double duration)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    uint64_t program = 1;
    for (int function = 0; function < FUNCTIONS; function++) {
        const char *body = "";
        unsigned total = 0, inlined = draw_poisson(&seed, duration);
        for (int line = 1; line <= LINES; line++) {
            double mean = duration * (1 << function % 9) * unit_draw_random(&program, 100) / 100;
            unsigned count = draw_poisson(&seed, mean);
            body = tp_arena_printf(arena, "%s %d: %u\n", body, line, count);
            total += count;
        }
        body = tp_arena_printf(arena, "f%d:%u:0\n%s 20: shared:%u\n  1: %u\n", function,
                               total + inlined, body, inlined, inlined);
        tp_buffer_write_bytes(out, body, strlen(body));
    }
    return tp_buffer_get_span(out);
}

static void noise_changes_no_byte(struct tp_arena *arena)
{
    struct tp_span old =
        unit_profile_extbinary(unit_profile(arena, simulate_recording(arena, 0, 2)), false);
    static const double durations[] = {2, 2, 2, 0.2, 9};
    for (size_t i = 0; i < sizeof durations / sizeof *durations; i++) {
        struct outcome outcome =
            run_refresh(arena, old, simulate_recording(arena, i + 1, durations[i]));
        assert_int_equal(outcome.run_refresh.change_count, 0);
        assert_true(tp_span_equals(outcome.bytes, old));
    }
}

static void significant_changes_are_applied_on_the_old_scale(struct tp_arena *arena)
{
    assert_string_equal(
        refresh_to_text(arena,
                        "flip:1000:0\n 1: 900\n 2: 100\ncall:500:0\n 1: 500 a:400 b:100\n"
                        "gone:300:0\n 1: 300\nsame:200:0\n 1: 200\n",
                        "flip:10000:0\n 1: 1000\n 2: 9000\n"
                        "call:5000:0\n 1: 5000 a:1000 b:4000\n"
                        "born:2900:0\n 1: 2900\nsame:2090:0\n 1: 2090\nrare:10:0\n 1: 10\n"),
        "flip:1000:0\n 1: 100\n 2: 900\ncall:500:0\n 1: 500 b:400 a:100\n"
        "born:290:0\n 1: 290\nsame:200:0\n 1: 200\n");
}

static void another_checksum_is_a_significant_change(struct tp_arena *arena)
{
    assert_string_equal(refresh_to_text(arena, "f:1:0\n 1: 1\n !CFGChecksum: 1\n",
                                        "f:1:0\n 1: 1\n !CFGChecksum: 2\n"),
                        "f:1:0\n 1: 1\n !CFGChecksum: 2\n");
}

static void a_changed_function_keeps_its_cold_contexts(struct tp_arena *arena)
{
    assert_string_equal(refresh_to_text(arena,
                                        DOMINANT_FUNCTION "f:905:0\n 1: 900\n 2: g:5\n  1: 5\n",
                                        DOMINANT_FUNCTION "f:108:0\n 1: 100\n 2: g:8\n  1: 8\n"),
                        DOMINANT_FUNCTION "f:105:0\n 1: 100\n 2: g:5\n  1: 5\n");
}

static void small_changes_with_a_significant_sum_are_applied(struct tp_arena *arena)
{
    const char *old = DOMINANT_FUNCTION, *current = DOMINANT_FUNCTION;
    for (int i = 0; i < 100; i++) {
        old = tp_arena_printf(arena, "%sf%d:2:0\n 1: g:2\n  1: 2\n", old, i);
        current = tp_arena_printf(arena, "%sf%d:8:0\n 1: g:8\n  1: 8\n", current, i);
    }
    struct outcome outcome =
        run_refresh(arena, tp_span_from_string(old), tp_span_from_string(current));
    struct tp_lookup *lookup =
        unit_lookup_over(arena, unit_index_bytes(arena, outcome.bytes, nullptr));
    assert_int_equal(unit_record(lookup, "g")->self_samples, 800);
}

static void updated_head_count_matches_kept_calls(struct tp_arena *arena)
{
    assert_string_equal(
        refresh_to_text(arena, DOMINANT_FUNCTION "g:5000:100\n 1: 5000\nf:100:0\n 1: 100 g:100\n",
                        DOMINANT_FUNCTION "g:9000:122\n 1: 9000\nf:112:0\n 1: 112 g:112\n"),
        DOMINANT_FUNCTION "g:9000:110\n 1: 9000\nf:100:0\n 1: 100 g:100\n");
}

static void updated_call_keeps_its_share_of_a_kept_function(struct tp_arena *arena)
{
    assert_string_equal(
        refresh_to_text(arena, DOMINANT_FUNCTION "g:5000:100\n 1: 5000\nf:50:0\n 1: 50 g:50\n",
                        DOMINANT_FUNCTION "g:5000:120\n 1: 5000\nf:960:0\n 1: 60 g:60\n 2: 900\n"),
        DOMINANT_FUNCTION "g:5000:100\n 1: 5000\nf:960:0\n 1: 60 g:50\n 2: 900\n");
}

static void a_function_that_grows_is_scaled_as_the_kept_ones_are(struct tp_arena *arena)
{
    struct tp_span old = tp_span_from_string("z:950000:0\n 1: 950000\nf:50000:0\n 1: 50000\n");
    struct tp_span current =
        tp_span_from_string("z:950000:0\n 1: 950000\nf:100000:0\n 1: 100000\n");
    struct outcome outcome = run_refresh(arena, old, current);
    assert_string_equal(unit_profile_text(outcome.profile), current.data);
    assert_int_equal(outcome.run_refresh.change_count, 1);
    assert_int_equal(run_refresh(arena, outcome.bytes, current).run_refresh.change_count, 0);
}

/* How many functions change, when half of them grow by `step` samples and the others shrink. */
static uint32_t count_changes_after_shift(struct tp_arena *arena, int step, bool one_flips)
{
    const char *old = "s:50:0\n 1: 50\nflip:900:0\n 1: 900\n";
    const char *current =
        tp_arena_printf(arena, "s:51:0\n 1: 51\nflip:900:0\n %d: 900\n", 1 + one_flips);
    for (int i = 0; i < FUNCTIONS; i++) {
        int count = 1000 + (i % 2 ? step : -step);
        old = tp_arena_printf(arena, "%sf%d:1000:0\n 1: 1000\n", old, i);
        current = tp_arena_printf(arena, "%sf%d:%d:0\n 1: %d\n", current, i, count, count);
    }
    return run_refresh(arena, tp_span_from_string(old), tp_span_from_string(current))
        .run_refresh.change_count;
}

static void joint_test_detects_what_no_single_test_does(struct tp_arena *arena)
{
    assert_int_equal(count_changes_after_shift(arena, 150, true), FUNCTIONS + 1);
    assert_int_equal(count_changes_after_shift(arena, 50, true), 1);
    assert_int_equal(count_changes_after_shift(arena, 150, false), 0);
}

static void drift_stays_within_the_tolerance(struct tp_arena *arena)
{
    struct tp_span current = tp_span_from_string("f:2000000:0\n 1: 100000\n 2: 1900000\n");
    double share = 0.05;
    uint32_t changes = 0;
    for (int step = 0; step < 100; step++) {
        share *= 1.02;
        double total = 1e6 * (1 + step % 7);
        struct outcome outcome = run_refresh(
            arena, current,
            tp_span_from_string(tp_arena_printf(arena, "f:%.0f:0\n 1: %.0f\n 2: %.0f\n", total,
                                                total * share, total * (1 - share))));
        const struct tp_body_sample *lines = outcome.profile->root.children[0].lines;
        assert_true(fabs((double)lines[0].count / 2e6 / share - 1) <= TOLERANCE / 100.0);
        assert_in_range(lines[0].count + lines[1].count, 1999990, 2000010);
        changes += outcome.run_refresh.change_count;
        current = outcome.bytes;
    }
    assert_in_range(changes, 15, 20);
}

static void thresholds_change_only_beyond_the_tolerance(struct tp_arena *arena)
{
    struct tp_span old =
        tp_span_from_string("f:1:0\n 1: 90000\n 2: 9000\n 3: 500\n 4: 300\n 5: 200\n");
    struct outcome outcome = run_refresh(
        arena, old, tp_span_from_string("f:1:0\n 1: 89500\n 2: 9500\n 3: 200\n 4: 300\n 5: 500\n"));
    assert_int_equal(outcome.run_refresh.change_count, 1);
    assert_int_equal(outcome.profile->stored_summary->hot, 9000);
    outcome = run_refresh(
        arena, old, tp_span_from_string("f:1:0\n 1: 97000\n 2: 2000\n 3: 500\n 4: 300\n 5: 200\n"));
    assert_int_equal(outcome.profile->stored_summary->hot, 2000);
}

static void contexts_are_compared_by_their_frames(struct tp_arena *arena)
{
    assert_string_equal(refresh_to_text(arena,
                                        "[a:1 @ f]:600:0\n 1: 600\n[b:1 @ f]:400:0\n 1: 400\n",
                                        "[c:1 @ f]:390:0\n 1: 390\n[a:1 @ f]:610:0\n 1: 610\n"),
                        "[a:1 @ f]:600:0\n 1: 600\n[c:1 @ f]:390:0\n 1: 390\n");
}

static void another_kind_of_profile_replaces_the_old_one(struct tp_arena *arena)
{
    assert_string_equal(
        refresh_to_text(arena, "f:10:0\n 1: 10\n", "f:20:0\n 1: 20\n !CFGChecksum: 2\n"),
        "f:10:0\n 1: 10\n !CFGChecksum: 2\n");
    /* One flow-sensitive discriminator that was kept would change the meaning of all others. */
    assert_string_equal(refresh_to_text(arena, "f:10:0\n 1.65536: 10\n", "f:10:0\n 1.2: 10\n"),
                        "f:10:0\n 1.2: 10\n");
}

static void the_result_is_never_empty(struct tp_arena *arena)
{
    assert_string_equal(refresh_to_text(arena, "f:9:1000\n 1: 9\n", "g:9:0\n 1: 9\n"),
                        "g:9:0\n 1: 9\n");
}

static enum tp_status refresh_once(void *arena, struct tp_error *)
{
    refresh_to_text(arena, "f:905:0\n 1: 900\n 2: g:5\n  1: 5\n",
                    "f:9:0\n 3: 900\nh:1:0\n 1: 700\n");
    return TP_OK;
}

static void a_failed_allocation_is_an_error(struct tp_arena *)
{
    unit_fail_each_allocation(refresh_once);
}

/* Each `symbols` has names that end in a comma. */
static struct tp_span add_symbols(struct tp_arena *arena, const char *text, const char *symbols)
{
    struct tp_profile *profile = unit_profile(arena, tp_span_from_string(text));
    char *list = tp_arena_printf(arena, "%s", symbols);
    for (size_t i = 0; symbols[i]; i++)
        list[i] = symbols[i] == ',' ? '\0' : symbols[i];
    profile->symbols = (struct tp_span){list, strlen(symbols)};
    profile->flags.symbol_list = true;
    return unit_profile_extbinary(profile, false);
}

static bool is_known_cold(struct tp_arena *arena, struct tp_span profile, const char *name)
{
    return tp_lookup_is_known_cold(
        unit_lookup_over(arena, unit_index_bytes(arena, profile, nullptr)),
        tp_span_from_string(name));
}

static void a_function_that_is_left_out_as_noise_stays_cold(struct tp_arena *arena)
{
    struct tp_span old =
        add_symbols(arena, DOMINANT_FUNCTION "once:1:0\n 1: 1\n", "deleted,never,rare,");
    const char *noisy = DOMINANT_FUNCTION "rare:1:0\n 1: 1\n";
    assert_true(tp_span_equals(
        run_refresh(arena, old, add_symbols(arena, noisy, "never,once,")).bytes, old));

    struct tp_span result =
        run_refresh(arena, old, add_symbols(arena, noisy, "added,never,")).bytes;
    assert_true(is_known_cold(arena, result, "rare") && is_known_cold(arena, result, "added"));
    assert_false(is_known_cold(arena, result, "deleted"));
    result = run_refresh(arena, old,
                         add_symbols(arena, DOMINANT_FUNCTION "rare:900:0\n 1: 900\n", "never,"))
                 .bytes;
    assert_false(is_known_cold(arena, result, "rare"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_function_that_is_left_out_as_noise_stays_cold),
        UNIT(noise_changes_no_byte),
        UNIT(significant_changes_are_applied_on_the_old_scale),
        UNIT(another_checksum_is_a_significant_change),
        UNIT(a_changed_function_keeps_its_cold_contexts),
        UNIT(small_changes_with_a_significant_sum_are_applied),
        UNIT(updated_head_count_matches_kept_calls),
        UNIT(updated_call_keeps_its_share_of_a_kept_function),
        UNIT(a_function_that_grows_is_scaled_as_the_kept_ones_are),
        UNIT(joint_test_detects_what_no_single_test_does),
        UNIT(drift_stays_within_the_tolerance),
        UNIT(thresholds_change_only_beyond_the_tolerance),
        UNIT(contexts_are_compared_by_their_frames),
        UNIT(another_kind_of_profile_replaces_the_old_one),
        UNIT(the_result_is_never_empty),
        UNIT(a_failed_allocation_is_an_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
