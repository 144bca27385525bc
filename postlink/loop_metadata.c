/* LLVM vectorises a loop even if its weights say that it is short, and then masks the lanes to
 * avoid a scalar remainder. A loop of one iteration can run a hundred instructions in place of
 * three. The unroller reads only the latch's weights, so it takes a loop that mostly exits
 * elsewhere as long. It also peels the mean trip count from every short loop, even if the actual
 * one varies. The profile cannot then say in which copy the loop exits. */
#include "postlink/loop_metadata.h"

#include "postlink/params.h"
#include "summary/annotate/params.h"
#include "summary/run/host.h"

#include <math.h>

static double count_loop_entries(const struct tp_flow *flow, uint32_t header)
{
    const struct tp_flow_graph *graph = flow->graph;
    const struct tp_groups *predecessors = &graph->predecessors;
    double entry_count = 0;
    for (uint32_t i = predecessors->offsets[header]; i < predecessors->offsets[header + 1]; i++)
        if (!tp_flow_graph_is_descendant(graph, predecessors->items[i], header))
            entry_count += flow->edges[graph->incoming_edges[i]];
    return entry_count;
}

static uint8_t choose_loop_options(const struct tp_flow *flow, uint32_t header)
{
    double iteration_count = flow->blocks[header];
    double entry_count = count_loop_entries(flow, header);
    if (iteration_count < tp_annotate_params.min_execution_count ||
        iteration_count >= tp_postlink_params.min_unrolled_trip_count * entry_count)
        return 0;
    double trip_count = iteration_count / entry_count;
    uint8_t options = TP_LOOP_NO_RUNTIME_UNROLL;
    if (trip_count < tp_postlink_params.min_vectorized_trip_count)
        options |= TP_LOOP_NO_VECTORIZE;
    if (fabs(trip_count - (double)tp_count_round(trip_count)) >
        tp_postlink_params.peeled_trip_count_tolerance)
        options |= TP_LOOP_NO_PEEL;
    return options;
}

const uint8_t *tp_loop_metadata_compute(struct tp_arena *arena, const struct tp_loops *loops,
                                        const struct tp_flow *flow)
{
    const struct tp_flow_graph *graph = flow->graph;
    uint8_t *block_options = nullptr;
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        uint32_t block = graph->rpo_blocks[i];
        uint8_t options = loops->is_header[block] ? choose_loop_options(flow, block) : 0;
        if (!options)
            continue;
        if (!block_options)
            block_options = TP_NEW(arena, uint8_t, graph->body->nblocks);
        block_options[block] = options;
    }
    return block_options;
}
