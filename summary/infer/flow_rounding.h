/* Converts a flow on arcs to block and edge frequencies, and rounds those to integer counts. */
#ifndef TP_SUMMARY_INFER_FLOW_ROUNDING_H
#define TP_SUMMARY_INFER_FLOW_ROUNDING_H

#include "summary/infer/loops.h"

/* Executions of each arc, block and edge. Flow is conserved up to rounding error, except at a block
 * with a virtual exit, where the program is assumed to end. */
struct tp_flow {
    const struct tp_flow_graph *graph;
    const double *arcs;
    double *blocks, *edges;
};

/* `arc_flow` has one value per arc, and the result may borrow it. It is first made almost integral
 * if LLVM's BlockFrequencyInfo could not reproduce it from branch probabilities. */
struct tp_flow tp_flow_build(struct tp_arena *arena, const struct tp_flow_graph *graph,
                             const struct tp_loops *loops, const double *arc_flow);

/* Rounds `scale` times the flow to integers that are conserved exactly. Writes the elements of
 * `block_counts` and `edge_counts` that belong to reachable blocks. */
void tp_flow_round(struct tp_arena *arena, const struct tp_flow *flow, double scale,
                   uint64_t *block_counts, uint64_t *edge_counts);

#endif
