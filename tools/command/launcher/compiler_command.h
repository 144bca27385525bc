/* The command that `thinprof cc` wraps, split into launchers, the compiler and its arguments. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_COMPILER_COMMAND_H
#define TP_TOOLS_COMMAND_LAUNCHER_COMPILER_COMMAND_H

#include "tools/command/launcher/clang_args.h"

/* It borrows from the original command, and lives as long as that command's arena. */
struct tp_compiler_command {
    struct tp_arena *arena;
    struct tp_args launchers; /* what precedes the compiler, such as `env A=B ccache` */
    const char *compiler;
    struct tp_args arguments; /* with response files expanded */
    struct tp_clang_args options;
    struct tp_args unchanged; /* what to run where thinprof adds nothing */
};

/* The index of the compiler in `command`, which may start with ccache or another launcher. */
size_t tp_compiler_command_find_compiler(const struct tp_args *command);

/* Fails if `original` names no compiler. */
enum tp_status tp_compiler_command_parse(const struct tp_args *original,
                                         struct tp_compiler_command *command, struct tp_error *err);

/* A new command that runs `program` with the variables that the launchers set, but without them. */
struct tp_args tp_compiler_command_create_query(const struct tp_compiler_command *command,
                                                const char *program);

#endif
