#include "io/index/retained_records.h"

#include "io/base/cursor.h"
#include "io/base/hash.h"
#include "io/index/access_log.h"
#include "io/index/record.h"

constexpr size_t CHECKSUM_BYTES = 8;

void tp_retained_records_add(struct tp_retained_records *retained, struct tp_retained_entry entry)
{
    uint32_t *index =
        tp_map_get_or_insert(&retained->index_by_hash, tp_view_get_entry_key(entry.view, entry.id));
    if (*index != TP_NONE)
        return;
    *index = retained->count;
    *TP_PUSH(retained->index_by_hash.arena, retained->entries, retained->count) = entry;
}

struct tp_span tp_retained_records_encode(struct tp_arena *arena,
                                          const struct tp_retained_records *retained)
{
    if (!retained->count)
        return (struct tp_span){};
    struct tp_buffer *section = tp_buffer_new(arena);
    tp_buffer_write_uleb(section, TP_INDEX_VERSION);
    for (uint32_t i = 0; i < retained->count; i++) {
        const struct tp_retained_entry *entry = &retained->entries[i];
        tp_buffer_write_uleb(section, entry->view);
        tp_buffer_write_uleb(section, (2U * entry->id.kind) + entry->is_absent);
        tp_buffer_write_fixed(section, entry->id.key, sizeof entry->id.key);
        tp_buffer_write_span(section, entry->value);
    }
    tp_buffer_write_fixed(section, tp_hash_bytes(0, tp_buffer_get_span(section)), CHECKSUM_BYTES);
    return tp_buffer_get_span(section);
}

static bool is_valid_record(struct tp_arena *arena, uint64_t guid, struct tp_span bytes)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_record record = {};
    bool is_valid = tp_record_decode(scratch, bytes, &record) && record.function.guid == guid;
    tp_arena_free(scratch);
    return is_valid;
}

/* A lookup checks the values of other kinds when it decodes them. */
static bool is_valid_entry(struct tp_arena *arena, const struct tp_retained_entry *entry)
{
    enum tp_entry_kind kind = entry->id.kind;
    if (entry->is_absent)
        return !entry->value.size && (entry->view || kind == TP_ENTRY_RECORD);
    if (kind == TP_ENTRY_RECORD)
        return is_valid_record(arena, entry->id.key, entry->value);
    return entry->view || kind == TP_ENTRY_JOB_VIEW || kind == TP_ENTRY_PRELINK_DIGEST;
}

/* Returns false if the entry is invalid, or is a duplicate. */
static bool decode_entry(struct tp_cursor *in, struct tp_retained_records *retained)
{
    struct tp_retained_entry entry = {.view = tp_cursor_read_uleb(in)};
    uint64_t tag = tp_cursor_read_bounded(in, 2 * (uint64_t)TP_ENTRY_KIND_COUNT);
    entry.id.kind = (enum tp_entry_kind)(tag / 2);
    entry.is_absent = tag % 2;
    entry.id.key = tp_cursor_read_fixed(in, sizeof entry.id.key);
    entry.value = tp_cursor_read_span(in);
    uint32_t previous_count = retained->count;
    if (!in->failed && is_valid_entry(retained->index_by_hash.arena, &entry))
        tp_retained_records_add(retained, entry);
    return retained->count > previous_count;
}

enum tp_status tp_retained_records_decode(struct tp_arena *arena, struct tp_input section,
                                          struct tp_retained_records *retained,
                                          struct tp_error *err)
{
    *retained = (struct tp_retained_records){.index_by_hash.arena = arena};
    struct tp_cursor in = tp_cursor_create(section.name, section.bytes);
    if (!section.bytes.size || tp_cursor_read_uleb(&in) != TP_INDEX_VERSION)
        return TP_OK;
    bool is_valid = true;
    while (is_valid && tp_cursor_get_remaining(&in) > CHECKSUM_BYTES)
        is_valid = decode_entry(&in, retained);
    uint64_t checksum = tp_hash_bytes(0, (struct tp_span){section.bytes.data, in.pos});
    if (is_valid && tp_cursor_read_fixed(&in, CHECKSUM_BYTES) == checksum)
        return TP_OK;
    return tp_fail(err, TP_CORRUPT,
                   "%s: the section of retained records is corrupt at or before its byte %zu; copy "
                   "the profile again, or use the recording that it was refreshed to",
                   section.name, in.pos);
}

const struct tp_span *tp_retained_records_find(const struct tp_retained_records *retained,
                                               uint64_t guid)
{
    const struct tp_entry_id id = {TP_ENTRY_RECORD, guid};
    uint32_t index = retained->count
                         ? tp_map_get(&retained->index_by_hash, tp_view_get_entry_key(0, id))
                         : TP_NONE;
    return index == TP_NONE ? nullptr : &retained->entries[index].value;
}

void tp_retained_records_write(const struct tp_retained_records *retained,
                               struct tp_table_writer *writer)
{
    for (uint32_t i = 0; i < retained->count; i++) {
        const struct tp_retained_entry *entry = &retained->entries[i];
        if (!entry->view && entry->id.kind == TP_ENTRY_RECORD)
            continue;
        tp_buffer_write_bytes(writer->out, entry->value.data, entry->value.size);
        if (entry->view)
            tp_table_add(writer, entry->is_absent ? TP_ENTRY_VIEW_ABSENCE : TP_ENTRY_VIEW_VALUE,
                         tp_view_get_entry_key(entry->view, entry->id));
        else
            tp_table_add(writer, entry->id.kind, entry->id.key);
    }
}
