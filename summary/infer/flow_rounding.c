/* Rounds a circulation to integers without breaking conservation. Every arc is first rounded on its
 * own. The arcs of a maximum spanning tree are then recomputed from the others, as in edge
 * profiling with a spanning tree, so the error lands on the hottest arcs. Finally, flow is added
 * from entry to exit until no arc is negative and the entry count is at least 1.
 *
 * The same rounding stabilises loops with few entries. BlockFrequencyInfo multiplies a loop's entry
 * frequency by the trip count that its probabilities imply, so a fraction of an entry that the
 * solver leaves on a never-executed path would distort the frequency of the whole loop. */
#include "summary/infer/flow_rounding.h"

#include "summary/infer/infer_params.h"
#include "summary/infer/spanning_tree.h"

/* Sums of integers up to this are exact in a double. */
constexpr double MAX_EXACT_COUNT = 0x1p50;
/* The largest trip count that LLVM's 31-bit probabilities represent to a fraction of a percent. */
constexpr double MAX_TRIP_COUNT = 0x1p22;
/* The least flow that rounds to one execution, and so the least of a branch that gets weights. */
constexpr double MIN_NONZERO_FLOW = 0.5;

/* Restores conservation in `counts` by changing only the arcs of a maximum spanning tree. */
static void recompute_tree_arcs(struct tp_arena *arena, const struct tp_flow_graph *graph,
                                const double *flow, double *counts)
{
    double *surplus = TP_NEW(arena, double, graph->node_count);
    bool is_conserved = true;
    for (uint32_t arc = 0; arc < graph->arc_count; arc++) {
        surplus[graph->arcs[arc].from] -= counts[arc];
        surplus[graph->arcs[arc].to] += counts[arc];
    }
    for (uint32_t node = 0; node < graph->node_count; node++)
        is_conserved &= surplus[node] == 0;
    if (is_conserved)
        return;
    struct tp_spanning_tree tree =
        tp_spanning_tree_build(arena, graph, flow, TP_SPANNING_TREE_UNDIRECTED);
    for (uint32_t i = tree.half_arc_count; i-- > 0;) {
        uint32_t half_arc = tree.half_arcs[i];
        double excess = surplus[tp_half_arc_get_target(graph, half_arc)];
        counts[half_arc / 2] += half_arc % 2 ? excess : -excess;
        surplus[tp_half_arc_get_target(graph, half_arc ^ 1)] += excess;
    }
}

/* Adds entry-to-exit paths to `counts`, so that each arc gains at least its `demand`. */
static void satisfy_demand(struct tp_arena *arena, const struct tp_flow_graph *graph,
                           const double *flow, const double *demand, double *counts)
{
    bool has_demand = false;
    for (uint32_t arc = 0; arc < graph->arc_count; arc++)
        has_demand |= demand[arc] > 0;
    if (!has_demand)
        return;
    const double *increments = tp_spanning_tree_route_demand(arena, graph, flow, demand);
    for (uint32_t arc = 0; arc < graph->arc_count; arc++)
        counts[arc] += increments[arc];
}

static double find_max_flow(const struct tp_flow_graph *graph, const double *flow)
{
    double max_flow = 0;
    for (uint32_t arc = 0; arc < graph->arc_count; arc++)
        max_flow = TP_MAX(max_flow, flow[arc]);
    return max_flow;
}

/* Returns conserved, non-negative integers near `scale` times `flow`, with a positive entry. */
static double *round_arcs(struct tp_arena *arena, const struct tp_flow_graph *graph,
                          const double *flow, double scale)
{
    double max_flow = find_max_flow(graph, flow);
    /* Counts saturate together, which keeps their ratios and stays below TP_UNKNOWN. */
    scale = TP_MIN(scale, 0x1p63 / max_flow);
    double granularity = 1;
    while (max_flow * scale > MAX_EXACT_COUNT * granularity)
        granularity *= 2;
    double *counts = TP_NEW(arena, double, graph->arc_count);
    for (uint32_t arc = 0; arc < graph->arc_count; arc++)
        counts[arc] = (double)tp_count_round(flow[arc] * scale / granularity);
    recompute_tree_arcs(arena, graph, flow, counts);
    double *demand = TP_NEW(arena, double, graph->arc_count);
    for (uint32_t arc = 0; arc < graph->arc_count; arc++)
        demand[arc] = TP_MAX((arc == 0) - counts[arc], 0);
    satisfy_demand(arena, graph, flow, demand, counts);
    for (uint32_t arc = 0; arc < graph->arc_count; arc++)
        counts[arc] *= granularity;
    return counts;
}

static double sum_loop_entries(const struct tp_flow_graph *graph, const double *flow,
                               uint32_t header)
{
    const struct tp_groups *predecessors = &graph->predecessors;
    double entries = 0;
    for (uint32_t i = predecessors->offsets[header]; i < predecessors->offsets[header + 1]; i++) {
        uint32_t source = predecessors->items[i];
        if (!tp_flow_graph_is_descendant(graph, source, header))
            entries += flow[tp_flow_graph_get_edge_arc(graph, source, graph->incoming_edges[i])];
    }
    return entries;
}

/* The total flow of the edges that rounding would leave without any. */
static double sum_fractional_flow(const struct tp_flow_graph *graph, const double *flow)
{
    double sum = 0;
    for (uint32_t arc = graph->reachable_count; arc < graph->arc_count; arc++)
        sum += flow[arc] < MIN_NONZERO_FLOW ? flow[arc] : 0;
    return sum;
}

/* Whether a loop has too few entries for its iterations. A function that is not hot is rounded only
 * if such a loop has less than half an entry. LLVM would give it at least one, from the function's
 * entry count or from branches without weights, and multiply that by an arbitrary trip count. */
static bool has_unstable_loop(const struct tp_flow_graph *graph, const struct tp_loops *loops,
                              const double *flow)
{
    double fractional_flow = sum_fractional_flow(graph, flow);
    double stable_entries = TP_MAX(TP_INFER_PARAMS.rounding.min_stable_entries,
                                   fractional_flow / TP_INFER_PARAMS.rounding.max_fractional_share);
    if (find_max_flow(graph, flow) < TP_INFER_PARAMS.rounding.min_hot_count)
        stable_entries = MIN_NONZERO_FLOW;
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        if (!loops->is_header[graph->rpo_blocks[i]] || flow[i] < MIN_NONZERO_FLOW)
            continue;
        double short_loop_entries = flow[i] / TP_INFER_PARAMS.rounding.max_stable_trip_count;
        double min_entries =
            TP_MAX(TP_MIN(stable_entries, short_loop_entries), flow[i] / MAX_TRIP_COUNT);
        if (sum_loop_entries(graph, flow, graph->rpo_blocks[i]) < min_entries)
            return true;
    }
    return false;
}

/* Rounds `flow` to integers. A loop that then has no entry, or exceeds MAX_TRIP_COUNT, gets more
 * entries, so that the counts of its body survive. */
static double *stabilize_loops(struct tp_arena *arena, const struct tp_flow_graph *graph,
                               const struct tp_loops *loops, const double *flow)
{
    double *counts = round_arcs(arena, graph, flow, 1);
    double *demand = TP_NEW(arena, double, graph->arc_count);
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        uint32_t block = graph->rpo_blocks[i];
        if (!loops->is_header[block] || counts[i] == 0)
            continue;
        double min_entries = TP_MAX(1, counts[i] / MAX_TRIP_COUNT);
        demand[i] = (double)tp_count_round(min_entries - sum_loop_entries(graph, counts, block));
    }
    satisfy_demand(arena, graph, flow, demand, counts);
    return counts;
}

/* Rounding sends a few executions along one path, which would rule out all others without evidence.
 * So `counts` takes back a share of `flow`, small enough to leave a loop with one entry stable. */
static const double *blend_flows(const struct tp_flow_graph *graph, const double *flow,
                                 double *counts)
{
    double share =
        TP_INFER_PARAMS.rounding.max_unrounded_share / TP_MAX(sum_fractional_flow(graph, flow), 1);
    for (uint32_t arc = 0; arc < graph->arc_count; arc++)
        counts[arc] += share * (flow[arc] - counts[arc]);
    return counts;
}

struct tp_flow tp_flow_build(struct tp_arena *arena, const struct tp_flow_graph *graph,
                             const struct tp_loops *loops, const double *arc_flow)
{
    const struct tp_body *body = graph->body;
    if (has_unstable_loop(graph, loops, arc_flow))
        arc_flow = blend_flows(graph, arc_flow, stabilize_loops(arena, graph, loops, arc_flow));
    struct tp_flow flow = {graph, arc_flow, TP_NEW(arena, double, body->nblocks),
                           TP_NEW(arena, double, body->nedges)};
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        uint32_t block = graph->rpo_blocks[i];
        uint32_t end_edge = body->blocks[block + 1].first_edge;
        flow.blocks[block] = arc_flow[i];
        for (uint32_t edge = body->blocks[block].first_edge; edge < end_edge; edge++)
            flow.edges[edge] = arc_flow[tp_flow_graph_get_edge_arc(graph, block, edge)];
    }
    return flow;
}

void tp_flow_round(struct tp_arena *arena, const struct tp_flow *flow, double scale,
                   uint64_t *block_counts, uint64_t *edge_counts)
{
    const struct tp_flow_graph *graph = flow->graph;
    const struct tp_body *body = graph->body;
    const double *counts = round_arcs(arena, graph, flow->arcs, scale);
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        uint32_t block = graph->rpo_blocks[i];
        uint32_t end_edge = body->blocks[block + 1].first_edge;
        block_counts[block] = TP_MIN(tp_count_round(counts[i]), TP_UNKNOWN - 1);
        for (uint32_t edge = body->blocks[block].first_edge; edge < end_edge; edge++)
            edge_counts[edge] =
                tp_count_round(counts[tp_flow_graph_get_edge_arc(graph, block, edge)]);
    }
}
