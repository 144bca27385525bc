/* Keeps samples from being counted twice. Where a callee has been inlined with samples that its
 * out-of-line instance counts too, that instance runs less often by as much. Its branch weights
 * stay the same, and its counts are scaled down. */
#ifndef TP_SUMMARY_ANNOTATE_ENTRY_COUNT_SCALING_H
#define TP_SUMMARY_ANNOTATE_ENTRY_COUNT_SCALING_H

#include "summary/annotate/instances.h"

/* Sets the `scale` of each instance, from 0 to 1. Uses `scratch` for temporary arrays. */
void tp_instances_scale_entry_counts(struct tp_run *run, struct tp_arena *scratch,
                                     struct tp_instance_list instances);

#endif
