/* Builds the flow network of flow_graph.h in four linear passes: a depth-first search numbers the
 * blocks, a counting sort lists their predecessors, backward searches from the exits find infinite
 * loops, and the last pass creates the arcs. */
#include "summary/infer/flow_graph.h"

struct tp_groups tp_groups_build(struct tp_arena *arena, const uint32_t *group_indices,
                                 uint32_t item_count, uint32_t group_count)
{
    struct tp_groups groups = {TP_NEW(arena, uint32_t, (size_t)group_count + 2),
                               TP_NEW(arena, uint32_t, item_count)};
    for (uint32_t i = 0; i < item_count; i++)
        if (group_indices[i] != TP_NONE)
            groups.offsets[group_indices[i] + 2]++;
    for (uint32_t group = 0; group < group_count; group++)
        groups.offsets[group + 2] += groups.offsets[group + 1];
    for (uint32_t i = 0; i < item_count; i++)
        if (group_indices[i] != TP_NONE)
            groups.items[groups.offsets[group_indices[i] + 1]++] = i;
    return groups;
}

static void search_depth_first(struct tp_arena *arena, struct tp_flow_graph *graph)
{
    const struct tp_body *body = graph->body;
    uint32_t *stack = TP_NEW(arena, uint32_t, body->nblocks);
    uint32_t *visited_edge_counts = TP_NEW(arena, uint32_t, body->nblocks);
    graph->rpo_blocks = TP_NEW(arena, uint32_t, body->nblocks) + body->nblocks;
    graph->preorder[0] = graph->reachable_count = 1;
    for (uint32_t stack_size = 1; stack_size;) {
        uint32_t block = stack[stack_size - 1];
        if (visited_edge_counts[block] == tp_body_get_successor_count(body, block)) {
            graph->subtree_end[block] = graph->reachable_count;
            *--graph->rpo_blocks = block;
            stack_size--;
            continue;
        }
        uint32_t edge = body->blocks[block].first_edge + visited_edge_counts[block]++;
        uint32_t successor = body->edges[edge].target;
        if (!graph->preorder[successor]) {
            graph->preorder[successor] = ++graph->reachable_count;
            stack[stack_size++] = successor;
        }
    }
}

static void assign_rpo_indices(struct tp_flow_graph *graph)
{
    for (uint32_t block = 0; block < graph->body->nblocks; block++)
        graph->rpo_index[block] = TP_NONE;
    for (uint32_t i = 0; i < graph->reachable_count; i++)
        graph->rpo_index[graph->rpo_blocks[i]] = i;
}

static void find_predecessors(struct tp_arena *arena, struct tp_flow_graph *graph)
{
    const struct tp_body *body = graph->body;
    uint32_t *targets = TP_NEW(arena, uint32_t, body->nedges);
    uint32_t *sources = TP_NEW(arena, uint32_t, body->nedges);
    for (uint32_t block = 0; block < body->nblocks; block++) {
        uint32_t end_edge = body->blocks[block + 1].first_edge;
        for (uint32_t edge = body->blocks[block].first_edge; edge < end_edge; edge++) {
            targets[edge] = graph->rpo_index[block] == TP_NONE ? TP_NONE : body->edges[edge].target;
            sources[edge] = block;
        }
    }
    graph->predecessors = tp_groups_build(arena, targets, body->nedges, body->nblocks);
    graph->incoming_edges = TP_COPY(arena, uint32_t, graph->predecessors.items, body->nedges);
    for (uint32_t i = 0; i < graph->predecessors.offsets[body->nblocks]; i++)
        graph->predecessors.items[i] = sources[graph->incoming_edges[i]];
}

/* Sets `reaches_exit` for `exit_block` and for every block that has a path to it. */
static void mark_reaching_blocks(const struct tp_flow_graph *graph, uint32_t exit_block,
                                 bool *reaches_exit, uint32_t *stack)
{
    const struct tp_groups *predecessors = &graph->predecessors;
    reaches_exit[exit_block] = true;
    stack[0] = exit_block;
    for (uint32_t stack_size = 1; stack_size;) {
        uint32_t block = stack[--stack_size];
        for (uint32_t i = predecessors->offsets[block]; i < predecessors->offsets[block + 1]; i++) {
            uint32_t predecessor = predecessors->items[i];
            if (!reaches_exit[predecessor]) {
                reaches_exit[predecessor] = true;
                stack[stack_size++] = predecessor;
            }
        }
    }
}

/* Each infinite loop gets its virtual exit at its last block in reverse postorder. */
static void add_virtual_exits(struct tp_arena *arena, struct tp_flow_graph *graph)
{
    bool *reaches_exit = TP_NEW(arena, bool, graph->body->nblocks);
    uint32_t *stack = TP_NEW(arena, uint32_t, graph->reachable_count);
    for (uint32_t i = 0; i < graph->reachable_count; i++)
        if (tp_body_get_successor_count(graph->body, graph->rpo_blocks[i]) == 0)
            mark_reaching_blocks(graph, graph->rpo_blocks[i], reaches_exit, stack);
    for (uint32_t i = graph->reachable_count; i-- > 0;) {
        uint32_t block = graph->rpo_blocks[i];
        if (!reaches_exit[block]) {
            graph->has_virtual_exit[block] = true;
            mark_reaching_blocks(graph, block, reaches_exit, stack);
        }
    }
}

/* A block's arc starts at the node that has the block's RPO index, so the entry's starts at 0. */
static void create_arcs(struct tp_arena *arena, struct tp_flow_graph *graph)
{
    const struct tp_body *body = graph->body;
    graph->arcs = TP_NEW(arena, struct tp_arc, (2 * (size_t)graph->reachable_count) + body->nedges);
    graph->first_edge_arc = TP_NEW(arena, uint32_t, (size_t)graph->reachable_count + 1);
    graph->node_count = graph->arc_count = graph->reachable_count;
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        uint32_t block = graph->rpo_blocks[i];
        uint32_t degree = tp_body_get_successor_count(body, block);
        const struct tp_edge *edges = body->edges + body->blocks[block].first_edge;
        graph->first_edge_arc[i] = graph->arc_count;
        if (degree + graph->has_virtual_exit[block] < 2) {
            graph->arcs[i] = (struct tp_arc){i, degree ? graph->rpo_index[edges[0].target] : 0};
            continue;
        }
        uint32_t branch_node = graph->node_count++;
        graph->arcs[i] = (struct tp_arc){i, branch_node};
        for (uint32_t edge = 0; edge < degree; edge++)
            graph->arcs[graph->arc_count++] =
                (struct tp_arc){branch_node, graph->rpo_index[edges[edge].target]};
        if (graph->has_virtual_exit[block])
            graph->arcs[graph->arc_count++] = (struct tp_arc){branch_node, 0};
    }
    graph->first_edge_arc[graph->reachable_count] = graph->arc_count;
}

struct tp_flow_graph *tp_flow_graph_build(struct tp_arena *arena, const struct tp_body *body)
{
    struct tp_flow_graph *graph = TP_NEW(arena, struct tp_flow_graph, 1);
    graph->body = body;
    graph->rpo_index = TP_NEW(arena, uint32_t, body->nblocks);
    graph->preorder = TP_NEW(arena, uint32_t, body->nblocks);
    graph->subtree_end = TP_NEW(arena, uint32_t, body->nblocks);
    graph->has_virtual_exit = TP_NEW(arena, bool, body->nblocks);
    search_depth_first(arena, graph);
    assign_rpo_indices(graph);
    find_predecessors(arena, graph);
    add_virtual_exits(arena, graph);
    create_arcs(arena, graph);
    return graph;
}
