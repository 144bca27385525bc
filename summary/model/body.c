#include "summary/model/body.h"

enum {
    STEPS_PER_HALVING = 16,
    /* The weights that LLVM writes for __builtin_expect. Most passes drop the `expected` marker. */
    LIKELY_WEIGHT = 2000,
    UNLIKELY_WEIGHT = 1,
};

/* 2 to the power of -i/16. A table, because pow() may round differently on another machine. */
static const double fractions[STEPS_PER_HALVING + 1] = {
    1.0,      0.957603, 0.917004, 0.878126, 0.840896, 0.805245, 0.771105, 0.738413, 0.707107,
    0.677128, 0.648420, 0.620929, 0.594604, 0.569394, 0.545254, 0.522137, 0.5};

double tp_edge_get_relative_weight(const struct tp_edge *edge)
{
    uint32_t neg_log_weight = TP_MIN(edge->neg_log_weight, (uint32_t)TP_MAX_NEG_LOG_WEIGHT);
    return fractions[neg_log_weight % STEPS_PER_HALVING] /
           (double)((uint64_t)1 << (neg_log_weight / STEPS_PER_HALVING));
}

static uint32_t compute_neg_log_weight(uint32_t weight, uint32_t max_weight)
{
    if (weight == 0)
        return TP_MAX_NEG_LOG_WEIGHT;
    double ratio = (double)weight / max_weight;
    uint32_t neg_log_weight = 0;
    for (; ratio <= 0.5; neg_log_weight += STEPS_PER_HALVING)
        ratio *= 2;
    for (uint32_t step = 0; 2 * ratio < fractions[step] + fractions[step + 1]; step++) {
        neg_log_weight++;
        if (step + 1 == STEPS_PER_HALVING)
            break;
    }
    return neg_log_weight;
}

bool tp_weights_match_expect_hint(const uint32_t *weights, uint32_t weight_count)
{
    uint32_t likely_count = 0;
    uint32_t unlikely_count = 0;
    for (uint32_t i = 0; i < weight_count; i++) {
        likely_count += weights[i] == LIKELY_WEIGHT;
        unlikely_count += weights[i] == UNLIKELY_WEIGHT;
    }
    return likely_count > 0 && unlikely_count > 0 && likely_count + unlikely_count == weight_count;
}

static void store_lifted_weights(struct tp_block *block, struct tp_edge *edges,
                                 const uint32_t *weights, uint32_t successor_count)
{
    uint32_t max_weight = 0;
    for (uint32_t i = 0; i < successor_count; i++)
        max_weight = TP_MAX(max_weight, weights[i]);
    for (uint32_t i = 0; i < successor_count && max_weight; i++)
        edges[i].neg_log_weight = compute_neg_log_weight(weights[i], max_weight);
    if (tp_weights_match_expect_hint(weights, successor_count))
        block->flags |= TP_BLOCK_HINTED;
}

struct tp_body *tp_body_copy_from_host(struct tp_arena *arena, const struct tp_body *lifted,
                                       const uint32_t *weights)
{
    struct tp_body *body = TP_COPY(arena, struct tp_body, lifted, 1);
    body->frames = TP_COPY(arena, struct tp_frame, lifted->frames, body->nframes);
    body->blocks = TP_COPY(arena, struct tp_block, lifted->blocks, (size_t)body->nblocks + 1);
    body->edges = TP_COPY(arena, struct tp_edge, lifted->edges, body->nedges);
    body->sites = TP_COPY(arena, struct tp_site, lifted->sites, body->nsites);
    body->values = TP_COPY(arena, struct tp_value_profile_entry, lifted->values, body->nvalues);
    for (uint32_t index = 0; index < body->nblocks; index++) {
        struct tp_block *block = &body->blocks[index];
        if (block->flags & TP_BLOCK_WEIGHTED)
            store_lifted_weights(block, body->edges + block->first_edge,
                                 weights + block->first_edge,
                                 tp_body_get_successor_count(body, index));
    }
    return body;
}

const struct tp_value_profile_entry *tp_body_get_value_profile(const struct tp_body *body,
                                                               uint32_t site, uint32_t *entry_count)
{
    uint32_t low = 0;
    for (uint32_t high = body->nvalues; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (body->values[middle].site < site)
            low = middle + 1;
        else
            high = middle;
    }
    *entry_count = 0;
    while (low + *entry_count < body->nvalues && body->values[low + *entry_count].site == site)
        ++*entry_count;
    return *entry_count ? body->values + low : nullptr;
}

bool tp_body_has_call(const struct tp_body *body, uint32_t block)
{
    for (uint32_t s = body->blocks[block].first_site; s < body->blocks[block + 1].first_site; s++)
        if (tp_site_is_call(&body->sites[s]))
            return true;
    return false;
}
