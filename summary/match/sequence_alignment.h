/* Aligns the profiled locations of a function with its current ones, after lines have been
 * inserted, removed or reordered.
 *
 * An alignment is a set of pairs, each of which has a score that the caller defines. A pair's shift
 * is the difference between its two line numbers. The shift is 0 at the function's start, and each
 * change in it has a cost. summary/match/match_params.h defines the unit of scores. */
#ifndef TP_SUMMARY_MATCH_SEQUENCE_ALIGNMENT_H
#define TP_SUMMARY_MATCH_SEQUENCE_ALIGNMENT_H

#include "summary/match/sequence.h"

enum {
    TP_ALIGN_FORBIDDEN = -1000, /* the score of two items that cannot be paired */
    TP_ALIGN_MAX_LOOKBACK = 16,
    TP_ALIGN_MAX_TRANSITION_SCORE = 30,
};

struct tp_aligner {
    struct tp_sequence current, profiled;
    const void *context;
    int32_t (*score_pair)(const void *context, struct tp_aligned_pair pair);
    /* Scores chain[0] given the preceding pairs, which follow it in `chain`, nearest first. There
     * are at most `lookback` of them. Is not called if `lookback` is 0. */
    int32_t (*score_transition)(const void *context, const struct tp_aligned_pair *chain,
                                uint32_t length);
    uint32_t lookback;
    /* If `has_growth_bounds`, the range of lines by which the function's end has moved. */
    bool has_growth_bounds;
    int64_t min_growth, max_growth;
    int32_t shift_cost;   /* of inserting one line between two adjacent ones */
    int32_t reorder_cost; /* added to `shift_cost` for reordered code */
    /* The score that a pair of reordered code needs. It may take an item from a lower pair. */
    int32_t min_reordered_score;
    /* The score that a pair needs if only its unique label supports it; 0 disables such pairs. */
    int32_t min_isolated_score;
};

struct tp_alignment {
    uint32_t *partners; /* per current item: a profiled item, or TP_NONE. No item occurs twice. */
    int64_t score;
};

/* Takes time and memory linear in the number of items. The result lives as long as `arena`. */
struct tp_alignment tp_aligner_run(struct tp_arena *arena, const struct tp_aligner *aligner);

/* Returns the score of the alignment in which no location has moved. */
int64_t tp_aligner_score_identity(const struct tp_aligner *aligner);

#endif
