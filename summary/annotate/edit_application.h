/* The last step of annotation: has the host write the planned edits, and adds them to the summary's
 * plan digest. Without a host, only the summary changes. */
#ifndef TP_SUMMARY_ANNOTATE_EDIT_APPLICATION_H
#define TP_SUMMARY_ANNOTATE_EDIT_APPLICATION_H

#include "summary/annotate/instances.h"

/* Tells the optimiser which counts are hot, if any instance has counts. */
void tp_edits_apply_thresholds(struct tp_run *run, struct tp_instance_list instances);

/* `edits` has an item per instance. */
void tp_edits_apply(struct tp_run *run, struct tp_instance_list instances, struct tp_edits *edits);

/* Handles the functions that were not annotated, but have counts from elsewhere. Another
 * annotator's are recorded and kept. A zero entry count from an older profile is removed. */
void tp_edits_apply_to_unsampled(struct tp_run *run);

#endif
