/* Interprets the command line of `clang -fthinlto-index=` as the configuration of a backend. */
#ifndef TP_TOOLS_COMMAND_BACKEND_CLANG_BACKEND_ARGS_H
#define TP_TOOLS_COMMAND_BACKEND_CLANG_BACKEND_ARGS_H

#include "tools/command/backend/codegen.h"
#include "tools/command/backend/job.h"

/* In both functions, `args` lacks the compiler's name and has its response files expanded. */

/* Returns false unless `args` names exactly one module, a shard and an output. `*files` borrows
 * from `args`. */
bool tp_clang_backend_get_files(const struct tp_args *args, struct tp_backend_files *files);

/* Applies to `codegen` the options that a ThinLTO link by `compiler` would pass to its backends.
 * Fails if the compiler cannot run or rejects `args`. */
enum tp_status tp_clang_backend_apply_options(const char *compiler, const struct tp_args *args,
                                              struct tp_codegen *codegen, struct tp_error *err);

#endif
