/* The flags with which `thinprof cc` sends a link through the wrapper `thinprof-ld`. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_LINK_FLAGS_H
#define TP_TOOLS_COMMAND_LAUNCHER_LINK_FLAGS_H

#include "tools/command/launcher/build_config.h"
#include "tools/command/launcher/plan.h"

/* Requires a plan that links. `engine_options` are for `thinprof distribute`. Fails if the plan's
 * linker cannot run postlink, or cannot use those options. */
enum tp_status tp_link_flags_add(const struct tp_build_config *config, const struct tp_plan *plan,
                                 const struct tp_args *engine_options, struct tp_args *flags,
                                 struct tp_error *err);

/* Adds to `args` the wrapper's options that do not depend on the linker. Fails if the toolchain
 * cannot use `engine_options`. */
enum tp_status tp_link_flags_add_wrapper_options(const struct tp_build_config *config,
                                                 const struct tp_args *engine_options,
                                                 struct tp_args *args, struct tp_error *err);

#endif
