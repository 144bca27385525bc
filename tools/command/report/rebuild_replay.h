/* Completes a rebuild model from a build's summaries, by replaying them with both profiles. */
#ifndef TP_TOOLS_COMMAND_REPORT_REBUILD_REPLAY_H
#define TP_TOOLS_COMMAND_REPORT_REBUILD_REPLAY_H

#include "tools/command/report/job_view.h"
#include "tools/command/report/summary_set.h"

/* Adds a job for each compile and backend. One that gets other results from the new index also gets
 * a change, and an item of `views`, which lives as long as the model and `set`. Adds a warning to
 * the set's document if the old profile is not the build's. Fails as tp_stage_replay() does. */
enum tp_status tp_rebuild_model_add_replayed_jobs(struct tp_rebuild_model *model,
                                                  struct tp_summary_set *set,
                                                  struct tp_job_view_list *views,
                                                  struct tp_error *err);

#endif
