/* Lists the symbols that a link's objects, archives and shared libraries define. */
#ifndef TP_TOOLS_COMMAND_BACKEND_INPUT_SYMBOLS_H
#define TP_TOOLS_COMMAND_BACKEND_INPUT_SYMBOLS_H

#include "tools/command/backend/lld_args.h"
#include "tools/command/launcher/toolchain.h"

/* Runs llvm-nm, and returns the names with duplicates, in the arena of `command`. They include
 * local symbols, and those of archive members that the link does not extract. A file that llvm-nm
 * cannot read contributes none, and without llvm-nm the list is empty. */
struct tp_args tp_input_symbols_list(const struct tp_toolchain *toolchain,
                                     const struct tp_lld_command *command);

#endif
