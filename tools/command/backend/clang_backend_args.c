/* Most of clang's options are already in the bitcode. Its driver knows which others reach a link's
 * backends, and as what, so it is asked for the link command that these options would give. */
#include "tools/command/backend/clang_backend_args.h"

#include "tools/command/backend/lld_args.h"
#include "tools/command/launcher/clang_jobs.h"
#include "tools/command/launcher/flags.h"

/* Options that clang's own backend implements, but a link or the backend program does not. */
static const char *const unsupported_options[] = {"-gsplit-dwarf*",
                                                  "-fbasic-block-*",
                                                  "-fsave-optimization-record*",
                                                  "-fcs-profile-generate*",
                                                  "-fprofile-use*",
                                                  "-fprofile-instr-use*",
                                                  "-fmemory-profile-use=*",
                                                  "-emit-llvm",
                                                  "-S",
                                                  nullptr};

struct translation {
    struct tp_args link_command; /* clang's, for a link with the same options */
    struct tp_args llvm_options;
    bool has_opt_level, has_cpu;
    bool follows_cc1_mllvm; /* the last -Xclang passed -mllvm */
};

bool tp_clang_backend_get_files(const struct tp_args *args, struct tp_backend_files *files)
{
    struct tp_clang_args options = tp_clang_args_parse(args, TP_CLANG_DRIVER);
    size_t input_count = 0;
    for (size_t i = 0; i < options.count; i++)
        input_count += options.items[i].option == TP_CLANG_OPT_INPUT;
    *files = (struct tp_backend_files){
        .module = tp_clang_args_get_value(&options, TP_CLANG_OPT_INPUT),
        .shard = tp_clang_args_get_value(&options, TP_CLANG_OPT_fthinlto_index_EQ),
        .output = tp_clang_args_get_value(&options, TP_CLANG_OPT_o)};
    return input_count == 1 && files->shard && files->output;
}

/* Returns whether `arg` belongs on the link command too. */
static bool apply_option(const struct tp_clang_arg *arg, struct translation *translation,
                         struct tp_codegen *codegen)
{
    switch (arg->option) {
    case TP_CLANG_OPT_INPUT:
    case TP_CLANG_OPT_c:
    case TP_CLANG_OPT_o:
    case TP_CLANG_OPT_x:
    case TP_CLANG_OPT_fthinlto_index_EQ:
        return false;
    case TP_CLANG_OPT_mllvm:
        tp_args_add(&translation->llvm_options, arg->value);
        return false;
    case TP_CLANG_OPT_Xclang:
        if (translation->follows_cc1_mllvm)
            tp_args_add(&translation->llvm_options, arg->value);
        translation->follows_cc1_mllvm = strcmp(arg->value, "-mllvm") == 0;
        return false;
    case TP_CLANG_OPT_fpass_plugin_EQ:
        if (!tp_flags_is_thinprof_library(arg->value))
            codegen->unsupported_option = arg->spelling.items[0];
        return false;
    case TP_CLANG_OPT_fpic:
    case TP_CLANG_OPT_fPIC:
    case TP_CLANG_OPT_fpie:
    case TP_CLANG_OPT_fPIE:
        codegen->relocation_model = "pic";
        return false;
    case TP_CLANG_OPT_fno_pic:
    case TP_CLANG_OPT_fno_PIC:
    case TP_CLANG_OPT_fno_pie:
    case TP_CLANG_OPT_fno_PIE:
        codegen->relocation_model = "static";
        return false;
    case TP_CLANG_OPT_march_EQ:
    case TP_CLANG_OPT_mcpu_EQ:
    case TP_CLANG_OPT_target:
        translation->has_cpu = true;
        return true;
    default:
        translation->has_opt_level |= tp_clang_arg_matches(arg, TP_CLANG_OPT_O_Group);
        if (!tp_arg_is_in_list(arg->spelling.items[0], unsupported_options))
            return true;
        codegen->unsupported_option = arg->spelling.items[0];
        return false;
    }
}

static enum tp_status query_link_codegen(const struct tp_args *link_command,
                                         struct tp_codegen *codegen, struct tp_error *err)
{
    struct tp_compiler_command command;
    const char *listing = nullptr;
    bool is_accepted = false;
    enum tp_status status = tp_compiler_command_parse(link_command, &command, err);
    if (!status)
        status = tp_clang_jobs_query(&command, &listing, &is_accepted, err);
    if (status)
        return status;
    struct tp_clang_jobs jobs = tp_clang_jobs_parse(link_command->arena, listing);
    const struct tp_clang_job *link = tp_clang_jobs_find(&jobs, TP_CLANG_JOB_LINK);
    if (!is_accepted || !link)
        return tp_fail(err, TP_USAGE,
                       "clang does not accept the backend's options in a link; run this for its "
                       "errors: %s",
                       tp_args_join(link_command));
    struct tp_args lld_args = {link_command->arena, link->command.items + 1,
                               link->command.count - 1};
    *codegen = tp_lld_parse_command(&lld_args).codegen;
    return TP_OK;
}

static void merge_link_codegen(const struct translation *translation, const struct tp_codegen *link,
                               struct tp_codegen *codegen)
{
    if (translation->has_opt_level)
        codegen->opt_level = link->opt_level;
    if (translation->has_cpu) /* otherwise it is the host's, and the module's may differ */
        codegen->cpu = link->cpu;
    if (link->profile)
        codegen->profile = link->profile;
    if (link->unsupported_option)
        codegen->unsupported_option = link->unsupported_option;
    tp_codegen_add_llvm_options(codegen, &link->llvm_options);
    tp_codegen_add_llvm_options(codegen, &translation->llvm_options);
}

enum tp_status tp_clang_backend_apply_options(const char *compiler, const struct tp_args *args,
                                              struct tp_codegen *codegen, struct tp_error *err)
{
    static const char *const link_options[] = {"-Qunused-arguments", "-flto=thin", "-fuse-ld=lld",
                                               "-lc"};
    struct tp_clang_args options = tp_clang_args_parse(args, TP_CLANG_DRIVER);
    struct translation translation = {.link_command = {.arena = args->arena},
                                      .llvm_options = {.arena = args->arena}};
    tp_args_add(&translation.link_command, compiler);
    for (const struct tp_clang_arg *arg = options.items; arg < options.items + options.count; arg++)
        if (apply_option(arg, &translation, codegen))
            tp_args_append(&translation.link_command, arg->spelling.items, arg->spelling.count);
    tp_args_append(&translation.link_command, link_options,
                   sizeof link_options / sizeof *link_options);
    struct tp_codegen link;
    enum tp_status status = query_link_codegen(&translation.link_command, &link, err);
    if (!status)
        merge_link_codegen(&translation, &link, codegen);
    return status;
}
