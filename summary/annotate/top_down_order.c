/* The reverse postorder of a graph that has an edge for each hot context, at any depth. */
#include "summary/annotate/top_down_order.h"

#include "io/base/map.h"
#include "summary/match/match.h"

struct vertex {
    uint32_t function;
    uint32_t next_edge, end_edge;
    bool is_visited;
};

struct context_graph {
    struct tp_arena *arena;
    struct tp_map vertex_by_guid;
    uint32_t vertex_count, edge_count;
    struct vertex *vertices;
    uint32_t *edge_targets;
};

static void add_vertices(struct tp_run *run, struct context_graph *graph)
{
    for (uint32_t f = 0; f < run->summary->function_count; f++) {
        if (!(run->summary->functions[f]->flags & TP_FUNCTION_DEFINED))
            continue;
        const struct tp_match *match = tp_match_resolve(run, f);
        if (!tp_match_is_usable(match))
            continue;
        *tp_map_get_or_insert(&graph->vertex_by_guid, match->record.canonical_guid) =
            graph->vertex_count;
        *TP_PUSH(graph->arena, graph->vertices, graph->vertex_count) =
            (struct vertex){.function = f};
    }
}

static void add_context_edges(struct context_graph *graph, const struct tp_node *node)
{
    for (uint32_t i = 0; i < node->child_count; i++) {
        const struct tp_node *child = &node->children[i];
        if (!child->should_inline)
            continue;
        uint32_t callee = tp_map_get(&graph->vertex_by_guid, child->function.canonical_guid);
        if (callee != TP_NONE)
            *TP_PUSH(graph->arena, graph->edge_targets, graph->edge_count) = callee;
        add_context_edges(graph, child);
    }
}

static void add_edges(struct tp_run *run, struct context_graph *graph)
{
    for (uint32_t v = 0; v < graph->vertex_count; v++) {
        struct vertex *vertex = &graph->vertices[v];
        const struct tp_record *record =
            tp_lookup_get_record(run->lookup, tp_match_resolve(run, vertex->function)->record.guid);
        vertex->next_edge = graph->edge_count;
        if (record && record->base_profile)
            add_context_edges(graph, record->base_profile);
        vertex->end_edge = graph->edge_count;
    }
}

static uint32_t *sort_in_reverse_postorder(struct context_graph *graph)
{
    uint32_t *order = TP_NEW(graph->arena, uint32_t, graph->vertex_count);
    uint32_t *stack = TP_NEW(graph->arena, uint32_t, graph->vertex_count);
    uint32_t remaining_count = graph->vertex_count;
    for (uint32_t start = 0; start < graph->vertex_count; start++) {
        uint32_t depth = 0;
        if (!graph->vertices[start].is_visited)
            stack[depth++] = start;
        while (depth) {
            struct vertex *top = &graph->vertices[stack[depth - 1]];
            top->is_visited = true;
            if (top->next_edge == top->end_edge) {
                order[--remaining_count] = top->function;
                depth--;
                continue;
            }
            uint32_t target = graph->edge_targets[top->next_edge++];
            if (!graph->vertices[target].is_visited)
                stack[depth++] = target;
        }
    }
    return order;
}

uint32_t *tp_top_down_order_compute(struct tp_run *run, struct tp_arena *arena,
                                    uint32_t *function_count)
{
    struct context_graph graph = {.arena = arena, .vertex_by_guid = {.arena = arena}};
    add_vertices(run, &graph);
    add_edges(run, &graph);
    *function_count = graph.vertex_count;
    return sort_in_reverse_postorder(&graph);
}
