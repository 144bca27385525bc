/* One correction for each distortion: peeling, speculation, hoisting, loop remainders and new fast
 * paths. Observation 0 is the entry count, to which only the first applies. */
#include "summary/annotate/observation_weights.h"

#include "summary/annotate/params.h"

/* A single test before a loop may be its guard, so only a longer chain proves peeling. */
constexpr uint8_t MIN_TESTS_IF_PEELED = 3;

void tp_observations_get_block_samples(struct tp_arena *scratch,
                                       const struct tp_observation_set *set, uint32_t block_count,
                                       uint64_t *block_samples)
{
    double *max_weights = TP_NEW(scratch, double, block_count);
    for (uint32_t block = 0; block < block_count; block++)
        block_samples[block] = TP_UNKNOWN;
    for (uint32_t i = 0; i < set->observation_count; i++) {
        const struct tp_observation *observation = &set->observations[i];
        const struct tp_code_copy *copy = &set->copies[observation->first_copy];
        if (observation->copy_count == 1 && !observation->is_upper_bound &&
            observation->weight > max_weights[copy->block]) {
            max_weights[copy->block] = observation->weight;
            block_samples[copy->block] =
                TP_MIN(tp_count_round(observation->count / copy->factor), TP_UNKNOWN - 1);
        }
    }
}

/* The optimiser peels a loop because of our weights, so the profiled build counted all iterations
 * at one address. Those weights came from the same samples, so the sum adds little information. A
 * line that only the remaining loop has, such as an increment, was constant-folded in the peeled
 * iterations. */
static void convert_peeled_to_sum(const struct tp_loops *loops, struct tp_observation_set *set,
                                  struct tp_observation *observation)
{
    const struct tp_loop_tests *tests = &set->loop_tests;
    uint32_t max_peeled_depth = 0;
    uint32_t min_depth = TP_NONE;
    bool includes_guard = false;
    bool is_proven_peeled = false;
    for (uint32_t c = 0; c < observation->copy_count; c++) {
        uint32_t block = set->copies[observation->first_copy + c].block;
        if (tests->peeled_test_count[block])
            max_peeled_depth = TP_MAX(max_peeled_depth, loops->depth[block]);
        min_depth = TP_MIN(min_depth, loops->depth[block]);
        includes_guard |= tests->is_guard[block];
        is_proven_peeled |= tests->peeled_test_count[block] >= MIN_TESTS_IF_PEELED;
    }
    bool is_only_in_loop = min_depth == max_peeled_depth;
    if (!max_peeled_depth || (is_only_in_loop ? !is_proven_peeled : observation->is_sum))
        return;
    observation->is_sum = true;
    observation->weight *= includes_guard || is_only_in_loop ? tp_annotate_params.partial_sum_factor
                                                             : tp_annotate_params.peeled_factor;
}

static bool is_speculatable(const struct tp_body *body, uint32_t block)
{
    for (uint32_t s = body->blocks[block].first_site; s < body->blocks[block + 1].first_site; s++)
        if (body->sites[s].kind > TP_SITE_SELECT && body->sites[s].kind != TP_SITE_BRANCH)
            return false;
    return true;
}

/* The block of a movable observation with one copy; otherwise TP_NONE. */
static uint32_t get_movable_block(const struct tp_observation_set *set,
                                  const struct tp_observation *observation)
{
    return observation->copy_count == 1 && observation->kind == TP_OBSERVATION_MOVABLE
               ? set->copies[observation->first_copy].block
               : TP_NONE;
}

/* Per block: the conditional branch above which it could be hoisted, or TP_NONE. */
static uint32_t *find_speculation_targets(struct tp_arena *scratch, const struct tp_body *body)
{
    uint32_t *targets = TP_NEW(scratch, uint32_t, body->nblocks);
    uint32_t *incoming_counts = TP_NEW(scratch, uint32_t, body->nblocks);
    for (uint32_t b = 0; b < body->nblocks; b++) {
        const struct tp_block *block = &body->blocks[b];
        bool is_conditional = block->exit != TP_EXIT_JUMP && block->exit != TP_EXIT_INVOKE;
        for (uint32_t e = block->first_edge; e < block[1].first_edge; e++) {
            targets[body->edges[e].target] = is_conditional ? b : TP_NONE;
            incoming_counts[body->edges[e].target]++;
        }
    }
    for (uint32_t b = 0; b < body->nblocks; b++)
        if (incoming_counts[b] != 1 || !is_speculatable(body, b))
            targets[b] = TP_NONE;
    return targets;
}

/* The profiled build may have hoisted a block without side effects above its branch. The block's
 * count is then that of the branch, and does not say how often the branch chose it. */
static void downweight_speculated(struct tp_arena *scratch, const struct tp_body *body,
                                  struct tp_observation_set *set)
{
    const uint32_t *targets = find_speculation_targets(scratch, body);
    uint64_t *block_samples = TP_NEW(scratch, uint64_t, body->nblocks);
    tp_observations_get_block_samples(scratch, set, body->nblocks, block_samples);
    for (uint32_t i = 1; i < set->observation_count; i++) {
        struct tp_observation *observation = &set->observations[i];
        uint32_t block = get_movable_block(set, observation);
        if (block == TP_NONE || targets[block] == TP_NONE)
            continue;
        uint64_t branch_count = block_samples[targets[block]];
        if (branch_count != TP_UNKNOWN && observation->count > 0 &&
            observation->count >= tp_annotate_params.min_speculated_fraction * (double)branch_count)
            observation->weight *= tp_annotate_params.speculated_factor;
    }
}

static bool is_speculatable_preheader(const struct tp_flow_graph *graph,
                                      const struct tp_loops *loops, uint32_t block_index)
{
    const struct tp_block *block = &graph->body->blocks[block_index];
    if (block->exit != TP_EXIT_JUMP || graph->rpo_index[block_index] == TP_NONE)
        return false;
    uint32_t header = graph->body->edges[block->first_edge].target;
    return loops->is_header[header] && !tp_flow_graph_is_descendant(graph, block_index, header) &&
           is_speculatable(graph->body, block_index);
}

/* The jump into a loop needs no instruction. If the profiled build peeled, unrolled or vectorised
 * the loop, that line belongs to the entry of the remainder loop, which may never run. */
static void downweight_preheaders(const struct tp_flow_graph *graph, const struct tp_loops *loops,
                                  struct tp_observation_set *set)
{
    for (uint32_t i = 1; i < set->observation_count; i++) {
        struct tp_observation *observation = &set->observations[i];
        uint32_t block = get_movable_block(set, observation);
        if (block != TP_NONE && is_speculatable_preheader(graph, loops, block)) {
            observation->may_undercount = true;
            observation->weight *= tp_annotate_params.preheader_factor;
        }
    }
}

/* The profiled build may have hoisted arithmetic or a load out of its loop, or replaced an
 * induction variable. The line then has the count of the code that sets the loop up. */
static void mark_hoistable(const struct tp_loops *loops, struct tp_observation_set *set)
{
    for (uint32_t i = 1; i < set->observation_count; i++) {
        struct tp_observation *observation = &set->observations[i];
        observation->may_undercount |= observation->kind == TP_OBSERVATION_MOVABLE &&
                                       loops->depth[set->copies[observation->first_copy].block] > 0;
    }
}

/* A new fast path takes executions from the code behind it, whose counts are then too high. Before
 * optimisation they violate flow conservation, but once they are sums over copies they can fit. */
static void downweight_bypassed(struct tp_arena *scratch, const struct tp_flow_graph *graph,
                                struct tp_observation_set *set)
{
    const bool *is_bypassed = tp_new_code_find_bypassed_blocks(scratch, graph, set->ages);
    for (uint32_t i = 1; i < set->observation_count; i++) {
        struct tp_observation *observation = &set->observations[i];
        bool all_bypassed = true;
        for (uint32_t c = 0; c < observation->copy_count; c++)
            all_bypassed &= is_bypassed[set->copies[observation->first_copy + c].block];
        if (all_bypassed)
            observation->weight *= tp_annotate_params.bypassed_factor;
    }
}

void tp_observations_adjust_weights(struct tp_arena *scratch, const struct tp_flow_graph *graph,
                                    const struct tp_loops *loops, struct tp_observation_set *set)
{
    for (uint32_t i = 0; set->loop_tests.chain_count && i < set->observation_count; i++)
        convert_peeled_to_sum(loops, set, &set->observations[i]);
    downweight_speculated(scratch, graph->body, set);
    mark_hoistable(loops, set);
    downweight_preheaders(graph, loops, set);
    if (set->ages)
        downweight_bypassed(scratch, graph, set);
}
