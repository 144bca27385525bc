/* The subcommands of `thinprof`. main() gives each an arena, runs it under that arena's guard and
 * prints its error. `argv[0]` is the subcommand's name, so getopt_long() works as usual. */
#ifndef TP_TOOLS_COMMAND_CLI_COMMAND_H
#define TP_TOOLS_COMMAND_CLI_COMMAND_H

#include "io/base/arena.h"

struct tp_invocation {
    struct tp_arena *arena;
    int argc;
    char **argv;
    int exit_status;    /* a command that returns TP_OK may set this, such as to a child's status */
    bool requests_help; /* main() then prints the help in place of the error */
};

struct tp_command {
    const char *name;
    const char *purpose; /* one line, for `thinprof --help` */
    const char *help;    /* usage and options, for `thinprof NAME --help` */
    enum tp_status (*run)(struct tp_invocation *call, struct tp_error *err);
};

/* The error for an argument that getopt_long() has just rejected. No command's table has the
 * help options, so for those it also sets `call->requests_help`. */
enum tp_status tp_command_fail_option(struct tp_invocation *call, struct tp_error *err);

bool tp_command_is_help_option(const char *argument);

/* commands.def lists them; each is defined as `tp_command_NAME` in NAME.c. */
#define TP_COMMAND(name) extern const struct tp_command tp_command_##name;
#include "tools/command/cli/commands.def"
#undef TP_COMMAND

#endif
