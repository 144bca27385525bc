#include "io/index/access_log.h"

#include "io/base/cursor.h"
#include "io/base/hash.h"

#include <stdlib.h>

struct tp_accessed_entry {
    struct tp_entry entry;
    bool needs_value;
};

struct tp_access_log tp_access_log_create(struct tp_arena *arena, const struct tp_index *index)
{
    return (struct tp_access_log){.arena = arena, .index = index, .entry_indices.arena = arena};
}

/* Returns NULL if the entry is absent. The result is valid until the next call. */
static const struct tp_entry *access_stored_entry(struct tp_access_log *log,
                                                  enum tp_entry_kind kind, uint64_t key,
                                                  bool needs_value)
{
    struct tp_entry entry;
    enum tp_search_result result =
        log->index ? tp_table_find(log->index, kind, key, &entry) : TP_SEARCH_ABSENT;
    log->is_corrupt |= result == TP_SEARCH_CORRUPT;
    if (result != TP_SEARCH_FOUND)
        return nullptr;
    uint32_t *index = tp_map_get_or_insert(&log->entry_indices, tp_hash_add(key, kind));
    if (*index == TP_NONE) {
        *TP_PUSH(log->arena, log->entries, log->entry_count) =
            (struct tp_accessed_entry){.entry = entry};
        *index = log->entry_count - 1;
    }
    log->entries[*index].needs_value |= needs_value;
    return &log->entries[*index].entry;
}

uint64_t tp_view_get_entry_key(uint64_t view, struct tp_entry_id id)
{
    return tp_hash_add(tp_hash_add(id.key, id.kind), view);
}

void tp_access_log_select_view(struct tp_access_log *log, uint64_t job_key)
{
    const struct tp_entry *entry = access_stored_entry(log, TP_ENTRY_JOB_VIEW, job_key, true);
    struct tp_span value = {};
    log->is_corrupt |= entry && !tp_table_get_value(log->index, entry, &value);
    struct tp_cursor in = tp_cursor_create("view", value);
    log->view = tp_cursor_read_fixed(&in, sizeof log->view);
}

/* As access_stored_entry(), but through the log's view. */
static const struct tp_entry *access_entry(struct tp_access_log *log, enum tp_entry_kind kind,
                                           uint64_t key, bool needs_value)
{
    const struct tp_entry_search search = {{kind, key}, needs_value};
    if (log->searches)
        tp_buffer_write_bytes(log->searches, &search, sizeof search);
    if (log->view) {
        uint64_t view_key = tp_view_get_entry_key(log->view, search.id);
        const struct tp_entry *entry =
            access_stored_entry(log, TP_ENTRY_VIEW_VALUE, view_key, needs_value);
        if (entry || access_stored_entry(log, TP_ENTRY_VIEW_ABSENCE, view_key, false))
            return entry;
    }
    return access_stored_entry(log, kind, key, needs_value);
}

bool tp_access_log_has_entry(struct tp_access_log *log, enum tp_entry_kind kind, uint64_t key)
{
    return access_entry(log, kind, key, false) != nullptr;
}

uint64_t tp_access_log_get_digest(struct tp_access_log *log, enum tp_entry_kind kind, uint64_t key)
{
    const struct tp_entry *entry = access_entry(log, kind, key, true);
    return entry ? entry->digest : 0;
}

bool tp_access_log_read_value(struct tp_access_log *log, enum tp_entry_kind kind, uint64_t key,
                              struct tp_span *value)
{
    const struct tp_entry *entry = access_entry(log, kind, key, true);
    bool is_valid = entry && tp_table_get_value(log->index, entry, value);
    log->is_corrupt |= entry && !is_valid;
    return is_valid;
}

static int compare_by_kind_and_key(const void *left, const void *right)
{
    const struct tp_entry *a = &((const struct tp_accessed_entry *)left)->entry;
    const struct tp_entry *b = &((const struct tp_accessed_entry *)right)->entry;
    return a->kind != b->kind ? TP_COMPARE(a->kind, b->kind) : TP_COMPARE(a->key, b->key);
}

struct tp_span tp_access_log_extract_index(const struct tp_access_log *log)
{
    struct tp_arena *scratch = tp_arena_new_child(log->arena);
    struct tp_accessed_entry *entries =
        TP_COPY(scratch, struct tp_accessed_entry, log->entries, log->entry_count);
    qsort(entries, log->entry_count, sizeof *entries, compare_by_kind_and_key);
    struct tp_table_writer writer = tp_table_begin(log->arena, scratch);
    for (uint32_t i = 0; i < log->entry_count; i++) {
        /* A corrupt value is omitted, so reading that record from the result also fails. */
        struct tp_span value;
        if (entries[i].needs_value && tp_table_get_value(log->index, &entries[i].entry, &value))
            tp_buffer_write_bytes(writer.out, value.data, value.size);
        tp_table_add(&writer, entries[i].entry.kind, entries[i].entry.key);
    }
    const struct tp_profile_flags no_flags = {};
    struct tp_span bytes =
        tp_table_finish(&writer, log->index ? &log->index->profile_flags : &no_flags);
    tp_arena_free(scratch);
    return bytes;
}
