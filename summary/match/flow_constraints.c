/* Two blocks always run equally often if they have equal flows in a random circulation. One is made
 * by giving each arc a hash as its flow, and then balancing every node along a spanning tree. */
#include "summary/match/flow_constraints.h"

#include "io/base/hash.h"
#include "summary/infer/dominators.h"
#include "summary/infer/loops.h"
#include "summary/infer/spanning_tree.h"

/* Farther dominators are seldom inside the window. */
constexpr uint32_t MAX_DOMINATOR_DEPTH = 16;

struct flow_analysis {
    const struct tp_ir_locations *ir;
    const struct tp_flow_graph *graph;
    struct tp_loops loops;
    const uint32_t *dominators; /* by reverse postorder index */
    uint64_t *block_flows;      /* in the random circulation; 0 for a rarely executed block */
};

/* Returns 0 for each rarely executed arc, so that the spanning tree avoids it, and 1 otherwise. */
static double *compute_arc_weights(struct tp_arena *arena, const struct tp_flow_graph *graph)
{
    const struct tp_body *body = graph->body;
    double *weights = TP_NEW(arena, double, graph->arc_count);
    for (uint32_t arc = 0; arc < graph->arc_count; arc++)
        weights[arc] = 1;
    for (uint32_t rpo_index = 0; rpo_index < graph->reachable_count; rpo_index++) {
        uint32_t block = graph->rpo_blocks[rpo_index];
        uint32_t unwind_edge = body->blocks[block].first_edge + 1;
        if (body->blocks[block].exit == TP_EXIT_UNREACHABLE)
            weights[rpo_index] = 0;
        else if (body->blocks[block].exit == TP_EXIT_INVOKE &&
                 tp_body_get_successor_count(body, block) == 2)
            weights[tp_flow_graph_get_edge_arc(graph, block, unwind_edge)] = 0;
    }
    return weights;
}

/* Returns each arc's flow, modulo 2^64. */
static uint64_t *create_random_circulation(struct tp_arena *arena,
                                           const struct tp_flow_graph *graph)
{
    const double *weights = compute_arc_weights(arena, graph);
    struct tp_spanning_tree tree =
        tp_spanning_tree_build(arena, graph, weights, TP_SPANNING_TREE_UNDIRECTED);
    uint64_t *flows = TP_NEW(arena, uint64_t, graph->arc_count);
    uint64_t *excesses = TP_NEW(arena, uint64_t, graph->node_count);
    for (uint32_t arc = 0; arc < graph->arc_count; arc++) {
        flows[arc] = weights[arc] > 0 ? tp_hash_add(0, arc) : 0;
        excesses[graph->arcs[arc].from] -= flows[arc];
        excesses[graph->arcs[arc].to] += flows[arc];
    }
    for (uint32_t i = tree.half_arc_count; i--;) {
        uint32_t half_arc = tree.half_arcs[i];
        uint64_t excess = excesses[tp_half_arc_get_target(graph, half_arc)];
        flows[half_arc / 2] += half_arc % 2 ? excess : -excess;
        excesses[tp_half_arc_get_target(graph, half_arc ^ 1)] += excess;
    }
    return flows;
}

static uint64_t get_location_flow(const struct flow_analysis *analysis, uint32_t index)
{
    return analysis->block_flows[analysis->ir->items[index].block];
}

/* Returns 0 unless `block` has exactly one successor. */
static uint64_t get_successor_flow(const struct flow_analysis *analysis, uint32_t block)
{
    const struct tp_body *body = analysis->ir->body;
    if (tp_body_get_successor_count(body, block) != 1)
        return 0;
    return analysis->block_flows[body->edges[body->blocks[block].first_edge].target];
}

/* Returns the mask of the locations before `index` that have the nonzero `flow`. */
static uint32_t find_equal_flows(const struct flow_analysis *analysis, uint32_t index,
                                 uint64_t flow)
{
    uint32_t mask = 0;
    for (uint32_t bit = 0; flow && bit < TP_MIN(index, TP_FLOW_WINDOW_SIZE); bit++)
        mask |= (uint32_t)(get_location_flow(analysis, index - 1 - bit) == flow) << bit;
    return mask;
}

/* A block runs no more often than its only successor, or than a dominator in the same loop. */
static uint32_t find_upper_bounds(const struct flow_analysis *analysis, uint32_t index)
{
    const struct tp_flow_graph *graph = analysis->graph;
    uint32_t block = analysis->ir->items[index].block, depth = analysis->loops.depth[block];
    uint32_t mask = find_equal_flows(analysis, index, get_successor_flow(analysis, block));
    for (uint32_t step = 0; block && step < MAX_DOMINATOR_DEPTH; step++) {
        depth = TP_MIN(depth, analysis->loops.depth[block]);
        if (analysis->loops.is_header[block] && analysis->loops.depth[block] == depth)
            break;
        block = graph->rpo_blocks[analysis->dominators[graph->rpo_index[block]]];
        mask |= find_equal_flows(analysis, index, analysis->block_flows[block]);
    }
    return mask;
}

/* A block runs at least as often as a block that jumps to it unconditionally. */
static uint32_t find_lower_bounds(const struct flow_analysis *analysis, uint32_t index)
{
    uint32_t mask = 0;
    for (uint32_t bit = 0; bit < TP_MIN(index, TP_FLOW_WINDOW_SIZE); bit++)
        if (get_successor_flow(analysis, analysis->ir->items[index - 1 - bit].block) ==
            get_location_flow(analysis, index))
            mask |= 1U << bit;
    return mask;
}

static void find_sums(const struct flow_analysis *analysis, uint32_t index,
                      struct tp_flow_constraints *constraints)
{
    uint64_t target_flow = get_location_flow(analysis, index), flows[TP_FLOW_WINDOW_SIZE];
    uint32_t masks[TP_FLOW_WINDOW_SIZE], group_count = 0, seen_mask = constraints->equal_mask;
    for (uint32_t bit = 0; bit < TP_MIN(index, TP_FLOW_WINDOW_SIZE); bit++) {
        uint64_t flow = get_location_flow(analysis, index - 1 - bit);
        if (!flow || (seen_mask >> bit & 1))
            continue;
        flows[group_count] = flow;
        seen_mask |= masks[group_count++] = find_equal_flows(analysis, index, flow);
    }
    for (uint32_t a = 0; a < group_count; a++) {
        for (uint32_t b = 0; b < group_count && constraints->sum_count < TP_FLOW_MAX_SUMS; b++) {
            bool is_difference = flows[a] - flows[b] == target_flow;
            if (is_difference || (a < b && flows[a] + flows[b] == target_flow))
                constraints->sums[constraints->sum_count++] =
                    (struct tp_flow_sum){masks[a], masks[b], is_difference};
        }
    }
}

static struct tp_flow_constraints constrain_location(const struct flow_analysis *analysis,
                                                     uint32_t index)
{
    uint64_t flow = get_location_flow(analysis, index);
    struct tp_flow_constraints constraints = {
        .equal_mask = find_equal_flows(analysis, index, flow),
        .upper_bound_mask = find_upper_bounds(analysis, index),
        .is_in_loop = analysis->loops.depth[analysis->ir->items[index].block] > 0,
        .runs_once_per_entry = flow == analysis->block_flows[0]};
    if (flow) {
        constraints.lower_bound_mask = find_lower_bounds(analysis, index);
        find_sums(analysis, index, &constraints);
    }
    return constraints;
}

const struct tp_flow_constraints *tp_flow_constraints_compute(struct tp_arena *arena,
                                                              const struct tp_ir_locations *ir)
{
    const struct tp_flow_graph *graph = tp_flow_graph_build(arena, ir->body);
    struct flow_analysis analysis = {ir, graph, tp_loops_find(arena, graph),
                                     tp_dominators_compute(arena, graph),
                                     TP_NEW(arena, uint64_t, ir->body->nblocks)};
    const uint64_t *arc_flows = create_random_circulation(arena, graph);
    for (uint32_t rpo_index = 0; rpo_index < graph->reachable_count; rpo_index++)
        analysis.block_flows[graph->rpo_blocks[rpo_index]] = arc_flows[rpo_index];
    struct tp_flow_constraints *constraints = TP_NEW(arena, struct tp_flow_constraints, ir->count);
    for (uint32_t i = 0; i < ir->count; i++)
        if (graph->rpo_index[ir->items[i].block] != TP_NONE)
            constraints[i] = constrain_location(&analysis, i);
    return constraints;
}
