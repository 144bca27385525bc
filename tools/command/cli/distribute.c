/* `thinprof distribute`: see tools/command/backend/distributor.h. */
#include "tools/command/backend/distributor.h"
#include "tools/command/backend/plugin_distributor.h"
#include "tools/command/cli/command.h"

static enum tp_status parse_options(struct tp_invocation *call, struct tp_distributor *distributor,
                                    struct tp_error *err)
{
    static const struct option options[] = {{"outcome-directory", required_argument, nullptr, 'o'},
                                            {"job-directory", required_argument, nullptr, 'j'},
                                            {"compiler", required_argument, nullptr, 'c'},
                                            TP_ENGINE_OPTIONS,
                                            TP_BUILD_OPTIONS,
                                            {}};
    enum tp_status status = TP_OK;
    for (int code, index = 0;
         !status && (code = getopt_long(call->argc, call->argv, "", options, &index)) != -1;) {
        const char *name = options[index].name;
        if (code == TP_OPTION_SHARED)
            status = tp_build_options_set(call->arena, &distributor->build, name, optarg, err);
        else if (code == TP_OPTION_ENGINE)
            status = tp_engine_set_option(&distributor->engine, name, optarg, err);
        else if (code == 'o')
            distributor->outcome_directory = optarg;
        else if (code == 'j')
            distributor->job_directory = optarg;
        else if (code == 'c')
            distributor->compiler = optarg;
        else
            status = tp_command_fail_option(call, err);
    }
    if (!status && !distributor->job_directory && optind < call->argc - 1)
        return tp_fail(err, TP_USAGE,
                       "unexpected operand '%s'; clang splits -Xthinlto-distributor= at commas, so "
                       "repeat an option in place of listing its values",
                       call->argv[optind]);
    if (!status && !distributor->job_directory && optind == call->argc)
        return tp_fail(err, TP_USAGE, "expected one JSON file; see 'thinprof distribute --help'");
    distributor->json_path = call->argv[call->argc - 1];
    return status;
}

static enum tp_status run_command(struct tp_invocation *call, struct tp_error *err)
{
    struct tp_distributor distributor = {.build = tp_build_options_get_default(),
                                         .engine = {.arguments = {.arena = call->arena}}};
    enum tp_status status = parse_options(call, &distributor, err);
    if (!status && distributor.job_directory)
        return tp_plugin_distributor_run(call->arena, &distributor, &call->exit_status, err);
    return status ? status : tp_distributor_run(call->arena, &distributor, err);
}

const struct tp_command tp_command_distribute = {
    "distribute", "run a link's ThinLTO backends as lld's DTLTO distributor",
    "usage: clang -flto=thin -fuse-ld=lld ... -fthinlto-distributor=PATH/TO/thinprof\n"
    "             -Xthinlto-distributor=distribute [-Xthinlto-distributor=OPTION...]\n"
    "\n"
    "lld runs `thinprof distribute OPTION... FILE.json`. Each backend is fetched from the cache\n"
    "or run, with postlink. The link's own options also apply, so with the flags of\n"
    "`thinprof flags --link` there is no need to give build options again.\n"
    "\n"
    "  --outcome-directory DIR   used by `thinprof ld`: report there how the backends ended\n"
    "  --job-directory DIR       used by the linker plugin, in place of FILE.json\n"
    "  --compiler CLANG          with --job-directory, selects the version of LLVM\n"
    "\n" TP_ENGINE_OPTIONS_HELP "\n" TP_BUILD_OPTIONS_HELP,
    run_command};
