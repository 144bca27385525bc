/* A line `B SOURCE TARGET COUNT MISPREDICTIONS` is a taken branch, and `F FIRST LAST COUNT` is a
 * run of instructions. BOLT counts a fall-through only inside such a run, but a traced range ends
 * at every branch, taken or not. So each fall-through out of a range gets a run of its own. */
#include "tools/command/record/bolt_profile.h"

#include "io/base/map.h"
#include "tools/command/record/instruction_info.h"

#include <inttypes.h>

/* The counts of the edges at one instruction. */
struct instruction_flow {
    uint64_t address;
    uint64_t range_start_count, range_end_count, jump_count;
};

struct flow_table {
    struct tp_map indexes; /* by address */
    uint32_t count;
    struct instruction_flow *items;
};

static struct instruction_flow *get_or_add_flow(struct flow_table *table, uint64_t address)
{
    uint32_t *index = tp_map_get_or_insert(&table->indexes, address);
    if (*index == TP_NONE) {
        *index = table->count;
        *TP_PUSH(table->indexes.arena, table->items, table->count) =
            (struct instruction_flow){.address = address};
    }
    return &table->items[*index];
}

static void add_count(uint64_t *sum, uint64_t count)
{
    *sum = tp_count_add(*sum, count);
}

/* BOLT takes an address in no function, such as 0, for another object. */
static void write_edge(struct tp_buffer *out, struct tp_machine_edge edge)
{
    bool is_range = edge.kind == TP_MACHINE_EDGE_RANGE;
    const char *line = tp_arena_printf(
        out->arena, "%c %" PRIx64 " %" PRIx64 " %" PRIu64 "%s\n", is_range ? 'F' : 'B',
        edge.source == UINT64_MAX ? 0 : edge.source, edge.target == UINT64_MAX ? 0 : edge.target,
        edge.count, is_range ? "" : " 0");
    tp_buffer_write_bytes(out, line, strlen(line));
}

/* No more can fall through than the next instruction ran, which excludes calls that do not return.
 */
static void write_fall_through(struct tp_buffer *out, const struct flow_table *table,
                               const struct instruction_flow *flow,
                               const struct tp_object_file *file)
{
    struct tp_instruction_info instruction = tp_instruction_get_info(file, flow->address);
    uint64_t next_address = flow->address + instruction.size_bytes;
    uint32_t next_index = tp_map_get(&table->indexes, next_address);
    if (next_index == TP_NONE || instruction.is_terminator)
        return;
    uint64_t count = TP_MIN(tp_count_subtract(flow->range_end_count, flow->jump_count),
                            table->items[next_index].range_start_count);
    if (count > 0)
        write_edge(out, (struct tp_machine_edge){TP_MACHINE_EDGE_RANGE, flow->address, next_address,
                                                 count});
}

struct tp_span tp_bolt_profile_encode(struct tp_arena *arena,
                                      const struct tp_recorded_object *object,
                                      const struct tp_object_file *file)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    struct flow_table table = {.indexes.arena = arena};
    for (uint32_t i = 0; i < object->edge_count; i++) {
        struct tp_machine_edge edge = object->edges[i];
        write_edge(out, edge);
        if (edge.kind == TP_MACHINE_EDGE_JUMP)
            add_count(&get_or_add_flow(&table, edge.source)->jump_count, edge.count);
        if (edge.kind != TP_MACHINE_EDGE_RANGE)
            continue;
        add_count(&get_or_add_flow(&table, edge.source)->range_start_count, edge.count);
        add_count(&get_or_add_flow(&table, edge.target)->range_end_count, edge.count);
    }
    for (uint32_t i = 0; i < table.count; i++)
        write_fall_through(out, &table, &table.items[i], file);
    return tp_buffer_get_span(out);
}
