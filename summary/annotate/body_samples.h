/* A body with the samples of all its frames. The inliner and count inference both read a function's
 * contexts through this. */
#ifndef TP_SUMMARY_ANNOTATE_BODY_SAMPLES_H
#define TP_SUMMARY_ANNOTATE_BODY_SAMPLES_H

#include "summary/annotate/merged_samples.h"

struct tp_body_samples {
    struct tp_run *run;
    struct tp_arena *arena; /* of `merged`, and of whatever is derived from these samples */
    const struct tp_body *body;
    const struct tp_frame_samples *frames;  /* per frame */
    bool is_outdated;                       /* the body's metadata comes from another profile */
    const struct tp_merged_samples *merged; /* NULL until tp_body_samples_get_merged() */
};

/* The samples of each frame of `body`, given those of the outermost. Allocated in `arena`. */
struct tp_frame_samples *tp_frame_samples_expand_frames(struct tp_run *run, struct tp_arena *arena,
                                                        const struct tp_body *body,
                                                        struct tp_frame_samples outermost);

/* Collects the merged samples on first use. */
const struct tp_merged_samples *tp_body_samples_get_merged(struct tp_body_samples *samples);

/* The executions of a direct call that the profiled build merged with others: the highest count
 * in its block, but no more than all merged calls of its callee. */
double tp_body_samples_estimate_merged_call(struct tp_body_samples *samples, uint32_t block,
                                            uint32_t site);

#endif
