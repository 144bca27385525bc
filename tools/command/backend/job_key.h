/* The cache key of a backend job. It covers the contents of the job's modules and of its shard, and
 * no path, so that it is the same in every checkout and in every DTLTO link. */
#ifndef TP_TOOLS_COMMAND_BACKEND_JOB_KEY_H
#define TP_TOOLS_COMMAND_BACKEND_JOB_KEY_H

#include "io/base/map.h"
#include "io/cache/key.h"
#include "tools/command/backend/job.h"

struct tp_keyed_job {
    struct tp_backend_job job;
    struct tp_digest key;
    struct tp_digest module_key; /* without the shard and the imported modules */
    /* Per item of `job.module_ids`: its hash in the shard, and a hash of its contents. */
    uint64_t *promotion_hashes, *content_hashes;
    uint64_t shard_hash;
    uint64_t module_size_bytes;
    bool is_unused; /* the link does not need the module, so its object is empty */
    bool is_cache_hit;
    bool has_optimized_module; /* so only the code generator has to run */
    /* A run with other imported modules had the current profile dependencies `results_digest`. */
    bool needs_import_digest;
    uint64_t results_digest;
};

/* Computes keys, and reads each file once. One thread uses a builder. */
struct tp_job_key_builder {
    struct tp_arena *arena;
    struct tp_cache_key common_key; /* the fields that all jobs share; the caller adds them */
    struct tp_map index_by_path;
    struct tp_input_file_digest *files;
    uint32_t file_count;
    struct tp_args module_paths; /* of the modules whose identifier is not a path */
    struct tp_map path_index_by_id;
};

struct tp_job_key_builder tp_job_key_create_builder(struct tp_arena *arena);

/* Lets shards refer to the module by `files->module_id`. Call it before any job is made. */
void tp_job_key_register_module(struct tp_job_key_builder *builder,
                                const struct tp_backend_files *files);

/* Adds the contents of a file to the common key. */
enum tp_status tp_job_key_add_file(struct tp_job_key_builder *builder, const char *path,
                                   struct tp_error *err);

/* Finds the job's imports in its shard, and computes its key. Leaves `result_path` NULL. The job
 * lives in the builder's arena. */
enum tp_status tp_job_key_make_job(struct tp_job_key_builder *builder,
                                   const struct tp_backend_files *files, struct tp_keyed_job *keyed,
                                   struct tp_error *err);

#endif
