/* The backend program parses LLVM options with the same library as lld, so they have the same
 * effect on the code. They are not reproduced if they have other effects, which a cache hit would
 * skip, or read files that no key covers. */
#include "tools/command/backend/codegen.h"

#include "io/base/count.h"
#include "tools/command/launcher/flags.h"

#include <fnmatch.h>

/* Options that print, write files, or share data between the backends of one process. */
static const char *const side_effect_patterns[] = {
    "print*", "debug",  "debug-*", "stats*",        "time-*",     "help*",          "version",
    "dot-*",  "view-*", "*dump*",  "pass-remarks*", "*-bisect-*", "codegen-data-*", "*-to-dot"};

/* Options whose value is a keyword. Any other text may name a file or a directory. */
static const char *const keyword_options[] = {
    "code-model=*",     "debugger-tune=*",    "enable-machine-outliner=*", "exception-model=*",
    "float-abi=*",      "fp-contract=*",      "frame-pointer=*",           "mattr=*",
    "mcpu=*",           "regalloc=*",         "relocation-model=*",        "target-abi=*",
    "vector-library=*", "x86-align-branch=*", "x86-asm-syntax=*",          nullptr};

struct tp_codegen tp_codegen_make_default(struct tp_arena *arena)
{
    return (struct tp_codegen){.opt_level = 2,
                               .codegen_level = -1,
                               .llvm_options = {.arena = arena},
                               .plugin_settings = {.arena = arena}};
}

static bool is_number_or_boolean(const char *value)
{
    static const char *const booleans[] = {"true", "false", "True", "False", nullptr};
    return !value[strspn(value, "0123456789.-")] || tp_arg_is_in_list(value, booleans);
}

static bool is_reproduced(struct tp_arena *arena, const char *option)
{
    const char *undashed = option + strspn(option, "-"), *equals = strchrnul(undashed, '=');
    const char *name = tp_arena_printf(arena, "%.*s", (int)(equals - undashed), undashed);
    for (size_t i = 0; i < sizeof side_effect_patterns / sizeof *side_effect_patterns; i++)
        if (fnmatch(side_effect_patterns[i], name, 0) == 0)
            return false;
    return undashed != option && (!*equals || is_number_or_boolean(equals + 1) ||
                                  tp_arg_is_in_list(undashed, keyword_options));
}

static void add_llvm_option(struct tp_codegen *codegen, const char *option)
{
    const char *undashed = option + strspn(option, "-"), *value = nullptr;
    if (tp_arg_match_prefix(undashed, &TP_SETTING_FLAG[strlen("--")], &value)) {
        tp_args_add(&codegen->plugin_settings, value);
    } else if (tp_arg_match_prefix(undashed, "load=", &value)) {
        if (!tp_flags_is_thinprof_library(value))
            codegen->unsupported_option = option;
    } else {
        tp_args_add(&codegen->llvm_options, option);
        if (!is_reproduced(codegen->llvm_options.arena, option))
            codegen->in_process_option = option;
    }
}

void tp_codegen_add_llvm_options(struct tp_codegen *codegen, const struct tp_args *options)
{
    struct tp_args expanded =
        tp_args_expand_response_files(codegen->llvm_options.arena, options->items, options->count);
    for (size_t i = 0; i < expanded.count; i++)
        add_llvm_option(codegen, expanded.items[i]);
}

const char *tp_codegen_explain_unreproduced(const struct tp_codegen *codegen)
{
    const char *option =
        codegen->unsupported_option ? codegen->unsupported_option : codegen->in_process_option;
    return option ? tp_arena_printf(codegen->llvm_options.arena,
                                    "cached backends do not reproduce '%s'", option)
                  : nullptr;
}

enum tp_status tp_codegen_merge_settings(const struct tp_codegen *codegen,
                                         struct tp_settings *settings, struct tp_error *err)
{
    struct tp_arena *arena = codegen->plugin_settings.arena;
    struct tp_settings merged = tp_settings_create_default();
    merged.profile = codegen->profile;
    enum tp_status status = TP_OK;
    for (size_t i = 0; !status && i < codegen->plugin_settings.count; i++)
        status = tp_settings_parse(arena, &merged, codegen->plugin_settings.items[i], err);
    /* A digest belongs to the file that is being overridden. */
    if (settings->profile || settings->remapping)
        merged.profile_digest = nullptr;
    if (settings->only)
        merged.only_digest = nullptr;
    if (settings->exclude)
        merged.exclude_digest = nullptr;
    merged.baseline = merged.launcher = nullptr;
    for (const char **setting = tp_settings_format(arena, settings); !status && *setting; setting++)
        status = tp_settings_parse(arena, &merged, *setting, err);
    *settings = merged;
    return status;
}

struct tp_args tp_codegen_get_backend_options(const struct tp_codegen *codegen)
{
    struct tp_args options = {.arena = codegen->llvm_options.arena};
    TP_ARGS_ADDF(&options, "-backend-opt=%d", codegen->opt_level);
    TP_ARGS_ADDF(&options, "-backend-codegen-opt=%d",
                 codegen->codegen_level >= 0 ? codegen->codegen_level
                                             : TP_MAX(codegen->opt_level, 2));
    if (codegen->relocation_model)
        TP_ARGS_ADDF(&options, "-relocation-model=%s", codegen->relocation_model);
    if (codegen->cpu)
        TP_ARGS_ADDF(&options, "-mcpu=%s", codegen->cpu);
    tp_args_append(&options, codegen->llvm_options.items, codegen->llvm_options.count);
    return options;
}
