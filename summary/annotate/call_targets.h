/* The targets of an indirect call that have not been promoted yet, and which of them are worth
 * promoting. Results are allocated in the arena of the body's samples. */
#ifndef TP_SUMMARY_ANNOTATE_CALL_TARGETS_H
#define TP_SUMMARY_ANNOTATE_CALL_TARGETS_H

#include "summary/annotate/body_samples.h"

struct tp_call_targets {
    uint32_t callee_count;
    struct tp_callee_samples *callees; /* named and not promoted; sorted by descending total */
    double total_count;                /* calls that are still indirect, also to unnamed targets */
    bool is_known;                     /* the profile has a count for the call, which may be 0 */
};

/* The targets at the call's own location, including those that the profiled build inlined. */
struct tp_call_targets tp_call_targets_find(const struct tp_body_samples *samples, uint32_t site);

/* For a call without targets at its own location: those of merged calls, or of this call in other
 * contexts, or else those of its existing value profile, unless that is outdated. Their total is
 * at most the count at the call's location, if it has one. */
struct tp_call_targets tp_call_targets_estimate(struct tp_body_samples *samples, uint32_t site);

/* Returns TP_DECISION_DONE if `target` is worth promoting after `promoted_count` others, when
 * `remaining_count` calls are still indirect. Otherwise returns the reason. */
enum tp_decision_status tp_call_target_check_profitability(struct tp_run *run,
                                                           const struct tp_callee_samples *target,
                                                           double remaining_count,
                                                           uint32_t promoted_count);

/* Sets the decision's GUID and counts. `remaining_count` includes the calls to `target`. */
void tp_call_target_fill_decision(const struct tp_callee_samples *target, double remaining_count,
                                  struct tp_decision *decision);

/* Appends the site's value profile to `counts`, in `arena`. Its counts add up to `block_count`. */
void tp_call_targets_append_value_profile(struct tp_arena *arena, const struct tp_body *body,
                                          uint32_t site, const struct tp_call_targets *targets,
                                          uint64_t block_count, struct tp_counts *counts);

#endif
