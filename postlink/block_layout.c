/* Gives the blocks and edges of a function their recorded counts, has them placed, and splits off
 * those that never ran. */
#include "postlink/block_layout.h"

#include "io/base/map.h"
#include "io/profile/recorded_function.h"
#include "postlink/block_placement.h"
#include "postlink/params.h"

#include <math.h>

struct planner {
    struct tp_arena *arena;
    struct tp_machine_function *function;
    uint32_t code_hash;
    struct tp_span records;
};

static uint64_t get_edge_key(uint32_t source, uint64_t target)
{
    return (uint64_t)source << 32 | (uint32_t)target;
}

static const struct tp_recorded_function *find_record(const struct planner *planner)
{
    struct tp_cursor in = tp_cursor_create("the layout index", planner->records);
    struct tp_recorded_function_list list = tp_recorded_functions_read(planner->arena, &in);
    for (uint32_t i = 0; i < list.count; i++)
        if (list.items[i].code_hash == planner->code_hash)
            return &list.items[i];
    return nullptr;
}

/* A block without code has no address of its own, so the recording names the block after it. */
static uint32_t skip_empty_blocks(const struct tp_machine_function *function, uint32_t index)
{
    while (function->blocks[index].instruction_count == 0 &&
           function->blocks[index].successor_count == 1 &&
           function->blocks[index].successors[0] == index + 1)
        index++;
    return index;
}

/* Adds `count` to the empty blocks from `first` up to `end`, and to their edges. */
static void add_to_empty_blocks(struct tp_machine_function *function, uint32_t first, uint32_t end,
                                double count)
{
    for (uint32_t i = first; i < end; i++) {
        function->blocks[i].count += count;
        function->blocks[i].edge_counts[0] += count;
    }
}

static void reset_counts(const struct planner *planner)
{
    for (uint32_t i = 0; i < planner->function->block_count; i++) {
        struct tp_machine_block *block = &planner->function->blocks[i];
        block->count = 0;
        block->edge_counts = TP_NEW(planner->arena, double, block->successor_count);
    }
}

/* Ignores items that name no block or no edge of the function. */
static void load_counts(const struct planner *planner, const struct tp_recorded_function *record)
{
    struct tp_machine_function *function = planner->function;
    struct tp_map item_indexes = {.arena = planner->arena};
    for (uint32_t i = 0; i < record->item_count; i++) {
        const struct tp_machine_count *item = &record->items[i];
        if (item->kind == TP_MACHINE_COUNT_BLOCK && item->source < function->block_count)
            function->blocks[item->source].count = (double)item->count;
        else if (item->kind == TP_MACHINE_COUNT_EDGE)
            *tp_map_get_or_insert(&item_indexes, get_edge_key(item->source, item->target)) = i;
    }
    uint32_t first_nonempty = skip_empty_blocks(function, 0);
    add_to_empty_blocks(function, 0, first_nonempty, function->blocks[first_nonempty].count);
    for (uint32_t i = 0; i < function->block_count; i++)
        for (uint32_t k = 0; k < function->blocks[i].successor_count; k++) {
            uint32_t successor = function->blocks[i].successors[k];
            uint32_t target = skip_empty_blocks(function, successor);
            uint32_t item_index = tp_map_get(&item_indexes, get_edge_key(i, target));
            if (item_index == TP_NONE)
                continue;
            double count = (double)record->items[item_index].count;
            function->blocks[i].edge_counts[k] += count;
            add_to_empty_blocks(function, successor, target, count);
        }
}

static bool can_split(const struct planner *planner, uint32_t block_index)
{
    return !tp_machine_block_has_run(planner->function, block_index) &&
           !planner->function->blocks[block_index].is_pinned;
}

/* A function's exception table has one base address for all its landing pads. */
static bool can_split_landing_pads(const struct planner *planner)
{
    for (uint32_t i = 0; i < planner->function->block_count; i++)
        if (planner->function->blocks[i].is_landing_pad && !can_split(planner, i))
            return false;
    return true;
}

static void split_cold_blocks(const struct planner *planner)
{
    struct tp_machine_function *function = planner->function;
    bool splits_landing_pads = can_split_landing_pads(planner);
    uint64_t instruction_count = 0;
    for (uint32_t i = 0; i < function->block_count; i++) {
        struct tp_machine_block *block = &function->blocks[i];
        block->is_split = can_split(planner, i) && (splits_landing_pads || !block->is_landing_pad);
        instruction_count += block->is_split ? block->instruction_count : 0;
    }
    for (uint32_t i = 0; i < function->block_count; i++)
        function->blocks[i].is_split &= instruction_count >= tp_postlink_params.min_split_size;
}

static enum tp_status plan_layout(void *context, struct tp_error *err)
{
    struct planner *planner = context;
    const struct tp_recorded_function *record = find_record(planner);
    if (!record)
        return tp_fail(err, TP_NOT_FOUND, "the function has changed since the recording");
    reset_counts(planner);
    load_counts(planner, record);
    /* A copy would make a recording of the result differ from one of the first link. */
    tp_block_placement_plan(planner->arena, planner->function, INFINITY);
    planner->function->alignment_bytes = tp_postlink_params.loop_alignment_bytes;
    split_cold_blocks(planner);
    return TP_OK;
}

enum tp_status tp_block_layout_compute(struct tp_machine_function *function, uint32_t code_hash,
                                       struct tp_span records, struct tp_error *err)
{
    struct planner planner = {tp_arena_new(), function, code_hash, records};
    if (!planner.arena)
        return tp_fail(err, TP_NO_MEMORY, "out of memory; raise the limit");
    enum tp_status status = tp_arena_guard(planner.arena, plan_layout, &planner, err);
    tp_arena_free(planner.arena);
    return status;
}
