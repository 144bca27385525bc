/* The trip count distribution of rotated and peeled loops, and their duplication factors. */
#include "postlink/duplication_factors.h"
#include "summary/infer/prior.h"
#include "tests/support/unit.h"

enum {
    TEST_LINE = 7,
    STEP_LINE = 8,
    HALVING = 16 /* added to neg_log_weight, it halves an edge's weight */
};

/* `test_count` copies of one test in a row, the last of them a loop, and a block that all exit to.
 */
struct chain_spec {
    uint32_t test_count;
    enum tp_test test;
    bool has_guard;
    uint32_t exit_neg_log_weight,
        continue_neg_log_weight; /* of all but the is_guard, which mostly continues */
    bool uses_probes;
};

static struct tp_body *make_chain(struct tp_arena *arena, struct chain_spec spec)
{
    struct tp_body *body = TP_NEW(arena, struct tp_body, 1);
    for (uint32_t b = 0; b < spec.test_count; b++) {
        bool is_guard = b == 0 && spec.has_guard;
        *TP_PUSH(arena, body->blocks, body->nblocks) = (struct tp_block){
            body->nsites, body->nedges, TP_EXIT_BRANCH, (uint8_t)spec.test, TP_BLOCK_WEIGHTED};
        if (!is_guard)
            *TP_PUSH(arena, body->sites, body->nsites) =
                (struct tp_site){.key = tp_key(STEP_LINE, 0), .kind = TP_SITE_VALUE};
        *TP_PUSH(arena, body->sites, body->nsites) = (struct tp_site){
            .key = tp_key(TEST_LINE, 0), .kind = spec.uses_probes ? TP_SITE_PROBE : TP_SITE_BRANCH};
        *TP_PUSH(arena, body->edges, body->nedges) = (struct tp_edge){
            TP_MIN(b + 1, spec.test_count - 1), is_guard ? 0 : spec.continue_neg_log_weight};
        *TP_PUSH(arena, body->edges, body->nedges) =
            (struct tp_edge){spec.test_count, is_guard ? 2 * HALVING : spec.exit_neg_log_weight};
    }
    for (int end = 0; end < 2; end++)
        *TP_PUSH(arena, body->blocks, body->nblocks) =
            (struct tp_block){body->nsites, body->nedges, TP_EXIT_RETURN, 0, 0};
    body->nblocks--;
    return body;
}

/* Each test's prior probability of continuing, in percent. */
static uint64_t *get_continue_percentages(struct tp_arena *arena, struct chain_spec spec)
{
    const struct tp_flow_graph *graph = tp_flow_graph_build(arena, make_chain(arena, spec));
    struct tp_loops loops = tp_loops_find(arena, graph);
    struct tp_observation_set observation_set = {
        .loop_tests = tp_loop_tests_find(arena, graph, &loops), .use_previous_weights = true};
    assert_int_equal(observation_set.loop_tests.chain_count, 1);
    assert_int_equal(observation_set.loop_tests.chains->test_count, spec.test_count);
    assert_int_equal(observation_set.loop_tests.chains->has_guard, spec.has_guard);
    struct tp_prior prior = tp_prior_compute(arena, graph, &loops, &observation_set);
    uint64_t *percentages = TP_NEW(arena, uint64_t, spec.test_count);
    for (uint32_t b = 0; b < spec.test_count; b++)
        percentages[b] =
            tp_count_round(100 * prior.probabilities[graph->first_edge_arc[graph->rpo_index[b]]]);
    return percentages;
}

static void counted_loop_exits_at_mean_trip_count(struct tp_arena *arena)
{
    /* Two of three executions continue, so the mean trip count is 3. */
    for (int uses_probes = 0; uses_probes < 2; uses_probes++) {
        const uint64_t *percentages = get_continue_percentages(
            arena, (struct chain_spec){5, TP_TEST_OTHER, true, HALVING, 0, uses_probes});
        assert_memory_equal(percentages, ((uint64_t[]){80, 92, 92, 8, 67}),
                            5 * sizeof *percentages);
    }
}

static void pointer_loop_is_less_regular(struct tp_arena *arena)
{
    const uint64_t *percentages = get_continue_percentages(
        arena, (struct chain_spec){4, TP_TEST_POINTER_UNEQUAL, false, HALVING, 0, false});
    assert_memory_equal(percentages, ((uint64_t[]){80, 80, 40, 54}), 4 * sizeof *percentages);
}

static void rarely_entered_loop_may_iterate_twice(struct tp_arena *arena)
{
    /* The mean is 0.8 iterations, as when both tests continue with probability 0.8 / 1.8. */
    const uint64_t *percentages =
        get_continue_percentages(arena, (struct chain_spec){2, TP_TEST_POINTER_UNEQUAL, true, 0,
                                                            TP_MAX_NEG_LOG_WEIGHT, false});
    assert_memory_equal(percentages, ((uint64_t[]){44, 44}), 2 * sizeof *percentages);
}

static void long_loop_keeps_previous_weights(struct tp_arena *arena)
{
    const uint64_t *percentages = get_continue_percentages(
        arena, (struct chain_spec){3, TP_TEST_OTHER, true, 5 * HALVING, 0, false});
    assert_memory_equal(percentages, ((uint64_t[]){80, 97, 97}), 3 * sizeof *percentages);
}

/* Every test runs 100 times, except the one in the loop, which runs `remainder_count` times. */
static const uint8_t *compute_factors(struct tp_arena *arena, uint32_t test_count, bool has_guard,
                                      double remainder_count)
{
    const struct tp_flow_graph *graph = tp_flow_graph_build(
        arena,
        make_chain(arena, (struct chain_spec){.test_count = test_count, .has_guard = has_guard}));
    struct tp_loops loops = tp_loops_find(arena, graph);
    struct tp_loop_tests loop_tests = tp_loop_tests_find(arena, graph, &loops);
    struct tp_flow flow = {.graph = graph, .blocks = TP_NEW(arena, double, test_count + 1)};
    for (uint32_t b = 0; b <= test_count; b++)
        flow.blocks[b] = b + 1 == test_count ? remainder_count : 100;
    return tp_duplication_factors_compute(arena, arena, &flow, &loops, &loop_tests);
}

static void peeled_iteration_number_is_its_duplication_factor(struct tp_arena *arena)
{
    assert_memory_equal(compute_factors(arena, 5, true, 1), ((uint8_t[]){0, 0, 2, 3, 0, 0}), 6);
    assert_memory_equal(compute_factors(arena, 4, false, 1), ((uint8_t[]){0, 2, 3, 0, 0}), 5);
    assert_null(compute_factors(arena, 2, true, 1));
}

static void cold_remainder_after_one_peeled_iteration_gets_factor_two(struct tp_arena *arena)
{
    assert_memory_equal(compute_factors(arena, 3, true, 80), ((uint8_t[]){0, 0, 2, 0}), 4);
    assert_memory_equal(compute_factors(arena, 3, true, 300), ((uint8_t[]){0, 0, 0, 0}), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(counted_loop_exits_at_mean_trip_count),
        UNIT(pointer_loop_is_less_regular),
        UNIT(rarely_entered_loop_may_iterate_twice),
        UNIT(long_loop_keeps_previous_weights),
        UNIT(peeled_iteration_number_is_its_duplication_factor),
        UNIT(cold_remainder_after_one_peeled_iteration_gets_factor_two),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
