#include "tools/command/launcher/link_flags.h"

#include "io/base/path.h"
#include "tools/command/launcher/debug_log.h"
#include "tools/command/launcher/flags.h"

enum {
    /* For DTLTO, which 21 has too but not for archives, and for the linker plugin. */
    MIN_DISTRIBUTOR_LLVM_VERSION = 22
};

/* GNU ld's defaults, where lld's differ and would break a build that was written for GNU ld. */
static const char *const gnu_ld_defaults[] = {
    "--undefined-version", /* a version script may name symbols that are not defined */
    "-znostart-stop-gc",   /* __start_NAME keeps the section NAME under --gc-sections */
};

static bool has_distributor(const struct tp_toolchain *toolchain)
{
    return toolchain->llvm_version >= MIN_DISTRIBUTOR_LLVM_VERSION;
}

static enum tp_status add_distributor_options(const struct tp_build_config *config,
                                              const struct tp_args *engine_options,
                                              struct tp_args *args, struct tp_error *err)
{
    const struct tp_toolchain *toolchain = &config->toolchain;
    if (!has_distributor(toolchain)) {
        tp_debug_log("backends run in process: lld %u has no DTLTO", toolchain->llvm_version);
        if (engine_options->count == 0)
            return TP_OK;
        return tp_fail(err, TP_UNSUPPORTED,
                       "lld %u cannot distribute backends; use version %d, or leave out %s",
                       toolchain->llvm_version, MIN_DISTRIBUTOR_LLVM_VERSION,
                       engine_options->items[0]);
    }
    tp_flags_add_wrapper_option(args, "distributor", toolchain->command);
    tp_flags_add_wrapper_option(args, "compiler", toolchain->compiler);
    for (size_t i = 0; i < engine_options->count; i++)
        tp_flags_add_wrapper_option(args, "distributor-option", engine_options->items[i]);
    tp_flags_add_wrapper_option(
        args, "distributor-option",
        tp_arena_printf(config->arena, "--cache=%s", tp_cache_get_location(config->cache)));
    return TP_OK;
}

enum tp_status tp_link_flags_add_wrapper_options(const struct tp_build_config *config,
                                                 const struct tp_args *engine_options,
                                                 struct tp_args *args, struct tp_error *err)
{
    struct tp_args lld_args = tp_flags_get_lld_args(config);
    for (size_t i = 0; i < lld_args.count; i++)
        tp_flags_add_wrapper_option(args, "lld-arg", lld_args.items[i]);
    if (config->summaries)
        tp_flags_add_wrapper_option(args, "summaries", config->summaries);
    if (config->summaries && config->baseline_path)
        tp_flags_add_wrapper_option(args, "baseline", config->baseline_path);
    if (config->layout.order_path)
        tp_flags_add_wrapper_option(args, "layout", config->layout.recording_path);
    if (config->layout.recording_path)
        tp_flags_add_wrapper_option(args, "input", config->layout.recording_path);
    for (size_t i = 0; i < config->inputs.count; i++)
        tp_flags_add_wrapper_option(args, "input", config->inputs.items[i]);
    return add_distributor_options(config, engine_options, args, err);
}

static void add_lld_options(const struct tp_build_config *config, const struct tp_plan *plan,
                            struct tp_args *args)
{
    const char *lld = plan->linker;
    if (!lld || plan->linker_kind == TP_LINKER_UNSPECIFIED)
        lld = tp_toolchain_find_program(config->arena, &config->toolchain, "ld.lld");
    tp_flags_add_wrapper_option(args, "linker", lld);
    if (plan->linker_kind != TP_LINKER_UNSPECIFIED)
        return;
    tp_debug_log("linking with %s and GNU ld's defaults, or with %s if that fails", lld,
                 plan->linker);
    for (size_t i = 0; i < sizeof gnu_ld_defaults / sizeof *gnu_ld_defaults; i++)
        tp_flags_add_wrapper_option(args, "lld-arg", gnu_ld_defaults[i]);
}

static void add_other_linker_options(const struct tp_toolchain *toolchain, const char *linker,
                                     struct tp_args *args)
{
    tp_flags_add_wrapper_option(args, "other-linker", linker);
    /* mold assumes that a plugin with any other suffix is GCC's. */
    tp_flags_add_wrapper_option(args, "linker-plugin",
                                tp_arena_printf(args->arena, "%s/thinprof%u-LLVMgold.so",
                                                toolchain->directory, toolchain->llvm_version));
}

enum tp_status tp_link_flags_add(const struct tp_build_config *config, const struct tp_plan *plan,
                                 const struct tp_args *engine_options, struct tp_args *flags,
                                 struct tp_error *err)
{
    const struct tp_toolchain *toolchain = &config->toolchain;
    struct tp_args args = {.arena = config->arena};
    if (plan->linker_kind == TP_LINKER_OTHER && !has_distributor(toolchain))
        return tp_fail(err, TP_UNSUPPORTED,
                       "%s needs LLVM %d; link with lld, or use --thinlto-index-only and "
                       "'thinprof backend'",
                       tp_path_get_basename(plan->linker), MIN_DISTRIBUTOR_LLVM_VERSION);
    if (plan->linker_kind != TP_LINKER_OTHER) {
        tp_args_add(flags, "-fuse-ld=lld");
        add_lld_options(config, plan, &args);
    }
    if (plan->linker_kind != TP_LINKER_LLD && has_distributor(toolchain))
        add_other_linker_options(toolchain, plan->linker, &args);
    enum tp_status status = tp_link_flags_add_wrapper_options(config, engine_options, &args, err);
    TP_ARGS_ADDF(flags, "--ld-path=%s", tp_flags_get_wrapper_path(config));
    tp_flags_add_linker_args(flags, &args);
    return status;
}
