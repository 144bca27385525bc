/* The prior distribution of each branch: its probabilities before any observation is considered. */
#ifndef TP_SUMMARY_INFER_PRIOR_H
#define TP_SUMMARY_INFER_PRIOR_H

#include "summary/infer/observation.h"

struct tp_prior {
    double *probabilities; /* per arc: positive for an edge arc, and unused for a block arc */
    double *pseudo_counts; /* per block arc: the executions that its probabilities are worth */
    /* Per loop header block: the probability that an iteration is the last, by the previous weights
     * of the loop's exits. It is 1 or more if one has none, and 0 if the loop has no exit or
     * previous weights are not used. */
    double *exit_probabilities;
};

/* Reads only the ages, loop tests and `use_previous_weights` of `observation_set`. */
struct tp_prior tp_prior_compute(struct tp_arena *arena, const struct tp_flow_graph *graph,
                                 const struct tp_loops *loops,
                                 const struct tp_observation_set *observation_set);

#endif
