#include "tools/command/backend/cached_link.h"

#include "io/base/file.h"
#include "io/base/path.h"
#include "tools/command/backend/captured_output.h"
#include "tools/command/backend/distributor.h"
#include "tools/command/backend/dtlto.h"
#include "tools/command/backend/interrupt.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct attempt {
    struct tp_process lld;
    const char *directory; /* temporary */
    struct tp_captured_output output;
};

static const char *find_pipe(const struct tp_args *paths)
{
    struct stat file;
    for (size_t i = 0; i < paths->count; i++)
        if (strcmp(paths->items[i], "-") == 0 ||
            (stat(paths->items[i], &file) == 0 && S_ISFIFO(file.st_mode)))
            return paths->items[i];
    return nullptr;
}

const char *tp_cached_link_explain_unrepeatable(const struct tp_lld_command *command)
{
    const char *pipe = find_pipe(&command->inputs);
    if (pipe || (pipe = find_pipe(&command->option_values)))
        return tp_arena_printf(command->inputs.arena, "'%s' is a pipe", pipe);
    for (size_t i = 0; i < command->inputs.count; i++)
        if (tp_path_is_same(command->inputs.items[i], command->output))
            return "the output is also an input";
    return nullptr;
}

/* Returns why the command line alone rules out the cached backends, or NULL. */
static const char *explain_ineligible(const struct tp_lld_command *command)
{
    const char *reason = tp_codegen_explain_unreproduced(&command->codegen);
    if (command->has_distributor)
        return "the link has its own distributor";
    if (reason)
        return reason;
    if (command->is_query)
        return "lld only prints information";
    if (getenv("LLD_REPRODUCE"))
        return "LLD_REPRODUCE is set";
    /* DTLTO creates its temporary files beside the output. */
    if (strcmp(command->output, "-") == 0 ||
        (!tp_path_is_file(command->output) && access(command->output, F_OK) == 0))
        return "the output is not a regular file";
    return tp_cached_link_explain_unrepeatable(command);
}

static void add_distributor_options(const struct tp_cached_link *link, struct attempt *attempt)
{
    struct tp_args *args = &attempt->lld.command;
    tp_args_add(args, "--thinlto-cache-dir="); /* its hits would bypass the distributor */
    TP_ARGS_ADDF(args, "--thinlto-distributor=%s", link->thinprof);
    TP_ARGS_ADDF(args, "--thinlto-remote-compiler=%s", link->compiler);
    tp_args_add(args, "--thinlto-distributor-arg=distribute");
    TP_ARGS_ADDF(args, "--thinlto-distributor-arg=--outcome-directory=%s", attempt->directory);
    for (size_t i = 0; i < link->distributor_options.count; i++)
        TP_ARGS_ADDF(args, "--thinlto-distributor-arg=%s", link->distributor_options.items[i]);
}

static enum tp_status run_lld(struct attempt *attempt, struct tp_error *err)
{
    struct tp_process *lld = &attempt->lld;
    struct tp_arena *arena = lld->command.arena;
    lld->stdout_path = tp_arena_printf(arena, "%s/stdout", attempt->directory);
    lld->stderr_path = tp_arena_printf(arena, "%s/stderr", attempt->directory);
    enum tp_status status = tp_args_spill_to_response_file(&lld->command, 1, err);
    if (!status)
        status = tp_interrupt_run_process(lld, err);
    if (!status)
        status = tp_file_read(arena, lld->stdout_path, &attempt->output.standard_output, err);
    return status ? status
                  : tp_file_read(arena, lld->stderr_path, &attempt->output.standard_error, err);
}

/* Returns why the attempt does not stand for an in-process link, or NULL. */
static const char *explain_rejection(const struct attempt *attempt,
                                     enum tp_distribution_outcome outcome,
                                     const char *distributor_reason)
{
    if (outcome == TP_DISTRIBUTION_DECLINED)
        return distributor_reason;
    if (outcome == TP_DISTRIBUTION_NONE && attempt->lld.exit_status != 0)
        return "lld failed before the backends had run";
    /* lld calls a native object DIRECTORY/OUTPUT.lto.MODULE.o. */
    if (outcome == TP_DISTRIBUTION_COMPLETE_RENAMED &&
        tp_captured_output_contains(&attempt->output, ".lto."))
        return "lld printed the name of an object that DTLTO may have renamed";
    return nullptr;
}

enum tp_status tp_cached_link_try(const struct tp_cached_link *link,
                                  const struct tp_args *lld_command,
                                  const struct tp_lld_command *command, int *exit_status,
                                  const char **in_process_reason, struct tp_error *err)
{
    struct tp_arena *arena = lld_command->arena;
    struct attempt attempt = {.lld = {.command = {.arena = arena}}};
    *in_process_reason = explain_ineligible(command);
    if (!*in_process_reason &&
        tp_path_create_temp_directory(arena, nullptr, &attempt.directory, err))
        *in_process_reason = tp_arena_printf(arena, "%s", err->message);
    if (*in_process_reason)
        return TP_OK;
    tp_args_append(&attempt.lld.command, lld_command->items, lld_command->count);
    if (tp_diagnostics_use_color(&command->diagnostics)) /* lld will write to a file */
        tp_args_add(&attempt.lld.command, "--color-diagnostics=always");
    add_distributor_options(link, &attempt);
    enum tp_status status = run_lld(&attempt, err);
    const char *reason = nullptr;
    enum tp_distribution_outcome outcome =
        tp_distributor_read_outcome(arena, attempt.directory, &reason);
    if (attempt.lld.exit_status > TP_SIGNAL_STATUS_BASE)
        tp_dtlto_remove_temporary_files(arena, command->output, attempt.lld.pid);
    if (!status)
        *in_process_reason = explain_rejection(&attempt, outcome, reason);
    if (!status && !*in_process_reason)
        tp_captured_output_print(&attempt.output);
    *exit_status = attempt.lld.exit_status;
    return status;
}
