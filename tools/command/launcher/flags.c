/* Compiler caches and lld's cache hash the text of flags, but neither a plugin nor the files that
 * it reads. So the settings carry a digest of each, and the plugin refuses a file that differs. */
#include "tools/command/launcher/flags.h"

#include "io/base/path.h"

enum {
    MIN_MACHINE_PASS_LLVM_VERSION = 21 /* from this version on, the plugin orders blocks itself */
};

struct tp_args tp_flags_get_llvm_options(const struct tp_build_config *config)
{
    struct tp_args options = {.arena = config->arena};
    const struct tp_profile_flags *profile_flags = &config->index.profile_flags;
    /* For such a profile, LLVM's own loader turns on the next two options. */
    bool is_precise = profile_flags->probes || profile_flags->contexts || profile_flags->preinlined;
    if (is_precise)
        tp_args_add(&options, "-use-iterative-bfi-inference");
    if (is_precise && config->toolchain.llvm_version < MIN_MACHINE_PASS_LLVM_VERSION)
        tp_args_add(&options, "-enable-ext-tsp-block-placement");
    if (profile_flags->fs_discriminators)
        tp_args_add(&options, "-enable-fs-discriminator");
    return options;
}

/* The library that reports a wrong version of LLVM, in which the plugin would not load. */
static const char *get_version_check_path(const struct tp_build_config *config)
{
    return tp_arena_printf(config->arena, "%s/thinprof-needs%u.so", config->toolchain.directory,
                           config->toolchain.llvm_version);
}

bool tp_flags_is_thinprof_library(const char *path)
{
    static const char *const names[] = {"thinprof-llvm*", "thinprof-needs*", nullptr};
    return tp_arg_is_in_list(tp_path_get_basename(path), names);
}

static void add_plugin_flags(const struct tp_build_config *config,
                             const struct tp_settings *settings, struct tp_args *flags)
{
    TP_ARGS_ADDF(flags, "-fplugin=%s", get_version_check_path(config));
    /* -fplugin loads it before -mllvm is parsed, and has compiler caches watch the file. */
    TP_ARGS_ADDF(flags, "-fplugin=%s", config->toolchain.plugin);
    TP_ARGS_ADDF(flags, "-fpass-plugin=%s", config->toolchain.plugin);
    /* A plain -mllvm would also reach the assembler, which loads no plugins. */
    static const char *const frontend_mllvm[] = {"-Xclang", "-mllvm", "-Xclang"};
    for (const char **setting = tp_settings_format(config->arena, settings); *setting; setting++) {
        tp_args_append(flags, frontend_mllvm, sizeof frontend_mllvm / sizeof *frontend_mllvm);
        TP_ARGS_ADDF(flags, TP_SETTING_FLAG "%s", *setting);
    }
}

/* The flag also mangles the names of static C functions, which would not match without it. */
bool tp_flags_has_unique_names(const struct tp_build_config *config)
{
    return config->is_recordable || config->index.profile_flags.unique_names;
}

/* They come before the user's flags, so -g or -fno-unique-internal-linkage-names overrides them. */
static void add_recording_flags(const struct tp_build_config *config, struct tp_args *flags)
{
    if (config->is_recordable)
        tp_args_split(flags, "-gline-tables-only -fdebug-info-for-profiling");
    if (tp_flags_has_unique_names(config))
        tp_args_add(flags, "-funique-internal-linkage-names");
}

void tp_flags_add_compile(const struct tp_build_config *config, const struct tp_settings *settings,
                          const char *placeholder_profile, struct tp_args *flags)
{
    add_plugin_flags(config, settings, flags);
    struct tp_args options = tp_flags_get_llvm_options(config);
    for (size_t i = 0; i < options.count; i++) {
        tp_args_add(flags, "-mllvm");
        tp_args_add(flags, options.items[i]);
    }
    add_recording_flags(config, flags);
    /* Each of the next flags changes the inliner, so a build that only records gets none. */
    if (!config->settings.profile)
        return;
    TP_ARGS_ADDF(flags, "-fprofile-sample-use=%s", placeholder_profile);
    /* Warnings about a profile must not fail a build that has -Werror. */
    tp_args_add(flags, "-Wno-error=backend-plugin");
    /* Probes need this too. Line tables otherwise lack mangled names, and llvm-profgen then
     * attributes all calls of a method to one of the classes that have it. */
    tp_args_add(flags, "-fdebug-info-for-profiling");
    /* LLVM emits the probes of functions that share a section in an order that differs between
     * runs. LTO gives each function a section anyway. */
    if (config->index.profile_flags.probes)
        tp_args_split(flags, "-fpseudo-probe-for-profiling -ffunction-sections");
}

void tp_flags_add_linker_args(struct tp_args *flags, const struct tp_args *args)
{
    /* -Wl, would split an argument at a comma. */
    for (size_t i = 0; i < args->count; i++)
        TP_ARGS_ADDF(flags, strchr(args->items[i], ',') ? "--for-linker=%s" : "-Wl,%s",
                     args->items[i]);
}

void tp_flags_add_wrapper_option(struct tp_args *args, const char *name, const char *value)
{
    TP_ARGS_ADDF(args, TP_WRAPPER_FLAG "%s=%s", name, value);
}

struct tp_args tp_flags_get_lld_args(const struct tp_build_config *config)
{
    struct tp_args args = {.arena = config->arena};
    struct tp_settings settings = config->settings;
    settings.baseline = nullptr;
    tp_build_config_add_link_settings(config, &settings);
    TP_ARGS_ADDF(&args, "-mllvm=-load=%s", get_version_check_path(config));
    TP_ARGS_ADDF(&args, "-mllvm=-load=%s", config->toolchain.plugin);
    for (const char **setting = tp_settings_format(config->arena, &settings); *setting; setting++)
        TP_ARGS_ADDF(&args, "-mllvm=" TP_SETTING_FLAG "%s", *setting);
    struct tp_args options = tp_flags_get_llvm_options(config);
    for (size_t i = 0; i < options.count; i++)
        TP_ARGS_ADDF(&args, "-mllvm=%s", options.items[i]);
    TP_ARGS_ADDF(&args, "--load-pass-plugin=%s", config->toolchain.plugin);
    /* What clang makes of -fprofile-sample-use, which would also reach any source on this line. */
    if (config->settings.profile)
        TP_ARGS_ADDF(&args, "--lto-sample-profile=%s", config->settings.profile);
    /* The recording may also name functions of other programs, and ones that were removed. */
    if (config->layout.order_path) {
        TP_ARGS_ADDF(&args, "--symbol-ordering-file=%s", config->layout.order_path);
        tp_args_add(&args, "--no-warn-symbol-ordering");
    }
    return args;
}

const char *tp_flags_get_wrapper_path(const struct tp_build_config *config)
{
    return tp_arena_printf(config->arena, "%s/thinprof-ld", config->toolchain.directory);
}

/* With a `linker`, the link goes through the wrapper, which runs that. */
static void add_link_flags(const struct tp_build_config *config, const char *linker,
                           struct tp_args *flags)
{
    struct tp_args args = tp_flags_get_lld_args(config);
    if (linker) {
        TP_ARGS_ADDF(flags, "--ld-path=%s", tp_flags_get_wrapper_path(config));
        tp_flags_add_wrapper_option(&args, "linker", linker);
    }
    if (linker && config->summaries)
        tp_flags_add_wrapper_option(&args, "summaries", config->summaries);
    if (linker && config->summaries && config->baseline_path)
        tp_flags_add_wrapper_option(&args, "baseline", config->baseline_path);
    if (linker && config->layout.order_path)
        tp_flags_add_wrapper_option(&args, "layout", config->layout.recording_path);
    tp_flags_add_linker_args(flags, &args);
}

struct tp_args tp_flags_create(const struct tp_build_config *config,
                               const struct tp_flags_request *request)
{
    struct tp_args flags = {.arena = config->arena};
    if (request->for_compile) {
        /* Builds also give CFLAGS to commands that only assemble or link. */
        tp_args_add(&flags, "--start-no-unused-arguments");
        /* With the real profile as the placeholder, compiler caches miss when it is overwritten, so
         * the plugin runs and reports that the flags are outdated. */
        tp_flags_add_compile(config, &config->settings, config->settings.profile, &flags);
        tp_args_add(&flags, "--end-no-unused-arguments");
    }
    const char *linker = request->linker;
    if (request->for_link && config->summaries && !linker)
        linker = tp_toolchain_find_program(config->arena, &config->toolchain, "ld.lld");
    if (request->for_link)
        add_link_flags(config, linker, &flags);
    return flags;
}
