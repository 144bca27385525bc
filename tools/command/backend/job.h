/* One ThinLTO backend and its result. A result has the same encoding whether it comes from the
 * backend program, a remote worker or the cache. */
#ifndef TP_TOOLS_COMMAND_BACKEND_JOB_H
#define TP_TOOLS_COMMAND_BACKEND_JOB_H

#include "tools/command/launcher/args.h"

/* The files that the command line of one backend names. */
struct tp_backend_files {
    const char *module, *shard, *output;
    const char *module_id; /* in index shards, if that is not the path `module`; else NULL */
};

struct tp_backend_job {
    const char *shard;
    const char *result_path; /* receives the encoded result */
    /* The job's module and then its imports: their identifiers in the shard, and their files. */
    struct tp_args module_ids, module_paths;
};

struct tp_backend_result {
    struct tp_span object;   /* empty after an error */
    struct tp_span payload;  /* postlink's stage payload; empty if postlink did not run */
    struct tp_span messages; /* the records of backend_messages.h */
    /* tp_backend_job_format_ids() if a message contains a module identifier; otherwise empty. */
    struct tp_span mentioned_ids;
    struct tp_span optimized_module; /* see optimized_module.h; may be empty */
};

/* All of the job's module identifiers as one string, which lives in `arena`. */
struct tp_span tp_backend_job_format_ids(struct tp_arena *arena, const struct tp_backend_job *job);

/* Computes `mentioned_ids` itself. The bytes live in `arena`. */
struct tp_span tp_backend_result_encode(struct tp_arena *arena, const struct tp_backend_job *job,
                                        const struct tp_backend_result *result);

/* Writes those bytes to `job->result_path`. */
enum tp_status tp_backend_result_write(struct tp_arena *arena, const struct tp_backend_job *job,
                                       const struct tp_backend_result *result,
                                       struct tp_error *err);

/* The result borrows from `bytes`. `name` is for messages. */
enum tp_status tp_backend_result_decode(struct tp_arena *arena, const char *name,
                                        struct tp_span bytes, struct tp_backend_result *result,
                                        struct tp_error *err);

/* Reads the file `path` into `*bytes`, which lives in `arena`, and decodes it. */
enum tp_status tp_backend_result_read(struct tp_arena *arena, const char *path,
                                      struct tp_span *bytes, struct tp_backend_result *result,
                                      struct tp_error *err);

#endif
