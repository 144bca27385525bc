/* The first step of annotation: infers the block and edge counts of one instance. */
#ifndef TP_SUMMARY_ANNOTATE_COUNT_INFERENCE_H
#define TP_SUMMARY_ANNOTATE_COUNT_INFERENCE_H

#include "summary/annotate/body_samples.h"
#include "summary/annotate/instances.h"
#include "summary/annotate/ir_model.h"

struct tp_inference {
    const struct tp_instance *instance;
    struct tp_counts *counts; /* the function's, in the run's arena; without weights or values */

    /* The rest is zero if the instance has no samples. */
    struct tp_body_samples samples;
    struct tp_loops loops;
    struct tp_loop_tests loop_tests;
    struct tp_flow flow;    /* before scaling and rounding */
    bool has_block_samples; /* the profile has more than an entry count */
};

/* Sets the function's counts at the instance's snapshot. Resets `scratch` and allocates the result
 * there, so it is valid until the next call. */
struct tp_inference *tp_counts_infer(struct tp_run *run, struct tp_arena *scratch,
                                     const struct tp_instance *instance,
                                     const struct tp_ir_model *model);

/* Sets the function's counts at the instance's snapshot to unknown, or to 0 if it is known to be
 * cold, and returns them. */
struct tp_counts *tp_counts_reset(struct tp_run *run, const struct tp_instance *instance);

#endif
