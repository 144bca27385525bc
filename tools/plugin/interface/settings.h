/* The plugin's settings, which the command passes to it as NAME=VALUE strings. The stage options
 * among them have the same names as on thinprof's command line, so one table serves both.
 *
 * Strings are copied into the arena that a function is given. A bad name or value fails with
 * TP_USAGE. Threads may share a tp_settings that none of them modifies. */
#ifndef TP_TOOLS_PLUGIN_INTERFACE_SETTINGS_H
#define TP_TOOLS_PLUGIN_INTERFACE_SETTINGS_H

#include "io/base/arena.h"
#include "summary/model/options.h"

#include <stdint.h>

/* The launcher keeps paths out of the flags, which become part of cache keys, by putting settings
 * in these environment variables, numbered from 0. They are read only if `launcher` is set. */
#define TP_SETTING_VARIABLE "THINPROF_SETTING_%zu"

/* A string is NULL unless it is set. If a digest is set, its file's contents must match it. */
struct tp_settings {
    struct tp_options options; /* `only` and `exclude` are empty until tp_settings_read_lists() */
    uint32_t explicit_mask;    /* one bit for each stage option that was set */
    const char *only, *only_digest;
    const char *exclude, *exclude_digest;
    const char *profile, *remapping, *profile_digest;
    const char *cache;    /* the directory for the profile's index */
    const char *index;    /* an index file, which replaces the four settings above */
    const char *baseline; /* a baseline file */
    const char *plugin;   /* the build id that the plugin must have */
    const char *launcher;
    const char *keep; /* "summaries": postlink embeds its stage payload in the native object */
    const char *payload_directory; /* postlink writes its stage payload to a file there */
    const char *layout;            /* a layout index */
    const char *address_map; /* "always", "never", or "default": unless the code is a kernel's */
    const char *opt_out; /* "module": a compile without a profile excludes it from a link's too */
};

struct tp_settings tp_settings_create_default(void);

/* Sets the setting `name`. A flag such as no-overwrite ignores `value`. */
enum tp_status tp_settings_set(struct tp_arena *arena, struct tp_settings *settings,
                               struct tp_span name, const char *value, struct tp_error *err);

/* Sets one setting from NAME=VALUE, or from NAME alone for a flag. */
enum tp_status tp_settings_parse(struct tp_arena *arena, struct tp_settings *settings,
                                 const char *setting, struct tp_error *err);

/* The settings that are set, as a NULL-terminated array of strings for tp_settings_parse(). */
const char **tp_settings_format(struct tp_arena *arena, const struct tp_settings *settings);

/* Reads the files `only` and `exclude` into the options, and sets or checks their digests. */
enum tp_status tp_settings_read_lists(struct tp_arena *arena, struct tp_settings *settings,
                                      struct tp_error *err);

/* Overwrites the members of `options`, such as a summary's, that `settings` sets explicitly. */
void tp_settings_override_options(const struct tp_settings *settings, struct tp_options *options);

/* Returns the error for a file whose contents no longer match the digest in the flags. */
enum tp_status tp_settings_fail_outdated(const char *path, struct tp_error *err);

#endif
