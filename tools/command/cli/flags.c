/* `thinprof flags`: what to add to clang's command line. */
#include "tools/command/launcher/flags.h"
#include "tools/command/cli/command.h"

#include <stdio.h>

struct flags_options {
    struct tp_build_options build;
    struct tp_flags_request request;
    const char *compiler;
    bool prints_lines;
};

static enum tp_status parse_options(struct tp_invocation *call, struct flags_options *options,
                                    struct tp_error *err)
{
    static const struct option table[] = {{"compile", no_argument, nullptr, 'c'},
                                          {"link", no_argument, nullptr, 'l'},
                                          {"lines", no_argument, nullptr, 'n'},
                                          {"compiler", required_argument, nullptr, 'C'},
                                          {"linker", required_argument, nullptr, 'L'},
                                          TP_BUILD_OPTIONS,
                                          {}};
    enum tp_status status = TP_OK;
    for (int code, index = 0;
         !status && (code = getopt_long(call->argc, call->argv, "", table, &index)) != -1;) {
        if (code == TP_OPTION_SHARED)
            status =
                tp_build_options_set(call->arena, &options->build, table[index].name, optarg, err);
        else if (code == 'c')
            options->request.for_compile = true;
        else if (code == 'l')
            options->request.for_link = true;
        else if (code == 'n')
            options->prints_lines = true;
        else if (code == 'C')
            options->compiler = optarg;
        else if (code == 'L')
            options->request.linker = optarg;
        else
            status = tp_command_fail_option(call, err);
    }
    if (!status && optind < call->argc)
        return tp_fail(err, TP_USAGE, "'%s' is not an option; see 'thinprof flags --help'",
                       call->argv[optind]);
    if (!status && !options->request.for_compile && !options->request.for_link)
        return tp_fail(err, TP_USAGE, "give --compile or --link; see 'thinprof flags --help'");
    return status;
}

static enum tp_status run_command(struct tp_invocation *call, struct tp_error *err)
{
    struct flags_options options = {.build = tp_build_options_get_default()};
    struct tp_build_config config;
    enum tp_status status = parse_options(call, &options, err);
    if (!status)
        status = tp_build_config_prepare(call->arena, &options.build, options.compiler,
                                         options.request.for_compile, &config, err);
    if (!status && options.request.for_link)
        status = tp_build_config_prepare_link(&config, options.build.layout, true, err);
    if (status)
        return status;
    tp_cache_pin_file(config.cache, config.baseline_path);
    tp_cache_pin_file(config.cache, config.layout.index_path);
    tp_cache_pin_file(config.cache, config.layout.order_path);
    struct tp_args flags = tp_flags_create(&config, &options.request);
    if (!options.prints_lines)
        puts(tp_args_join(&flags));
    for (size_t i = 0; options.prints_lines && i < flags.count; i++)
        puts(flags.items[i]);
    return TP_OK;
}

const struct tp_command tp_command_flags = {
    "flags", "print the flags that add thinprof to a compile or a link",
    "usage: thinprof flags --compile|--link [OPTION...]\n"
    "\n"
    "Prints the flags to add to clang's own: -O2 with -flto=thin, -flto or neither, and for a\n"
    "link -fuse-ld=lld. Give both for a command that does both. Print them again when an input\n"
    "or thinprof changes.\n"
    "\n"
    "  --compiler CLANG          select the plugin for it; default: the newest clang found\n"
    "  --linker LLD              the lld to run; --summaries puts a wrapper in its place\n"
    "  --lines                   one flag per line, in place of quoting for a shell\n"
    "\n" TP_BUILD_OPTIONS_HELP,
    run_command};
