/* One pass of Cooper, Harvey and Kennedy's iterative algorithm: in reverse postorder, a block's
 * immediate dominator is the nearest common dominator of its predecessors. Retreating edges are
 * ignored, so one pass is exact for a reducible graph. */
#include "summary/infer/dominators.h"

/* Bounds the walk up the dominator tree, which keeps the total time linear. */
constexpr uint32_t MAX_INTERSECTION_STEPS = 64;

/* `a`, `b` and the result are reverse postorder indices. Falls back to the entry block. */
static uint32_t find_common_dominator(const uint32_t *dominators, uint32_t a, uint32_t b)
{
    for (uint32_t step = 0; a != b && step < MAX_INTERSECTION_STEPS; step++) {
        if (a > b)
            a = dominators[a];
        else
            b = dominators[b];
    }
    return a == b ? a : 0;
}

uint32_t *tp_dominators_compute(struct tp_arena *arena, const struct tp_flow_graph *graph)
{
    const struct tp_groups *predecessors = &graph->predecessors;
    uint32_t *dominators = TP_NEW(arena, uint32_t, graph->reachable_count);
    for (uint32_t index = 1; index < graph->reachable_count; index++) {
        uint32_t block = graph->rpo_blocks[index];
        uint32_t dominator = TP_NONE;
        for (uint32_t i = predecessors->offsets[block]; i < predecessors->offsets[block + 1]; i++) {
            uint32_t predecessor = graph->rpo_index[predecessors->items[i]];
            if (predecessor < index)
                dominator = dominator == TP_NONE
                                ? predecessor
                                : find_common_dominator(dominators, dominator, predecessor);
        }
        dominators[index] = dominator;
    }
    return dominators;
}
