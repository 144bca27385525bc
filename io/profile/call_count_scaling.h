/* Adjusts the calls between a refreshed profile's kept and updated functions.
 *
 * In one recording, a function's head count and the calls to it are the same samples, so their
 * ratio is exact however few they are. An inlined call gets that share of its callee's counts.
 * Across two recordings, 100 calls of a function that is entered 112 times differ only by noise,
 * yet its hottest loop would lose a ninth of its weight. So the updated counts are scaled to match
 * the kept ones. */
#ifndef TP_IO_PROFILE_CALL_COUNT_SCALING_H
#define TP_IO_PROFILE_CALL_COUNT_SCALING_H

#include "io/profile/function_samples.h"

/* Initialize `callees` with one zeroed item per name. */
struct tp_call_count_scaling {
    double scale; /* converts new counts to the old scale */
    struct tp_callee_scaling {
        double factor;      /* for updated calls if the function is kept, or else 0 */
        double extra_calls; /* the calls in kept trees, minus those in their new versions */
    } *callees;
};

/* Records that a function keeps `old_tree` instead of `new_tree`. Either may be NULL. */
void tp_call_count_scaling_keep_callee(struct tp_call_count_scaling *scaling,
                                       const struct tp_function_samples *old_tree,
                                       const struct tp_function_samples *new_tree);

/* Records the calls of a function or context that does so. Either tree may be NULL. */
void tp_call_count_scaling_keep_caller(struct tp_call_count_scaling *scaling,
                                       const struct tp_function_samples *old_tree,
                                       const struct tp_function_samples *new_tree);

/* These take and return counts on the old scale. A positive count stays positive. */
uint64_t tp_call_count_scaling_adjust_call(const struct tp_call_count_scaling *scaling,
                                           uint32_t callee, uint64_t count);
uint64_t tp_call_count_scaling_adjust_head(const struct tp_call_count_scaling *scaling,
                                           uint32_t callee, uint64_t head);

#endif
