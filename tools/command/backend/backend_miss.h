/* Describes a backend job and its inputs for the log of misses. The log identifies both by name, so
 * a module's name must be the same in every link, and distinct within one. */
#ifndef TP_TOOLS_COMMAND_BACKEND_BACKEND_MISS_H
#define TP_TOOLS_COMMAND_BACKEND_BACKEND_MISS_H

#include "tools/command/backend/job_key.h"
#include "tools/command/launcher/miss_log.h"

/* What the jobs of one link share. It lives as long as its arena, and threads may share it. */
struct tp_backend_miss_context {
    const char *program;
    uint64_t common_hash; /* of the fields that all keys share */
    /* By the hash of a module's id: 1 plus the number of earlier modules with its name. */
    struct tp_map ordinal_by_id;
};

struct tp_backend_miss_context
tp_backend_miss_create_context(struct tp_arena *arena, const char *program, uint64_t common_hash,
                               const struct tp_keyed_job *jobs, size_t job_count);

/* The result has all inputs but the profile dependencies, and lives in the manifest's arena. */
struct tp_miss tp_backend_miss_describe(const struct tp_backend_miss_context *context,
                                        const struct tp_manifest *manifest,
                                        const struct tp_keyed_job *keyed);

#endif
