/* Approximate immediate dominators, for heuristics. */
#ifndef TP_SUMMARY_INFER_DOMINATORS_H
#define TP_SUMMARY_INFER_DOMINATORS_H

#include "summary/infer/flow_graph.h"

/* Returns each reachable block's immediate dominator, in `arena`. Both the array's indices and its
 * values are reverse postorder indices; the entry block maps to itself. Takes linear time. The
 * result may be wrong in an irreducible loop, and is the entry block for a join whose predecessors
 * are far apart in the dominator tree. */
uint32_t *tp_dominators_compute(struct tp_arena *arena, const struct tp_flow_graph *graph);

#endif
