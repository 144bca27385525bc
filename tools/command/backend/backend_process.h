/* Runs the backend program, tools/plugin/llvm/backend, which links LLVM so that the command does
 * not have to. */
#ifndef TP_TOOLS_COMMAND_BACKEND_BACKEND_PROCESS_H
#define TP_TOOLS_COMMAND_BACKEND_BACKEND_PROCESS_H

#include "tools/command/backend/job.h"
#include "tools/command/launcher/toolchain.h"

/* What the jobs of one process share. */
struct tp_backend_invocation {
    const struct tp_toolchain *toolchain;
    struct tp_args options;
    const char *working_directory; /* or NULL */
    unsigned thread_count;         /* 0 for one per core */
    bool is_digest_only; /* each job stops after importing, so its result has only messages */
};

/* Formats the build ids of the plugin, the backend program and LLVM's library, in `arena`. */
enum tp_status tp_backend_get_identity(struct tp_arena *arena, const struct tp_toolchain *toolchain,
                                       const char **identity, struct tp_error *err);

/* Runs the jobs in one process, and writes the result of each. An error in a job is part of its
 * result, not a failure. If the process itself fails, its output goes to standard error. */
enum tp_status tp_backend_run_jobs(const struct tp_backend_invocation *invocation,
                                   const struct tp_backend_job *jobs, size_t job_count,
                                   struct tp_error *err);

#endif
