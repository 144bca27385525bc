/* All of `thinprof refresh`: applies a recording's significant changes, except those that are not
 * worth their rebuild. See docs/refresh.md. */
#ifndef TP_TOOLS_COMMAND_REPORT_REFRESH_PIPELINE_H
#define TP_TOOLS_COMMAND_REPORT_REFRESH_PIPELINE_H

#include "io/base/file.h"
#include "io/profile/refresh.h"
#include "tools/command/report/rebuild_selection.h"
#include "tools/command/report/summary_set.h"

struct tp_refresh_request {
    struct tp_input old_profile, new_profile;
    uint32_t tolerance_percent;
    double max_error;                 /* a fraction of all executions; 0 holds nothing back */
    struct tp_summary_set *summaries; /* or NULL */
};

struct tp_refresh_outcome {
    struct tp_profile *profile;
    struct tp_refresh_result changes;
    struct tp_rebuild_selection selection; /* zero if no change was weighed */
};

/* `*outcome` lives as long as `arena`. Fails if a profile cannot be read or replayed. */
enum tp_status tp_refresh_pipeline_run(struct tp_arena *arena,
                                       const struct tp_refresh_request *request,
                                       struct tp_refresh_outcome *outcome, struct tp_error *err);

#endif
