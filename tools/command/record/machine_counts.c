/* A function that the address map lacks is treated as one block. No event marks a fall-through, so
 * its count is that of the block's last instruction, less the jumps from there. */
#include "tools/command/record/machine_counts.h"

#include "io/base/hash.h"
#include "tools/command/record/instruction_info.h"
#include "tools/command/record/location_counts.h"
#include "tools/plugin/interface/address_map.h"

#include <math.h>
#include <stdlib.h>

struct counted_block {
    struct tp_address_map_block range; /* never empty */
    uint32_t function_index;
    double count, fall_through_count;
};

struct counter {
    struct tp_arena *arena; /* the section's */
    const struct tp_code_map *map;
    struct tp_recorded_function_list *functions;
    struct tp_map function_indexes; /* by block address, so a cold part's symbol is found too */
    uint32_t block_count;
    struct counted_block *blocks;
};

static void add_item(struct counter *counter, uint32_t function_index, struct tp_machine_count item,
                     double count)
{
    struct tp_recorded_function *function = &counter->functions->items[function_index];
    item.count = tp_execution_count_round(count);
    if (item.count)
        *TP_PUSH(counter->arena, function->items, function->item_count) = item;
}

static void add_edge(struct counter *counter, const struct counted_block *source,
                     const struct counted_block *target, double count)
{
    if (counter->functions->items[source->function_index].code_hash)
        add_item(counter, source->function_index,
                 (struct tp_machine_count){TP_MACHINE_COUNT_EDGE, source->range.index,
                                           target->range.index, 0},
                 count);
}

/* `last` is the last of the symbols at its address. */
static struct tp_span list_names(const struct counter *counter, const struct tp_symbol *last)
{
    const struct tp_symbol *symbol = last;
    while (symbol > counter->map->file->functions && symbol[-1].address == last->address)
        symbol--;
    struct tp_buffer *names = tp_buffer_new(counter->map->arena);
    for (; symbol <= last; symbol++)
        tp_buffer_write_bytes(names, symbol->name, strlen(symbol->name) + 1);
    return (struct tp_span){TP_COPY(counter->arena, char, names->data, names->size), names->size};
}

static void add_block(struct counter *counter, uint32_t function_index,
                      struct tp_address_map_block range)
{
    const struct tp_address_counts *counts = counter->map->counts;
    struct tp_recorded_function *function = &counter->functions->items[function_index];
    struct tp_interval_totals totals = tp_address_counts_get_totals(counts, range.start, range.end);
    *TP_PUSH(counter->map->arena, counter->blocks, counter->block_count) = (struct counted_block){
        range, function_index, totals.max_count, tp_address_counts_get(counts, range.end - 1)};
    *tp_map_get_or_insert(&counter->function_indexes, range.start) = function_index;
    if (totals.max_count > 0)
        function->executed_size_bytes += (uint32_t)(range.end - range.start);
    add_item(counter, function_index, (struct tp_machine_count){.kind = TP_MACHINE_COUNT_BYTES},
             totals.byte_executions);
    if (function->code_hash)
        add_item(counter, function_index,
                 (struct tp_machine_count){.kind = TP_MACHINE_COUNT_BLOCK, .source = range.index},
                 totals.max_count);
}

static bool has_run(const struct counter *counter, const struct tp_address_map_entry *function)
{
    for (uint32_t i = 0; i < function->block_count; i++)
        if (tp_address_counts_has_any(counter->map->counts, function->blocks[i].start,
                                      function->blocks[i].end))
            return true;
    return false;
}

/* The map may also have functions that the linker discarded or folded. */
static void add_function(void *context, const struct tp_address_map_entry *function)
{
    struct counter *counter = context;
    uint64_t address = function->blocks[0].start;
    const struct tp_symbol *symbol = tp_object_file_find_function(counter->map->file, address);
    if (!symbol || symbol->address != address || !has_run(counter, function) ||
        tp_map_get(&counter->function_indexes, address) != TP_NONE)
        return;
    uint32_t function_index = counter->functions->count;
    *TP_PUSH(counter->arena, counter->functions->items, counter->functions->count) =
        (struct tp_recorded_function){.names = list_names(counter, symbol),
                                      .code_hash = function->code_hash};
    for (uint32_t i = 0; i < function->block_count; i++)
        if (function->blocks[i].start < function->blocks[i].end)
            add_block(counter, function_index, function->blocks[i]);
}

static void add_unmapped_functions(struct counter *counter)
{
    const struct tp_object_file *file = counter->map->file;
    for (uint32_t i = 0; i < file->function_count; i++) {
        const struct tp_symbol *symbol = &file->functions[i];
        struct tp_address_map_block body = {.start = symbol->address,
                                            .end = symbol->address + symbol->size_bytes};
        add_function(counter, &(struct tp_address_map_entry){.block_count = 1, .blocks = &body});
    }
}

static int compare_blocks(const void *left, const void *right)
{
    const struct counted_block *a = left, *b = right;
    return a->range.start != b->range.start ? TP_COMPARE(a->range.start, b->range.start)
                                            : TP_COMPARE(a->function_index, b->function_index);
}

static int compare_address_with_block(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct counted_block *block = item;
    return address < block->range.start ? -1 : address >= block->range.end;
}

static struct counted_block *find_block(const struct counter *counter, uint64_t address)
{
    return bsearch(&address, counter->blocks, counter->block_count, sizeof *counter->blocks,
                   compare_address_with_block);
}

static void add_branch(struct counter *counter, const struct tp_event *event)
{
    struct counted_block *source = find_block(counter, event->address);
    const struct counted_block *target = find_block(counter, event->operand);
    if (source && event->kind == TP_EVENT_JUMP &&
        event->address + tp_instruction_get_info(counter->map->file, event->address).size_bytes ==
            source->range.end)
        source->fall_through_count -= event->count;
    if (!source || !target || target->range.start != event->operand)
        return;
    if (source->function_index != target->function_index) {
        const char *callee = counter->functions->items[target->function_index].names.data;
        add_item(counter, source->function_index,
                 (struct tp_machine_count){.kind = TP_MACHINE_COUNT_CALL,
                                           .target = tp_guid_compute(tp_span_from_string(callee))},
                 event->count);
    } else if (event->kind == TP_EVENT_JUMP) {
        add_edge(counter, source, target, event->count);
    }
}

static void add_fall_throughs(struct counter *counter)
{
    for (uint32_t i = 0; i + 1 < counter->block_count; i++) {
        const struct counted_block *block = &counter->blocks[i], *next = block + 1;
        if (block->range.can_fall_through && block->function_index == next->function_index)
            add_edge(counter, block, next, fmin(block->fall_through_count, next->count));
    }
}

void tp_machine_counts_add(struct tp_recording_section *section,
                           struct tp_recorded_function_list *functions,
                           const struct tp_code_map *map, const struct tp_event *events,
                           size_t event_count)
{
    struct counter counter = {.arena = section->arena,
                              .map = map,
                              .functions = functions,
                              .function_indexes.arena = map->arena};
    if (section->method != TP_RECORDING_ADDRESS_SAMPLES)
        tp_address_map_visit(map->arena, map->file->address_map, add_function, &counter);
    add_unmapped_functions(&counter);
    if (counter.block_count == 0)
        return;
    qsort(counter.blocks, counter.block_count, sizeof *counter.blocks, compare_blocks);
    for (size_t i = 0; i < event_count; i++)
        if (events[i].kind == TP_EVENT_JUMP || events[i].kind == TP_EVENT_CALL)
            add_branch(&counter, &events[i]);
    add_fall_throughs(&counter);
}
