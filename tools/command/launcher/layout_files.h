/* Converts the recording of `--layout` into the two files that a link reads. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_LAYOUT_FILES_H
#define TP_TOOLS_COMMAND_LAUNCHER_LAYOUT_FILES_H

#include "io/cache/cache.h"
#include "io/profile/recording_section.h"

/* The paths are absolute. The two files are in the cache, and are named after their contents. */
struct tp_layout_files {
    const char *recording_path;
    const char *index_path; /* for the backends, or NULL if the recording has no block counts */
    const char *order_path; /* for lld, or NULL if the recording has no functions */
};

/* A profile that `thinprof record` did not write gives an empty section. */
enum tp_status tp_layout_recording_load(struct tp_arena *arena, const char *path,
                                        struct tp_recording_section *section, struct tp_error *err);

/* Prints a warning if the recording lacks counts. The results live as long as `arena`. */
enum tp_status tp_layout_files_prepare(struct tp_arena *arena, struct tp_cache *cache,
                                       const char *recording_path, struct tp_layout_files *files,
                                       struct tp_error *err);

#endif
