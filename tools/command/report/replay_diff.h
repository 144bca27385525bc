/* The differences between a build's stored results and those of a replay. */
#ifndef TP_TOOLS_COMMAND_REPORT_REPLAY_DIFF_H
#define TP_TOOLS_COMMAND_REPORT_REPLAY_DIFF_H

#include "tools/command/report/sample_coverage.h"

/* Two runs of one stage on one module. Both are NULL if there is nothing to compare. */
struct tp_replay_pair {
    const struct tp_summary *before, *after;
    bool is_estimate; /* a real build might not give `after` */
};

struct tp_replay_diff;

/* `index` is the replayed profile, and `coverage` its finalized coverage. The result lives as long
 * as the summary set. */
struct tp_replay_diff *tp_replay_diff_create(const struct tp_sample_coverage *coverage,
                                             const struct tp_index *index);

/* Adds the differences in the task's module. Tasks may call this concurrently. */
void tp_replay_diff_collect(struct tp_replay_diff *diff, struct tp_module_task *task,
                            const struct tp_replay_pair pairs[TP_STAGE_COUNT]);

/* Adds the lists of changes to the set's document, each with at most `max_rows` rows. Returns the
 * total number of changes. */
size_t tp_replay_diff_add_lists(const struct tp_replay_diff *diff, size_t max_rows);

#endif
