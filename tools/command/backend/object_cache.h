/* The results of backend jobs in the cache. A job's key leads to a manifest, and each of its
 * entries, if its profile dependencies still hold, to a result.
 *
 * That key covers the imported modules whole. After one of them has changed, a second manifest,
 * under the job's module alone, gives the dependencies. With the job's import digest they lead to
 * the same result if the imported code is unchanged. */
#ifndef TP_TOOLS_COMMAND_BACKEND_OBJECT_CACHE_H
#define TP_TOOLS_COMMAND_BACKEND_OBJECT_CACHE_H

#include "io/cache/cache.h"
#include "tools/command/backend/job_key.h"
#include "tools/plugin/interface/settings.h"

/* These functions use several threads, each with its own connection to `cache`, because a remote
 * cache is limited by latency. They fail only if a job's result file cannot be written or read. */
struct tp_object_cache {
    struct tp_arena *arena;
    struct tp_cache *cache;
    const struct tp_settings *settings; /* which name the current profile */
    struct tp_keyed_job *jobs;
    size_t job_count;
    const char *program;  /* for the log of misses */
    uint64_t common_hash; /* of the fields that all keys share */
};

/* Writes the result of each job that the cache has, and sets its `is_cache_hit`. Sets
 * `needs_import_digest` where the next function may still find the result. */
enum tp_status tp_object_cache_get(struct tp_object_cache *cache, struct tp_error *err);

/* The same for the jobs with `needs_import_digest`, whose result files must hold those digests. */
enum tp_status tp_object_cache_get_by_imports(struct tp_object_cache *cache, struct tp_error *err);

/* In a layout relink, looks up the optimised module of each job that is still a miss. */
enum tp_status tp_object_cache_get_optimized(struct tp_object_cache *cache, struct tp_error *err);

/* Stores the result of each other job, unless it has an error or is uncacheable, and logs why it
 * missed. */
enum tp_status tp_object_cache_put(struct tp_object_cache *cache, struct tp_error *err);

#endif
