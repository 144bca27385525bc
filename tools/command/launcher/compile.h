/* Runs the compiler for `thinprof cc`, such that a compiler cache hits for as long as the module's
 * profile dependencies are unchanged. docs/internals/cache-keys.md explains the scheme. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_COMPILE_H
#define TP_TOOLS_COMMAND_LAUNCHER_COMPILE_H

#include "tools/command/launcher/build_config.h"
#include "tools/command/launcher/plan.h"

struct tp_compile_request {
    const struct tp_build_config *config;
    const struct tp_compiler_command *command;
    const struct tp_plan *plan;
    struct tp_args extra_flags;
};

/* Runs the command with the compile flags, if the plan annotates, and `extra_flags`. These come
 * first, so that the command's own options override them. It sets environment variables. A failure
 * of the compiler is reported in `*exit_status` only. */
enum tp_status tp_compile_run(const struct tp_compile_request *request, int *exit_status,
                              struct tp_error *err);

#endif
