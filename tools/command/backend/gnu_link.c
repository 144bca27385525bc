#include "tools/command/backend/gnu_link.h"

#include "io/base/file.h"
#include "io/base/path.h"
#include "tools/command/backend/distributor.h"
#include "tools/command/backend/interrupt.h"
#include "tools/command/backend/lld_options.h"
#include "tools/command/launcher/debug_log.h"
#include "tools/command/launcher/depfile.h"

struct invocation {
    const struct tp_gnu_link *link;
    struct tp_arena *arena;
    struct tp_lld_command command; /* its output and dependency file, which all linkers share */
    struct tp_args plugin_options; /* thinprof's, without the -plugin-opt= */
    struct tp_args linker_args;    /* clang's, without LLVMgold.so */
    struct tp_args lto_args;       /* all that configures the backends, as lld spells it */
    const char *directory;         /* temporary */
};

const char *tp_gnu_link_get_options_path(struct tp_arena *arena, const char *job_directory)
{
    return tp_arena_printf(arena, "%s/options", job_directory);
}

/* Other options only make lld behave as GNU ld, and are left out. */
static void translate_postlink_args(struct invocation *invocation)
{
    const struct tp_args *args = &invocation->link->postlink_args;
    struct tp_args *options = &invocation->plugin_options;
    for (size_t index = 0; index < args->count;) {
        struct tp_lld_option option = tp_lld_read_option(args, &index);
        if (option.kind == TP_LLD_MLLVM)
            tp_args_add(options, option.value);
        else if (option.kind == TP_LLD_PASS_PLUGIN)
            TP_ARGS_ADDF(options, "-linker-pass-plugin=%s", option.value);
        else if (option.kind == TP_LLD_SAMPLE_PROFILE)
            TP_ARGS_ADDF(options, "sample-profile=%s", option.value);
        if (option.kind == TP_LLD_MLLVM) /* so that the link's own -plugin-opt overrides it */
            TP_ARGS_ADDF(&invocation->lto_args, "-plugin-opt=%s", option.value);
        else
            tp_args_add(&invocation->lto_args, option.spelling);
    }
}

/* The value of `option` if it is NAME=VALUE or NAME VALUE, with one dash or two; else NULL. */
static const char *get_option_value(const struct tp_lld_option *option, const char *name)
{
    const char *spelling = option->spelling;
    const char *suffix =
        *spelling == '-' ? tp_arg_strip_prefix(spelling + strspn(spelling, "-"), name) : nullptr;
    return !suffix ? nullptr : *suffix == '=' ? suffix + 1 : *suffix ? nullptr : option->value;
}

/* lld's table splits the options that these linkers share with it, and takes others as flags. */
static void split_linker_args(struct invocation *invocation)
{
    static const char *const cache_options[] = {"cache-dir=*", "cache-policy=*", nullptr};
    const struct tp_args *args = &invocation->link->args;
    for (size_t index = 0; index < args->count;) {
        size_t first_index = index;
        struct tp_lld_option option = tp_lld_read_option(args, &index);
        const char *plugin = get_option_value(&option, "plugin");
        const char *plugin_option = get_option_value(&option, "plugin-opt");
        if (plugin && strcmp(tp_path_get_basename(plugin), "LLVMgold.so") == 0)
            continue;
        tp_args_append(&invocation->linker_args, args->items + first_index, index - first_index);
        if (plugin_option && !tp_arg_is_in_list(plugin_option, cache_options))
            TP_ARGS_ADDF(&invocation->lto_args, "-plugin-opt=%s", plugin_option);
    }
}

static bool must_run_in_process(const struct invocation *invocation)
{
    struct tp_lld_command lto_command = tp_lld_parse_command(&invocation->lto_args);
    const char *reason = tp_codegen_explain_unreproduced(&lto_command.codegen);
    if (reason)
        tp_debug_log("%s: linking in process, because %s", invocation->command.output, reason);
    return reason != nullptr;
}

/* The distributor needs the names of the link's files for its warnings. */
static void add_file_options(const struct tp_lld_command *command, struct tp_args *args)
{
    TP_ARGS_ADDF(args, "--output=%s", command->output);
    tp_args_extend(args, &command->inputs);
    for (size_t i = 0; i < command->library_paths.count; i++)
        TP_ARGS_ADDF(args, "--library-path=%s", command->library_paths.items[i]);
    for (size_t i = 0; i < command->libraries.count; i++)
        TP_ARGS_ADDF(args, "--library=%s", command->libraries.items[i]);
}

static enum tp_status add_distributor(struct invocation *invocation, struct tp_error *err)
{
    const struct tp_cached_link *cached_link = invocation->link->cached_link;
    struct tp_args *options = &invocation->plugin_options;
    TP_ARGS_ADDF(options, "-linker-job-directory=%s", invocation->directory);
    TP_ARGS_ADDF(options, "-linker-distributor=%s", cached_link->thinprof);
    tp_args_add(options, "-linker-distributor=distribute");
    for (size_t i = 0; i < cached_link->distributor_options.count; i++)
        TP_ARGS_ADDF(options, "-linker-distributor=%s", cached_link->distributor_options.items[i]);
    TP_ARGS_ADDF(options, "-linker-distributor=--job-directory=%s", invocation->directory);
    TP_ARGS_ADDF(options, "-linker-distributor=--compiler=%s", cached_link->compiler);
    add_file_options(&invocation->command, &invocation->lto_args);
    return tp_file_write(tp_gnu_link_get_options_path(invocation->arena, invocation->directory),
                         tp_span_from_string(tp_args_join(&invocation->lto_args)), err);
}

/* ld.bfd and gold give each -plugin-opt to the latest -plugin, so clang's also reach this one. */
static struct tp_args make_linker_command(const struct invocation *invocation)
{
    struct tp_args command = {.arena = invocation->arena};
    tp_args_add(&command, invocation->link->linker);
    tp_args_add(&command, "-plugin");
    tp_args_add(&command, invocation->link->linker_plugin);
    for (size_t i = 0; i < invocation->plugin_options.count; i++)
        TP_ARGS_ADDF(&command, "-plugin-opt=%s", invocation->plugin_options.items[i]);
    tp_args_extend(&command, &invocation->linker_args);
    return command;
}

static enum tp_status run_linker(const struct invocation *invocation, struct tp_process *linker,
                                 struct tp_error *err)
{
    linker->command = make_linker_command(invocation);
    enum tp_status status = tp_args_spill_to_response_file(&linker->command, 1, err);
    return status ? status : tp_interrupt_run_process(linker, err);
}

static enum tp_status prepare_invocation(const struct tp_gnu_link *link,
                                         struct invocation *invocation, struct tp_error *err)
{
    const struct tp_args empty = {.arena = link->args.arena};
    *invocation = (struct invocation){.link = link,
                                      .arena = empty.arena,
                                      .command = tp_lld_parse_command(&link->args),
                                      .plugin_options = empty,
                                      .linker_args = empty,
                                      .lto_args = empty};
    translate_postlink_args(invocation);
    split_linker_args(invocation);
    enum tp_status status =
        tp_path_create_temp_directory(invocation->arena, nullptr, &invocation->directory, err);
    /* LLVMgold.so creates its objects there. It leaves them after an interrupt, and the linkers
     * list them as dependencies. */
    if (!status)
        tp_process_set_variable(invocation->arena, "TMPDIR", invocation->directory);
    return status;
}

enum tp_status tp_gnu_link_run(const struct tp_gnu_link *link, int *exit_status,
                               bool *is_in_process, struct tp_error *err)
{
    struct invocation invocation;
    enum tp_status status = prepare_invocation(link, &invocation, err);
    *is_in_process = must_run_in_process(&invocation);
    if (!status && !*is_in_process)
        status = add_distributor(&invocation, err);
    if (status)
        return status;
    struct tp_process linker = {};
    status = run_linker(&invocation, &linker, err);
    *exit_status = linker.exit_status;
    tp_distributor_lock_directory(invocation.arena, invocation.directory);
    if (status || *exit_status || !invocation.command.depfile)
        return status;
    return tp_depfile_remove_directory(invocation.arena, invocation.command.depfile,
                                       invocation.directory, err);
}

/* Sends every output of the link to the temporary directory. */
static void redirect_outputs(struct invocation *invocation)
{
    struct tp_args *args = &invocation->linker_args;
    const char *directory = invocation->directory;
    tp_args_add(args, "-plugin-opt=disable-output");
    tp_args_add(args, "-plugin-opt=opt-remarks-filename=");
    tp_args_add(args, "-o");
    TP_ARGS_ADDF(args, "%s/output", directory);
    if (invocation->command.object_name_option)
        TP_ARGS_ADDF(args, "-Map=%s/map", directory);
    if (invocation->command.depfile)
        TP_ARGS_ADDF(args, "--dependency-file=%s/dependencies", directory);
}

static struct tp_span remove_mold_prefixes(struct tp_arena *arena, struct tp_span trace)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    for (char *text = tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(trace)); text;) {
        const char *line = strsep(&text, "\n");
        tp_arg_match_prefix(line, "trace: ", &line);
        tp_buffer_write_bytes(out, line, strlen(line));
        tp_buffer_write_bytes(out, "\n", 1);
    }
    return tp_buffer_get_span(out);
}

enum tp_status tp_gnu_link_trace_inputs(const struct tp_gnu_link *link, struct tp_span *trace,
                                        struct tp_error *err)
{
    static const char *const trace_options[] = {"--trace", "--trace"}; /* twice, for members */
    struct invocation invocation;
    enum tp_status status = prepare_invocation(link, &invocation, err);
    if (status)
        return status;
    redirect_outputs(&invocation);
    tp_args_append(&invocation.linker_args, trace_options, 2);
    const char *path = tp_arena_printf(invocation.arena, "%s/trace", invocation.directory);
    struct tp_process linker = {.stdout_path = path,
                                .stderr_path = path}; /* gold uses the latter */
    status = run_linker(&invocation, &linker, err);
    if (!status)
        status = tp_file_read(invocation.arena, path, trace, err);
    if (!status)
        *trace = remove_mold_prefixes(invocation.arena, *trace);
    return status;
}
