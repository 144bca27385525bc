#include "tools/plugin/interface/layout_index.h"

#include "io/base/count.h"
#include "io/base/hash.h"
#include "io/index/suffix.h"

#include <stdlib.h>

enum {
    FIELD_BYTES = 8,
    ROW_BYTES = 2 * FIELD_BYTES
};

struct named_entry {
    uint64_t guid;
    const struct tp_layout_entry *entry;
};

/* ThinLTO's suffix changes with any edit of the module, so it is no part of the key. */
static uint64_t compute_guid(struct tp_span name)
{
    struct tp_unlinked_name parts = tp_name_remove_link_suffixes(name);
    return tp_guid_compute(parts.original) +
           (parts.clone_suffix.size ? tp_guid_compute(parts.clone_suffix) : 0);
}

static int compare_guids(const void *left, const void *right)
{
    return TP_COMPARE(((const struct named_entry *)left)->guid,
                      ((const struct named_entry *)right)->guid);
}

static struct named_entry *list_names(struct tp_arena *arena, const struct tp_layout_entry *entries,
                                      size_t entry_count, size_t *name_count)
{
    struct named_entry *names = nullptr;
    for (const struct tp_layout_entry *entry = entries; entry < entries + entry_count; entry++)
        for (const char *name = nullptr;
             entry->function.code_hash &&
             (name = tp_recorded_function_get_next_name(&entry->function, name));)
            *TP_PUSH(arena, names, *name_count) =
                (struct named_entry){compute_guid(tp_span_from_string(name)), entry};
    if (names)
        qsort(names, *name_count, sizeof *names, compare_guids);
    return names;
}

/* Leaves out what no backend reads, so that it is in no cache key. */
static struct tp_recorded_function extract_block_counts(struct tp_arena *arena,
                                                        const struct tp_recorded_function *function)
{
    struct tp_recorded_function extract = {.names = {"", 1}, .code_hash = function->code_hash};
    for (uint32_t i = 0; i < function->item_count; i++)
        if (function->items[i].kind == TP_MACHINE_COUNT_BLOCK ||
            function->items[i].kind == TP_MACHINE_COUNT_EDGE)
            *TP_PUSH(arena, extract.items, extract.item_count) = function->items[i];
    return extract;
}

/* Writes the entries from `names` on that have its GUID, and returns their number. */
static size_t write_record(struct tp_buffer *out, const struct named_entry *names,
                           size_t name_count)
{
    struct tp_recorded_function_list list = {};
    bool is_hot = false;
    size_t count = 0;
    for (; count < name_count && names[count].guid == names->guid; count++) {
        is_hot |= names[count].entry->is_hot;
        *TP_PUSH(out->arena, list.items, list.count) =
            extract_block_counts(out->arena, &names[count].entry->function);
    }
    struct tp_buffer *encoded = tp_buffer_new(out->arena);
    tp_recorded_functions_write(encoded, &list);
    tp_buffer_write_uleb(out, is_hot);
    tp_buffer_write_span(out, tp_buffer_get_span(encoded));
    return count;
}

struct tp_span tp_layout_index_encode(struct tp_arena *arena, const struct tp_layout_entry *entries,
                                      size_t entry_count)
{
    size_t name_count = 0;
    const struct named_entry *names = list_names(arena, entries, entry_count, &name_count);
    struct tp_buffer *table = tp_buffer_new(arena), *records = tp_buffer_new(arena);
    for (size_t i = 0; i < name_count;) {
        tp_buffer_write_fixed(table, names[i].guid, FIELD_BYTES);
        tp_buffer_write_fixed(table, records->size, FIELD_BYTES);
        i += write_record(records, names + i, name_count - i);
    }
    struct tp_buffer *out = tp_buffer_new(arena);
    tp_buffer_write_span(out, tp_buffer_get_span(table));
    tp_buffer_write_span(out, tp_buffer_get_span(records));
    return tp_buffer_get_span(out);
}

void tp_layout_index_add_query(struct tp_buffer *queries, struct tp_span name)
{
    tp_buffer_write_fixed(queries, compute_guid(name), FIELD_BYTES);
}

static struct tp_cursor create_cursor(struct tp_span bytes, uint64_t offset)
{
    struct tp_cursor in = tp_cursor_create("the layout index", bytes);
    tp_cursor_read_bytes(&in, offset);
    return in;
}

static int compare_guid_with_row(const void *guid, const void *row)
{
    struct tp_cursor in = create_cursor((struct tp_span){row, ROW_BYTES}, 0);
    uint64_t row_guid = tp_cursor_read_fixed(&in, FIELD_BYTES);
    return TP_COMPARE(*(const uint64_t *)guid, row_guid);
}

/* Sets `*is_hot` if the record is hot, and otherwise leaves it. */
static struct tp_span find_record(struct tp_span index, uint64_t guid, bool *is_hot)
{
    struct tp_cursor in = create_cursor(index, 0);
    struct tp_span table = tp_cursor_read_span(&in);
    struct tp_span records = tp_cursor_read_span(&in);
    const char *row = table.size ? bsearch(&guid, table.data, table.size / ROW_BYTES, ROW_BYTES,
                                           compare_guid_with_row)
                                 : nullptr;
    if (!row)
        return (struct tp_span){};
    in = create_cursor((struct tp_span){row, ROW_BYTES}, FIELD_BYTES);
    in = create_cursor(records, tp_cursor_read_fixed(&in, FIELD_BYTES));
    *is_hot |= tp_cursor_read_uleb(&in) != 0;
    return tp_cursor_read_span(&in);
}

struct tp_layout_slice tp_layout_index_get_slice(struct tp_arena *arena, struct tp_span index,
                                                 struct tp_span queries)
{
    size_t count = index.size ? queries.size / FIELD_BYTES : 0;
    struct tp_span *results = TP_NEW(arena, struct tp_span, count);
    struct tp_cursor in = create_cursor(queries, 0);
    bool is_hot = false;
    for (size_t i = 0; i < count; i++)
        results[i] = find_record(index, tp_cursor_read_fixed(&in, FIELD_BYTES), &is_hot);
    return (struct tp_layout_slice){is_hot ? count : 0, results};
}
