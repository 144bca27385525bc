/* How backends optimise and generate code, independent of the linker or compiler whose command
 * line said so. Strings are borrowed, or live in the arena of `llvm_options`. */
#ifndef TP_TOOLS_COMMAND_BACKEND_CODEGEN_H
#define TP_TOOLS_COMMAND_BACKEND_CODEGEN_H

#include "tools/command/launcher/args.h"
#include "tools/plugin/interface/settings.h"

struct tp_codegen {
    int opt_level;
    int codegen_level;              /* or -1 to derive it from `opt_level` */
    const char *relocation_model;   /* "pic", "static", or NULL for the module's own */
    const char *cpu;                /* for functions without a target-cpu attribute, or NULL */
    const char *profile;            /* the sample profile that LLVM was given, or NULL */
    struct tp_args llvm_options;    /* in the order in which LLVM must parse them */
    struct tp_args plugin_settings; /* the NAME=VALUE of each --thinprof= option */
    /* An option that changes the code in a way that the backend program cannot, or NULL. */
    const char *unsupported_option;
    /* An option whose effects are not known to be reproduced, or NULL. A link that can run in
     * process does so. */
    const char *in_process_option;
};

struct tp_codegen tp_codegen_make_default(struct tp_arena *arena);

/* Adds LLVM options as -mllvm gives them. A response file is replaced by its contents. */
void tp_codegen_add_llvm_options(struct tp_codegen *codegen, const struct tp_args *options);

/* Why a link that can run in process must do so, or NULL. */
const char *tp_codegen_explain_unreproduced(const struct tp_codegen *codegen);

/* Replaces `settings` with those of `codegen`, overridden by the ones that `settings` had set.
 * Fails with TP_USAGE if a setting is invalid. */
enum tp_status tp_codegen_merge_settings(const struct tp_codegen *codegen,
                                         struct tp_settings *settings, struct tp_error *err);

/* The options of the backend program, without the plugin's settings. */
struct tp_args tp_codegen_get_backend_options(const struct tp_codegen *codegen);

#endif
