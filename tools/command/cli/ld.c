/* `thinprof ld`: see tools/command/backend/linker_wrapper.h. */
#include "tools/command/backend/linker_wrapper.h"
#include "tools/command/cli/command.h"

static enum tp_status run_command(struct tp_invocation *call, struct tp_error *err)
{
    struct tp_args args = {call->arena, (const char **)call->argv + 1, (size_t)call->argc - 1};
    return tp_linker_wrapper_run(&args, &call->exit_status, err);
}

const struct tp_command tp_command_ld = {
    "ld", "the wrapper around the linker that flags and cc set up",
    "usage: thinprof ld --thinprof-linker=LLD [ARGUMENT...]\n"
    "\n"
    "Runs the linker, and writes the link's summaries. There is no need to run it directly:\n"
    "`thinprof flags --link --summaries DIR` and `thinprof cc` make clang run it.\n",
    run_command};
