/* Measures what a compile or backend loses by staying with an earlier profile, from a replay of its
 * stage with each profile. */
#ifndef TP_TOOLS_COMMAND_REPORT_JOB_ERROR_H
#define TP_TOOLS_COMMAND_REPORT_JOB_ERROR_H

#include "tools/command/report/rebuild_model.h"
#include "tools/command/report/stage_replay.h"

/* One stage of one module, replayed with the old and the new profile. */
struct tp_replay_pair {
    struct tp_replay_result old, current;
};

/* Both are numbers of executions, with the new profile. */
struct tp_job_error {
    double misweighted_count;
    double total_count; /* of the blocks that the stage's module emits */
};

/* `postlink` is the module's postlink summary, or NULL. */
struct tp_job_error tp_job_error_measure(struct tp_arena *scratch,
                                         const struct tp_rebuild_model *model,
                                         const struct tp_replay_pair *replays,
                                         const struct tp_summary *postlink);

/* Whether postlink can combine prelink's old match and weights for function `index` with the new
 * record. `replays` are of prelink. */
bool tp_replay_pair_is_match_reusable(const struct tp_replay_pair *replays, uint32_t index);

#endif
