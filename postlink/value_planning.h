/* Plans the edits that follow from the values that `thinprof record` observed in hot code. */
#ifndef TP_POSTLINK_VALUE_PLANNING_H
#define TP_POSTLINK_VALUE_PLANNING_H

#include "summary/annotate/count_inference.h"

/* Memory calls are specialised only in the pre-codegen snapshot, when the inliner no longer counts
 * their size, and loops have become such calls. The result is allocated in `arena`. */
struct tp_value_edits tp_value_edits_plan(struct tp_run *run, struct tp_arena *arena,
                                          const struct tp_inference *inference);

#endif
