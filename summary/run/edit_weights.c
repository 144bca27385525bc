#include "summary/run/edit_weights.h"

/* LLVM takes the sum of an invoke's two weights as its count, so the sum must fit in 32 bits. */
static struct tp_call_weights scale_invoke_counts(uint64_t normal_count, uint64_t unwind_count)
{
    uint64_t divisor = (tp_count_add(normal_count, unwind_count) / UINT32_MAX) + 1;
    return (struct tp_call_weights){
        2, {(uint32_t)(normal_count / divisor), (uint32_t)(unwind_count / divisor)}};
}

struct tp_call_weights tp_edits_get_call_weights(const struct tp_edits *edits, uint32_t block,
                                                 uint32_t site, bool is_invoke)
{
    const struct tp_counts *counts = edits->counts;
    bool is_capped = edits->count_capped && edits->count_capped[site];
    uint32_t edge = edits->body->blocks[block].first_edge;
    if (is_invoke && !is_capped && counts->edges[edge + 1] > 0)
        return scale_invoke_counts(counts->edges[edge], counts->edges[edge + 1]);
    if (counts->entry == TP_UNKNOWN)
        return (struct tp_call_weights){};
    uint64_t count = is_capped ? edits->count_cap : counts->blocks[block];
    return (struct tp_call_weights){1, {(uint32_t)TP_MIN(count, UINT32_MAX)}};
}

/* LLVM treats a natural loop as one node, so the weight of its header excludes the back edges. */
void tp_edits_get_header_weights(const struct tp_edits *edits, const bool *is_back_edge,
                                 uint64_t *weights)
{
    const struct tp_body *body = edits->body;
    for (uint32_t block = 0; block < body->nblocks; block++)
        weights[block] = 0;
    for (uint32_t edge = 0; edge < body->nedges; edge++) {
        uint32_t target = body->edges[edge].target;
        if (!is_back_edge[edge])
            weights[target] = tp_count_add(weights[target], edits->counts->edges[edge]);
    }
}

void tp_decision_get_guard_weights(const struct tp_decision *decision, uint32_t weights[2])
{
    const double flows[] = {(double)decision->count, (double)decision->other_target_count};
    tp_weights_scale_flows(flows, 2, weights);
}
