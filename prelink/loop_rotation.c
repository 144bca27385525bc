/* Predicts which loop headers LLVM's LoopRotate pass will copy. */
#include "prelink/loop_rotation.h"

/* LLVM copies a header of up to 16 instructions, which come from fewer sites. */
constexpr uint32_t MAX_HEADER_SITES = 8;

static bool is_rotatable_header(const struct tp_flow_graph *graph, const struct tp_loops *loops,
                                uint32_t header)
{
    const struct tp_block *block = &graph->body->blocks[header];
    if (!loops->is_header[header] || tp_flow_graph_count_predecessors(graph, header) != 2 ||
        block->exit != TP_EXIT_BRANCH || block[1].first_site - block->first_site > MAX_HEADER_SITES)
        return false;
    const struct tp_edge *edges = &graph->body->edges[block->first_edge];
    return edges[0].target != header && edges[1].target != header &&
           (tp_loops_is_exit(loops, graph, header, edges[0].target) ||
            tp_loops_is_exit(loops, graph, header, edges[1].target));
}

const struct tp_loop_rotation *tp_loop_rotations_find(struct tp_arena *arena,
                                                      const struct tp_flow_graph *graph,
                                                      const struct tp_loops *loops)
{
    struct tp_loop_rotation *rotations =
        TP_NEW(arena, struct tp_loop_rotation, graph->body->nblocks);
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        uint32_t header = graph->rpo_blocks[i];
        if (!is_rotatable_header(graph, loops, header))
            continue;
        uint32_t first = graph->predecessors.offsets[header];
        rotations[header].copy_count = 2;
        for (uint32_t copy = 0; copy < 2; copy++)
            rotations[header].copies[copy] = (struct tp_code_copy){
                graph->predecessors.items[first + copy], graph->incoming_edges[first + copy], 1};
    }
    return rotations;
}
