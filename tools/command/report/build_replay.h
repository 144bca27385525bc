/* Runs both stages again on every module of a build. */
#ifndef TP_TOOLS_COMMAND_REPORT_BUILD_REPLAY_H
#define TP_TOOLS_COMMAND_REPORT_BUILD_REPLAY_H

#include "tools/command/report/replay_diff.h"
#include "tools/command/report/stage_replay.h"

struct tp_stage_outcome {
    struct tp_span producer; /* of the stored summary; empty in summary format 1 */
    uint64_t plan_digest;    /* of the replayed summary */
    bool is_present;         /* the module has a readable summary of this stage */
    bool is_changed;         /* the replay does not reproduce the stored summary */
};

/* It lives as long as the summary set. */
struct tp_build_replay {
    struct tp_sample_coverage *coverage; /* of the replayed profile, finalized */
    struct tp_replay_diff *diff;
    struct tp_stage_outcome *outcomes; /* TP_STAGE_COUNT per module */
};

/* Adds nothing to the set's document but errors for corrupt summaries. Fails as tp_stage_replay()
 * does. */
enum tp_status tp_build_replay_run(struct tp_summary_set *set,
                                   const struct tp_replay_inputs *inputs,
                                   struct tp_build_replay *replay, struct tp_error *err);

#endif
