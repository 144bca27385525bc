/* The directory that `--summaries DIR` names. docs/internals/summary-format.md specifies it.
 *
 *     programs/NAME.HASH.list         what one link used; replaced by the next link of that output
 *     programs/NAME.HASH.layout       what that link did with the recording of --layout
 *     modules/NAME.HASH.prelink       summaries, named after their contents
 *     modules/NAME.HASH.postlink
 *     profiles/DIGEST.tpi             the index of a link's profile
 *     profiles/DIGEST.baseline        the baseline file of its compiles
 *     latest-profile                  the names of the latest link's index and profile
 *
 * A file that no list refers to is ignored. Any number of processes may read and write one
 * directory. */
#ifndef TP_SUMMARY_STORE_SUMMARY_DIRECTORY_H
#define TP_SUMMARY_STORE_SUMMARY_DIRECTORY_H

#include "summary/store/module_list.h"

/* Writing. */

struct tp_linked_module {
    struct tp_span summaries[TP_STAGE_COUNT]; /* encoded; either may be empty */
};

struct tp_linked_program {
    const char *output;     /* the link's output, as the linker was given it */
    const char *index_path; /* as tp_index_ensure() named it, or NULL without a profile */
    const struct tp_linked_module *modules; /* in any order */
    size_t module_count;
    const char *baseline_path;    /* the baseline file in the cache, or NULL */
    struct tp_span layout_result; /* encoded; empty without --layout */
    const char *profile_path;     /* of the profile that the index was made from, or NULL */
};

/* Records a link, creating `path` if necessary. A failure leaves the previous record intact. */
enum tp_status tp_summary_directory_write(struct tp_arena *arena, const char *path,
                                          const struct tp_linked_program *program,
                                          struct tp_error *err);

/* Reading. */

struct tp_summary_directory {
    const char *path;
    struct tp_listed_program *programs; /* by name */
    size_t program_count;
    struct tp_listed_module *modules; /* of all programs, each once, by name and then hashes */
    size_t module_count;
    const char **errors; /* a message for each list that could not be read */
    size_t error_count;
};

/* Reads the module lists, and keeps the files that they refer to from being removed while `arena`
 * lives. Unless `program` is NULL, it reads only the lists of programs with that name. Fails if no
 * list can be read. */
enum tp_status tp_summary_directory_open(struct tp_arena *arena, const char *path,
                                         const char *program,
                                         struct tp_summary_directory *directory,
                                         struct tp_error *err);

/* The profile of the latest link that had one. A member is NULL if it is unknown. */
struct tp_latest_profile {
    const char *index_name, *file_name;
};

struct tp_latest_profile tp_summary_directory_read_latest_profile(struct tp_arena *arena,
                                                                  const char *path);

/* Fails with the first of `directory->errors`, for callers that need every program. */
enum tp_status tp_summary_directory_check_lists(const struct tp_summary_directory *directory,
                                                struct tp_error *err);

/* A baseline consists of the distinct prelink summaries. */
static inline bool tp_listed_module_is_in_baseline(const struct tp_listed_module *module)
{
    return module->has_distinct_prelink && module->hashes[TP_STAGE_PRELINK];
}

/* A digest of the distinct prelink summaries, which is all that a baseline depends on. */
uint64_t tp_summary_directory_compute_digest(const struct tp_summary_directory *directory);

/* These return a summary, encoded or decoded, that lives as long as `arena`. They require
 * `module->hashes[stage]` to be nonzero. Threads may call them concurrently. */
enum tp_status tp_summary_directory_read(struct tp_arena *arena,
                                         const struct tp_summary_directory *directory,
                                         const struct tp_listed_module *module, enum tp_stage stage,
                                         struct tp_span *bytes, struct tp_error *err);
enum tp_status tp_summary_directory_load(struct tp_arena *arena,
                                         const struct tp_summary_directory *directory,
                                         const struct tp_listed_module *module, enum tp_stage stage,
                                         struct tp_summary **summary, struct tp_error *err);

#endif
