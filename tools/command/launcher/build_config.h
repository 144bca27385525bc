/* Build options after preparation: the profile is indexed, files are digested, and the plugin is
 * selected. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_BUILD_CONFIG_H
#define TP_TOOLS_COMMAND_LAUNCHER_BUILD_CONFIG_H

#include "io/index/build.h"
#include "tools/command/launcher/args.h"
#include "tools/command/launcher/layout_files.h"
#include "tools/command/launcher/options.h"
#include "tools/command/launcher/toolchain.h"

struct tp_build_config {
    struct tp_arena *arena;
    struct tp_cache *cache;
    struct tp_toolchain toolchain;
    struct tp_settings settings; /* for the plugin, with absolute paths and every digest */
    struct tp_index_file index;  /* zero without a profile */
    const char *summaries;       /* absolute, or NULL */
    const char *baseline_digest; /* or NULL */
    const char *baseline_path;   /* for `summaries` to store, or NULL */
    struct tp_args inputs;       /* the files whose change requires a rebuild */
    bool is_recordable;
    /* For links only, so they are in no compile's flags or key. */
    struct tp_layout_files layout; /* zero without --layout */
    const char *address_map;       /* the setting, or NULL */
};

/* `compiler` may be NULL; see tp_toolchain_find(). With `for_compiles` false, the baseline is left
 * out of the settings, as only prelink reads it. All of `config` lives as long as `arena`. */
enum tp_status tp_build_config_prepare(struct tp_arena *arena,
                                       const struct tp_build_options *options, const char *compiler,
                                       bool for_compiles, struct tp_build_config *config,
                                       struct tp_error *err);

/* Prepares what only a link needs. `layout` is the value of --layout, or NULL. Unless
 * `accepts_new_sections`, a profile alone does not add an address map to the output. */
enum tp_status tp_build_config_prepare_link(struct tp_build_config *config, const char *layout,
                                            bool accepts_new_sections, struct tp_error *err);

/* Adds the settings that only a link has. */
void tp_build_config_add_link_settings(const struct tp_build_config *config,
                                       struct tp_settings *settings);

/* Adds all that can change a stage's work, except the contents of the profile and the baseline. */
void tp_build_config_add_to_key(const struct tp_build_config *config, struct tp_cache_key *key);

/* The settings, but naming the index in place of the profile, which is then never read. */
struct tp_settings tp_build_config_get_pinned_settings(const struct tp_build_config *config);

#endif
