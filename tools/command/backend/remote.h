/* Both ends of running jobs on other machines. They exchange files through one directory:
 *
 *     common       a job archive: LLVM's version, the tools' identity, the backend's options
 *     index, ...   the files that those options name
 *     N.job        a job archive: the shard, then the identifier and the bitcode of each module
 *     N.result     the job's encoded result
 */
#ifndef TP_TOOLS_COMMAND_BACKEND_REMOTE_H
#define TP_TOOLS_COMMAND_BACKEND_REMOTE_H

#include "tools/command/backend/backend_process.h"

/* Initialize as `{directory, {.arena = arena}}`. */
struct tp_exchange {
    const char *directory;
    struct tp_args shared_files; /* the names of the files that every job needs */
};

/* Copies the file `*path` into the exchange as `name`, and sets `*path` to `name`. Does nothing if
 * `*path` is NULL. */
enum tp_status tp_remote_add_shared_file(struct tp_exchange *exchange, const char *name,
                                         const char **path, struct tp_error *err);

/* Writes `common` and each N.job. `identity` is from tp_backend_get_identity(). */
enum tp_status tp_remote_write_jobs(struct tp_exchange *exchange,
                                    const struct tp_backend_invocation *invocation,
                                    const char *identity, const struct tp_backend_job *jobs,
                                    size_t job_count, struct tp_error *err);

/* On a worker: runs the job in the file `path`, and writes its result beside it. */
enum tp_status tp_remote_run_job(struct tp_arena *arena, const char *path, struct tp_error *err);

/* Verifies each N.result, and copies it to the job's `result_path`. */
enum tp_status tp_remote_read_results(const struct tp_exchange *exchange,
                                      const struct tp_backend_job *jobs, size_t job_count,
                                      struct tp_error *err);

#endif
