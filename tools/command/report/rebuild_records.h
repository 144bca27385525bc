/* Completes a rebuild model without summaries, from the records alone. */
#ifndef TP_TOOLS_COMMAND_REPORT_REBUILD_RECORDS_H
#define TP_TOOLS_COMMAND_REPORT_REBUILD_RECORDS_H

#include "tools/command/report/rebuild_model.h"

/* Adds a change for each record in which the model's indexes differ, and a job for each function.
 * `have_thresholds_changed` makes all jobs unavoidable. Fails if an index is corrupt. */
enum tp_status tp_rebuild_model_add_function_jobs(struct tp_rebuild_model *model,
                                                  bool have_thresholds_changed,
                                                  struct tp_error *err);

#endif
