#include "summary/match/sequence_alignment.h"
#include "io/base/count.h"
#include "io/index/samples.h"
#include "tests/support/unit.h"

enum {
    SHIFT_COST = 35,
    REORDER_COST = 50,
    UNLABELED_SCORE = 25,
    LABEL_SCORE = 70,
};

struct sequences {
    struct tp_sequence_item *current, *profiled;
    uint32_t current_count, profiled_count;
    uint32_t *expected_partners; /* per current item: a profiled item, or TP_NONE */
    uint64_t *score_call_count;
};

static int32_t score_pair(const void *context, struct tp_aligned_pair pair)
{
    const struct sequences *sequences = context;
    uint64_t label = sequences->current[pair.current].label;
    ++*sequences->score_call_count;
    return label != sequences->profiled[pair.profiled].label ? TP_ALIGN_FORBIDDEN
           : label                                           ? LABEL_SCORE
                                                             : UNLABELED_SCORE;
}

static struct tp_aligner create_aligner(const struct sequences *sequences)
{
    return (struct tp_aligner){.current = {sequences->current_count, sequences->current},
                               .profiled = {sequences->profiled_count, sequences->profiled},
                               .context = sequences,
                               .score_pair = score_pair,
                               .shift_cost = SHIFT_COST,
                               .reorder_cost = REORDER_COST};
}

/* Profiled items one to six lines apart; one in `label_period` has one of `label_count` labels. */
static struct sequences generate_profiled_items(struct tp_arena *arena, uint64_t *seed,
                                                uint32_t count, uint32_t label_period,
                                                uint32_t label_count)
{
    struct sequences sequences = {.current =
                                      TP_NEW(arena, struct tp_sequence_item, 2 * (size_t)count),
                                  .profiled = TP_NEW(arena, struct tp_sequence_item, count),
                                  .profiled_count = count,
                                  .expected_partners = TP_NEW(arena, uint32_t, 2 * (size_t)count),
                                  .score_call_count = TP_NEW(arena, uint64_t, 1)};
    for (uint32_t i = 0, line = 0; i < count; i++) {
        line += 1 + unit_draw_random(seed, 6);
        uint64_t label =
            unit_draw_random(seed, label_period) ? 0 : 1 + unit_draw_random(seed, label_count);
        sequences.profiled[i] = (struct tp_sequence_item){tp_key(line, 0), label};
    }
    return sequences;
}

static uint32_t get_last_line(const struct tp_sequence_item *items, uint32_t count)
{
    return count ? tp_location_get_line(items[count - 1].location) : 0;
}

/* Appends the profiled items from `first` up to `end`, after `blank_line_count` inserted lines. */
static void copy_items(struct sequences *sequences, uint32_t first, uint32_t end,
                       uint32_t blank_line_count)
{
    for (uint32_t i = first; i < end; i++, blank_line_count = 0) {
        uint32_t gap =
            get_last_line(sequences->profiled, i + 1) - get_last_line(sequences->profiled, i);
        uint32_t line =
            get_last_line(sequences->current, sequences->current_count) + gap + blank_line_count;
        sequences->expected_partners[sequences->current_count] = i;
        sequences->current[sequences->current_count++] =
            (struct tp_sequence_item){tp_key(line, 0), sequences->profiled[i].label};
    }
}

static void insert_items(struct sequences *sequences, uint32_t count, uint64_t label)
{
    for (uint32_t i = 0; i < count; i++) {
        uint64_t location =
            tp_key(get_last_line(sequences->current, sequences->current_count) + 1, 0);
        sequences->expected_partners[sequences->current_count] = TP_NONE;
        sequences->current[sequences->current_count++] = (struct tp_sequence_item){location, label};
    }
}

static uint32_t count_wrong_partners(struct tp_arena *arena, const struct sequences *sequences)
{
    struct tp_aligner aligner = create_aligner(sequences);
    struct tp_alignment alignment = tp_aligner_run(arena, &aligner);
    bool *is_paired = TP_NEW(arena, bool, sequences->profiled_count);
    uint32_t wrong_count = 0;
    for (uint32_t i = 0; i < sequences->current_count; i++) {
        uint32_t profiled = alignment.partners[i];
        wrong_count += profiled != sequences->expected_partners[i];
        if (profiled != TP_NONE) {
            assert_false(is_paired[profiled]);
            is_paired[profiled] = true;
        }
    }
    return wrong_count;
}

static void equal_sequences_get_the_identity_alignment(struct tp_arena *arena)
{
    for (uint64_t round = 0; round < 50; round++) {
        uint64_t seed = round;
        struct sequences sequences =
            generate_profiled_items(arena, &seed, (uint32_t)(round * round / 4), 4, 5);
        copy_items(&sequences, 0, sequences.profiled_count, 0);
        assert_int_equal(count_wrong_partners(arena, &sequences), 0);
        struct tp_aligner aligner = create_aligner(&sequences);
        assert_int_equal(tp_aligner_run(arena, &aligner).score,
                         tp_aligner_score_identity(&aligner));
    }
}

static void blank_lines_are_found_without_any_label(struct tp_arena *arena)
{
    for (uint64_t round = 0; round < 20; round++) {
        uint64_t seed = round;
        struct sequences sequences = generate_profiled_items(arena, &seed, 600, UINT32_MAX, 1);
        for (uint32_t first = 0; first < sequences.profiled_count; first += 12)
            copy_items(&sequences, first, first + 12, 1 + unit_draw_random(&seed, 3));
        assert_in_range(count_wrong_partners(arena, &sequences), 0, sequences.current_count / 20);
    }
}

static void long_insertions_and_deletions_are_crossed(struct tp_arena *arena)
{
    const uint32_t label_count[] = {3, 1000000};
    for (uint64_t round = 0; round < 10; round++) {
        uint64_t seed = round;
        struct sequences sequences =
            generate_profiled_items(arena, &seed, 3000, 3, label_count[round % 2]);
        copy_items(&sequences, 0, 700, 0);
        insert_items(&sequences, 500, UINT64_MAX);
        copy_items(&sequences, 700, 1400, 0);
        copy_items(&sequences, 2200, 3000, 0);
        assert_in_range(count_wrong_partners(arena, &sequences), 0, 8);
    }
}

static void reordered_code_is_paired(struct tp_arena *arena)
{
    uint64_t seed = 1;
    struct sequences sequences = generate_profiled_items(arena, &seed, 300, 1, 1000000);
    copy_items(&sequences, 0, 50, 0);
    copy_items(&sequences, 200, 260, 0);
    copy_items(&sequences, 50, 200, 0);
    copy_items(&sequences, 260, 300, 0);
    assert_int_equal(count_wrong_partners(arena, &sequences), 0);
}

static void repeated_code_is_not_paired_as_reordered(struct tp_arena *arena)
{
    uint64_t seed = 1;
    struct sequences sequences = generate_profiled_items(arena, &seed, 200, 1, 1000000);
    for (uint32_t i = 0; i < sequences.profiled_count; i++) {
        sequences.profiled[i].location = tp_key(i + 1, 0);
        if (i % 4 < 2)
            sequences.profiled[i].label = 7;
    }
    copy_items(&sequences, 0, 23, 0);
    insert_items(&sequences, 2, 7);
    copy_items(&sequences, 23, 100, 0);
    copy_items(&sequences, 102, 200, 0);
    assert_int_equal(count_wrong_partners(arena, &sequences), 0);
}

static void growth_bounds_reveal_an_insertion_among_equal_items(struct tp_arena *arena)
{
    struct tp_sequence_item items[] = {{tp_key(1, 0), 1}, {tp_key(3, 0), 2}, {tp_key(5, 0), 2}};
    struct sequences sequences = {.current = items,
                                  .profiled = items,
                                  .current_count = 3,
                                  .profiled_count = 2,
                                  .score_call_count = TP_NEW(arena, uint64_t, 1)};
    struct tp_aligner aligner = create_aligner(&sequences);
    assert_int_equal(tp_aligner_run(arena, &aligner).partners[1], 1);
    aligner.has_growth_bounds = true;
    aligner.min_growth = aligner.max_growth = 2;
    assert_int_equal(tp_aligner_run(arena, &aligner).partners[2], 1);
}

static void work_grows_linearly_when_everything_changed(struct tp_arena *arena)
{
    uint64_t seed = 1;
    struct sequences sequences = generate_profiled_items(arena, &seed, 20000, 1, 1000000);
    insert_items(&sequences, sequences.profiled_count, UINT64_MAX);
    assert_int_equal(count_wrong_partners(arena, &sequences), 0);
    assert_in_range(*sequences.score_call_count, 1, 150 * sequences.current_count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(equal_sequences_get_the_identity_alignment),
        UNIT(blank_lines_are_found_without_any_label),
        UNIT(long_insertions_and_deletions_are_crossed),
        UNIT(reordered_code_is_paired),
        UNIT(repeated_code_is_not_paired_as_reordered),
        UNIT(growth_bounds_reveal_an_insertion_among_equal_items),
        UNIT(work_grows_linearly_when_everything_changed),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
