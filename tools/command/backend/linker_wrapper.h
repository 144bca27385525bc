/* `thinprof ld`: the wrapper around the linker, which clang runs as thinprof-ld. Only the linker's
 * own command line shows whether the cached backends can reproduce a link, so that is decided here.
 * The wrapper also writes --summaries, and adds the profile to the linker's dependency file. */
#ifndef TP_TOOLS_COMMAND_BACKEND_LINKER_WRAPPER_H
#define TP_TOOLS_COMMAND_BACKEND_LINKER_WRAPPER_H

#include "tools/command/launcher/args.h"

/* `args` has the linker's arguments, mixed with the wrapper's own --thinprof-NAME=VALUE.
 * `*exit_status` is the linker's. If the wrapper fails after the linker has succeeded, it removes
 * the output. */
enum tp_status tp_linker_wrapper_run(const struct tp_args *args, int *exit_status,
                                     struct tp_error *err);

#endif
