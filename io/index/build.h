/* Builds an index from a profile, opens one, and lists its records. docs/internals/index-format.md
 * describes the index. An open index lives as long as its arena, and threads may share it.
 *
 * Building fails with TP_CORRUPT, TP_UNSUPPORTED or TP_TOO_LARGE for a profile or remapping file
 * that cannot be read, and with TP_NOT_FOUND or TP_IO for a file that cannot be accessed.
 *
 * This header is installed, so it must compile as C17 and as C++. */
#ifndef TP_IO_INDEX_BUILD_H
#define TP_IO_INDEX_BUILD_H

#include "io/base/file.h"
#include "io/index/lookup.h"

/* Indexes a profile in any format. `remapping` is an LLVM symbol remapping file, or NULL. `*bytes`
 * live as long as `arena`, and borrow nothing. */
enum tp_status tp_index_build(struct tp_arena *arena, struct tp_input profile,
                              const struct tp_input *remapping, struct tp_span *bytes,
                              struct tp_error *err);

/* Like tp_index_open(), for bytes that outlive the index. */
enum tp_status tp_index_open_memory(struct tp_arena *arena, struct tp_input input,
                                    const struct tp_index **index, struct tp_error *err);

/* Builds and opens an index in memory, for a program that reads a profile once. `remapping_path`
 * may be NULL. */
enum tp_status tp_index_load(struct tp_arena *arena, const char *profile_path,
                             const char *remapping_path, const struct tp_index **index,
                             struct tp_error *err);

enum {
    TP_INDEX_DIGEST_DIGITS = 32
};

struct tp_index_file {
    const char *path; /* CACHE_DIRECTORY/index/DIGEST.tpi */
    /* In hexadecimal: of the profile's and the remapping file's contents, and the index version. */
    char digest[TP_INDEX_DIGEST_DIGITS + 1];
    struct tp_profile_flags profile_flags;
    const struct tp_index *index; /* open, which protects the file from eviction */
};

/* Finds the profile's index under `cache_directory`, and builds it if it is absent or corrupt. Of
 * several processes that call this concurrently, one builds it. Once it exists, the time does not
 * depend on the profile's size. `remapping_path` may be NULL. `*result` lives as long as `arena`.
 */
enum tp_status tp_index_ensure(struct tp_arena *arena, const char *profile_path,
                               const char *remapping_path, const char *cache_directory,
                               struct tp_index_file *result, struct tp_error *err);

/* Returns the index that tp_index_ensure() has cached for these files as they are now, or NULL. It
 * reads neither file, and writes nothing. */
const struct tp_index *tp_index_find_cached(struct tp_arena *arena, const char *profile_path,
                                            const char *remapping_path,
                                            const char *cache_directory);

/* A record without its samples, which tp_lookup_get_record() returns. */
struct tp_record_info {
    struct tp_function_id function;
    struct tp_span name;
    uint64_t self_samples;
};

struct tp_record_table {
    struct tp_record_info *records; /* by GUID */
    uint32_t record_count;
    uint64_t total_samples; /* the sum of their `self_samples` */
};

/* Lists every record, in time proportional to the index's size. `index` may be NULL. The table
 * lives as long as `arena`, and its names as long as `index`. Fails with TP_CORRUPT. */
enum tp_status tp_index_list_records(struct tp_arena *arena, const struct tp_index *index,
                                     struct tp_record_table *table, struct tp_error *err);

#endif
