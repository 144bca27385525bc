/* Resolves contradictory options by the rules of readConfigs() and createConfig() in lld/ELF. */
#include "tools/command/backend/lld_args.h"

#include "tools/command/backend/lld_options.h"
#include "tools/command/launcher/flags.h"

#include <stdlib.h>

struct parser {
    struct tp_lld_command command;
    struct tp_lld_option last[TP_LLD_OPTION_KIND_COUNT]; /* the last option of each kind */
    struct tp_args plugin_llvm_options, mllvm_options;
    bool is_pie;
};

static enum tp_color_mode parse_color_mode(const struct tp_lld_option *option)
{
    if (option->kind == TP_LLD_NO_COLOR || (option->value && strcmp(option->value, "never") == 0))
        return TP_COLOR_NEVER;
    return !option->value || strcmp(option->value, "always") == 0 ? TP_COLOR_ALWAYS : TP_COLOR_AUTO;
}

/* Applies the options that accumulate, and those that share a setting with another kind. */
static void apply_option(struct parser *parser, const struct tp_lld_option *option)
{
    struct tp_lld_command *command = &parser->command;
    switch (option->kind) {
    case TP_LLD_INPUT:
        tp_args_add(&command->inputs, option->value);
        break;
    case TP_LLD_LIBRARY:
        tp_args_add(&command->libraries, option->value);
        break;
    case TP_LLD_LIBRARY_PATH:
        tp_args_add(&command->library_paths, option->value);
        break;
    case TP_LLD_INDEPENDENT:
    case TP_LLD_USES_OBJECT_NAMES:
        if (option->value)
            tp_args_add(&command->option_values, option->value);
        break;
    case TP_LLD_UNKNOWN:
    case TP_LLD_IN_PROCESS_ONLY:
        command->codegen.in_process_option = option->spelling;
        break;
    case TP_LLD_PASS_PLUGIN:
        if (tp_flags_is_thinprof_library(option->value))
            command->plugin = option->value;
        else
            command->codegen.unsupported_option = option->value;
        break;
    case TP_LLD_UNSUPPORTED:
        command->codegen.unsupported_option = option->spelling;
        break;
    case TP_LLD_REMOTE_COMPILER_ARG:
        command->codegen.in_process_option = option->spelling;
        tp_args_add(&command->remote_compiler_args, option->value);
        break;
    case TP_LLD_MLLVM:
        tp_args_add(&parser->mllvm_options, option->value);
        break;
    case TP_LLD_PLUGIN_LLVM_OPTION:
        tp_args_add(&parser->plugin_llvm_options, option->value - 1);
        break;
    case TP_LLD_PIE:
    case TP_LLD_NO_PIE:
        parser->is_pie = option->kind == TP_LLD_PIE;
        break;
    case TP_LLD_FATAL_WARNINGS:
    case TP_LLD_NO_FATAL_WARNINGS:
        command->diagnostics.are_warnings_fatal = option->kind == TP_LLD_FATAL_WARNINGS;
        break;
    case TP_LLD_COLOR:
    case TP_LLD_NO_COLOR:
        command->diagnostics.color = parse_color_mode(option);
        break;
    default:
        break;
    }
}

static bool has_option(const struct parser *parser, enum tp_lld_option_kind kind)
{
    return parser->last[kind].spelling != nullptr;
}

static void resolve_level(struct parser *parser, enum tp_lld_option_kind kind, int *level)
{
    const char *digits = parser->last[kind].value;
    if (digits && digits[0] >= '0' && digits[0] <= '3' && !digits[1])
        *level = digits[0] - '0';
    else if (digits)
        parser->command.codegen.unsupported_option = parser->last[kind].spelling;
}

static void resolve_codegen(struct parser *parser)
{
    struct tp_codegen *codegen = &parser->command.codegen;
    resolve_level(parser, TP_LLD_OPT_LEVEL, &codegen->opt_level);
    resolve_level(parser, TP_LLD_CODEGEN_LEVEL, &codegen->codegen_level);
    if (!has_option(parser, TP_LLD_RELOCATABLE))
        codegen->relocation_model =
            parser->is_pie || has_option(parser, TP_LLD_SHARED) ? "pic" : "static";
    codegen->cpu = parser->last[TP_LLD_CPU].value;
    codegen->profile = parser->last[TP_LLD_SAMPLE_PROFILE].value;
    /* lld applies -mllvm after -plugin-opt, whatever their order on the command line. */
    tp_codegen_add_llvm_options(codegen, &parser->plugin_llvm_options);
    tp_codegen_add_llvm_options(codegen, &parser->mllvm_options);
}

static void resolve_link(struct parser *parser)
{
    struct tp_lld_command *command = &parser->command;
    const char *output = parser->last[TP_LLD_OUTPUT].value;
    const char *cache = parser->last[TP_LLD_CACHE_DIRECTORY].value;
    const char *jobs =
        parser->last[has_option(parser, TP_LLD_JOBS) ? TP_LLD_JOBS : TP_LLD_THREADS].value;
    command->output = output && *output ? output : "a.out";
    command->depfile = parser->last[TP_LLD_DEPFILE].value;
    command->job_count = jobs ? (unsigned)strtoul(jobs, nullptr, 10) : 0;
    command->has_cache = cache && *cache;
    command->has_distributor = has_option(parser, TP_LLD_DISTRIBUTOR);
    command->is_query = has_option(parser, TP_LLD_NO_LINK);
    command->object_name_option = parser->last[TP_LLD_USES_OBJECT_NAMES].spelling;
    command->diagnostics.are_warnings_suppressed = has_option(parser, TP_LLD_NO_WARNINGS);
}

struct tp_lld_command tp_lld_parse_command(const struct tp_args *args)
{
    const struct tp_args empty = {.arena = args->arena};
    struct parser parser = {.command = {.codegen = tp_codegen_make_default(args->arena),
                                        .inputs = empty,
                                        .libraries = empty,
                                        .library_paths = empty,
                                        .option_values = empty,
                                        .remote_compiler_args = empty},
                            .plugin_llvm_options = empty,
                            .mllvm_options = empty};
    for (size_t index = 0; index < args->count;) {
        struct tp_lld_option option = tp_lld_read_option(args, &index);
        parser.last[option.kind] = option;
        apply_option(&parser, &option);
    }
    resolve_codegen(&parser);
    resolve_link(&parser);
    return parser.command;
}
