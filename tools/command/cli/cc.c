/* `thinprof cc`: a launcher for compiles and links, so that a build needs nothing but CC. */
#include "tools/command/backend/engine.h"
#include "tools/command/cli/command.h"
#include "tools/command/launcher/direct_link.h"
#include "tools/command/launcher/launch.h"

static enum tp_status parse_options(struct tp_invocation *call, struct tp_build_options *options,
                                    struct tp_args *engine_options, struct tp_error *err)
{
    static const struct option table[] = {TP_ENGINE_OPTIONS, TP_BUILD_OPTIONS, {}};
    struct tp_engine engine = {.arguments = {.arena = call->arena}}; /* only to validate them */
    enum tp_status status = TP_OK;
    for (int code, index = 0;
         !status && (code = getopt_long(call->argc, call->argv, "+", table, &index)) != -1;) {
        if (code == TP_OPTION_SHARED) {
            status = tp_build_options_set(call->arena, options, table[index].name, optarg, err);
        } else if (code == TP_OPTION_ENGINE) {
            status = tp_engine_set_option(&engine, table[index].name, optarg, err);
            TP_ARGS_ADDF(engine_options, "--%s=%s", table[index].name, optarg);
        } else {
            status = tp_command_fail_option(call, err);
        }
    }
    return status;
}

static enum tp_status run_command(struct tp_invocation *call, struct tp_error *err)
{
    struct tp_build_options options = tp_build_options_get_default();
    struct tp_args engine_options = {.arena = call->arena};
    enum tp_status status = parse_options(call, &options, &engine_options, err);
    struct tp_args operands = {call->arena, (const char **)call->argv + optind,
                               (size_t)(call->argc - optind)};
    struct tp_compiler_command command;
    if (!status)
        status = tp_compiler_command_parse(&operands, &command, err);
    if (status)
        return status;
    if (tp_direct_link_is_lld(command.compiler))
        return tp_direct_link_run(&command, &options, &engine_options, &call->exit_status, err);
    if (tp_clang_args_find_last(&command.options, TP_CLANG_OPT_fthinlto_index_EQ)) {
        optind = 1;
        return tp_command_backend.run(call, err);
    }
    return tp_launch_run(&command, &options, &engine_options, &call->exit_status, err);
}

const struct tp_command tp_command_cc = {
    "cc", "run a compile or a link with thinprof, cached module by module",
    "usage: thinprof cc [OPTION...] -- [ccache|sccache] CLANG ARGUMENT...\n"
    "       thinprof cc [OPTION...] -- ld.lld ARGUMENT...\n"
    "\n"
    "Runs the command with thinprof's flags, and by default with -flto=thin and lld; -flto and\n"
    "-fno-lto select the other pipelines. A module's cache keys depend only on the part of\n"
    "the profile that it uses, and dependency files list the profile.\n"
    "Commands that make no optimised object and link nothing run unchanged. With\n"
    "THINPROF_DEBUG=1 in the environment, it says how it treats a command, and why.\n"
    "\n" TP_BUILD_OPTIONS_HELP "\n" TP_ENGINE_OPTIONS_HELP,
    run_command};
