/* Scores how well the counts that an alignment assigns to nearby locations satisfy their flow
 * constraints. */
#ifndef TP_SUMMARY_MATCH_FLOW_CONSISTENCY_H
#define TP_SUMMARY_MATCH_FLOW_CONSISTENCY_H

#include "summary/match/alignment_result.h"
#include "summary/match/flow_constraints.h"
#include "summary/match/sequence.h"

struct tp_flow_consistency {
    const struct tp_flow_constraints *constraints; /* per current item */
    const uint64_t *counts; /* per profiled item; TP_UNKNOWN if the record lacks its location */
    uint64_t entry_count;
    int32_t weight_halves; /* scales every score */
};

/* The result lives as long as `arena`. */
struct tp_flow_consistency tp_flow_consistency_create(struct tp_arena *arena,
                                                      const struct tp_function_alignment *alignment,
                                                      struct tp_sequence profiled,
                                                      bool uses_probes);

/* Returns the aligner's `lookback` for a function with `location_count` locations. */
uint32_t tp_flow_consistency_get_lookback(uint32_t location_count);

/* Scores the count of `pair` against the function's entry count. */
int32_t tp_flow_consistency_score_pair(const struct tp_flow_consistency *consistency,
                                       struct tp_aligned_pair pair);

/* Scores the count of chain[0] against those of the preceding pairs; see struct tp_aligner. */
int32_t tp_flow_consistency_score_chain(const struct tp_flow_consistency *consistency,
                                        const struct tp_aligned_pair *chain, uint32_t length);

#endif
