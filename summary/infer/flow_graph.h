/* A function's control flow graph as a flow network in which counts form a circulation.
 *
 * Every reachable block is an arc, whose index is the block's reverse postorder (RPO) index. A
 * block with several successors ends in a node of its own, with one edge arc per successor; any
 * other block's arc leads straight to its successor. Node 0 stands for the caller: the entry
 * block's arc starts there, and every exit leads back to it. An infinite loop gets a virtual exit
 * edge, so that flow can enter it. Unreachable blocks have no arcs.
 *
 * Everything in summary/infer allocates its results in the arena that it is given, borrows its
 * arguments, and has no shared state. Only allocation can fail. */
#ifndef TP_SUMMARY_INFER_FLOW_GRAPH_H
#define TP_SUMMARY_INFER_FLOW_GRAPH_H

#include "summary/model/body.h"

struct tp_arc {
    uint32_t from, to; /* nodes */
};

/* Compressed sparse rows: group `i` is items[offsets[i]] up to items[offsets[i + 1]]. */
struct tp_groups {
    uint32_t *offsets, *items;
};

struct tp_flow_graph {
    const struct tp_body *body;
    uint32_t reachable_count;
    uint32_t *rpo_blocks;          /* the reachable blocks, in reverse postorder */
    uint32_t *rpo_index;           /* per block: its index in `rpo_blocks`, or TP_NONE */
    uint32_t *preorder;            /* per block: its depth-first preorder number, from 1 */
    uint32_t *subtree_end;         /* per block: the largest preorder number in its subtree */
    struct tp_groups predecessors; /* per block: its reachable predecessors */
    uint32_t *incoming_edges;      /* per item of `predecessors`: the edge from that block */
    bool *has_virtual_exit;        /* per block */

    uint32_t node_count, arc_count;
    struct tp_arc *arcs;
    /* The edge arcs of rpo_blocks[i] are first_edge_arc[i] up to first_edge_arc[i + 1]. A virtual
     * exit is the last of them. */
    uint32_t *first_edge_arc;
};

struct tp_flow_graph *tp_flow_graph_build(struct tp_arena *arena, const struct tp_body *body);

/* Puts each index i below `item_count` into group group_indices[i], in ascending order. An item
 * whose group is TP_NONE is omitted. */
struct tp_groups tp_groups_build(struct tp_arena *arena, const uint32_t *group_indices,
                                 uint32_t item_count, uint32_t group_count);

/* Whether `block` is `ancestor` or lies below it in the depth-first spanning tree. */
static inline bool tp_flow_graph_is_descendant(const struct tp_flow_graph *graph, uint32_t block,
                                               uint32_t ancestor)
{
    return graph->preorder[ancestor] <= graph->preorder[block] &&
           graph->preorder[block] <= graph->subtree_end[ancestor];
}

/* A predecessor with several edges to `block` counts once for each. */
static inline uint32_t tp_flow_graph_count_predecessors(const struct tp_flow_graph *graph,
                                                        uint32_t block)
{
    return graph->predecessors.offsets[block + 1] - graph->predecessors.offsets[block];
}

/* Returns the arc that carries `edge`, an index in the body's edges. `block` is its source, and
 * must be reachable. */
static inline uint32_t tp_flow_graph_get_edge_arc(const struct tp_flow_graph *graph, uint32_t block,
                                                  uint32_t edge)
{
    uint32_t index = graph->rpo_index[block];
    return graph->first_edge_arc[index] == graph->first_edge_arc[index + 1]
               ? index
               : graph->first_edge_arc[index] + (edge - graph->body->blocks[block].first_edge);
}

/* Returns the representative of `item` in a union-find forest, and halves its path. */
static inline uint32_t tp_union_find_get_root(uint32_t *parents, uint32_t item)
{
    while (parents[item] != item)
        item = parents[item] = parents[parents[item]];
    return item;
}

#endif
