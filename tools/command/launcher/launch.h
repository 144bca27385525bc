/* The driver of `thinprof cc`: gets a command's jobs from clang, plans, runs it with thinprof's
 * flags, and completes its dependency files. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_LAUNCH_H
#define TP_TOOLS_COMMAND_LAUNCHER_LAUNCH_H

#include "tools/command/launcher/compiler_command.h"
#include "tools/command/launcher/options.h"

/* `engine_options` are for `thinprof distribute`. A command that needs no flags replaces this
 * process. A failure of the command is reported in `*exit_status` only. */
enum tp_status tp_launch_run(const struct tp_compiler_command *command,
                             const struct tp_build_options *options,
                             const struct tp_args *engine_options, int *exit_status,
                             struct tp_error *err);

#endif
