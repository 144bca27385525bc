/* Keeps the driver's job listings in the local cache, since starting clang takes longer than a
 * compiler cache's hit. docs/internals/cache-keys.md lists what the keys cover. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_JOB_CACHE_H
#define TP_TOOLS_COMMAND_LAUNCHER_JOB_CACHE_H

#include "io/cache/cache.h"
#include "tools/command/launcher/clang_jobs.h"

/* Gets the jobs of `command` from `cache`, or else from the driver. They live as long as the
 * command's arena. Fails as tp_clang_jobs_query() does; an unusable cache only costs time. */
enum tp_status tp_job_cache_get_jobs(struct tp_cache *cache,
                                     const struct tp_compiler_command *command,
                                     struct tp_clang_jobs *jobs, struct tp_error *err);

#endif
