/* The result of annotating one body: its execution counts, and the metadata derived from them. */
#ifndef TP_SUMMARY_MODEL_COUNTS_H
#define TP_SUMMARY_MODEL_COUNTS_H

#include "summary/model/body.h"

/* Where a block's branch weights come from after the stage has run. */
enum tp_origin {
    TP_ORIGIN_NONE,     /* the block has no weights */
    TP_ORIGIN_HINT,     /* unchanged, from __builtin_expect */
    TP_ORIGIN_KEPT,     /* unchanged, from an earlier stage */
    TP_ORIGIN_FOREIGN,  /* unchanged, from another annotator */
    TP_ORIGIN_CLEARED,  /* removed, because the block never runs or the profile changed */
    TP_ORIGIN_SAMPLED,  /* written; the block itself has samples */
    TP_ORIGIN_INFERRED, /* written; inferred from the samples of other blocks */
    TP_ORIGIN_MATCHED,  /* written; from samples that stale matching relocated */
    TP_ORIGIN_COUNT
};

static inline bool tp_origin_is_written(uint8_t origin)
{
    return origin >= TP_ORIGIN_SAMPLED;
}

/* Flow is conserved: a block's count is the sum of its incoming edges (for block 0, `entry`), and
 * of its outgoing edges if it has any. A call has the count of its block. */
struct tp_counts {
    uint64_t entry;   /* TP_UNKNOWN if the function has no profile; all other counts are then 0 */
    uint64_t *blocks; /* per block */
    uint64_t *edges;  /* per edge */
    uint8_t *origins; /* per block: enum tp_origin */
    uint32_t value_count;
    /* Sorted by site; within a site, TP_PROMOTED entries first and then by descending count. */
    struct tp_value_profile_entry *values;

    /* The remaining fields are not serialized. They are NULL in a decoded summary until the stage
     * runs on it again. */
    uint64_t *samples;   /* per block: the profile's count before inference, or TP_UNKNOWN */
    uint32_t *weights;   /* per edge: the branch weight, where tp_origin_is_written() */
    bool *confirms_hint; /* per block: the weights agree with a hint, and keep its marker */
};

/* Converts the edge flows of one branch into nonzero 32-bit weights, all with one scale factor. */
void tp_weights_scale_flows(const double *flows, uint32_t flow_count, uint32_t *weights);

#endif
