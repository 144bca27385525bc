/* Chooses the changes of a profile that are not worth their rebuild. */
#ifndef TP_TOOLS_COMMAND_REPORT_REBUILD_SELECTION_H
#define TP_TOOLS_COMMAND_REPORT_REBUILD_SELECTION_H

#include "tools/command/report/rebuild_model.h"

struct tp_rebuild_selection {
    uint32_t held_count;
    double error;            /* of the held changes together, as a fraction of all executions */
    double rebuilt_fraction; /* of the cost of all jobs */
    uint32_t job_counts[TP_REBUILD_JOB_KIND_COUNT], rebuilt_counts[TP_REBUILD_JOB_KIND_COUNT];
};

/* Sets `is_held` on changes whose errors sum to at most `max_error`. */
struct tp_rebuild_selection tp_rebuild_model_select_changes(struct tp_rebuild_model *model,
                                                            double max_error);

#endif
