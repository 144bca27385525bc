/* What a frame's samples say about the functions that are called at one location, whether the
 * profiled build called them or inlined them. Results are allocated in `arena`. */
#ifndef TP_SUMMARY_ANNOTATE_CALLEE_SAMPLES_H
#define TP_SUMMARY_ANNOTATE_CALLEE_SAMPLES_H

#include "summary/annotate/frame_samples.h"
#include "summary/annotate/refused_contexts.h"

struct tp_callee_samples {
    struct tp_function_id id;
    double call_count;    /* as a call target */
    double inlined_count; /* entries into its contexts */
    bool has_context;
    double should_inline_samples; /* the total of its contexts that have `should_inline` */
};

static inline double tp_callee_samples_get_total(const struct tp_callee_samples *callee)
{
    return callee->call_count + callee->inlined_count;
}

/* The samples of the direct call to `callee` at `location`. */
struct tp_callee_samples tp_frame_samples_get_callee(struct tp_run *run,
                                                     const struct tp_frame_samples *samples,
                                                     uint64_t location, uint32_t callee);

/* Every function that is called at `location`, sorted. GUID 0 stands for the unnamed targets. */
struct tp_callee_samples *tp_frame_samples_list_callees(struct tp_arena *arena,
                                                        const struct tp_frame_samples *samples,
                                                        uint64_t location, uint32_t *callee_count);

/* The contexts of `callee` at `location` that have `should_inline`. */
struct tp_node_list tp_frame_samples_list_hot_contexts(struct tp_arena *arena,
                                                       const struct tp_frame_samples *samples,
                                                       uint64_t location,
                                                       struct tp_function_id callee);

/* Sorts by descending total, then by GUID. */
void tp_callee_samples_sort(struct tp_callee_samples *callees, uint32_t callee_count);

#endif
