/* `thinprof distribute --job-directory`: runs the backends that the linker plugin asks for. */
#ifndef TP_TOOLS_COMMAND_BACKEND_PLUGIN_DISTRIBUTOR_H
#define TP_TOOLS_COMMAND_BACKEND_PLUGIN_DISTRIBUTOR_H

#include "tools/command/backend/distributor.h"

/* Writes each job's object and messages to the job directory. If the backends must run in the
 * linker's process instead, it sets `*exit_status` to TP_LINKER_PLUGIN_DECLINED_STATUS. It fails
 * only if a remote engine fails. */
enum tp_status tp_plugin_distributor_run(struct tp_arena *arena,
                                         const struct tp_distributor *distributor, int *exit_status,
                                         struct tp_error *err);

/* Parses the plugin's list of jobs, `bytes`. The results live in the arena of `options`, to which
 * the backend program's options are added. Fails with TP_CORRUPT if the list is truncated. */
enum tp_status tp_plugin_distributor_parse_jobs(const char *directory, struct tp_span bytes,
                                                struct tp_args *options,
                                                struct tp_backend_files **jobs, size_t *job_count,
                                                struct tp_error *err);

#endif
