/* Postlink's summaries must not change the output. It normally writes them to files in a temporary
 * directory. A hit in lld's own ThinLTO cache runs no plugin, however, so with that cache they are
 * kept in a section of each native object. The link then discards the section, and a second link,
 * to a temporary file and entirely from the cache, collects it. */
#include "tools/command/backend/linker_wrapper.h"

#include "io/base/file.h"
#include "io/base/path.h"
#include "tools/command/backend/cached_link.h"
#include "tools/command/backend/dead_code.h"
#include "tools/command/backend/gnu_link.h"
#include "tools/command/backend/interrupt.h"
#include "tools/command/backend/layout_check.h"
#include "tools/command/backend/link_summaries.h"
#include "tools/command/backend/linker_choice.h"
#include "tools/command/backend/native_summaries.h"
#include "tools/command/backend/profile_warnings.h"
#include "tools/command/launcher/debug_log.h"
#include "tools/command/launcher/depfile.h"
#include "tools/command/launcher/flags.h"
#include "tools/plugin/interface/stage_inputs.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#define LLD_SETTING_FLAG "-mllvm=" TP_SETTING_FLAG

static constexpr char KEEP_SECTION_FLAG[] = LLD_SETTING_FLAG "keep=summaries";

struct wrapper {
    struct tp_arena *arena;
    const struct tp_args *all_args;
    /* From the wrapper's options. */
    const char *linker; /* lld, or NULL */
    /* Without a `linker`, the link to run. With one, what to run if lld fails. */
    struct tp_gnu_link gnu_link;
    const char *summary_directory, *baseline_path, *layout_path;
    bool may_lack_summaries;
    struct tp_cached_link cached_link; /* zero for a link that must run in process */
    struct tp_args extra_prerequisites;

    struct tp_args lld_args; /* response files stay unexpanded if they have no wrapper option */
    struct tp_lld_command command;
    const char *payload_directory; /* NULL if the payloads are in the native objects */
    struct tp_span layout_result;
    bool is_in_process, has_run_gnu_linker;
    int exit_status;
};

static bool parse_option(struct wrapper *wrapper, const char *arg)
{
    const char *option = tp_arg_strip_prefix(arg, TP_WRAPPER_FLAG), *value = nullptr;
    if (!option)
        return false;
    if (tp_arg_match_prefix(option, "distributor-option=", &value))
        tp_args_add(&wrapper->cached_link.distributor_options, value);
    else if (tp_arg_match_prefix(option, "input=", &value))
        tp_args_add(&wrapper->extra_prerequisites, value);
    else if (tp_arg_match_prefix(option, "lld-arg=", &value))
        tp_args_add(&wrapper->gnu_link.postlink_args, value);
    else if (tp_arg_match_prefix(option, "may-lack-summaries", &value))
        wrapper->may_lack_summaries = true;
    return value || tp_arg_match_prefix(option, "linker=", &wrapper->linker) ||
           tp_arg_match_prefix(option, "other-linker=", &wrapper->gnu_link.linker) ||
           tp_arg_match_prefix(option, "linker-plugin=", &wrapper->gnu_link.linker_plugin) ||
           tp_arg_match_prefix(option, "summaries=", &wrapper->summary_directory) ||
           tp_arg_match_prefix(option, "baseline=", &wrapper->baseline_path) ||
           tp_arg_match_prefix(option, "layout=", &wrapper->layout_path) ||
           tp_arg_match_prefix(option, "distributor=", &wrapper->cached_link.thinprof) ||
           tp_arg_match_prefix(option, "compiler=", &wrapper->cached_link.compiler);
}

/* Parses one argument, which may be a response file, and adds lld's part of it to `expanded`. */
static void parse_argument(struct wrapper *wrapper, const char *arg, struct tp_args *expanded)
{
    struct tp_args contents = tp_args_expand_response_files(wrapper->arena, &arg, 1);
    size_t first = expanded->count;
    for (size_t i = 0; i < contents.count; i++)
        if (!parse_option(wrapper, contents.items[i]))
            tp_args_add(expanded, contents.items[i]);
    if (expanded->count - first == contents.count)
        tp_args_add(&wrapper->lld_args, arg);
    else
        for (size_t i = first; i < expanded->count; i++)
            tp_args_add(&wrapper->lld_args, expanded->items[i]);
}

static enum tp_status parse_arguments(struct wrapper *wrapper, struct tp_error *err)
{
    struct tp_gnu_link *gnu_link = &wrapper->gnu_link;
    struct tp_args expanded = {.arena = wrapper->arena};
    gnu_link->cached_link = &wrapper->cached_link;
    gnu_link->args = gnu_link->postlink_args = expanded;
    wrapper->lld_args = wrapper->extra_prerequisites = wrapper->cached_link.distributor_options =
        expanded;
    for (size_t i = 0; i < wrapper->all_args->count; i++)
        parse_argument(wrapper, wrapper->all_args->items[i], &gnu_link->args);
    tp_args_extend(&expanded, &gnu_link->postlink_args);
    tp_args_extend(&expanded, &gnu_link->args);
    wrapper->command = tp_lld_parse_command(&expanded);
    return wrapper->linker || (gnu_link->linker && gnu_link->linker_plugin)
               ? TP_OK
               : tp_fail(err, TP_USAGE,
                         "the link lacks " TP_WRAPPER_FLAG
                         "linker=; pass all the flags of 'thinprof flags --link'");
}

/* `first_arg` may be NULL. */
static struct tp_args make_lld_command(const struct wrapper *wrapper, const char *first_arg)
{
    struct tp_args command = {.arena = wrapper->arena};
    tp_args_add(&command, wrapper->linker);
    if (first_arg)
        tp_args_add(&command, first_arg);
    tp_args_extend(&command, &wrapper->gnu_link.postlink_args);
    tp_args_append(&command, wrapper->lld_args.items, wrapper->lld_args.count);
    return command;
}

static enum tp_status request_payload_files(struct wrapper *wrapper, struct tp_args *command,
                                            struct tp_error *err)
{
    if (!wrapper->summary_directory)
        return TP_OK;
    enum tp_status status =
        tp_path_create_temp_directory(wrapper->arena, nullptr, &wrapper->payload_directory, err);
    if (!status)
        TP_ARGS_ADDF(command, LLD_SETTING_FLAG "payload-directory=%s", wrapper->payload_directory);
    return status;
}

static enum tp_status run_lld(struct tp_process *lld, struct tp_error *err)
{
    enum tp_status status = tp_args_spill_to_response_file(&lld->command, 1, err);
    return status ? status : tp_interrupt_run_process(lld, err);
}

static enum tp_status link_in_process(struct wrapper *wrapper, struct tp_error *err)
{
    struct tp_process lld = {};
    enum tp_status status = TP_OK;
    wrapper->payload_directory = nullptr;
    wrapper->is_in_process = true;
    if (wrapper->summary_directory && wrapper->command.has_cache) {
        const char *script =
            tp_arena_printf(wrapper->arena, "%s/discard-summaries.lds",
                            tp_path_get_directory(wrapper->arena, wrapper->command.plugin));
        lld.command = make_lld_command(wrapper, script);
        tp_args_add(&lld.command, KEEP_SECTION_FLAG);
    } else {
        lld.command = make_lld_command(wrapper, nullptr);
        status = request_payload_files(wrapper, &lld.command, err);
    }
    if (!status)
        status = run_lld(&lld, err);
    wrapper->exit_status = lld.exit_status;
    return status;
}

static enum tp_status link_with_lld(struct wrapper *wrapper, struct tp_error *err)
{
    const char *reason = "the link is not through 'thinprof cc' with LLVM 22 or later";
    if (wrapper->cached_link.thinprof && wrapper->cached_link.compiler) {
        struct tp_args command = make_lld_command(wrapper, nullptr);
        enum tp_status status = request_payload_files(wrapper, &command, err);
        if (!status)
            status = tp_cached_link_try(&wrapper->cached_link, &command, &wrapper->command,
                                        &wrapper->exit_status, &reason, err);
        if (status || !reason)
            return status;
    }
    tp_debug_log("%s: linking in process, because %s", wrapper->command.output, reason);
    return link_in_process(wrapper, err);
}

static enum tp_status link_with_gnu_linker(struct wrapper *wrapper, struct tp_error *err)
{
    wrapper->has_run_gnu_linker = true;
    enum tp_status status = request_payload_files(wrapper, &wrapper->gnu_link.postlink_args, err);
    return status ? status
                  : tp_gnu_link_run(&wrapper->gnu_link, &wrapper->exit_status,
                                    &wrapper->is_in_process, err);
}

static enum tp_status run_linker(void *context, enum tp_linker_choice choice, int *exit_status,
                                 struct tp_error *err)
{
    struct wrapper *wrapper = context;
    enum tp_status status = choice == TP_LINK_WITH_LLD ? link_with_lld(wrapper, err)
                                                       : link_with_gnu_linker(wrapper, err);
    *exit_status = wrapper->exit_status;
    return status;
}

/* Required before lld's output is captured, since lld then writes to a file. */
static void preserve_color(struct wrapper *wrapper)
{
    if (tp_diagnostics_use_color(&wrapper->command.diagnostics))
        tp_args_add(&wrapper->lld_args, "--color-diagnostics=always");
}

static enum tp_status link_with_chosen_linker(struct wrapper *wrapper, struct tp_error *err)
{
    const char *other_linker = wrapper->gnu_link.linker;
    if (!wrapper->linker && !tp_linker_choice_is_lld(wrapper->arena, other_linker))
        return link_with_gnu_linker(wrapper, err);
    if (!wrapper->linker || !other_linker) {
        wrapper->linker = wrapper->linker ? wrapper->linker : other_linker;
        return link_with_lld(wrapper, err);
    }
    preserve_color(wrapper);
    struct tp_linker_fallback fallback = {&wrapper->command, other_linker, run_linker, wrapper};
    return tp_linker_choice_try_lld(wrapper->arena, &fallback, &wrapper->exit_status, err);
}

static enum tp_status run_link_attempt(void *context, const struct tp_args *linker_args,
                                       const struct tp_args *postlink_args, int *exit_status,
                                       struct tp_error *err)
{
    struct wrapper *wrapper = context;
    wrapper->is_in_process = wrapper->has_run_gnu_linker = false;
    tp_args_extend(&wrapper->lld_args, linker_args);
    tp_args_extend(&wrapper->gnu_link.args, linker_args);
    /* These must follow the plugin's -load, which `flags` puts among lld's own arguments. */
    struct tp_args *earlier_args = &wrapper->gnu_link.postlink_args;
    tp_args_extend(earlier_args->count ? earlier_args : &wrapper->lld_args, postlink_args);
    enum tp_status status = link_with_chosen_linker(wrapper, err);
    *exit_status = wrapper->exit_status;
    return status;
}

static enum tp_status link_program(struct wrapper *wrapper, struct tp_error *err)
{
    struct tp_dead_code_link link = {&wrapper->command, &wrapper->gnu_link.args, run_link_attempt,
                                     wrapper};
    if (!tp_dead_code_can_retry(&link))
        return link_with_chosen_linker(wrapper, err);
    preserve_color(wrapper);
    return tp_dead_code_link_with_retry(&link, &wrapper->exit_status, err);
}

/* Links again, with the summaries' section and without output. Sets `*absence_reason`. */
static enum tp_status collect_sections(const struct wrapper *wrapper,
                                       struct tp_link_summaries *summaries,
                                       const char **absence_reason, struct tp_error *err)
{
    static const char *const overrides[] = {
        KEEP_SECTION_FLAG,         "--oformat=elf",      "-zsectionheader", "--Map=",
        "--orphan-handling=place", "--dependency-file=", "--no-warnings",   "-o"};
    const char *directory = nullptr,
               *reason = tp_cached_link_explain_unrepeatable(&wrapper->command);
    enum tp_status status = tp_path_create_temp_directory(wrapper->arena, nullptr, &directory, err);
    const char *output = tp_arena_printf(wrapper->arena, "%s/output", status ? "" : directory);
    struct tp_process lld = {.command = make_lld_command(wrapper, nullptr),
                             .stdout_path = "/dev/null",
                             .stderr_path = "/dev/null"};
    tp_args_append(&lld.command, overrides, sizeof overrides / sizeof *overrides);
    tp_args_add(&lld.command, output);
    if (!status && !reason)
        status = run_lld(&lld, err);
    if (!status && !reason && tp_path_is_file(output))
        return tp_link_summaries_add_section(summaries, output, err);
    *absence_reason = "they cannot be collected from lld's cache in this link; remove "
                      "--thinlto-cache-dir";
    return status;
}

static enum tp_status find_index(const struct wrapper *wrapper, const char **index_path,
                                 struct tp_error *err)
{
    struct tp_settings settings = tp_settings_create_default();
    struct tp_index_file index = {};
    enum tp_status status = tp_codegen_merge_settings(&wrapper->command.codegen, &settings, err);
    if (!status && settings.profile && settings.cache)
        status = tp_stage_inputs_ensure_index(wrapper->arena, &settings, &index, err);
    *index_path = index.path;
    return status;
}

static enum tp_status add_native_summaries(const struct wrapper *wrapper,
                                           struct tp_link_summaries *summaries,
                                           struct tp_error *err)
{
    if (!wrapper->has_run_gnu_linker) {
        struct tp_args lld_command = make_lld_command(wrapper, nullptr);
        return tp_native_summaries_add_from_lld(summaries, &lld_command, err);
    }
    struct tp_span trace;
    enum tp_status status = tp_gnu_link_trace_inputs(&wrapper->gnu_link, &trace, err);
    return status ? status : tp_native_summaries_add_traced(summaries, trace, err);
}

static enum tp_status write_summaries(const struct wrapper *wrapper, struct tp_error *err)
{
    const char *output = wrapper->command.output, *index_path = nullptr;
    const char *absence_reason = tp_link_summaries_explain_absence(&wrapper->command.codegen);
    struct tp_link_summaries summaries = {.arena = wrapper->arena,
                                          .profile_path = wrapper->command.codegen.profile,
                                          .baseline_path = wrapper->baseline_path,
                                          .layout_result = wrapper->layout_result};
    enum tp_status status = TP_OK;
    if (!tp_path_is_file(output))
        absence_reason = "the link wrote no regular file";
    else if (wrapper->payload_directory)
        status = tp_link_summaries_add_directory(&summaries, wrapper->payload_directory, err);
    else
        status = collect_sections(wrapper, &summaries, &absence_reason, err);
    if (!status && wrapper->is_in_process) /* otherwise the distributor has checked */
        tp_profile_warnings_check_presence(&summaries, output);
    if (!status && tp_path_is_file(output) &&
        !tp_cached_link_explain_unrepeatable(&wrapper->command))
        status = add_native_summaries(wrapper, &summaries, err);
    if (!status && summaries.module_count == 0 && wrapper->may_lack_summaries) {
        tp_debug_log("%s has no summaries, because %s", output, absence_reason);
        return TP_OK;
    }
    if (!status)
        status = find_index(wrapper, &index_path, err);
    return status ? status
                  : tp_link_summaries_write(&summaries, wrapper->summary_directory, output,
                                            index_path, absence_reason, err);
}

static enum tp_status run_wrapper(struct tp_arena *arena, void *context, struct tp_error *err)
{
    struct wrapper *wrapper = context;
    const struct tp_lld_command *command = &wrapper->command;
    wrapper->arena = arena;
    enum tp_status status = parse_arguments(wrapper, err);
    if (status)
        return status;
    if (command->is_query || !command->plugin) /* postlink cannot run */
        wrapper->summary_directory = nullptr;
    status = link_program(wrapper, err);
    if (status || wrapper->exit_status)
        return status;
    if (wrapper->layout_path && !command->is_query && tp_path_is_file(command->output))
        status = tp_layout_check_output(arena, wrapper->layout_path, command->output,
                                        &wrapper->layout_result, err);
    if (!status && wrapper->summary_directory)
        status = write_summaries(wrapper, err);
    if (!status && command->depfile)
        status = tp_depfile_update(command->depfile, &wrapper->extra_prerequisites, true, err);
    /* make would otherwise consider the output up to date. */
    if (status && tp_path_is_file(command->output))
        unlink(command->output);
    return status;
}

enum tp_status tp_linker_wrapper_run(const struct tp_args *args, int *exit_status,
                                     struct tp_error *err)
{
    struct wrapper wrapper = {.all_args = args};
    enum tp_status status = tp_interrupt_guard(args->arena, run_wrapper, &wrapper, err);
    *exit_status = wrapper.exit_status;
    /* clang reports a linker that crashed differently from one that failed. */
    if (wrapper.exit_status > TP_SIGNAL_STATUS_BASE) {
        prctl(PR_SET_DUMPABLE, 0); /* the core dump to keep is lld's */
        (void)raise(wrapper.exit_status - TP_SIGNAL_STATUS_BASE);
    }
    return status;
}
