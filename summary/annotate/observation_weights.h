/* Lowers the weight of observations that an optimisation or a source change has probably distorted.
 * That can be seen only once all of a function's observations are known. */
#ifndef TP_SUMMARY_ANNOTATE_OBSERVATION_WEIGHTS_H
#define TP_SUMMARY_ANNOTATE_OBSERVATION_WEIGHTS_H

#include "summary/infer/infer.h"

/* Requires the set's `ages` and `loop_tests`. Uses `scratch` for temporary arrays. */
void tp_observations_adjust_weights(struct tp_arena *scratch, const struct tp_flow_graph *graph,
                                    const struct tp_loops *loops, struct tp_observation_set *set);

/* Sets each of `block_samples` to the count of the heaviest observation of only that block, or to
 * TP_UNKNOWN. */
void tp_observations_get_block_samples(struct tp_arena *scratch,
                                       const struct tp_observation_set *set, uint32_t block_count,
                                       uint64_t *block_samples);

#endif
