/* `thinprof cc -- ld.lld`, for builds that run the linker without clang, as Kbuild does. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_DIRECT_LINK_H
#define TP_TOOLS_COMMAND_LAUNCHER_DIRECT_LINK_H

#include "tools/command/launcher/compiler_command.h"
#include "tools/command/launcher/options.h"

/* Whether the name of `program` is that of ld.lld, with any target prefix or version suffix. */
bool tp_direct_link_is_lld(const char *program);

/* As tp_launch_run(), for a `command` whose program is ld.lld. */
enum tp_status tp_direct_link_run(const struct tp_compiler_command *command,
                                  const struct tp_build_options *options,
                                  const struct tp_args *engine_options, int *exit_status,
                                  struct tp_error *err);

#endif
