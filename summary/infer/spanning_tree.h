/* Maximum spanning trees of a flow graph, and the routing of extra flow along them. */
#ifndef TP_SUMMARY_INFER_SPANNING_TREE_H
#define TP_SUMMARY_INFER_SPANNING_TREE_H

#include "summary/infer/flow_graph.h"

enum tp_spanning_tree_kind {
    TP_SPANNING_TREE_FROM_ENTRY, /* its arcs point away from node 0 */
    TP_SPANNING_TREE_TO_EXIT,    /* its arcs point towards node 0 */
    TP_SPANNING_TREE_UNDIRECTED,
};

/* A half-arc is an arc with a direction of traversal: 2a follows arc a, and 2a + 1 goes against it.
 * The tree is rooted at node 0, and has one half-arc into each other node, parents first. */
struct tp_spanning_tree {
    uint32_t *half_arcs;
    uint32_t half_arc_count;
};

static inline uint32_t tp_half_arc_get_target(const struct tp_flow_graph *graph, uint32_t half_arc)
{
    return half_arc % 2 ? graph->arcs[half_arc / 2].from : graph->arcs[half_arc / 2].to;
}

/* `flow` has one value per arc. Every path from the root maximises its minimum flow. */
struct tp_spanning_tree tp_spanning_tree_build(struct tp_arena *arena,
                                               const struct tp_flow_graph *graph,
                                               const double *flow, enum tp_spanning_tree_kind kind);

/* Returns a circulation that is at least `demand` on every arc. It brings each arc's demand from
 * the entry, and takes it to an exit, along the paths where `flow` is largest. */
double *tp_spanning_tree_route_demand(struct tp_arena *arena, const struct tp_flow_graph *graph,
                                      const double *flow, const double *demand);

#endif
