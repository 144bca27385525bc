/* The loop nesting forest of a flow graph, as in LLVM's LoopInfo. */
#ifndef TP_SUMMARY_INFER_LOOPS_H
#define TP_SUMMARY_INFER_LOOPS_H

#include "summary/infer/flow_graph.h"

struct tp_loops {
    uint32_t *depth;           /* per block: the number of loops that contain it */
    uint32_t *innermost;       /* per block in a loop: the header of its innermost loop */
    bool *is_header;           /* per block */
    bool has_irreducible_loop; /* some loop can be entered other than through its header */
};

struct tp_loops tp_loops_find(struct tp_arena *arena, const struct tp_flow_graph *graph);

/* Whether an edge from block `from` to block `to` leaves a loop. */
static inline bool tp_loops_is_exit(const struct tp_loops *loops, const struct tp_flow_graph *graph,
                                    uint32_t from, uint32_t to)
{
    bool enters_loop = loops->is_header[to] && !tp_flow_graph_is_descendant(graph, from, to);
    return loops->depth[to] - enters_loop < loops->depth[from];
}

#endif
