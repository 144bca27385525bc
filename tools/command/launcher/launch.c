#include "tools/command/launcher/launch.h"

#include "io/base/path.h"
#include "tools/command/launcher/ccache.h"
#include "tools/command/launcher/compile.h"
#include "tools/command/launcher/debug_log.h"
#include "tools/command/launcher/depfile.h"
#include "tools/command/launcher/job_cache.h"
#include "tools/command/launcher/link_flags.h"
#include "tools/command/launcher/process.h"

#include <stdio.h>
#include <unistd.h>

struct launch {
    struct tp_arena *arena;
    const struct tp_compiler_command *command;
    struct tp_build_options options;
    const struct tp_args *engine_options;
    struct tp_cache *cache;
    struct tp_plan plan;
};

/* libtool and others ask which linker the compiler runs, and then probe that. */
static bool asks_for_default_linker(const struct tp_clang_args *options)
{
    const char *program = tp_clang_args_get_value(options, TP_CLANG_OPT_print_prog_name_EQ);
    return program && strcmp(program, "ld") == 0 &&
           !tp_clang_args_find_last(options, TP_CLANG_OPT_fuse_ld_EQ) &&
           !tp_clang_args_find_last(options, TP_CLANG_OPT_ld_path_EQ);
}

/* For a query, or a command that the driver rejects. */
static enum tp_status run_without_jobs(const struct launch *launch, struct tp_error *err)
{
    const struct tp_compiler_command *command = launch->command;
    struct tp_toolchain toolchain;
    bool prints_linker = asks_for_default_linker(&command->options);
    enum tp_status status = TP_OK;
    /* Another compiler lists no jobs either, and must not build silently without the profile. */
    if (prints_linker || tp_clang_args_find_last(&command->options, TP_CLANG_OPT_INPUT))
        status =
            tp_toolchain_find(launch->arena, launch->cache, command->compiler, &toolchain, err);
    if (status)
        return status;
    if (prints_linker) {
        puts(tp_toolchain_find_program(launch->arena, &toolchain, "ld.lld"));
        return TP_OK;
    }
    tp_debug_log("no flags are added: the driver has no jobs for the command");
    return tp_process_exec(&command->unchanged, err);
}

static enum tp_status exec_unchanged(const struct launch *launch, struct tp_error *err)
{
    /* Such a compile has no result key through which ccache could see those files. */
    if (launch->plan.generates_code && launch->plan.unhashed_inputs.count) {
        tp_debug_log("ccache is disabled: it would not hash %s",
                     launch->plan.unhashed_inputs.items[0]);
        tp_ccache_disable(launch->arena);
    }
    return tp_process_exec(&launch->command->unchanged, err);
}

/* A profile in clang's or lld's options is equivalent to --profile. */
static enum tp_status select_profile(struct launch *launch, struct tp_error *err)
{
    const char **profile = &launch->options.settings.profile;
    const char *command_profile = launch->plan.profile;
    if (!command_profile ||
        (launch->plan.opts_out && (*profile || !tp_path_is_file(command_profile))))
        return TP_OK;
    if (*profile && !tp_path_is_same(command_profile, *profile))
        return tp_fail(err, TP_USAGE,
                       "--profile names %s, but -fprofile-sample-use names %s; leave one out",
                       *profile, command_profile);
    if (!*profile)
        *profile = command_profile;
    return TP_OK;
}

static enum tp_status update_depfiles(const struct tp_plan *plan, const struct tp_args *inputs,
                                      struct tp_error *err)
{
    enum tp_status status = TP_OK;
    for (size_t i = 0; !status && i < plan->depfile_count; i++)
        status = tp_depfile_update(plan->depfiles[i].path, inputs,
                                   plan->depfiles[i].has_phony_targets, err);
    /* Otherwise make would keep an output without knowing that it depends on the profile. */
    for (size_t i = 0; status && i < plan->outputs.count; i++)
        if (tp_path_is_file(plan->outputs.items[i]))
            unlink(plan->outputs.items[i]);
    return status;
}

static enum tp_status run_with_flags(struct launch *launch, int *exit_status, struct tp_error *err)
{
    const struct tp_plan *plan = &launch->plan;
    struct tp_build_config config;
    if (plan->is_probe)
        launch->options.summaries = nullptr;
    /* With a profile, the plugin sees the opt-out in the functions' attributes. */
    if (plan->opts_out && plan->linker_kind == TP_LINKER_NONE && !launch->options.settings.profile)
        launch->options.settings.opt_out = "module";
    enum tp_status status = tp_build_config_prepare(
        launch->arena, &launch->options, launch->command->compiler, plan->annotates, &config, err);
    if (!status && plan->linker_kind != TP_LINKER_NONE)
        status =
            tp_build_config_prepare_link(&config, plan->is_probe ? nullptr : launch->options.layout,
                                         !plan->restricts_sections, err);
    if (status)
        return status;
    tp_args_add(&config.inputs, config.toolchain.plugin);
    struct tp_compile_request request = {&config, launch->command, plan, {.arena = launch->arena}};
    if (plan->adds_thin_lto)
        tp_args_add(&request.extra_flags, "-flto=thin");
    if (plan->linker_kind != TP_LINKER_NONE)
        status =
            tp_link_flags_add(&config, plan, launch->engine_options, &request.extra_flags, err);
    if (!status)
        status = tp_compile_run(&request, exit_status, err);
    if (status || *exit_status || !plan->annotates || plan->is_dry_run)
        return status;
    return update_depfiles(plan, &config.inputs, err);
}

static enum tp_status run_plan(struct launch *launch, int *exit_status, struct tp_error *err)
{
    const struct tp_plan *plan = &launch->plan;
    bool needs_flags = plan->annotates || plan->linker_kind != TP_LINKER_NONE;
    if (plan->reason)
        tp_debug_log("prelink does not run: %s", plan->reason);
    if (plan->generates_code && plan->lto_mode == TP_LTO_FULL && !plan->annotates &&
        !plan->is_probe && launch->options.settings.profile && !plan->profile)
        tp_warning_print(nullptr,
                         tp_arena_printf(launch->arena, "this compile gets no profile, because %s",
                                         plan->reason));
    if (!needs_flags)
        return exec_unchanged(launch, err);
    enum tp_status status = select_profile(launch, err);
    return status ? status : run_with_flags(launch, exit_status, err);
}

enum tp_status tp_launch_run(const struct tp_compiler_command *command,
                             const struct tp_build_options *options,
                             const struct tp_args *engine_options, int *exit_status,
                             struct tp_error *err)
{
    /* clang runs a job directly, without its driver, if the first argument asks for that. */
    if (command->arguments.count && tp_arg_strip_prefix(command->arguments.items[0], "-cc1"))
        return tp_process_exec(&command->unchanged, err);
    struct launch launch = {.arena = command->arena,
                            .command = command,
                            .options = *options,
                            .engine_options = engine_options};
    struct tp_cache_options cache_options = {.location = options->cache, .warn = tp_warning_print};
    struct tp_clang_jobs jobs;
    enum tp_status status = tp_cache_open(launch.arena, &cache_options, &launch.cache, err);
    if (!status)
        status = tp_job_cache_get_jobs(launch.cache, command, &jobs, err);
    if (status)
        return status;
    if (jobs.count == 0)
        return run_without_jobs(&launch, err);
    launch.plan = tp_plan_create(command, &jobs);
    return run_plan(&launch, exit_status, err);
}
