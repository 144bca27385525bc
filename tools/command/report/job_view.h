/* The entries of the old index that one compile or backend needs in order to stay cached. */
#ifndef TP_TOOLS_COMMAND_REPORT_JOB_VIEW_H
#define TP_TOOLS_COMMAND_REPORT_JOB_VIEW_H

#include "io/index/retained_records.h"
#include "tools/command/report/job_error.h"

/* Of one stage. It is empty if the stage gets the same results from both indexes. */
struct tp_job_view {
    uint64_t job_key;
    uint64_t old_view; /* through which it read the old index, or 0 */
    uint32_t entry_count, digest_count;
    struct tp_entry_id *entries; /* that it read, and in which the new index differs */
    uint64_t *prelink_digests;   /* of the old records whose matches postlink can reuse */
};

struct tp_job_view_list {
    size_t count;
    struct tp_job_view *items;
};

/* The result lives as long as `arena`. `replays->old.lookup` must have only the stage's queries. */
struct tp_job_view tp_job_view_collect(struct tp_arena *arena, struct tp_arena *scratch,
                                       const struct tp_rebuild_model *model,
                                       const struct tp_replay_pair *replays);

/* Adds the views of the jobs whose changes are held. Their values borrow from the old index. */
void tp_job_views_retain(struct tp_job_view_list views, const struct tp_rebuild_model *model,
                         struct tp_retained_records *retained);

#endif
