/* The index's container: a hash table on disk, from a kind and a 64-bit key to bytes. A search
 * reads one bucket and one value, and verifies both checksums. An open index is immutable, so any
 * number of threads may search it. See docs/internals/index-format.md. */
#ifndef TP_IO_INDEX_TABLE_H
#define TP_IO_INDEX_TABLE_H

#include "io/base/buffer.h"
#include "io/base/file.h"
#include "io/index/spill_file.h"
#include "io/profile/profile_types.h"

enum {
    /* Increment it whenever a profile's entries would differ, in their encoding or their meaning.
     * Stored summaries contain their build's index, so every earlier version must stay readable. */
    TP_INDEX_VERSION = 3
};

/* These values are stored. name_tables.h describes the kinds whose value is a name group. */
enum tp_entry_kind {
    TP_ENTRY_RECORD,     /* by GUID */
    TP_ENTRY_THRESHOLDS, /* key 0 */
    TP_ENTRY_REMAPPING,  /* key 0: the remapping file */
    TP_ENTRY_KNOWN_COLD, /* by canonical GUID; no value */
    TP_ENTRY_SUFFIXED,
    TP_ENTRY_UNIQ,
    TP_ENTRY_REMAPPED,
    TP_ENTRY_BASE_NAME,
    TP_ENTRY_SCOPED_NAME,
    TP_ENTRY_INLINED_ONLY, /* by GUID; no value. Since version 2. */
    TP_ENTRY_CALLERS,      /* since version 2 */
    TP_ENTRY_PROVENANCE,   /* key 0; since version 3 */
    TP_ENTRY_CALL_CONTEXT, /* by the key that its caller's record has; since version 3 */
    TP_ENTRY_TOKEN_KEY,    /* since version 3 */
    TP_ENTRY_VERSION,      /* by the hash of a version token; no value. Since version 3. */
    /* These are from retained_records.h; since version 3. */
    TP_ENTRY_JOB_VIEW,       /* by job key: the number of its view, in 8 bytes */
    TP_ENTRY_VIEW_VALUE,     /* by tp_view_get_entry_key() */
    TP_ENTRY_VIEW_ABSENCE,   /* likewise; no value */
    TP_ENTRY_PRELINK_DIGEST, /* by the digest of a record in a compile's view; no value */
    TP_ENTRY_KIND_COUNT
};

struct tp_entry_id {
    enum tp_entry_kind kind;
    uint64_t key;
};

struct tp_entry {
    uint64_t key;
    uint64_t offset, size_bytes, digest; /* of the value; the digest is never 0 */
    enum tp_entry_kind kind;
};

struct tp_index {
    struct tp_input file;
    struct tp_profile_flags profile_flags;
    uint64_t bucket_count, directory_offset;
};

enum tp_search_result {
    TP_SEARCH_ABSENT,
    TP_SEARCH_FOUND,
    TP_SEARCH_CORRUPT
};

/* Reads and verifies the header. `*index` lives as long as `arena`, and borrows `input.bytes`. */
enum tp_status tp_table_open(struct tp_arena *arena, struct tp_input input,
                             const struct tp_index **index, struct tp_error *err);

enum tp_search_result tp_table_find(const struct tp_index *index, enum tp_entry_kind kind,
                                    uint64_t key, struct tp_entry *entry);

/* Returns false if the value is corrupt. `*value` borrows from the index. */
bool tp_table_get_value(const struct tp_index *index, const struct tp_entry *entry,
                        struct tp_span *value);

/* Verifies every bucket and value, and calls `visit`, which may be NULL, for each entry. Returns
 * false, and stops, if any is corrupt or if `visit` returns false. */
bool tp_table_visit_entries(const struct tp_index *index,
                            bool (*visit)(void *context, enum tp_entry_kind kind,
                                          struct tp_span value),
                            void *context);

/* Reports that the index `name` is corrupt. */
enum tp_status tp_table_fail_corrupt(const char *name, struct tp_error *err);

/* The flags as the header stores them. */
uint64_t tp_profile_flags_pack(const struct tp_profile_flags *flags);

struct tp_table_writer {
    struct tp_buffer *out; /* the caller appends each value here */
    /* NULL, or set by the caller before the first entry. `out` is then flushed to it, so that the
     * values are not all held in memory. */
    struct tp_file_writer *file;
    struct tp_spill_file *spill; /* as `file`, for `entries` */
    uint64_t flushed_bytes;
    size_t value_start;        /* in `out` */
    struct tp_buffer *entries; /* encoded, in the order in which they were added */
    uint64_t entry_count;
};

/* The table will live as long as `arena`. `scratch` may be released once it is finished. */
struct tp_table_writer tp_table_begin(struct tp_arena *arena, struct tp_arena *scratch);

/* Adds an entry whose value is what was appended to `out` since the previous entry. */
void tp_table_add(struct tp_table_writer *writer, enum tp_entry_kind kind, uint64_t key);

/* Returns the table's bytes, or an empty span if they have all been written to `file`. */
struct tp_span tp_table_finish(struct tp_table_writer *writer,
                               const struct tp_profile_flags *flags);

#endif
