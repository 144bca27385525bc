/* Analyses of code that was written after the profile was collected. Such code has no samples, but
 * its being new is evidence: an edit seldom diverts a program from the paths that it took before.
 */
#ifndef TP_SUMMARY_INFER_NEW_CODE_PROPAGATION_H
#define TP_SUMMARY_INFER_NEW_CODE_PROPAGATION_H

#include "summary/infer/flow_graph.h"

/* The age of a region is the maximum of its blocks' ages. */
enum tp_code_age : uint8_t {
    TP_CODE_AGE_UNKNOWN,
    TP_CODE_AGE_NEW,      /* absent from the profiled source */
    TP_CODE_AGE_PROFILED, /* the profile has a count for it */
};

/* Given each block's own age, returns per block the age of the region that it dominates. */
enum tp_code_age *tp_new_code_propagate_ages(struct tp_arena *arena,
                                             const struct tp_flow_graph *graph,
                                             const enum tp_code_age *ages);

/* Returns per block whether every path to it takes an edge of a new branch that is rare according
 * to the branch's previous weights. The profile's counts for such a block are too high. */
bool *tp_new_code_find_bypassed_blocks(struct tp_arena *arena, const struct tp_flow_graph *graph,
                                       const enum tp_code_age *ages);

#endif
