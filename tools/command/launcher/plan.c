#include "tools/command/launcher/plan.h"

#include "io/base/path.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    MIN_ALL_PIPELINES_LLVM_VERSION = 20 /* the first that tells a plugin the LTO phase */
};

struct planner {
    struct tp_arena *arena;
    const struct tp_clang_jobs *jobs;
    struct tp_clang_args options;           /* of the configuration files, then of the command */
    const struct tp_clang_job *codegen_job; /* the last that compiles to an object, or NULL */
    const struct tp_clang_job *link_job;    /* or NULL */
    struct tp_plan plan;
};

static bool has_option(const struct tp_clang_args *options, enum tp_clang_option option)
{
    return tp_clang_args_find_last(options, option) != nullptr;
}

/* Applies -working-directory. Accepts NULL. */
static const char *resolve_path(const struct planner *planner, const char *path)
{
    const char *directory =
        tp_clang_args_get_value(&planner->options, TP_CLANG_OPT_working_directory);
    if (!path || !directory || !*directory || *path == '/' || strcmp(path, "-") == 0)
        return path;
    return tp_arena_printf(planner->arena, "%s/%s", directory, path);
}

/* Whether the job runs LLVM's pipeline on code for the host. */
static bool is_codegen_job(const struct tp_clang_job *job)
{
    static const char *const languages[] = {"c",  "cpp-output", "c++*", "objective-c*",
                                            "ir", "pcm",        nullptr};
    const struct tp_clang_arg *action =
        tp_clang_args_find_last(&job->options, TP_CLANG_OPT_Action_Group);
    const char *language = tp_clang_args_get_value(&job->options, TP_CLANG_OPT_x);
    return action && language && tp_arg_is_in_list(language, languages) &&
           (action->option == TP_CLANG_OPT_emit_obj || action->option == TP_CLANG_OPT_S ||
            action->option == TP_CLANG_OPT_emit_llvm_bc);
}

/* With -S or -emit-llvm, the output of such a job is not an object. */
static const struct tp_clang_job *find_codegen_job(const struct planner *planner)
{
    if (has_option(&planner->options, TP_CLANG_OPT_S) ||
        has_option(&planner->options, TP_CLANG_OPT_emit_llvm))
        return nullptr;
    for (size_t i = planner->jobs->count; i-- > 0;)
        if (is_codegen_job(&planner->jobs->items[i]))
            return &planner->jobs->items[i];
    return nullptr;
}

/* No job shows whether LTO is off by default or by request. */
static enum tp_lto_mode get_lto_mode(const struct planner *planner)
{
    const struct tp_clang_args *options =
        planner->codegen_job ? &planner->codegen_job->options : &planner->options;
    if (tp_clang_args_has_flag(options, TP_CLANG_OPT_flto_EQ, TP_CLANG_OPT_fno_lto))
        return strcmp(tp_clang_args_get_value(options, TP_CLANG_OPT_flto_EQ), "thin") == 0
                   ? TP_LTO_THIN
                   : TP_LTO_FULL;
    return has_option(&planner->options, TP_CLANG_OPT_fno_lto) ? TP_LTO_OFF : TP_LTO_UNSPECIFIED;
}

static bool is_optimizing(const struct tp_clang_job *job)
{
    const struct tp_clang_arg *level = tp_clang_args_find_last(&job->options, TP_CLANG_OPT_O_Group);
    return level && tp_clang_arg_get_opt_level(level) > 0;
}

/* The resource directory is named after clang's major version. */
static bool supports_only_thin_lto(const struct tp_clang_job *job)
{
    const char *directory = tp_clang_args_get_value(&job->options, TP_CLANG_OPT_resource_dir);
    unsigned long version = directory ? strtoul(tp_path_get_basename(directory), nullptr, 10) : 0;
    return version > 0 && version < MIN_ALL_PIPELINES_LLVM_VERSION;
}

static bool has_device_job(const struct tp_clang_jobs *jobs)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (has_option(&jobs->items[i].options, TP_CLANG_OPT_aux_triple))
            return true;
    return false;
}

static bool queries_linker(const struct planner *planner)
{
    static const char *const queries[] = {"--version", "-version", "-v", "-V", "--help", nullptr};
    if (!planner->link_job || has_option(&planner->options, TP_CLANG_OPT_INPUT))
        return false;
    return tp_args_contains_any(&planner->link_job->command, queries);
}

/* autoconf names its test programs conftest. */
static bool is_probe(const struct planner *planner)
{
    for (size_t i = 0; i < planner->options.count; i++) {
        const struct tp_clang_arg *arg = &planner->options.items[i];
        if (arg->option == TP_CLANG_OPT_INPUT &&
            tp_arg_strip_prefix(tp_path_get_basename(arg->value), "conftest."))
            return true;
    }
    return queries_linker(planner);
}

/* NULL if the command's compiles run prelink. */
static const char *get_reason_not_to_annotate(const struct planner *planner)
{
    const struct tp_plan *plan = &planner->plan;
    if (!plan->generates_code)
        return "the command compiles no source code to an object";
    if (plan->is_probe)
        return "autoconf searches the object of a conftest file for strings";
    if (has_device_job(planner->jobs))
        return "the command also compiles for an offloading device";
    if (plan->lto_mode != TP_LTO_THIN && plan->lto_mode != TP_LTO_UNSPECIFIED &&
        supports_only_thin_lto(planner->codegen_job))
        return "this version of clang needs ThinLTO";
    if (plan->lto_mode == TP_LTO_THIN || plan->lto_mode == TP_LTO_FULL)
        return nullptr; /* the link may optimise it */
    return is_optimizing(planner->codegen_job) ? nullptr : "the compile is not optimised";
}

/* Whether `path` is a standard stream, a pipe or a device. Accepts NULL. */
static bool is_stream(const char *path)
{
    return path && (strcmp(path, "-") == 0 || (!tp_path_is_file(path) && access(path, F_OK) == 0));
}

/* NULL if the object can be checked after the compile, and does not depend on its result key. */
static const char *get_whole_profile_reason(const struct planner *planner)
{
    const struct tp_plan *plan = &planner->plan;
    const struct tp_clang_args *options = &planner->codegen_job->options;
    if (planner->jobs->count > 1)
        return "the command has several jobs";
    if (plan->is_dry_run)
        return "the command is a dry run";
    if (has_option(options, TP_CLANG_OPT_record_command_line) ||
        has_option(options, TP_CLANG_OPT_dwarf_debug_flags) ||
        has_option(options, TP_CLANG_OPT_fembed_bitcode_EQ))
        return "the object records the command line";
    if (!plan->source || strcmp(plan->source, "-") == 0 || !tp_path_is_file(plan->source))
        return "the source is not a regular file";
    if (!plan->object || is_stream(plan->object))
        return "the output is not a regular file";
    return nullptr;
}

static void plan_compile(struct planner *planner)
{
    struct tp_plan *plan = &planner->plan;
    plan->reason = get_reason_not_to_annotate(planner);
    plan->annotates = !plan->reason;
    plan->adds_thin_lto =
        plan->lto_mode == TP_LTO_UNSPECIFIED && (plan->annotates || !plan->generates_code);
    if (!plan->annotates)
        return;
    plan->emits_native_code =
        plan->lto_mode == TP_LTO_OFF ||
        tp_clang_args_has_flag(&planner->options, TP_CLANG_OPT_ffat_lto_objects,
                               TP_CLANG_OPT_fno_fat_lto_objects);
    plan->source = resolve_path(planner, planner->codegen_job->files.input);
    plan->object = resolve_path(planner, planner->codegen_job->files.output);
    plan->whole_profile_reason = get_whole_profile_reason(planner);
}

static bool is_lld_name(const char *path)
{
    return path && strstr(tp_path_get_basename(path), "lld");
}

/* rustc adds the directory of its own lld with -B. That lld cannot load the plugin. */
static bool is_bundled_with_rustc(const char *linker)
{
    return strstr(linker, "/rustlib/") && strstr(linker, "/gcc-ld/");
}

bool tp_plan_is_relocatable_link(const struct tp_args *arguments)
{
    static const char *const options[] = {"-r", "-relocatable", "--relocatable", nullptr};
    return tp_args_contains_any(arguments, options);
}

/* With -r, mold 1.10 drops bitcode inputs without an error, and gold 2.40 aborts on the relocations
 * of .llvm.call-graph-profile, which a profile adds. */
static bool fails_relocatable_links(const char *linker)
{
    const char *name = tp_path_get_basename(linker);
    return strstr(name, "gold") || strstr(name, "mold");
}

static void plan_link(struct planner *planner)
{
    static const char *const orphan_options[] = {"-orphan-handling*", "--orphan-handling*",
                                                 nullptr};
    struct tp_plan *plan = &planner->plan;
    const struct tp_args *command = &planner->link_job->command;
    struct tp_args arguments =
        tp_args_expand_response_files(planner->arena, command->items, command->count);
    bool is_relocatable = tp_plan_is_relocatable_link(&arguments);
    plan->restricts_sections = is_relocatable || tp_args_contains_any(&arguments, orphan_options);
    const char *program = command->items[0];
    const char *flavor = tp_clang_args_get_value(&planner->options, TP_CLANG_OPT_fuse_ld_EQ);
    const char *path = tp_clang_args_get_value(&planner->options, TP_CLANG_OPT_ld_path_EQ);
    if (is_lld_name(program) || (path && is_lld_name(flavor))) {
        plan->linker_kind = TP_LINKER_LLD;
        plan->linker = is_bundled_with_rustc(program) ? nullptr : program;
    } else if (!flavor && !path) {
        plan->linker_kind = TP_LINKER_UNSPECIFIED;
        plan->linker = program;
    } else if (is_lld_name(path ? path : flavor)) { /* which the driver did not find */
        plan->linker_kind = TP_LINKER_LLD;
        plan->linker = path;
    } else if (!queries_linker(planner) &&
               !planner->jobs->is_rejected) { /* else clang's result stands */
        bool prefers_lld = is_relocatable && fails_relocatable_links(program);
        plan->linker_kind = prefers_lld ? TP_LINKER_UNSPECIFIED : TP_LINKER_OTHER;
        plan->linker = program;
    }
}

/* A linker's options take one dash or two. */
const char *tp_plan_find_linker_profile(const struct tp_args *command)
{
    const char *profile = nullptr;
    for (size_t i = 1; i < command->count; i++) {
        const char *option = tp_arg_strip_prefix(command->items[i], "-");
        option = option && *option == '-' ? option + 1 : option;
        if (!option || tp_arg_match_prefix(option, "lto-sample-profile=", &profile) ||
            tp_arg_match_prefix(option, "plugin-opt=sample-profile=", &profile))
            continue;
        if (strcmp(option, "plugin-opt") == 0 && i + 1 < command->count)
            tp_arg_match_prefix(command->items[i + 1], "sample-profile=", &profile);
    }
    return profile;
}

static void plan_profile(struct planner *planner)
{
    const struct tp_clang_args *options = &planner->options;
    const char *profile = tp_clang_args_get_value(options, TP_CLANG_OPT_fprofile_sample_use_EQ);
    planner->plan.opts_out = has_option(options, TP_CLANG_OPT_fno_profile_sample_use) &&
                             !tp_clang_args_has_flag(options, TP_CLANG_OPT_fprofile_sample_use_EQ,
                                                     TP_CLANG_OPT_fno_profile_sample_use);
    const char *linker_profile =
        planner->link_job ? tp_plan_find_linker_profile(&planner->link_job->command) : nullptr;
    if (linker_profile && (!profile || !planner->plan.annotates))
        profile = linker_profile;
    planner->plan.profile = resolve_path(planner, profile);
}

/* thinprof's flags come first, so whatever would override them by mistake is removed. */
static bool is_replaced(const struct tp_plan *plan, const struct tp_clang_arg *arg)
{
    bool replaces_profile = plan->annotates || !plan->generates_code;
    switch (arg->option) {
    case TP_CLANG_OPT_fprofile_sample_use_EQ:
        return replaces_profile;
    case TP_CLANG_OPT_fno_profile_sample_use:
        return replaces_profile && !plan->opts_out;
    case TP_CLANG_OPT_ld_path_EQ:
        return plan->linker_kind != TP_LINKER_NONE;
    default:
        return false;
    }
}

static void add_depfile(struct planner *planner, const struct tp_clang_job *job)
{
    struct tp_plan *plan = &planner->plan;
    struct tp_depfile depfile = {resolve_path(planner, job->files.depfile),
                                 has_option(&job->options, TP_CLANG_OPT_MP)};
    for (size_t i = 0; i < plan->depfile_count; i++)
        if (strcmp(plan->depfiles[i].path, depfile.path) == 0)
            return;
    *TP_PUSH(planner->arena, plan->depfiles, plan->depfile_count) = depfile;
}

/* The path that `arg` may name and whose contents compiler caches do not hash, or NULL. */
static const char *get_unhashed_input(const struct tp_clang_arg *arg)
{
    const char *equals_sign = strchr(arg->value, '=');
    switch (arg->option) {
    case TP_CLANG_OPT_fmodule_file: /* NAME=PATH, or PATH */
        return equals_sign ? equals_sign + 1 : arg->value;
    case TP_CLANG_OPT_fprebuilt_module_path:
    case TP_CLANG_OPT_fpass_plugin_EQ:
        return arg->value;
    case TP_CLANG_OPT_mllvm:
        return *arg->value == '@' ? arg->value + 1 : equals_sign ? equals_sign + 1 : nullptr;
    default:
        return nullptr;
    }
}

static void add_job_files(struct planner *planner, const struct tp_clang_job *job)
{
    planner->plan.reads_stream |= is_stream(resolve_path(planner, job->files.input));
    if (job->files.depfile)
        add_depfile(planner, job);
    if (job->files.output)
        tp_args_add(&planner->plan.outputs, resolve_path(planner, job->files.output));
    for (size_t i = 0; i < job->options.count; i++) {
        const struct tp_clang_arg *arg = &job->options.items[i];
        const char *path = resolve_path(planner, get_unhashed_input(arg));
        if (arg->option == TP_CLANG_OPT_mllvm && strstr(arg->value, "enable-fs-discriminator"))
            planner->plan.enables_fs_discriminators = true;
        if (path && access(path, F_OK) == 0)
            tp_args_add(&planner->plan.unhashed_inputs, path);
    }
}

static void plan_files(struct planner *planner)
{
    const char *output = tp_clang_args_get_value(&planner->options, TP_CLANG_OPT_o);
    if (output)
        tp_args_add(&planner->plan.outputs, resolve_path(planner, output));
    for (size_t i = 0; i < planner->jobs->count; i++)
        add_job_files(planner, &planner->jobs->items[i]);
}

struct tp_plan tp_plan_create(const struct tp_compiler_command *command,
                              const struct tp_clang_jobs *jobs)
{
    struct tp_args empty = {.arena = command->arena};
    struct tp_args arguments = tp_clang_jobs_read_config_files(jobs);
    tp_args_extend(&arguments, &command->arguments);
    struct planner planner = {
        .arena = command->arena,
        .jobs = jobs,
        .options = tp_clang_args_parse(&arguments, TP_CLANG_DRIVER),
        .link_job = tp_clang_jobs_find(jobs, TP_CLANG_JOB_LINK),
        .plan = {.arguments = empty, .outputs = empty, .unhashed_inputs = empty}};
    struct tp_plan *plan = &planner.plan;
    planner.codegen_job = find_codegen_job(&planner);
    plan->generates_code = planner.codegen_job != nullptr;
    plan->lto_mode = get_lto_mode(&planner);
    plan->is_probe = is_probe(&planner);
    plan->is_dry_run = has_option(&planner.options, TP_CLANG_OPT__HASH_HASH_HASH) ||
                       has_option(&planner.options, TP_CLANG_OPT_fdriver_only);
    plan_compile(&planner);
    if (planner.link_job)
        plan_link(&planner);
    plan_profile(&planner);
    plan_files(&planner);
    for (size_t i = 0; i < command->options.count; i++)
        if (!is_replaced(plan, &command->options.items[i]))
            tp_args_extend(&plan->arguments, &command->options.items[i].spelling);
    return *plan;
}
