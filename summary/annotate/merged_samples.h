/* Recovers the samples of code that the profiled build merged.
 *
 * When LLVM merges equal instructions, the result has line 0, so the profile has no count at their
 * locations. But a merged call still names its target, and merged code of an inlined callee still
 * names that callee, at a location where the body has no such call. These merged samples are the
 * sum over all sites that lack a count. If a callee has none, those sites never ran, unless the
 * callee was inlined and its code was merged with the caller's. */
#ifndef TP_SUMMARY_ANNOTATE_MERGED_SAMPLES_H
#define TP_SUMMARY_ANNOTATE_MERGED_SAMPLES_H

#include "summary/annotate/callee_samples.h"

struct tp_merged_samples;

/* The samples for those sites of an inlined frame that have no count of their own. */
struct tp_fallback_samples {
    struct tp_frame_samples samples; /* sums over all frames with the same `group` */
    uint64_t group;
    bool is_covered; /* the frame has no samples, but is inlined into code that has */
    bool never_executed;
};

/* `frames` has an item per frame of `body`. The result lives in `arena`, and refers to both. */
struct tp_merged_samples *tp_merged_samples_collect(struct tp_run *run, struct tp_arena *arena,
                                                    const struct tp_body *body,
                                                    const struct tp_frame_samples *frames);

const struct tp_fallback_samples *
tp_merged_samples_get_fallback(const struct tp_merged_samples *merged, uint32_t frame);

/* Whether the profiled build had the code at `location` of `frame`, and so may have merged it. */
bool tp_merged_samples_covers_location(const struct tp_merged_samples *merged, uint32_t frame,
                                       uint64_t location);

/* Whether a call from `frame` may have run although the profile does not name `callee`, because it
 * was inlined and all of its code was merged with the caller's. */
bool tp_merged_samples_may_omit_callee(const struct tp_merged_samples *merged, uint32_t frame,
                                       uint32_t callee);

/* For a frame that the profile may omit in that way: its function's base profile, scaled to one
 * entry for each entry of the nearest outer frame with samples. Other frames get no sources. */
struct tp_frame_samples tp_merged_samples_estimate_frame(const struct tp_merged_samples *merged,
                                                         uint32_t frame);

/* The calls to `callee` from all sites that lack a count. Returns false if the profile would not
 * show them. `is_large` says that the callee would have samples even where it was inlined. */
bool tp_merged_samples_get_call_count(const struct tp_merged_samples *merged, uint32_t callee,
                                      bool is_large, double *call_count);

/* The merged callees that may be targets of the body's indirect calls, sorted. */
const struct tp_callee_samples *
tp_merged_samples_get_targets(const struct tp_merged_samples *merged, uint32_t *target_count);

#endif
