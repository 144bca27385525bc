/* The decoders of the layout relink: the address map, the layout index, a function's counts and the
 * result of a link. Any counts must give a permutation that starts with the entry block. */
#include "postlink/block_layout.h"
#include "tests/support/fuzzing.h"
#include "tools/command/launcher/layout_result.h"
#include "tools/plugin/interface/address_map.h"
#include "tools/plugin/interface/layout_index.h"

#include <assert.h>

static void check_entry(void *, const struct tp_address_map_entry *entry)
{
    assert(entry->block_count > 0 && entry->blocks[0].index == 0);
    for (uint32_t i = 0; i < entry->block_count; i++)
        assert(entry->blocks[i].start <= entry->blocks[i].end);
}

static void reverse_nodes(const struct tp_weighted_graph *graph, uint64_t *order)
{
    for (size_t i = 0; i < graph->node_count; i++)
        order[i] = i ? graph->node_count - i : 0;
}

static void lay_out_loop(struct tp_span records, struct tp_error *err)
{
    struct tp_machine_block blocks[] = {
        {.instruction_count = 2, .successor_count = 2, .successors = (uint32_t[]){1, 3}},
        {.instruction_count = 0, .successor_count = 1, .successors = (uint32_t[]){2}},
        {.instruction_count = 5, .successor_count = 2, .successors = (uint32_t[]){2, 3}},
        {.instruction_count = 99}};
    struct tp_machine_function function = {
        .block_count = 4, .blocks = blocks, .order_nodes = reverse_nodes};
    if (tp_block_layout_compute(&function, 1, records, err))
        return;
    unsigned positions = 0;
    for (uint32_t i = 0; i < function.block_count; i++)
        positions |= 1U << blocks[i].position;
    assert(positions == 0b1111 && blocks[0].position == 0 && !blocks[0].is_split);
}

static void decode_input(struct tp_arena *arena, struct tp_span input, struct tp_error *err)
{
    tp_address_map_visit(arena, input, check_entry, nullptr);
    struct tp_buffer *queries = tp_buffer_new(arena);
    tp_layout_index_add_query(queries, tp_span_from_string("f"));
    tp_buffer_write_bytes(queries, input.data, input.size);
    struct tp_layout_slice slice =
        tp_layout_index_get_slice(arena, input, tp_buffer_get_span(queries));
    lay_out_loop(slice.count ? slice.results[0] : input, err);
    struct tp_layout_result result;
    if (tp_layout_result_decode(arena, (struct tp_input){"input", input}, &result, err) == TP_OK)
        tp_layout_result_get_totals(&result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, decode_input);
}
