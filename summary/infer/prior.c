/* Computes branch priors, much as LLVM's BranchProbabilityInfo computes probabilities. A branch
 * with a hint, or with previous weights that may be used, takes those. Any other takes static
 * heuristics in the manner of Ball and Larus, "Branch Prediction for Free" (1993), with milder odds
 * than LLVM's. All heuristics that apply to an edge multiply its weight. */
#include "summary/infer/prior.h"

#include "summary/infer/infer_params.h"

#include <math.h>

constexpr auto PARAMS = TP_INFER_PARAMS.prior;

/* What the static heuristics know of a function. */
struct heuristics {
    const struct tp_flow_graph *graph;
    const struct tp_loops *loops;
    const bool *is_cold;                 /* per block */
    const enum tp_code_age *region_ages; /* per block, or NULL if no code is new */
    const uint32_t *equality_counts; /* per block: the equality tests that lead to it when true */
};

/* A block is cold if it calls a cold function, or no path from it returns without passing one. */
static bool *find_cold_blocks(struct tp_arena *arena, const struct tp_flow_graph *graph)
{
    const struct tp_body *body = graph->body;
    bool *is_cold = TP_NEW(arena, bool, body->nblocks);
    for (uint32_t i = graph->reachable_count; i-- > 0;) {
        const struct tp_block *block = &body->blocks[graph->rpo_blocks[i]];
        uint32_t end_edge = block->exit == TP_EXIT_INVOKE
                                ? TP_MIN(block->first_edge + 1, block[1].first_edge)
                                : block[1].first_edge;
        bool all_successors_cold = block->exit != TP_EXIT_RETURN;
        for (uint32_t edge = block->first_edge; edge < end_edge; edge++)
            all_successors_cold &= is_cold[body->edges[edge].target];
        is_cold[graph->rpo_blocks[i]] = all_successors_cold || (block->flags & TP_BLOCK_COLD);
    }
    return is_cold;
}

/* Returns the successor of `block` if its two integer operands are equal, or TP_NONE if it does not
 * end in such a test. */
static uint32_t get_equal_successor(const struct tp_body *body, const struct tp_block *block)
{
    if (block->exit != TP_EXIT_BRANCH ||
        (block->test != TP_TEST_EQUAL && block->test != TP_TEST_UNEQUAL))
        return TP_NONE;
    return body->edges[block->first_edge + (block->test == TP_TEST_UNEQUAL)].target;
}

static uint32_t *count_equality_tests(struct tp_arena *arena, const struct tp_flow_graph *graph)
{
    const struct tp_body *body = graph->body;
    uint32_t *counts = TP_NEW(arena, uint32_t, body->nblocks);
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        uint32_t successor = get_equal_successor(body, &body->blocks[graph->rpo_blocks[i]]);
        if (successor != TP_NONE)
            counts[successor]++;
    }
    return counts;
}

/* Whether the invoke's normal destination is a bare `unreachable`, as after __cxa_throw. */
static bool is_throwing_invoke(const struct tp_body *body, const struct tp_block *invoke)
{
    const struct tp_block *normal = &body->blocks[body->edges[invoke->first_edge].target];
    return normal->exit == TP_EXIT_UNREACHABLE && normal->first_site == normal[1].first_site;
}

static bool is_new_region(const struct heuristics *heuristics, uint32_t block)
{
    return heuristics->region_ages && heuristics->region_ages[block] == TP_CODE_AGE_NEW;
}

/* New conditional code mostly checks for an error, logs, or implements a feature that the profiled
 * workload did not use. The body of a new loop is the exception, and may be hot. */
static double get_new_code_factor(const struct heuristics *heuristics, uint32_t from,
                                  uint32_t successor_index)
{
    const struct tp_flow_graph *graph = heuristics->graph;
    const struct tp_block *block = &graph->body->blocks[from];
    const struct tp_edge *edges = &graph->body->edges[block->first_edge];
    uint32_t to = edges[successor_index].target;
    if (!is_new_region(heuristics, to))
        return 1;
    if (block->exit == TP_EXIT_BRANCH) {
        uint32_t other_successor = edges[1 - successor_index].target;
        if (tp_loops_is_exit(heuristics->loops, graph, from, other_successor))
            return PARAMS.new_loop_body;
        if (tp_loops_is_exit(heuristics->loops, graph, from, to) &&
            is_new_region(heuristics, other_successor))
            return 1;
    }
    return (tp_flow_graph_count_predecessors(graph, to) == 1 ? PARAMS.new_region : 1) *
           (tp_body_has_call(graph->body, to) ? PARAMS.new_call : 1);
}

/* Whether the successor loads or stores, and then jumps to the branch's other successor. */
static bool is_memory_triangle(const struct tp_body *body, const struct tp_block *branch,
                               uint32_t successor_index)
{
    const struct tp_edge *edges = &body->edges[branch->first_edge];
    const struct tp_block *side = &body->blocks[edges[successor_index].target];
    if (branch->exit != TP_EXIT_BRANCH || side->exit != TP_EXIT_JUMP ||
        body->edges[side->first_edge].target != edges[!successor_index].target)
        return false;
    for (uint32_t site = side->first_site; site < side[1].first_site; site++)
        if (body->sites[site].kind == TP_SITE_LOAD || body->sites[site].kind == TP_SITE_STORE)
            return true;
    return false;
}

/* A block's total weight grows only with the square root of the number of cases that lead to it. */
static double get_switch_case_factor(const struct tp_flow_graph *graph, uint32_t to)
{
    const uint32_t *sources = &graph->predecessors.items[graph->predecessors.offsets[to]];
    uint32_t predecessor_count = tp_flow_graph_count_predecessors(graph, to);
    bool has_one_source = sources[0] == sources[predecessor_count - 1];
    return (has_one_source ? 1 : PARAMS.empty_case) / sqrt(predecessor_count);
}

/* The factor for the successor's position in the control flow graph, and for its contents. */
static double get_successor_factor(const struct heuristics *heuristics,
                                   const struct tp_block *block, uint32_t successor_index)
{
    const struct tp_flow_graph *graph = heuristics->graph;
    uint32_t to = graph->body->edges[block->first_edge + successor_index].target;
    if (block->exit == TP_EXIT_SWITCH)
        return get_switch_case_factor(graph, to);
    if (tp_flow_graph_count_predecessors(graph, to) > 1)
        return heuristics->loops->is_header[to] ? 1 : PARAMS.join;
    if (tp_body_has_call(graph->body, to))
        return PARAMS.guarded_call;
    return is_memory_triangle(graph->body, block, successor_index) ? PARAMS.memory_triangle : 1;
}

static double compute_static_weight(const struct heuristics *heuristics, uint32_t from,
                                    uint32_t successor_index)
{
    const struct tp_flow_graph *graph = heuristics->graph;
    const struct tp_block *block = &graph->body->blocks[from];
    uint32_t to = graph->body->edges[block->first_edge + successor_index].target;
    if (block->exit == TP_EXIT_INVOKE)
        return (successor_index == 0) == is_throwing_invoke(graph->body, block) ? PARAMS.improbable
                                                                                : 1;
    double weight = tp_loops_is_exit(heuristics->loops, graph, from, to) ? PARAMS.loop_exit : 1;
    weight *= get_successor_factor(heuristics, block, successor_index);
    /* In `c == a || c == b || ...` each value is less likely, and so is their union. */
    if (get_equal_successor(graph->body, block) == to)
        weight /= (double)heuristics->equality_counts[to] * heuristics->equality_counts[to];
    weight *= get_new_code_factor(heuristics, from, successor_index);
    if (heuristics->is_cold[to])
        weight *= PARAMS.cold;
    if (block->exit == TP_EXIT_BRANCH && successor_index == 0)
        weight *= PARAMS.true_edge_odds[block->test];
    return weight;
}

/* A hint that few samples reach stays in the IR, so its unlikely edge must get no flow unless an
 * observation demands it. */
static double get_previous_weight(const struct tp_block *block, const struct tp_edge *edge)
{
    double weight = tp_edge_get_relative_weight(edge);
    return (block->flags & TP_BLOCK_HINTED) && weight < PARAMS.cold ? PARAMS.improbable : weight;
}

static void set_probabilities(const struct heuristics *heuristics, uint32_t block_arc,
                              bool use_previous_weights, struct tp_prior *prior)
{
    const struct tp_flow_graph *graph = heuristics->graph;
    uint32_t from = graph->rpo_blocks[block_arc];
    const struct tp_block *block = &graph->body->blocks[from];
    double *weights = &prior->probabilities[graph->first_edge_arc[block_arc]];
    uint32_t arc_count = graph->first_edge_arc[block_arc + 1] - graph->first_edge_arc[block_arc];
    double sum = 0;
    for (uint32_t i = 0; i < arc_count; i++) {
        if (i == tp_body_get_successor_count(graph->body, from))
            weights[i] = PARAMS.virtual_exit * sum;
        else if (use_previous_weights)
            weights[i] = get_previous_weight(block, &graph->body->edges[block->first_edge + i]);
        else
            weights[i] = compute_static_weight(heuristics, from, i);
        sum += weights[i];
    }
    for (uint32_t i = 0; i < arc_count; i++)
        weights[i] /= sum;
}

/* Assumes that each exiting block runs once per iteration, so it errs towards short loops. */
static void add_exit_probabilities(const struct heuristics *heuristics, uint32_t from,
                                   struct tp_prior *prior)
{
    const struct tp_flow_graph *graph = heuristics->graph;
    const struct tp_block *block = &graph->body->blocks[from];
    if (tp_body_get_successor_count(graph->body, from) < 2)
        return;
    for (uint32_t edge = block->first_edge; edge < block[1].first_edge; edge++)
        if (tp_loops_is_exit(heuristics->loops, graph, from, graph->body->edges[edge].target))
            prior->exit_probabilities[heuristics->loops->innermost[from]] +=
                block->flags & TP_BLOCK_WEIGHTED
                    ? prior->probabilities[tp_flow_graph_get_edge_arc(graph, from, edge)]
                    : 1;
}

struct tp_prior tp_prior_compute(struct tp_arena *arena, const struct tp_flow_graph *graph,
                                 const struct tp_loops *loops,
                                 const struct tp_observation_set *observation_set)
{
    const enum tp_code_age *ages = observation_set->ages;
    const struct heuristics heuristics = {graph, loops, find_cold_blocks(arena, graph),
                                          ages ? tp_new_code_propagate_ages(arena, graph, ages)
                                               : nullptr,
                                          count_equality_tests(arena, graph)};
    struct tp_prior prior = {TP_NEW(arena, double, graph->arc_count),
                             TP_NEW(arena, double, graph->reachable_count),
                             TP_NEW(arena, double, graph->body->nblocks)};
    uint8_t usable_flag =
        observation_set->use_previous_weights ? TP_BLOCK_WEIGHTED : TP_BLOCK_HINTED;
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        bool use_previous_weights = graph->body->blocks[graph->rpo_blocks[i]].flags & usable_flag;
        set_probabilities(&heuristics, i, use_previous_weights, &prior);
        prior.pseudo_counts[i] =
            use_previous_weights ? PARAMS.previous_pseudo_count : PARAMS.static_pseudo_count;
    }
    if (!observation_set->use_previous_weights)
        return prior;
    tp_loop_tests_adjust_prior(&observation_set->loop_tests, graph, prior.probabilities,
                               prior.pseudo_counts);
    for (uint32_t i = 0; i < graph->reachable_count; i++)
        add_exit_probabilities(&heuristics, graph->rpo_blocks[i], &prior);
    return prior;
}
