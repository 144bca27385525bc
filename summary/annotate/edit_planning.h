/* The second step of annotation: turns an instance's inferred counts into branch weights and value
 * profiles, and decides which existing weights they replace. */
#ifndef TP_SUMMARY_ANNOTATE_EDIT_PLANNING_H
#define TP_SUMMARY_ANNOTATE_EDIT_PLANNING_H

#include "summary/annotate/count_inference.h"

/* What happens to a branch's existing weights. Outdated ones are always replaced or removed, and a
 * hint is never removed. */
struct tp_overwrite_policy {
    bool replaces_weights; /* where the block runs */
    bool removes_weights;  /* where it does not */
};

/* Completes `inference->counts`. The result refers only to the run's arena, and the stage may add
 * its own edits to it. */
struct tp_edits tp_edits_plan(struct tp_run *run, struct tp_inference *inference,
                              struct tp_overwrite_policy policy);

#endif
