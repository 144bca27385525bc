/* Each count is tested against the strictest constraint whose other locations have counts: an
 * equality, then a sum, then bounds. Satisfying an equality earns a bonus, so that an alignment
 * cannot score as well by treating every inconsistent location as new code. */
#include "summary/match/flow_consistency.h"

#include "summary/match/count_comparison.h"

/* The counts of the locations that precede one location. */
struct count_window {
    uint32_t known_mask;
    uint64_t counts[TP_FLOW_WINDOW_SIZE];
};

struct tp_flow_consistency tp_flow_consistency_create(struct tp_arena *arena,
                                                      const struct tp_function_alignment *alignment,
                                                      struct tp_sequence profiled, bool uses_probes)
{
    uint64_t *counts = TP_NEW(arena, uint64_t, profiled.count);
    for (uint32_t i = 0; i < profiled.count; i++) {
        const struct tp_profile_location *item =
            tp_profile_locations_find(alignment->profile, profiled.items[i].location);
        counts[i] = item ? item->count : TP_UNKNOWN;
    }
    return (struct tp_flow_consistency){tp_flow_constraints_compute(arena, &alignment->ir), counts,
                                        alignment->profile.entry_count,
                                        uses_probes ? tp_match_params.flow.probe_weight_halves
                                                    : tp_match_params.flow.line_weight_halves};
}

uint32_t tp_flow_consistency_get_lookback(uint32_t location_count)
{
    return location_count <= tp_match_params.flow.max_lookback_locations
               ? tp_match_params.flow.lookback
               : 1;
}

int32_t tp_flow_consistency_score_pair(const struct tp_flow_consistency *consistency,
                                       struct tp_aligned_pair pair)
{
    const struct tp_flow_constraints *constraints = &consistency->constraints[pair.current];
    uint64_t count = consistency->counts[pair.profiled], entry_count = consistency->entry_count;
    int32_t level = constraints->is_in_loop ? 0 : tp_count_get_excess_level(count, entry_count);
    if (constraints->runs_once_per_entry)
        level += tp_count_get_excess_level(entry_count, count);
    int32_t score = -tp_match_params.flow.entry_mismatch_cost * level;
    if (constraints->is_in_loop &&
        tp_count_exceeds(count, entry_count, tp_match_params.flow.loop_ratio))
        score += tp_match_params.flow.loop_bonus;
    return consistency->weight_halves * score / 2;
}

static bool has_count(const struct count_window *window, uint32_t mask)
{
    return mask & window->known_mask;
}

static uint64_t get_nearest_count(const struct count_window *window, uint32_t mask)
{
    return window->counts[__builtin_ctz(mask & window->known_mask)];
}

static int32_t score_equality(uint64_t a, uint64_t b)
{
    uint64_t high = TP_MAX(a, b), low = TP_MIN(a, b);
    if (tp_count_exceeds(high, low, tp_match_params.flow.equal_ratio))
        return -tp_match_params.flow.mismatch_cost * tp_count_get_excess_level(high, low);
    return low ? tp_match_params.flow.equal_count_bonus : 0;
}

static int32_t score_bounds(const struct tp_flow_constraints *constraints,
                            const struct count_window *window, uint64_t count)
{
    uint32_t upper_mask = constraints->upper_bound_mask, lower_mask = constraints->lower_bound_mask;
    int32_t level = 0;
    if (has_count(window, upper_mask))
        level += tp_count_get_excess_level(count, get_nearest_count(window, upper_mask));
    if (has_count(window, lower_mask))
        level += tp_count_get_excess_level(get_nearest_count(window, lower_mask), count);
    return -tp_match_params.flow.mismatch_cost * level;
}

static int32_t score_count(const struct tp_flow_constraints *constraints,
                           const struct count_window *window, uint64_t count)
{
    if (has_count(window, constraints->equal_mask))
        return score_equality(count, get_nearest_count(window, constraints->equal_mask));
    for (uint32_t i = 0; i < constraints->sum_count; i++) {
        const struct tp_flow_sum *sum = &constraints->sums[i];
        if (!has_count(window, sum->left_mask) || !has_count(window, sum->right_mask))
            continue;
        uint64_t left = get_nearest_count(window, sum->left_mask);
        uint64_t right = get_nearest_count(window, sum->right_mask);
        return sum->is_difference ? score_equality(tp_count_add(count, right), left)
                                  : score_equality(count, tp_count_add(left, right));
    }
    return score_bounds(constraints, window, count);
}

int32_t tp_flow_consistency_score_chain(const struct tp_flow_consistency *consistency,
                                        const struct tp_aligned_pair *chain, uint32_t length)
{
    const uint64_t *counts = consistency->counts;
    if (counts[chain->profiled] == TP_UNKNOWN)
        return 0;
    struct count_window window; /* `counts` stays uninitialized: this is the aligner's inner loop */
    window.known_mask = 0;
    for (uint32_t i = 1; i < length && chain->current - chain[i].current <= TP_FLOW_WINDOW_SIZE;
         i++) {
        uint32_t bit = chain->current - 1 - chain[i].current;
        window.known_mask |= (uint32_t)(counts[chain[i].profiled] != TP_UNKNOWN) << bit;
        window.counts[bit] = counts[chain[i].profiled];
    }
    return consistency->weight_halves *
           score_count(&consistency->constraints[chain->current], &window,
                       counts[chain->profiled]) /
           2;
}
