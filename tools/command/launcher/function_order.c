/* Call-chain clustering (Ottoni and Maher, CGO 2017). From the hottest function down, each one's
 * cluster is appended to that of its most frequent caller. The clusters are then sorted by density,
 * which is executed bytes over size. */
#include "tools/command/launcher/function_order.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "postlink/params.h"

#include <stdlib.h>

struct node {
    uint32_t caller; /* the most frequent one, or TP_NONE */
    uint64_t call_count;
    uint32_t leader, next; /* toward the first node of its cluster; the next node, or TP_NONE */
    /* These describe the cluster, and are valid in its leader. */
    uint32_t last;
    double executed_bytes, size_bytes;
};

static struct node *create_nodes(struct tp_arena *arena, const struct tp_layout_entry *entries,
                                 uint32_t count)
{
    struct node *nodes = TP_NEW(arena, struct node, count);
    for (uint32_t i = 0; i < count; i++)
        nodes[i] = (struct node){
            .caller = TP_NONE,
            .leader = i,
            .next = TP_NONE,
            .last = i,
            .executed_bytes = (double)tp_recorded_function_get_executed_bytes(&entries[i].function),
            .size_bytes = TP_MAX(entries[i].function.executed_size_bytes, 1)};
    return nodes;
}

static void find_callers(struct tp_arena *arena, const struct tp_layout_entry *entries,
                         uint32_t count, struct node *nodes)
{
    struct tp_map indexes = {.arena = arena};
    for (uint32_t i = count; i-- > 0;) /* of several with one name, the hottest is kept */
        *tp_map_get_or_insert(
            &indexes, tp_guid_compute(tp_span_from_string(entries[i].function.names.data))) = i;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < entries[i].function.item_count; k++) {
            const struct tp_machine_count *item = &entries[i].function.items[k];
            uint32_t callee =
                item->kind == TP_MACHINE_COUNT_CALL ? tp_map_get(&indexes, item->target) : TP_NONE;
            if (callee != TP_NONE && item->count > nodes[callee].call_count) {
                nodes[callee].caller = i;
                nodes[callee].call_count = item->count;
            }
        }
}

static uint32_t find_leader(struct node *nodes, uint32_t index)
{
    while (nodes[index].leader != index)
        index = nodes[index].leader = nodes[nodes[index].leader].leader;
    return index;
}

static double get_density(const struct node *leader)
{
    return leader->executed_bytes / leader->size_bytes;
}

static bool should_merge(const struct node *first, const struct node *second)
{
    const struct tp_postlink_params *params = &tp_postlink_params;
    double size_bytes = first->size_bytes + second->size_bytes;
    double density = (first->executed_bytes + second->executed_bytes) / size_bytes;
    return first != second && size_bytes <= params->max_cluster_size_bytes &&
           density * params->max_density_loss >= TP_MAX(get_density(first), get_density(second));
}

/* `index` still leads its cluster, since only this call appends that cluster to another. */
static void append_to_caller(struct node *nodes, uint32_t index)
{
    uint32_t leader = find_leader(nodes, nodes[index].caller);
    struct node *first = &nodes[leader], *second = &nodes[index];
    if (!should_merge(first, second))
        return;
    second->leader = leader;
    nodes[first->last].next = index;
    first->last = second->last;
    first->executed_bytes += second->executed_bytes;
    first->size_bytes += second->size_bytes;
}

static int compare_by_descending_density(const void *left, const void *right)
{
    const struct node *a = left, *b = right;
    int order = TP_COMPARE(get_density(b), get_density(a));
    return order ? order : TP_COMPARE(a->leader, b->leader);
}

static void write_names(struct tp_buffer *out, const struct tp_recorded_function *function)
{
    for (const char *name = nullptr; (name = tp_recorded_function_get_next_name(function, name));) {
        tp_buffer_write_bytes(out, name, strlen(name));
        tp_buffer_write_bytes(out, "\n", 1);
    }
}

struct tp_span tp_function_order_compute(struct tp_arena *arena,
                                         const struct tp_layout_entry *entries, uint32_t count)
{
    struct node *nodes = create_nodes(arena, entries, count);
    find_callers(arena, entries, count, nodes);
    for (uint32_t i = 0; i < count; i++)
        if (nodes[i].caller != TP_NONE)
            append_to_caller(nodes, i);
    struct node *leaders = TP_NEW(arena, struct node, count);
    size_t leader_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (nodes[i].leader == i)
            leaders[leader_count++] = nodes[i];
    qsort(leaders, leader_count, sizeof *leaders, compare_by_descending_density);
    struct tp_buffer *out = tp_buffer_new(arena);
    for (size_t i = 0; i < leader_count; i++)
        for (uint32_t index = leaders[i].leader; index != TP_NONE; index = nodes[index].next)
            write_names(out, &entries[index].function);
    return tp_buffer_get_span(out);
}
