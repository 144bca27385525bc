/* What a profile update gains and costs: its changes, each with the executions that would be
 * misweighted without it, and the build's jobs, each with the changes that invalidate it. A model
 * lives as long as its arena. */
#ifndef TP_TOOLS_COMMAND_REPORT_REBUILD_MODEL_H
#define TP_TOOLS_COMMAND_REPORT_REBUILD_MODEL_H

#include "io/base/map.h"
#include "io/index/lookup.h"

/* Without summaries a change is that of one record, and `key` is its GUID. With them it is all that
 * one compile or backend reads, and `key` is that job's. */
struct tp_profile_change {
    uint64_t key;
    double error; /* a fraction of all executions */
    bool is_held;
};

enum tp_rebuild_job_kind {
    TP_REBUILD_COMPILE,
    TP_REBUILD_BACKEND,
    TP_REBUILD_FUNCTION, /* without summaries, each function stands for a module */
    TP_REBUILD_JOB_KIND_COUNT
};

struct tp_rebuild_job {
    enum tp_rebuild_job_kind kind;
    double cost; /* in any unit that all jobs share */
    uint32_t change_count;
    uint32_t *change_indexes; /* each once */
    bool is_unavoidable;      /* it runs whichever changes are held */
};

struct tp_rebuild_model {
    struct tp_arena *arena;
    const struct tp_index *old_index, *new_index;
    double samples_per_count; /* see struct tp_noise_model */
    uint32_t change_count, job_count;
    struct tp_profile_change *changes;
    struct tp_map change_by_key;
    struct tp_rebuild_job *jobs;
};

struct tp_rebuild_model tp_rebuild_model_create(struct tp_arena *arena);

/* The executions that are misweighted if code that now runs `new_count` times keeps `old_count`,
 * beyond the noise of `new_count`. */
double tp_rebuild_model_measure_difference(const struct tp_rebuild_model *model, double old_count,
                                           double new_count);

/* Adds `error` to that of the change `key`, which it creates if necessary. */
void tp_rebuild_model_add_error(struct tp_rebuild_model *model, uint64_t key, double error);

/* Returns NULL if there is no such change. The result is valid until a change is added. */
const struct tp_profile_change *tp_rebuild_model_get_change(const struct tp_rebuild_model *model,
                                                            uint64_t key);

/* Makes `job` depend on the change `key`, if there is one. `seen_changes` is the job's own set. */
void tp_rebuild_job_add_change(const struct tp_rebuild_model *model, struct tp_rebuild_job *job,
                               struct tp_map *seen_changes, uint64_t key);

#endif
