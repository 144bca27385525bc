/* Two single-pass dataflow analyses: ages propagate up the dominator tree, and the bypassed
 * property propagates forwards in reverse postorder, ignoring back edges. */
#include "summary/infer/new_code_propagation.h"

#include "summary/infer/dominators.h"
#include "summary/infer/infer_params.h"

enum tp_code_age *tp_new_code_propagate_ages(struct tp_arena *arena,
                                             const struct tp_flow_graph *graph,
                                             const enum tp_code_age *ages)
{
    const uint32_t *dominators = tp_dominators_compute(arena, graph);
    enum tp_code_age *region_ages = TP_COPY(arena, enum tp_code_age, ages, graph->body->nblocks);
    for (uint32_t i = graph->reachable_count; i-- > 1;) {
        enum tp_code_age *dominator_age = &region_ages[graph->rpo_blocks[dominators[i]]];
        *dominator_age = TP_MAX(*dominator_age, region_ages[graph->rpo_blocks[i]]);
    }
    return region_ages;
}

static bool is_bypassed_edge(const struct tp_body *body, const enum tp_code_age *ages,
                             uint32_t source, uint32_t edge)
{
    return ages[source] == TP_CODE_AGE_NEW && body->blocks[source].exit != TP_EXIT_INVOKE &&
           tp_body_get_successor_count(body, source) <=
               TP_INFER_PARAMS.new_code.max_branch_degree &&
           tp_edge_get_relative_weight(&body->edges[edge]) <
               TP_INFER_PARAMS.new_code.bypassed_weight;
}

bool *tp_new_code_find_bypassed_blocks(struct tp_arena *arena, const struct tp_flow_graph *graph,
                                       const enum tp_code_age *ages)
{
    const struct tp_groups *predecessors = &graph->predecessors;
    bool *is_bypassed = TP_NEW(arena, bool, graph->body->nblocks);
    for (uint32_t index = 1; index < graph->reachable_count; index++) {
        uint32_t block = graph->rpo_blocks[index];
        bool all_edges_bypassed = true;
        for (uint32_t i = predecessors->offsets[block]; i < predecessors->offsets[block + 1]; i++) {
            uint32_t source = predecessors->items[i];
            all_edges_bypassed &=
                graph->rpo_index[source] >= index || is_bypassed[source] ||
                is_bypassed_edge(graph->body, ages, source, graph->incoming_edges[i]);
        }
        is_bypassed[block] = all_edges_bypassed;
    }
    return is_bypassed;
}
