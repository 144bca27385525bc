#include "tools/command/launcher/direct_link.h"

#include "io/base/path.h"
#include "tools/command/launcher/flags.h"
#include "tools/command/launcher/link_flags.h"
#include "tools/command/launcher/process.h"

bool tp_direct_link_is_lld(const char *program)
{
    return strstr(tp_path_get_basename(program), "ld.lld") != nullptr;
}

/* With other arguments, -v may also link. */
static bool is_query(const struct tp_args *arguments)
{
    static const char *const queries[] = {"--version", "-version", "--help", "-help", nullptr};
    static const char *const short_queries[] = {"-v", "-V", nullptr};
    return tp_args_contains_any(arguments, queries) ||
           (arguments->count == 1 && tp_args_contains_any(arguments, short_queries));
}

static void add_relocatable_script(const struct tp_build_config *config,
                                   const struct tp_args *arguments, struct tp_args *command)
{
    if (tp_plan_is_relocatable_link(arguments))
        TP_ARGS_ADDF(command, "%s/rename-call-graph.lds", config->toolchain.directory);
}

static enum tp_status prepare_config(const struct tp_compiler_command *command,
                                     struct tp_build_options options,
                                     struct tp_build_config *config, struct tp_error *err)
{
    struct tp_args link = {.arena = command->arena};
    tp_args_add(&link, command->compiler);
    tp_args_extend(&link, &command->arguments);
    const char *profile = tp_plan_find_linker_profile(&link);
    if (!options.settings.profile)
        options.settings.profile = profile;
    else if (profile && !tp_path_is_same(profile, options.settings.profile))
        return tp_fail(err, TP_USAGE,
                       "--profile names %s, but --lto-sample-profile names %s; leave one out",
                       options.settings.profile, profile);
    return tp_build_config_prepare(command->arena, &options, command->compiler, false, config, err);
}

enum tp_status tp_direct_link_run(const struct tp_compiler_command *command,
                                  const struct tp_build_options *options,
                                  const struct tp_args *engine_options, int *exit_status,
                                  struct tp_error *err)
{
    if (is_query(&command->arguments))
        return tp_process_exec(&command->unchanged, err);
    struct tp_build_config config;
    enum tp_status status = prepare_config(command, *options, &config, err);
    /* A build that runs lld itself, such as a kernel's, accounts for every section. */
    if (!status)
        status = tp_build_config_prepare_link(&config, options->layout, false, err);
    if (status)
        return status;
    tp_args_add(&config.inputs, config.toolchain.plugin);
    struct tp_process wrapper = {
        .command = tp_compiler_command_create_query(command, tp_flags_get_wrapper_path(&config))};
    size_t first_index = wrapper.command.count;
    tp_flags_add_wrapper_option(&wrapper.command, "linker", config.toolchain.compiler);
    /* Such a build also links assembly, and the native output of its own `ld.lld -r`. */
    tp_args_add(&wrapper.command, TP_WRAPPER_FLAG "may-lack-summaries");
    status = tp_link_flags_add_wrapper_options(&config, engine_options, &wrapper.command, err);
    add_relocatable_script(&config, &command->arguments, &wrapper.command);
    tp_args_extend(&wrapper.command, &command->arguments);
    if (!status)
        status = tp_args_spill_to_response_file(&wrapper.command, first_index, err);
    if (!status)
        status = tp_process_run(&wrapper, err);
    *exit_status = wrapper.exit_status;
    return status;
}
