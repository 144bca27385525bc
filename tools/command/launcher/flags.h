/* The flags that put thinprof into a compile and a link. They live as long as their arena. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_FLAGS_H
#define TP_TOOLS_COMMAND_LAUNCHER_FLAGS_H

#include "tools/command/launcher/build_config.h"

/* The prefix of the plugin's one option. */
#define TP_SETTING_FLAG "--thinprof="

/* The prefix of the linker wrapper's options among the linker's. */
#define TP_WRAPPER_FLAG "--thinprof-"

struct tp_flags_request {
    bool for_compile, for_link;
    const char *linker; /* the lld for the wrapper to run, or NULL */
};

/* What `thinprof flags` prints. */
struct tp_args tp_flags_create(const struct tp_build_config *config,
                               const struct tp_flags_request *request);

/* For a compile that passes `settings` to the plugin. With a profile, clang must be given one too,
 * though nothing parses it: that is `placeholder_profile`. */
void tp_flags_add_compile(const struct tp_build_config *config, const struct tp_settings *settings,
                          const char *placeholder_profile, struct tp_args *flags);

/* Whether the compile flags include -funique-internal-linkage-names. */
bool tp_flags_has_unique_names(const struct tp_build_config *config);

/* The arguments that make lld run postlink. */
struct tp_args tp_flags_get_lld_args(const struct tp_build_config *config);

/* The path of the linker wrapper, `thinprof ld`. */
const char *tp_flags_get_wrapper_path(const struct tp_build_config *config);

/* Adds an option of the wrapper to a linker's arguments. */
void tp_flags_add_wrapper_option(struct tp_args *args, const char *name, const char *value);

/* Adds the flags that have clang pass `args` to the linker. */
void tp_flags_add_linker_args(struct tp_args *flags, const struct tp_args *args);

/* Whether a library that a flag loads is one of thinprof's. */
bool tp_flags_is_thinprof_library(const char *path);

/* LLVM's options that this kind of profile needs, wherever a stage runs. */
struct tp_args tp_flags_get_llvm_options(const struct tp_build_config *config);

#endif
