/* Finds the maximum a posteriori flow by Newton's method.
 *
 * The cost has two parts. An observation costs its negative log-likelihood under Student's t
 * distribution, so an outlier costs little more than a moderate error. An edge with flow f and
 * prior probability p, out of a block with flow F, costs -pseudo_count * p * log(f / F). That is a
 * Dirichlet prior, and also serves as the barrier of a primal-dual interior-point method.
 *
 * Each iteration replaces all costs by quadratic terms around the current flow (iteratively
 * reweighted least squares), and laplacian_solver.c minimises those under flow conservation. The
 * t distribution's cost is not convex, so early iterations are annealed: they assume more error,
 * and add a convex term. */
#include "summary/infer/infer.h"

#include "summary/infer/infer_params.h"
#include "summary/infer/laplacian_solver.h"
#include "summary/infer/prior.h"

#include <math.h>

constexpr auto PARAMS = TP_INFER_PARAMS.solver;

/* Larger counts are scaled down first, or their rounding errors would exceed the small counts. */
constexpr double MAX_COUNT = 0x1p36;
constexpr double MAX_FLOW = MAX_COUNT * 1024;
constexpr double MIN_FLOW = 1e-9;

struct flow_solver {
    const struct tp_flow_graph *graph;
    const struct tp_loops *loops;
    const struct tp_observation_set *set;
    struct tp_laplacian_solver *laplacian;
    struct tp_prior prior;
    double extra_error, convex_weight; /* the annealing terms */
    double fixed_entry;                /* the entry count that is enforced, or 0 */

    /* Per observation. */
    double *scaled_counts;
    double *neighbor_flow; /* the largest initial flow of an arc that touches its first copy */

    /* Per arc. While terms are being added, `variance` holds the sum of their weights, and
     * `target_flow` the weighted sum of their targets. */
    double *flow, *target_flow, *variance, *potential_difference;
    double *dual;              /* of an edge arc's positivity constraint */
    double *dual_at_zero_flow; /* the linearised dual, if the arc's flow dropped to 0 */
};

/* Returns TP_NONE if the copy is unreachable. */
static uint32_t get_copy_arc(const struct flow_solver *solver, const struct tp_code_copy *copy)
{
    uint32_t block_arc = solver->graph->rpo_index[copy->block];
    return block_arc == TP_NONE || copy->edge == TP_NONE
               ? block_arc
               : tp_flow_graph_get_edge_arc(solver->graph, copy->block, copy->edge);
}

/* Fills `scaled_counts`, and returns the divisor that keeps them within MAX_COUNT. */
static double scale_counts(struct flow_solver *solver)
{
    const struct tp_observation_set *set = solver->set;
    double divisor = 1;
    for (uint32_t i = 0; i < set->observation_count; i++)
        divisor = TP_MAX(divisor, set->observations[i].count / MAX_COUNT);
    for (uint32_t i = 0; i < set->observation_count; i++) {
        double count = set->observations[i].count;
        solver->scaled_counts[i] = count > 0 && divisor > 1 ? TP_MAX(count / divisor, 1) : count;
    }
    return divisor;
}

/* The prior hardly pulls a loop towards its trip count, since a long loop seldom takes its exit. A
 * loop that shares all its observations with other copies thus stays near its initial flow. */
static double get_initial_trip_count(const struct flow_solver *solver, uint32_t block)
{
    const enum tp_code_age *ages = solver->set->ages;
    if (!solver->loops->is_header[block])
        return 1;
    double exit_probability = solver->prior.exit_probabilities[block];
    if (exit_probability > 0 && exit_probability * PARAMS.initial_trip_count < 1)
        return 1 / exit_probability;
    return ages && ages[block] == TP_CODE_AGE_NEW ? PARAMS.initial_new_loop_trip_count
                                                  : PARAMS.initial_trip_count;
}

/* An arc with observations of its own starts at the largest of them. */
static void initialize_observed_arcs(struct flow_solver *solver)
{
    for (uint32_t i = 0; i < solver->set->observation_count; i++) {
        const struct tp_observation *observation = &solver->set->observations[i];
        const struct tp_code_copy *copy = &solver->set->copies[observation->first_copy];
        uint32_t arc = get_copy_arc(solver, copy);
        if (observation->copy_count == 1 && observation->weight >= PARAMS.min_initializing_weight &&
            !observation->is_upper_bound && arc != TP_NONE)
            solver->flow[arc] =
                TP_MAX(solver->flow[arc], (solver->scaled_counts[i] / copy->factor) + 0.5);
    }
}

/* Divides the flow of `block_arc` among its edges by the prior, and adds it to their `inflow`. */
static void initialize_edge_arcs(struct flow_solver *solver, uint32_t block_arc, double *inflow)
{
    const struct tp_flow_graph *graph = solver->graph;
    const struct tp_prior *prior = &solver->prior;
    for (uint32_t arc = graph->first_edge_arc[block_arc];
         arc < graph->first_edge_arc[block_arc + 1]; arc++) {
        uint32_t successor = graph->arcs[arc].to;
        double flow = prior->probabilities[arc] * solver->flow[block_arc];
        /* The only edge into an observed block carries that block's count. */
        if (successor > block_arc && solver->flow[successor] > 0 &&
            tp_flow_graph_count_predecessors(graph, graph->rpo_blocks[successor]) == 1)
            flow = solver->flow[successor];
        solver->flow[arc] = TP_MAX(flow, MIN_FLOW);
        solver->dual[arc] =
            prior->pseudo_counts[block_arc] * prior->probabilities[arc] / solver->flow[arc];
        inflow[successor] += flow;
    }
}

/* In reverse postorder, a block without observations starts at the flow that enters it. */
static void initialize_flow(struct flow_solver *solver)
{
    const struct tp_flow_graph *graph = solver->graph;
    double *inflow = solver->potential_difference; /* per node; unused until the first step */
    initialize_observed_arcs(solver);
    inflow[0] = 1;
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        if (solver->flow[i] == 0)
            solver->flow[i] =
                TP_MIN(inflow[i] * get_initial_trip_count(solver, graph->rpo_blocks[i]), MAX_COUNT);
        solver->flow[i] = TP_MAX(solver->flow[i], MIN_FLOW);
        inflow[graph->arcs[i].to] += solver->flow[i];
        initialize_edge_arcs(solver, i, inflow);
    }
}

/* A count near 0 has almost no variance, so a wrong one would lower its neighbours at once and make
 * outliers of their counts. The annealing error is therefore relative to the neighbours' flow. */
static void compute_neighbor_flow(struct flow_solver *solver)
{
    const struct tp_flow_graph *graph = solver->graph;
    const struct tp_observation_set *set = solver->set;
    double *node_flow = memset(solver->potential_difference, 0, graph->node_count * sizeof(double));
    for (uint32_t i = 0; i < graph->arc_count; i++) {
        struct tp_arc arc = graph->arcs[i];
        node_flow[arc.from] = TP_MAX(node_flow[arc.from], solver->flow[i]);
        node_flow[arc.to] = TP_MAX(node_flow[arc.to], solver->flow[i]);
    }
    for (uint32_t i = 0; i < set->observation_count; i++) {
        uint32_t arc = get_copy_arc(solver, &set->copies[set->observations[i].first_copy]);
        if (arc != TP_NONE)
            solver->neighbor_flow[i] =
                TP_MAX(node_flow[graph->arcs[arc].from], node_flow[graph->arcs[arc].to]);
    }
}

/* Returns the least-squares weight of observation `index`, where the flow predicts `predicted`. */
static double compute_term_weight(const struct flow_solver *solver, uint32_t index,
                                  double predicted)
{
    const struct tp_observation *observation = &solver->set->observations[index];
    double count = solver->scaled_counts[index];
    double mean = (count + predicted) / 2;
    double neighbor_flow = TP_MAX(mean, solver->neighbor_flow[index]);
    double error = (observation->relative_error * mean) + (solver->extra_error * neighbor_flow);
    double variance = mean + 0.5 + (error * error); /* Poisson noise, and the relative error */
    double residual = count - predicted;
    bool is_exceeded = residual < 0 && observation->may_undercount;
    double weight = observation->weight * (is_exceeded ? PARAMS.exceeded_weight_factor : 1);
    double distance = (PARAMS.degrees_of_freedom * variance) + (residual * residual);
    return weight * (PARAMS.degrees_of_freedom + 1) *
           (1 + (solver->convex_weight * sqrt(distance))) / distance;
}

/* Adds weight * (flow - target)^2 to the cost of `arc`. */
static void add_term(struct flow_solver *solver, uint32_t arc, double target, double weight)
{
    solver->variance[arc] += weight;
    solver->target_flow[arc] += weight * target;
}

static double predict_count(const struct flow_solver *solver, const struct tp_code_copy *copy)
{
    uint32_t arc = get_copy_arc(solver, copy);
    return arc == TP_NONE ? 0 : solver->flow[arc] * copy->factor;
}

/* Reads observation `index` as a sum: each copy takes a share of the residual, by its flow. */
static void add_sum_terms(struct flow_solver *solver, uint32_t index, double weight_factor)
{
    const struct tp_observation *observation = &solver->set->observations[index];
    const struct tp_code_copy *copies = &solver->set->copies[observation->first_copy];
    double count = solver->scaled_counts[index];
    double sum = 0;
    for (uint32_t i = 0; i < observation->copy_count; i++)
        sum += predict_count(solver, &copies[i]);
    if (observation->is_upper_bound && sum < count)
        return;
    double weight = weight_factor * compute_term_weight(solver, index, sum);
    for (uint32_t i = 0; i < observation->copy_count; i++) {
        uint32_t arc = get_copy_arc(solver, &copies[i]);
        if (arc != TP_NONE)
            add_term(solver, arc, solver->flow[arc] * count / sum,
                     weight * copies[i].factor * sum / solver->flow[arc]);
    }
}

static bool is_on_back_edge(const struct flow_solver *solver, const struct tp_code_copy *copy)
{
    return copy->edge != TP_NONE &&
           tp_flow_graph_is_descendant(solver->graph, copy->block,
                                       solver->graph->body->edges[copy->edge].target);
}

/* Reads observation `index` as a maximum: no copy exceeds it, and the hottest one equals it. */
static void add_maximum_terms(struct flow_solver *solver, uint32_t index)
{
    const struct tp_observation *observation = &solver->set->observations[index];
    const struct tp_code_copy *copies = &solver->set->copies[observation->first_copy];
    double count = solver->scaled_counts[index];
    double maximum = 0;
    double sum = 0;
    for (uint32_t i = 0; i < observation->copy_count; i++) {
        maximum = TP_MAX(maximum, predict_count(solver, &copies[i]));
        sum += predict_count(solver, &copies[i]);
    }
    /* Whichever copies the profiled build had, code that cannot move ran `count` times in them. */
    double weight_factor =
        observation->kind == TP_OBSERVATION_PINNED && count > sum ? 1 : PARAMS.shared_weight_factor;
    /* It is a sum after all if the profiled build had one copy, or added its copies up. */
    if (copies->edge == TP_NONE && count > maximum &&
        fabs(sum - count) < PARAMS.sum_residual_ratio * (count - maximum)) {
        add_sum_terms(solver, index, weight_factor);
        return;
    }
    /* An exit test that is far hotter than the flow has many iterations, and not many entries. */
    bool is_latch_count = copies->edge != TP_NONE && count > PARAMS.latch_count_ratio * sum;
    for (uint32_t i = 0; i < observation->copy_count; i++) {
        double predicted = predict_count(solver, &copies[i]);
        double factor = copies[i].factor;
        bool is_hottest =
            is_latch_count ? is_on_back_edge(solver, &copies[i]) : predicted == maximum;
        if (predicted > 0 && (predicted > count || is_hottest))
            add_term(solver, get_copy_arc(solver, &copies[i]), count / factor,
                     weight_factor * compute_term_weight(solver, index, predicted) * factor *
                         factor);
    }
}

/* Starts each block arc's cost with a weak term towards its current flow. */
static void set_damping_terms(struct flow_solver *solver)
{
    for (uint32_t arc = 0; arc < solver->graph->reachable_count; arc++) {
        double flow = solver->flow[arc];
        solver->variance[arc] = 1 / (PARAMS.unobserved_variance * flow * (flow + 1));
        solver->target_flow[arc] = solver->variance[arc] * flow;
    }
}

static void add_observation_terms(struct flow_solver *solver)
{
    for (uint32_t i = 0; i < solver->set->observation_count; i++) {
        const struct tp_observation *observation = &solver->set->observations[i];
        if (observation->copy_count == 1 || observation->is_sum)
            add_sum_terms(solver, i, 1);
        else
            add_maximum_terms(solver, i);
    }
    if (solver->fixed_entry > 0)
        add_term(solver, 0, solver->fixed_entry, PARAMS.entry_weight / solver->fixed_entry);
}

/* Turns each arc's sums into the mean and variance of one equivalent term. */
static void combine_terms(struct flow_solver *solver)
{
    for (uint32_t arc = 0; arc < solver->graph->arc_count; arc++) {
        solver->variance[arc] = 1 / solver->variance[arc];
        solver->target_flow[arc] *= solver->variance[arc];
    }
}

/* Returns what one more execution of `edge_arc` costs if the edge is rare, and its flow already
 * exceeds its prior. */
static double compute_marginal_penalty(const struct flow_solver *solver, uint32_t block_arc,
                                       uint32_t edge_arc)
{
    const uint32_t *first_edge_arc = solver->graph->first_edge_arc;
    double probability = solver->prior.probabilities[edge_arc];
    double block_flow = solver->flow[block_arc];
    double expected = probability * block_flow;
    double flow = solver->flow[edge_arc];
    double uniform = 1.0 / (first_edge_arc[block_arc + 1] - first_edge_arc[block_arc]);
    if (!(probability < PARAMS.rare_probability_ratio * uniform && flow > expected))
        return 0;
    double penalty = probability < PARAMS.impossible_probability ? PARAMS.impossible_penalty
                                                                 : PARAMS.rare_penalty;
    return penalty * (flow - expected) / (flow * (flow + 1 + (solver->extra_error * block_flow)));
}

/* Starts each edge arc's cost by linearising its optimality condition, dual * flow = pseudo_count *
 * probability, where the dual is the marginal cost minus the potential difference. The penalty has
 * no curvature of its own, so the dual is at least as large, or the steps of rare edges diverge. */
static void set_prior_terms(struct flow_solver *solver)
{
    const struct tp_flow_graph *graph = solver->graph;
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        double pseudo_count = solver->prior.pseudo_counts[i];
        for (uint32_t arc = graph->first_edge_arc[i]; arc < graph->first_edge_arc[i + 1]; arc++) {
            double flow = solver->flow[arc];
            double marginal_penalty = compute_marginal_penalty(solver, i, arc);
            double marginal_cost = (pseudo_count / solver->flow[i]) + marginal_penalty;
            double min_dual = marginal_cost * flow / (PARAMS.unobserved_variance * solver->flow[i]);
            double dual = TP_MAX(solver->dual[arc], TP_MAX(min_dual, marginal_penalty));
            solver->dual[arc] = dual;
            solver->dual_at_zero_flow[arc] =
                dual + (pseudo_count * solver->prior.probabilities[arc] / flow);
            solver->variance[arc] = dual / flow;
            solver->target_flow[arc] = solver->dual_at_zero_flow[arc] - marginal_cost;
        }
    }
}

static void solve_least_squares(struct flow_solver *solver)
{
    tp_laplacian_solver_solve(solver->laplacian, solver->target_flow, solver->variance,
                              solver->potential_difference);
}

/* Requires solve_least_squares(). The result may be negative. */
static double get_solved_flow(const struct flow_solver *solver, uint32_t arc)
{
    return solver->target_flow[arc] + (solver->variance[arc] * solver->potential_difference[arc]);
}

/* Moves each flow to its solved value, clamped to stay positive. Sets `is_conserved` to whether the
 * clamping was negligible, and returns the largest relative change. */
static double update_flow(struct flow_solver *solver, bool *is_conserved)
{
    double max_change = 0;
    *is_conserved = true;
    for (uint32_t arc = 0; arc < solver->graph->arc_count; arc++) {
        double previous = solver->flow[arc];
        double flow = get_solved_flow(solver, arc);
        double min_flow = TP_MAX(previous * PARAMS.min_step_ratio, MIN_FLOW);
        if (!(flow >= min_flow)) {
            *is_conserved &= flow > min_flow - PARAMS.conservation_tolerance;
            flow = min_flow;
        }
        solver->flow[arc] = TP_MIN(flow, MAX_FLOW);
        max_change =
            TP_MAX(max_change, fabs(flow - previous) / (previous + PARAMS.convergence_offset));
    }
    return max_change;
}

/* Evaluates each linearised dual at the solved flow. Must precede update_flow(). */
static void update_duals(struct flow_solver *solver)
{
    for (uint32_t arc = solver->graph->reachable_count; arc < solver->graph->arc_count; arc++) {
        double dual = solver->dual_at_zero_flow[arc] -
                      (solver->dual[arc] * get_solved_flow(solver, arc) / solver->flow[arc]);
        solver->dual[arc] = TP_MAX(dual, solver->dual[arc] * PARAMS.min_step_ratio);
    }
}

/* Returns whether the resulting flow is conserved. */
static bool minimize_cost(struct flow_solver *solver, int max_iterations)
{
    bool is_conserved = false;
    for (int iteration = 0; iteration < max_iterations; iteration++) {
        set_prior_terms(solver);
        set_damping_terms(solver);
        add_observation_terms(solver);
        combine_terms(solver);
        solve_least_squares(solver);
        update_duals(solver);
        if (update_flow(solver, &is_conserved) < PARAMS.convergence_change && is_conserved)
            break;
        solver->extra_error *= PARAMS.extra_error_decay;
        solver->convex_weight *= PARAMS.convex_weight_decay;
    }
    return is_conserved;
}

/* Projects a clamped flow onto the conserved ones, changing each arc in proportion to its flow. */
static void restore_conservation(struct flow_solver *solver)
{
    bool is_conserved = false;
    for (int projection = 0; projection < PARAMS.max_projections && !is_conserved; projection++) {
        memcpy(solver->target_flow, solver->flow, solver->graph->arc_count * sizeof(double));
        memcpy(solver->variance, solver->flow, solver->graph->arc_count * sizeof(double));
        solver->variance[0] /= PARAMS.entry_weight;
        solve_least_squares(solver);
        update_flow(solver, &is_conserved);
    }
}

/* LLVM derives every count from an integer entry count. If rounding the entry would change it much,
 * the flow is solved again with the entry fixed, so that loops keep their counts. */
static void solve_flow(struct flow_solver *solver)
{
    bool is_conserved = minimize_cost(solver, PARAMS.max_iterations);
    double entry = TP_MAX((double)tp_count_round(solver->flow[0]), 1);
    if (!(fabs(entry - solver->flow[0]) < PARAMS.entry_rounding_tolerance * entry)) {
        solver->fixed_entry = entry;
        is_conserved = minimize_cost(solver, PARAMS.max_entry_iterations);
    }
    if (!is_conserved)
        restore_conservation(solver);
}

struct tp_flow tp_flow_infer(struct tp_arena *arena, const struct tp_flow_graph *graph,
                             const struct tp_loops *loops,
                             const struct tp_observation_set *observation_set)
{
    size_t capacity = (size_t)graph->arc_count + 1; /* enough for one value per node too */
    struct flow_solver solver = {
        .graph = graph,
        .loops = loops,
        .set = observation_set,
        .laplacian = tp_laplacian_solver_create(arena, graph),
        .prior = tp_prior_compute(arena, graph, loops, observation_set),
        .extra_error = PARAMS.initial_extra_error,
        .convex_weight = PARAMS.initial_convex_weight,
        .scaled_counts = TP_NEW(arena, double, observation_set->observation_count),
        .neighbor_flow = TP_NEW(arena, double, observation_set->observation_count),
        .flow = TP_NEW(arena, double, capacity),
        .target_flow = TP_NEW(arena, double, capacity),
        .variance = TP_NEW(arena, double, capacity),
        .potential_difference = TP_NEW(arena, double, capacity),
        .dual = TP_NEW(arena, double, capacity),
        .dual_at_zero_flow = TP_NEW(arena, double, capacity)};
    double divisor = scale_counts(&solver);
    initialize_flow(&solver);
    compute_neighbor_flow(&solver);
    solve_flow(&solver);
    for (uint32_t arc = 0; arc < graph->arc_count; arc++)
        solver.flow[arc] *= divisor;
    return tp_flow_build(arena, graph, loops, solver.flow);
}
