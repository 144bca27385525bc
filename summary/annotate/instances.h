/* The out-of-line function instances that one annotation pass gives counts to.
 *
 * A stage's driver collects the instances, and then for each one infers its counts
 * (count_inference.h), plans its edits and applies them (edits.h). */
#ifndef TP_SUMMARY_ANNOTATE_INSTANCES_H
#define TP_SUMMARY_ANNOTATE_INSTANCES_H

#include "summary/annotate/frame_samples.h"

struct tp_instance {
    uint32_t function;
    uint32_t flags; /* enum tp_function_flag, at `snapshot` */
    enum tp_snapshot snapshot;
    const struct tp_body *body;
    const struct tp_frame_samples *frames; /* per frame; NULL if the function has no samples */
    double scale;                          /* of its counts; see entry_count_scaling.h */
    bool is_known_cold; /* it has no samples, and that means that it does not run */
    bool is_outdated;   /* its existing weights come from another profile */
};

struct tp_instance_list {
    uint32_t count;
    struct tp_instance *items;
};

/* Whether the module defines a function with `flags`, and thinprof may annotate it. */
static inline bool tp_function_is_annotatable(uint32_t flags)
{
    return (flags & TP_FUNCTION_PROFILED) && (flags & TP_FUNCTION_DEFINED);
}

/* Completes an instance that has its `function`, `flags` and `snapshot`. Returns false if the
 * function has no samples, or if a replayed summary lacks its body. */
bool tp_instance_load_samples(struct tp_run *run, struct tp_arena *arena,
                              struct tp_instance *instance);

/* The functions that have samples or whose weights must be reset, as they are after the stage's
 * inlining. Each has the scale 1. The list is allocated in `arena`. */
struct tp_instance_list tp_instances_collect(struct tp_run *run, struct tp_arena *arena);

#endif
