/* A layout changes only code generation, so a relink need not optimise a module again. A backend
 * that a relink may repeat also returns its optimised bitcode, which is cached beside its result.
 * The relink gives that bitcode to the backend program as a job with an empty shard, and takes the
 * rest of the result from the first run. One thread may use a job at a time. */
#ifndef TP_TOOLS_COMMAND_BACKEND_OPTIMIZED_MODULE_H
#define TP_TOOLS_COMMAND_BACKEND_OPTIMIZED_MODULE_H

#include "tools/command/backend/job_key.h"
#include "tools/command/launcher/manifest.h"

/* Caches the bitcode of `result`, whose key is `result_key`. */
void tp_optimized_module_put(const struct tp_manifest *manifest, struct tp_digest result_key,
                             const struct tp_backend_job *job, struct tp_backend_result result);

/* Sets `keyed->has_optimized_module` if the cache has the bitcode of the same job without a layout.
 * Fails only if a temporary file cannot be written. */
enum tp_status tp_optimized_module_get(const struct tp_manifest *manifest,
                                       struct tp_keyed_job *keyed, struct tp_error *err);

/* The job to run in place of one with `has_optimized_module`. It lives as long as `arena`. */
struct tp_backend_job tp_optimized_module_make_job(struct tp_arena *arena,
                                                   const struct tp_backend_job *job);

/* After that job has run, makes its result file that of a whole run of `job`. */
enum tp_status tp_optimized_module_complete_result(const struct tp_manifest *manifest,
                                                   const struct tp_backend_job *job,
                                                   struct tp_error *err);

#endif
