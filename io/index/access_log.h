/* Reads an index's entries on behalf of one lookup, and records which ones it read. Every result of
 * the lookup follows from these entries and from the absence of others, so an index that contains
 * only them gives the same results. A log belongs to one thread. */
#ifndef TP_IO_INDEX_ACCESS_LOG_H
#define TP_IO_INDEX_ACCESS_LOG_H

#include "io/base/map.h"
#include "io/index/remap.h"
#include "io/index/table.h"

struct tp_accessed_entry;

struct tp_entry_search {
    struct tp_entry_id id;
    bool needs_value;
};

struct tp_access_log {
    struct tp_arena *arena;
    const struct tp_index *index; /* NULL is an empty index */
    bool is_corrupt;              /* an entry was corrupt, and was treated as absent */
    struct tp_map entry_indices;  /* by the hash of key and kind */
    struct tp_accessed_entry *entries;
    uint32_t entry_count;
    struct tp_remapping *remapping; /* the index's remapping file, parsed on first use */
    uint64_t view; /* 0, or the view whose entries take precedence; see retained_records.h */
    /* NULL, or set by the caller: it receives a struct tp_entry_search for each search, whether or
     * not the entry exists. */
    struct tp_buffer *searches;
};

/* The log allocates from `arena`. `index` may be NULL. */
struct tp_access_log tp_access_log_create(struct tp_arena *arena, const struct tp_index *index);

/* The key under which an index stores the entry `id` of `view`. */
uint64_t tp_view_get_entry_key(uint64_t view, struct tp_entry_id id);

/* Sets `view` to that of the compile or backend `job_key`, or to 0 if it has none. */
void tp_access_log_select_view(struct tp_access_log *log, uint64_t job_key);

/* Whether the entry exists. An extracted index then contains the entry without its value. */
bool tp_access_log_has_entry(struct tp_access_log *log, enum tp_entry_kind kind, uint64_t key);

/* The digest of the entry's value, or 0 if the entry is absent. The value is not read. */
uint64_t tp_access_log_get_digest(struct tp_access_log *log, enum tp_entry_kind kind, uint64_t key);

/* Returns false if the entry is absent or corrupt. `value` lives as long as the index. */
bool tp_access_log_read_value(struct tp_access_log *log, enum tp_entry_kind kind, uint64_t key,
                              struct tp_span *value);

/* The bytes of an index with only the logged entries. They live as long as the log's arena. */
struct tp_span tp_access_log_extract_index(const struct tp_access_log *log);

#endif
