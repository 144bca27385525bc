/* Keeps the thin link importing hot callees into modules with type metadata.
 *
 * For such a module, as for most with a vtable, the bitcode writer classifies each call again by
 * the ProfileSummary flag. Prelink removes that flag, so no call would count as hot. */
#ifndef TP_PRELINK_HOT_CALLEES_H
#define TP_PRELINK_HOT_CALLEES_H

#include "summary/run/run.h"

/* If the module has type metadata, adds to each function's imports the callees of its hot direct
 * calls that the module does not define. Requires the counts of annotation. */
void tp_prelink_import_hot_callees(struct tp_run *run);

#endif
