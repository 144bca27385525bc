/* The prior leaves a fraction of an execution on every edge, so that no branch has probability 0.
 * Those fractions add up where edges join, as at a shared error path, and LLVM then gives a block
 * that never ran a count of 1 or more. The machine function splitter moves only blocks whose count
 * is 0.
 *
 * A region is a connected set of unexecuted blocks. Its flows are linear in those of the edges into
 * it, so one factor on those edges bounds every block of the region, and keeps the probabilities
 * within it. */
#include "summary/annotate/unexecuted_regions.h"

#include "summary/annotate/params.h"
#include "summary/infer/infer_params.h"

/* The least flow that rounding leaves on an edge to which it gave one execution. */
constexpr double MIN_EXECUTED_FLOW = 1 - TP_INFER_PARAMS.rounding.max_unrounded_share;

struct regions {
    const struct tp_inference *inference;
    const struct tp_flow_graph *graph;
    uint32_t *parents; /* per block: a union-find forest; TP_NONE if the block is executed */
};

/* Less than one execution is evidence only if the edge's target has a count of 0, or if its source
 * ran often enough to override a hint. Otherwise it is just the prior's share of a small count. */
static bool is_unexecuted_edge(const struct tp_inference *inference, uint32_t source, uint32_t edge)
{
    const struct tp_flow *flow = &inference->flow;
    return flow->edges[edge] < MIN_EXECUTED_FLOW &&
           (inference->counts->samples[flow->graph->body->edges[edge].target] == 0 ||
            flow->blocks[source] >= tp_annotate_params.min_hint_override_count);
}

/* Requires the result for the blocks that precede `block` in reverse postorder. */
static bool is_unexecuted_block(const struct regions *regions, uint32_t block)
{
    const struct tp_flow_graph *graph = regions->graph;
    const struct tp_groups *predecessors = &graph->predecessors;
    uint64_t sample_count = regions->inference->counts->samples[block];
    if (sample_count != 0 && sample_count != TP_UNKNOWN)
        return false;
    for (uint32_t i = predecessors->offsets[block]; i < predecessors->offsets[block + 1]; i++) {
        uint32_t source = predecessors->items[i];
        /* A loop that is entered seldom may still be hot. Its back edge then has the flow. */
        bool is_inside =
            graph->rpo_index[source] >= graph->rpo_index[block]
                ? regions->inference->flow.edges[graph->incoming_edges[i]] < MIN_EXECUTED_FLOW
                : regions->parents[source] != TP_NONE;
        if (!is_inside && !is_unexecuted_edge(regions->inference, source, graph->incoming_edges[i]))
            return false;
    }
    return true;
}

static void join_predecessors(struct regions *regions, uint32_t block)
{
    const struct tp_groups *predecessors = &regions->graph->predecessors;
    for (uint32_t i = predecessors->offsets[block]; i < predecessors->offsets[block + 1]; i++)
        if (regions->parents[predecessors->items[i]] != TP_NONE)
            regions->parents[tp_union_find_get_root(regions->parents, predecessors->items[i])] =
                tp_union_find_get_root(regions->parents, block);
}

static struct regions find_regions(struct tp_arena *arena, const struct tp_inference *inference)
{
    const struct tp_flow_graph *graph = inference->flow.graph;
    struct regions regions = {inference, graph, TP_NEW(arena, uint32_t, graph->body->nblocks)};
    for (uint32_t block = 0; block < graph->body->nblocks; block++)
        regions.parents[block] = TP_NONE;
    for (uint32_t i = 1; i < graph->reachable_count; i++) {
        uint32_t block = graph->rpo_blocks[i];
        if (!is_unexecuted_block(&regions, block))
            continue;
        regions.parents[block] = block;
        join_predecessors(&regions, block);
    }
    return regions;
}

/* Per region root: the largest count of a block in the region. */
static double *compute_max_counts(struct tp_arena *arena, const struct regions *regions)
{
    const struct tp_inference *inference = regions->inference;
    double *max_counts = TP_NEW(arena, double, regions->graph->body->nblocks);
    for (uint32_t block = 0; block < regions->graph->body->nblocks; block++) {
        if (regions->parents[block] == TP_NONE)
            continue;
        uint32_t root = tp_union_find_get_root(regions->parents, block);
        max_counts[root] =
            TP_MAX(max_counts[root], inference->flow.blocks[block] * inference->instance->scale);
    }
    return max_counts;
}

const double *tp_unexecuted_regions_limit_flows(const struct tp_inference *inference)
{
    struct tp_arena *arena = inference->samples.arena;
    const struct tp_body *body = inference->instance->body;
    struct regions regions = find_regions(arena, inference);
    const double *max_counts = compute_max_counts(arena, &regions);
    double limit = tp_annotate_params.max_unexecuted_count;
    double *flows = TP_NEW(arena, double, body->nedges);
    for (uint32_t block = 0; block < body->nblocks; block++) {
        for (uint32_t e = body->blocks[block].first_edge; e < body->blocks[block + 1].first_edge;
             e++) {
            uint32_t target = body->edges[e].target;
            flows[e] = inference->flow.edges[e];
            if (regions.parents[block] == TP_NONE && regions.parents[target] != TP_NONE)
                flows[e] *=
                    limit /
                    TP_MAX(limit, max_counts[tp_union_find_get_root(regions.parents, target)]);
        }
    }
    return flows;
}
