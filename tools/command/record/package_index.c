/* The header is followed by a hash table of unit ids, a parallel table of row numbers from 1, the
 * section id of each column, the rows of offsets, and the rows of sizes. */
#include "tools/command/record/package_index.h"

#include "io/base/cursor.h"

enum {
    WORD_BYTES = 4,
    ID_BYTES = 8,
    MAX_COLUMN_COUNT = 64 /* DWARF defines 8; the limit keeps sizes from overflowing */
};

struct package_index {
    uint64_t column_count, unit_count, slot_count;
    struct tp_span unit_ids, row_numbers, section_ids, offsets, sizes;
};

/* Returns 0 if `table` has no such item. */
static uint64_t read_item(struct tp_span table, uint64_t item_index, size_t item_bytes)
{
    struct tp_cursor in = tp_cursor_create("", table);
    tp_cursor_read_bytes(&in, item_index * item_bytes);
    return tp_cursor_read_fixed(&in, item_bytes);
}

static bool decode_index(struct tp_span bytes, struct package_index *index)
{
    struct tp_cursor in = tp_cursor_create("", bytes);
    uint64_t version = tp_cursor_read_fixed(&in, WORD_BYTES);
    index->column_count = tp_cursor_read_fixed(&in, WORD_BYTES);
    index->unit_count = tp_cursor_read_fixed(&in, WORD_BYTES);
    index->slot_count = tp_cursor_read_fixed(&in, WORD_BYTES);
    if ((version != 2 && version != 5) || index->column_count > MAX_COLUMN_COUNT)
        return false;
    uint64_t row_bytes = index->column_count * WORD_BYTES;
    index->unit_ids = tp_cursor_read_bytes(&in, index->slot_count * ID_BYTES);
    index->row_numbers = tp_cursor_read_bytes(&in, index->slot_count * WORD_BYTES);
    index->section_ids = tp_cursor_read_bytes(&in, row_bytes);
    index->offsets = tp_cursor_read_bytes(&in, index->unit_count * row_bytes);
    index->sizes = tp_cursor_read_bytes(&in, index->unit_count * row_bytes);
    return !in.failed;
}

/* Returns 0 if the unit is absent. The table uses double hashing with the two halves of the id. */
static uint64_t find_row_number(const struct package_index *index, uint64_t unit_id)
{
    for (uint64_t probe = 0; probe < index->slot_count; probe++) {
        uint64_t slot = (unit_id + probe * (unit_id >> 32 | 1)) & (index->slot_count - 1);
        uint64_t row_number = read_item(index->row_numbers, slot, WORD_BYTES);
        if (row_number == 0 || read_item(index->unit_ids, slot, ID_BYTES) == unit_id)
            return row_number;
    }
    return 0;
}

struct tp_span tp_package_index_find(struct tp_span index_bytes, uint64_t unit_id,
                                     uint32_t section_id, struct tp_span section)
{
    struct package_index index;
    uint64_t row_number = decode_index(index_bytes, &index) ? find_row_number(&index, unit_id) : 0;
    for (uint64_t column = 0; row_number != 0 && column < index.column_count; column++) {
        if (read_item(index.section_ids, column, WORD_BYTES) != section_id)
            continue;
        uint64_t cell = (row_number - 1) * index.column_count + column;
        struct tp_cursor in = tp_cursor_create("", section);
        tp_cursor_read_bytes(&in, read_item(index.offsets, cell, WORD_BYTES));
        return tp_cursor_read_bytes(&in, read_item(index.sizes, cell, WORD_BYTES));
    }
    return (struct tp_span){};
}
