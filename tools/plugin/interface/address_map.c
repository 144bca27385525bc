/* Reads what AsmPrinter::emitBBAddrMapSection() of LLVM 22 writes for a 64-bit target. */
#include "tools/plugin/interface/address_map.h"

#include "io/base/cursor.h"

enum {
    MAP_VERSION = 5,
    FEATURE_MULTIPLE_RANGES = 1 << 3,
    FEATURE_CALL_OFFSETS = 1 << 5,
    BLOCK_CAN_FALL_THROUGH = 1 << 3,
    BLOCK_MIN_BYTES = 4,
    RANGE_MIN_BYTES = 9,
};

struct map_reader {
    struct tp_arena *scratch;
    struct tp_cursor in;
    uint64_t features;
    uint32_t block_count;
    struct tp_address_map_block *blocks;
};

/* Each offset is relative to the previous one. Leaves the block's id in `index`. */
static struct tp_address_map_block read_block(struct map_reader *reader, uint64_t previous_end)
{
    struct tp_cursor *in = &reader->in;
    struct tp_address_map_block block = {.index = (uint32_t)tp_cursor_read_uleb(in)};
    block.start = block.end = previous_end + tp_cursor_read_uleb(in);
    size_t call_count = reader->features & FEATURE_CALL_OFFSETS ? tp_cursor_read_count(in, 1) : 0;
    for (size_t i = 0; i <= call_count; i++)
        block.end += tp_cursor_read_uleb(in);
    block.can_fall_through = tp_cursor_read_uleb(in) & BLOCK_CAN_FALL_THROUGH;
    in->failed |= block.end < block.start;
    return block;
}

static void read_range(struct map_reader *reader)
{
    uint64_t address = tp_cursor_read_fixed(&reader->in, sizeof address);
    for (size_t count = tp_cursor_read_count(&reader->in, BLOCK_MIN_BYTES); count; count--) {
        struct tp_address_map_block block = read_block(reader, address);
        *TP_PUSH(reader->scratch, reader->blocks, reader->block_count) = block;
        address = block.end;
    }
}

static bool read_function(struct map_reader *reader)
{
    struct tp_cursor *in = &reader->in;
    uint64_t version = tp_cursor_read_fixed(in, 1);
    reader->features = tp_cursor_read_fixed(in, 2);
    if (version != MAP_VERSION ||
        reader->features & ~(uint64_t)(FEATURE_MULTIPLE_RANGES | FEATURE_CALL_OFFSETS))
        return false;
    tp_arena_reset(reader->scratch);
    reader->blocks = nullptr;
    reader->block_count = 0;
    size_t range_count =
        reader->features & FEATURE_MULTIPLE_RANGES ? tp_cursor_read_count(in, RANGE_MIN_BYTES) : 1;
    for (size_t i = 0; i < range_count; i++)
        read_range(reader);
    return !in->failed;
}

void tp_address_map_visit(struct tp_arena *arena, struct tp_span section,
                          void (*visit)(void *context, const struct tp_address_map_entry *function),
                          void *context)
{
    struct map_reader reader = {.scratch = tp_arena_new_child(arena),
                                .in = tp_cursor_create(TP_ADDRESS_MAP_SECTION, section)};
    while (read_function(&reader)) {
        uint32_t entry_id = reader.block_count ? reader.blocks[0].index : 0;
        if (!(entry_id & TP_ENTRY_ID_TAG))
            continue;
        reader.blocks[0].index = 0;
        visit(context, &(struct tp_address_map_entry){entry_id & TP_ENTRY_ID_HASH_MASK,
                                                      entry_id & TP_ENTRY_ID_LAID_OUT,
                                                      reader.block_count, reader.blocks});
    }
    tp_arena_free(reader.scratch);
}
