/* The choice of size cases from a histogram. */
#include "postlink/size_cases.h"
#include "tests/support/unit.h"

/* Formats each case as `MIN-MAX/ACCESS`. */
static const char *choose_cases(struct tp_arena *arena, struct tp_size_histogram histogram,
                                bool allows_ranges)
{
    for (uint32_t size = 0; size <= TP_MAX_CASE_BYTES; size++)
        histogram.total_count += histogram.counts[size];
    struct tp_size_cases cases = tp_size_cases_choose(histogram, 100, allows_ranges);
    const char *text = "";
    for (uint32_t i = 0; i < cases.count; i++)
        text = tp_arena_printf(arena, "%s %u-%u/%u", text, cases.items[i].min_bytes,
                               cases.items[i].max_bytes, cases.items[i].access_bytes);
    return text;
}

static void a_dominant_size_is_preferred_to_its_range(struct tp_arena *arena)
{
    struct tp_size_histogram histogram = {.counts = {[0] = 500, [12] = 10, [13] = 900}};
    assert_string_equal(choose_cases(arena, histogram, true), " 13-13/8 0-0/0");
}

static void spread_sizes_get_a_range_except_in_comparisons(struct tp_arena *arena)
{
    struct tp_size_histogram histogram = {.counts = {[4] = 300, [5] = 300, [8] = 300, [64] = 200}};
    assert_string_equal(choose_cases(arena, histogram, true), " 4-8/4 64-64/32");
    assert_string_equal(choose_cases(arena, histogram, false), "");
}

static void rare_and_large_sizes_keep_the_call(struct tp_arena *arena)
{
    assert_string_equal(choose_cases(arena, (struct tp_size_histogram){.counts[8] = 99}, true), "");
    struct tp_size_histogram mostly_large = {.counts[8] = 1000, .total_count = 9000};
    assert_string_equal(choose_cases(arena, mostly_large, true), "");
}

/* Otherwise the generated code would touch bytes outside the region, or omit some. */
static void two_accesses_cover_every_size_of_a_case(struct tp_arena *)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        struct tp_size_histogram histogram = {};
        for (int i = 0; i < 4; i++, histogram.total_count += 1000)
            histogram.counts[unit_draw_random(&seed, TP_MAX_CASE_BYTES + 1)] += 1000;
        struct tp_size_cases cases = tp_size_cases_choose(histogram, 1, true);
        for (const struct tp_size_case *item = cases.items; item < cases.items + cases.count;
             item++)
            assert_true(item->access_bytes <= item->min_bytes &&
                        item->max_bytes <= 2 * item->access_bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_dominant_size_is_preferred_to_its_range),
        UNIT(spread_sizes_get_a_range_except_in_comparisons),
        UNIT(rare_and_large_sizes_keep_the_call),
        UNIT(two_accesses_cover_every_size_of_a_case),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
