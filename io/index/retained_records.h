/* Entries of the index that `thinprof refresh` holds back, although the samples would give others.
 *
 * A refreshed profile carries them in a section that LLVM skips. There are two kinds:
 * - A function's record sums its inlined instances in all other functions, so updating one of those
 *   would rebuild every module that uses it. Its earlier record then replaces it for all readers.
 * - A view is the part of an earlier index that some compiles and backends have read. They read it
 *   in place of the current entries, and so stay cached.
 * docs/internals/index-format.md specifies the section. */
#ifndef TP_IO_INDEX_RETAINED_RECORDS_H
#define TP_IO_INDEX_RETAINED_RECORDS_H

#include "io/base/map.h"
#include "io/index/table.h"

struct tp_retained_entry {
    /* 0 for all readers. The kind is then TP_ENTRY_RECORD, TP_ENTRY_JOB_VIEW or
     * TP_ENTRY_PRELINK_DIGEST. */
    uint64_t view;
    struct tp_entry_id id;
    bool is_absent; /* the earlier index had no such entry */
    struct tp_span value;
};

/* It lives as long as the arena of `index_by_hash`. */
struct tp_retained_records {
    struct tp_map index_by_hash;
    uint32_t count;
    struct tp_retained_entry *entries;
};

/* Does nothing if `retained` has an entry with the same view and id. The value is not copied. */
void tp_retained_records_add(struct tp_retained_records *retained, struct tp_retained_entry entry);

/* Returns the section, which is empty if there are no entries. */
struct tp_span tp_retained_records_encode(struct tp_arena *arena,
                                          const struct tp_retained_records *retained);

/* The entries borrow from `section`. One for another version of the index yields none, since
 * no cached object can depend on them. Fails with TP_CORRUPT. */
enum tp_status tp_retained_records_decode(struct tp_arena *arena, struct tp_input section,
                                          struct tp_retained_records *retained,
                                          struct tp_error *err);

/* Returns the value that replaces the record of `guid` for all readers, or NULL if there is none.
 * An empty value stands for no record. */
const struct tp_span *tp_retained_records_find(const struct tp_retained_records *retained,
                                               uint64_t guid);

/* Adds the entries that tp_retained_records_find() does not return. */
void tp_retained_records_write(const struct tp_retained_records *retained,
                               struct tp_table_writer *writer);

#endif
