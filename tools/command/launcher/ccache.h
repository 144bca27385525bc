/* What `thinprof cc` tells ccache through the environment. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_CCACHE_H
#define TP_TOOLS_COMMAND_LAUNCHER_CCACHE_H

#include "tools/command/launcher/compiler_command.h"

/* If `command` runs ccache, adds the flags that name files in `directory`, where thinprof is
 * installed, to the options that ccache does not hash. The result key covers their contents. */
void tp_ccache_ignore_installation(const struct tp_compiler_command *command,
                                   const char *directory);

/* Makes any ccache that this process starts run the compiler. */
void tp_ccache_disable(struct tp_arena *arena);

#endif
