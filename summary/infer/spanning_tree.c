/* Prim's algorithm with a binary heap: the tree grows from node 0, each time by the half-arc with
 * the largest flow that reaches a new node. Ties go to the lower index, so the result is
 * deterministic. Extra flow is routed along the hottest paths, where it changes probabilities
 * least. */
#include "summary/infer/spanning_tree.h"

struct heap_entry {
    double flow;
    uint32_t half_arc;
};

/* A binary max-heap. */
struct heap {
    struct heap_entry *entries;
    uint32_t size;
};

static bool has_priority(struct heap_entry a, struct heap_entry b)
{
    return a.flow > b.flow || (a.flow == b.flow && a.half_arc < b.half_arc);
}

static void push_entry(struct heap *heap, struct heap_entry entry)
{
    uint32_t index = heap->size++;
    for (; index && has_priority(entry, heap->entries[(index - 1) / 2]); index = (index - 1) / 2)
        heap->entries[index] = heap->entries[(index - 1) / 2];
    heap->entries[index] = entry;
}

static uint32_t pop_half_arc(struct heap *heap)
{
    struct heap_entry *entries = heap->entries;
    uint32_t half_arc = entries[0].half_arc;
    struct heap_entry last_entry = entries[--heap->size];
    uint32_t index = 0;
    for (uint32_t child; (child = (2 * index) + 1) < heap->size; index = child) {
        child += child + 1 < heap->size && has_priority(entries[child + 1], entries[child]);
        if (!has_priority(entries[child], last_entry))
            break;
        entries[index] = entries[child];
    }
    entries[index] = last_entry;
    return half_arc;
}

/* Returns, per node, the half-arcs that a tree of `kind` may leave it by. */
static struct tp_groups group_half_arcs(struct tp_arena *arena, const struct tp_flow_graph *graph,
                                        enum tp_spanning_tree_kind kind)
{
    uint32_t *sources = TP_NEW(arena, uint32_t, 2 * (size_t)graph->arc_count);
    for (size_t arc = 0; arc < graph->arc_count; arc++) {
        sources[2 * arc] = kind == TP_SPANNING_TREE_TO_EXIT ? TP_NONE : graph->arcs[arc].from;
        sources[(2 * arc) + 1] =
            kind == TP_SPANNING_TREE_FROM_ENTRY ? TP_NONE : graph->arcs[arc].to;
    }
    return tp_groups_build(arena, sources, 2 * graph->arc_count, graph->node_count);
}

struct tp_spanning_tree tp_spanning_tree_build(struct tp_arena *arena,
                                               const struct tp_flow_graph *graph,
                                               const double *flow, enum tp_spanning_tree_kind kind)
{
    struct tp_groups outgoing = group_half_arcs(arena, graph, kind);
    struct heap heap = {TP_NEW(arena, struct heap_entry, graph->arc_count), 0};
    bool *is_in_tree = TP_NEW(arena, bool, graph->node_count);
    struct tp_spanning_tree tree = {TP_NEW(arena, uint32_t, graph->node_count), 0};
    for (uint32_t node = 0; node != TP_NONE;) {
        is_in_tree[node] = true;
        for (uint32_t i = outgoing.offsets[node]; i < outgoing.offsets[node + 1]; i++) {
            uint32_t half_arc = outgoing.items[i];
            if (!is_in_tree[tp_half_arc_get_target(graph, half_arc)])
                push_entry(&heap, (struct heap_entry){flow[half_arc / 2], half_arc});
        }
        for (node = TP_NONE; heap.size && node == TP_NONE;) {
            uint32_t half_arc = pop_half_arc(&heap);
            if (!is_in_tree[tp_half_arc_get_target(graph, half_arc)]) {
                node = tp_half_arc_get_target(graph, half_arc);
                tree.half_arcs[tree.half_arc_count++] = half_arc;
            }
        }
    }
    return tree;
}

/* Adds each node's amount to `increments` on its path to the root. Overwrites `node_amounts`. */
static void route_along_tree(const struct tp_flow_graph *graph, struct tp_spanning_tree tree,
                             double *node_amounts, double *increments)
{
    for (uint32_t i = tree.half_arc_count; i-- > 0;) {
        uint32_t half_arc = tree.half_arcs[i];
        double amount = node_amounts[tp_half_arc_get_target(graph, half_arc)];
        increments[half_arc / 2] += amount;
        node_amounts[tp_half_arc_get_target(graph, half_arc ^ 1)] += amount;
    }
}

double *tp_spanning_tree_route_demand(struct tp_arena *arena, const struct tp_flow_graph *graph,
                                      const double *flow, const double *demand)
{
    double *increments = TP_COPY(arena, double, demand, graph->arc_count);
    double *deficit = TP_NEW(arena, double, graph->node_count);
    double *surplus = TP_NEW(arena, double, graph->node_count);
    for (uint32_t arc = 0; arc < graph->arc_count; arc++) {
        deficit[graph->arcs[arc].from] += demand[arc];
        surplus[graph->arcs[arc].to] += demand[arc];
    }
    route_along_tree(graph, tp_spanning_tree_build(arena, graph, flow, TP_SPANNING_TREE_FROM_ENTRY),
                     deficit, increments);
    route_along_tree(graph, tp_spanning_tree_build(arena, graph, flow, TP_SPANNING_TREE_TO_EXIT),
                     surplus, increments);
    return increments;
}
