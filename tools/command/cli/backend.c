/* `thinprof backend`: see tools/command/backend/single_backend.h. */
#include "tools/command/backend/single_backend.h"
#include "tools/command/cli/command.h"

/* thinprof's options have two dashes, and end at the first of clang's arguments. */
static enum tp_status parse_options(struct tp_invocation *call, struct tp_single_backend *backend,
                                    struct tp_error *err)
{
    static const struct option options[] = {
        {"job", required_argument, nullptr, 'j'}, TP_BUILD_OPTIONS, {}};
    enum tp_status status = TP_OK;
    for (int code, index = 0;
         !status && optind < call->argc && tp_arg_strip_prefix(call->argv[optind], "--") &&
         (code = getopt_long(call->argc, call->argv, "+", options, &index)) != -1;) {
        if (code == TP_OPTION_SHARED)
            status = tp_build_options_set(call->arena, &backend->build, options[index].name, optarg,
                                          err);
        else if (code == 'j')
            backend->remote_job = optarg;
        else
            status = tp_command_fail_option(call, err);
    }
    backend->command = (struct tp_args){call->arena, (const char **)call->argv + optind,
                                        (size_t)(call->argc - optind)};
    return status;
}

static enum tp_status run_command(struct tp_invocation *call, struct tp_error *err)
{
    struct tp_single_backend backend = {.build = tp_build_options_get_default()};
    enum tp_status status = parse_options(call, &backend, err);
    return status ? status : tp_single_backend_run(call->arena, &backend, err);
}

const struct tp_command tp_command_backend = {
    "backend", "run one ThinLTO backend with postlink, in place of clang -fthinlto-index=",
    "usage: thinprof backend [OPTION...] [--] [CLANG] -O2 MODULE -fthinlto-index=SHARD -o OUTPUT\n"
    "\n"
    "Takes the command line of `clang -fthinlto-index=`, for links with --thinlto-index-only.\n"
    "Naming CLANG selects the plugin for its version. The object is cached. Without --profile,\n"
    "that of -fprofile-sample-use= is used.\n"
    "\n"
    "  --job FILE                on a worker: run a job that `thinprof distribute` sent\n"
    "\n" TP_BUILD_OPTIONS_HELP,
    run_command};
