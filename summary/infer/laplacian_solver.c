/* Sparse Gaussian elimination on the graph's Laplacian, in minimum-degree order. Control flow is
 * nearly series-parallel, so almost every node is eliminated with two or three neighbours, and the
 * work is linear. If fill-in would exceed a linear budget, the remaining nodes (the core) are
 * solved by conjugate gradients.
 *
 * Elimination is written as the star-mesh transform, which only adds conductances and never
 * subtracts them, so they may differ by many orders of magnitude. Node 0 is the ground. */
#include "summary/infer/laplacian_solver.h"

#include "io/base/map.h"

enum {
    INLINE_LINK_COUNT = 4,     /* per node, found without the hash table */
    MAX_PIVOT_DEGREE = 48,     /* a node with more neighbours stays in the core */
    FILL_BUDGET_PER_NODE = 12, /* neighbour pairs, which keeps elimination linear */
    FILL_BUDGET_BASE = 50000,  /* neighbour pairs, so that small graphs are solved exactly */
    MAX_GRADIENT_STEPS = 40,
};

/* An off-diagonal entry: the conductance between two nodes. It is on the link list of each. */
struct link {
    uint32_t nodes[2], next[2];
};

struct neighbor {
    uint32_t node, link;
};

struct pivot {
    uint32_t node, degree;
};

struct tp_laplacian_solver {
    const struct tp_flow_graph *graph;
    uint32_t link_count, pivot_count, neighbor_count, fill_count, core_node_count, core_link_count;
    struct link *links;
    uint32_t *arc_links;        /* per arc; TP_NONE if it touches the ground or is a self-loop */
    struct pivot *pivots;       /* in elimination order */
    struct neighbor *neighbors; /* of each pivot in turn */
    uint32_t *fill_links;       /* the link between each pair of a pivot's neighbours, in turn */
    uint32_t *core_nodes, *core_links;
    double *conductance;                                                /* per link */
    double *ground_conductance, *supply, *potential, *inverse_diagonal; /* per node */
    double *search_direction, *matrix_product; /* per node, if there is a core */
};

struct queue_entry {
    uint32_t node, next;
};

/* The state of the symbolic factorisation. */
struct planner {
    struct tp_arena *arena;
    struct tp_laplacian_solver *solver;
    struct neighbor *inline_links; /* per node, its first INLINE_LINK_COUNT links to lower nodes */
    struct tp_map overflow_links;  /* the others, by their pair of nodes */
    uint32_t *first_link, *degree; /* per node */
    bool *is_eliminated;           /* per node */
    /* A bucket queue of nodes by degree. A node is queued again whenever its degree changes. */
    uint32_t buckets[MAX_PIVOT_DEGREE + 1], min_degree, entry_count;
    struct queue_entry *entries;
};

/* Returns the slot for the link between two nodes, which holds TP_NONE if there is none yet. Most
 * nodes have few links, and so avoid the cache misses of the hash table. */
static uint32_t *get_link_slot(struct planner *planner, uint32_t low_node, uint32_t high_node)
{
    struct neighbor *slots = planner->inline_links + ((size_t)high_node * INLINE_LINK_COUNT);
    for (int i = 0; i < INLINE_LINK_COUNT; i++) {
        if (!slots[i].node)
            slots[i] = (struct neighbor){low_node, TP_NONE};
        if (slots[i].node == low_node)
            return &slots[i].link;
    }
    return tp_map_get_or_insert(&planner->overflow_links, (uint64_t)low_node << 32 | high_node);
}

static uint32_t get_or_add_link(struct planner *planner, uint32_t a, uint32_t b)
{
    struct tp_laplacian_solver *solver = planner->solver;
    uint32_t *link = get_link_slot(planner, TP_MIN(a, b), TP_MAX(a, b));
    if (*link == TP_NONE) {
        *link = solver->link_count;
        *TP_PUSH(planner->arena, solver->links, solver->link_count) =
            (struct link){{a, b}, {planner->first_link[a], planner->first_link[b]}};
        planner->first_link[a] = planner->first_link[b] = *link;
        planner->degree[a]++;
        planner->degree[b]++;
    }
    return *link;
}

static void enqueue_node(struct planner *planner, uint32_t node)
{
    uint32_t degree = planner->degree[node];
    if (degree > MAX_PIVOT_DEGREE)
        return;
    struct queue_entry entry = {node, planner->buckets[degree]};
    planner->buckets[degree] = planner->entry_count;
    *TP_PUSH(planner->arena, planner->entries, planner->entry_count) = entry;
    planner->min_degree = TP_MIN(planner->min_degree, degree);
}

/* Returns a node of minimum degree, or TP_NONE. Outdated entries are skipped. */
static uint32_t dequeue_node(struct planner *planner)
{
    while (planner->min_degree <= MAX_PIVOT_DEGREE) {
        uint32_t *bucket = &planner->buckets[planner->min_degree];
        if (*bucket == TP_NONE) {
            planner->min_degree++;
            continue;
        }
        uint32_t node = planner->entries[*bucket].node;
        *bucket = planner->entries[*bucket].next;
        if (!planner->is_eliminated[node] && planner->degree[node] == planner->min_degree)
            return node;
    }
    return TP_NONE;
}

/* Removes `node` from the graph, and appends its remaining neighbours to the solver's. */
static void detach_node(struct planner *planner, uint32_t node)
{
    struct tp_laplacian_solver *solver = planner->solver;
    planner->is_eliminated[node] = true;
    for (uint32_t link_index = planner->first_link[node]; link_index != TP_NONE;) {
        const struct link *link = &solver->links[link_index];
        int side = link->nodes[1] == node;
        uint32_t neighbor = link->nodes[!side];
        if (!planner->is_eliminated[neighbor]) {
            planner->degree[neighbor]--;
            *TP_PUSH(planner->arena, solver->neighbors, solver->neighbor_count) =
                (struct neighbor){neighbor, link_index};
        }
        link_index = link->next[side];
    }
}

/* Eliminates `node` symbolically, which links each pair of its neighbours. */
static void add_pivot(struct planner *planner, uint32_t node)
{
    struct tp_laplacian_solver *solver = planner->solver;
    uint32_t first_neighbor = solver->neighbor_count;
    detach_node(planner, node);
    solver->pivots[solver->pivot_count++] =
        (struct pivot){node, solver->neighbor_count - first_neighbor};
    for (uint32_t i = first_neighbor; i < solver->neighbor_count; i++) {
        for (uint32_t j = i + 1; j < solver->neighbor_count; j++) {
            uint32_t link =
                get_or_add_link(planner, solver->neighbors[i].node, solver->neighbors[j].node);
            *TP_PUSH(planner->arena, solver->fill_links, solver->fill_count) = link;
        }
        enqueue_node(planner, solver->neighbors[i].node);
    }
}

static void link_arcs(struct planner *planner)
{
    struct tp_laplacian_solver *solver = planner->solver;
    for (uint32_t i = 0; i < solver->graph->arc_count; i++) {
        struct tp_arc arc = solver->graph->arcs[i];
        solver->arc_links[i] = arc.from && arc.to && arc.from != arc.to
                                   ? get_or_add_link(planner, arc.from, arc.to)
                                   : TP_NONE;
    }
}

static void choose_pivots(struct planner *planner)
{
    uint32_t node_count = planner->solver->graph->node_count;
    for (uint32_t node = 1; node < node_count; node++)
        enqueue_node(planner, node);
    uint64_t fill_budget = ((uint64_t)FILL_BUDGET_PER_NODE * node_count) + FILL_BUDGET_BASE;
    for (uint32_t node;
         planner->solver->fill_count < fill_budget && (node = dequeue_node(planner)) != TP_NONE;)
        add_pivot(planner, node);
}

static void collect_core(struct planner *planner)
{
    struct tp_laplacian_solver *solver = planner->solver;
    const bool *is_eliminated = planner->is_eliminated;
    uint32_t node_count = solver->graph->node_count;
    if (solver->pivot_count + 1 == node_count)
        return;
    for (uint32_t node = 1; node < node_count; node++)
        if (!is_eliminated[node])
            *TP_PUSH(planner->arena, solver->core_nodes, solver->core_node_count) = node;
    for (uint32_t i = 0; i < solver->link_count; i++)
        if (!is_eliminated[solver->links[i].nodes[0]] && !is_eliminated[solver->links[i].nodes[1]])
            *TP_PUSH(planner->arena, solver->core_links, solver->core_link_count) = i;
    solver->search_direction = TP_NEW(planner->arena, double, node_count);
    solver->matrix_product = TP_NEW(planner->arena, double, node_count);
}

static void factorize_symbolically(struct tp_arena *arena, struct tp_laplacian_solver *solver)
{
    size_t node_count = solver->graph->node_count;
    struct planner planner = {.arena = arena,
                              .solver = solver,
                              .inline_links =
                                  TP_NEW(arena, struct neighbor, node_count * INLINE_LINK_COUNT),
                              .overflow_links = {.arena = arena},
                              .first_link = TP_NEW(arena, uint32_t, node_count),
                              .degree = TP_NEW(arena, uint32_t, node_count),
                              .is_eliminated = TP_NEW(arena, bool, node_count)};
    memset(planner.first_link, 0xff, node_count * sizeof(uint32_t)); /* TP_NONE */
    memset(planner.buckets, 0xff, sizeof planner.buckets);
    link_arcs(&planner);
    choose_pivots(&planner);
    collect_core(&planner);
}

struct tp_laplacian_solver *tp_laplacian_solver_create(struct tp_arena *arena,
                                                       const struct tp_flow_graph *graph)
{
    struct tp_laplacian_solver *solver = TP_NEW(arena, struct tp_laplacian_solver, 1);
    solver->graph = graph;
    solver->pivots = TP_NEW(arena, struct pivot, graph->node_count);
    solver->arc_links = TP_NEW(arena, uint32_t, graph->arc_count);
    factorize_symbolically(arena, solver);
    solver->conductance = TP_NEW(arena, double, solver->link_count);
    solver->ground_conductance = TP_NEW(arena, double, graph->node_count);
    solver->supply = TP_NEW(arena, double, graph->node_count);
    solver->potential = TP_NEW(arena, double, graph->node_count);
    solver->inverse_diagonal = TP_NEW(arena, double, graph->node_count);
    return solver;
}

/* The right-hand side, `supply`, is each node's net inflow under `target_flow`. */
static void assemble_system(struct tp_laplacian_solver *solver, const double *target_flow,
                            const double *variance)
{
    const struct tp_flow_graph *graph = solver->graph;
    memset(solver->conductance, 0, solver->link_count * sizeof(double));
    memset(solver->ground_conductance, 0, graph->node_count * sizeof(double));
    memset(solver->supply, 0, graph->node_count * sizeof(double));
    for (uint32_t i = 0; i < graph->arc_count; i++) {
        struct tp_arc arc = graph->arcs[i];
        if (arc.from == arc.to)
            continue;
        solver->supply[arc.from] -= target_flow[i];
        solver->supply[arc.to] += target_flow[i];
        if (solver->arc_links[i] == TP_NONE)
            solver->ground_conductance[arc.from + arc.to] += variance[i]; /* one of them is 0 */
        else
            solver->conductance[solver->arc_links[i]] += variance[i];
    }
}

static void eliminate_pivots(struct tp_laplacian_solver *solver)
{
    double *conductance = solver->conductance;
    const struct neighbor *neighbors = solver->neighbors;
    const uint32_t *fill_link = solver->fill_links;
    for (uint32_t index = 0, start = 0; index < solver->pivot_count; index++) {
        struct pivot pivot = solver->pivots[index];
        uint32_t end = start + pivot.degree;
        double ground_conductance = solver->ground_conductance[pivot.node];
        double diagonal = ground_conductance;
        for (uint32_t i = start; i < end; i++)
            diagonal += conductance[neighbors[i].link];
        double inverse_diagonal = solver->inverse_diagonal[pivot.node] = 1 / diagonal;
        for (uint32_t i = start; i < end; i++) {
            double multiplier = conductance[neighbors[i].link] * inverse_diagonal;
            solver->ground_conductance[neighbors[i].node] += multiplier * ground_conductance;
            solver->supply[neighbors[i].node] += multiplier * solver->supply[pivot.node];
            for (uint32_t j = i + 1; j < end; j++)
                conductance[*fill_link++] += multiplier * conductance[neighbors[j].link];
        }
        start = end;
    }
}

/* Sets `matrix_product` to the core's Laplacian times `vector`. */
static void multiply_core(struct tp_laplacian_solver *solver, const double *vector)
{
    for (uint32_t i = 0; i < solver->core_node_count; i++) {
        uint32_t node = solver->core_nodes[i];
        solver->matrix_product[node] = solver->ground_conductance[node] * vector[node];
    }
    for (uint32_t i = 0; i < solver->core_link_count; i++) {
        uint32_t link = solver->core_links[i];
        const uint32_t *nodes = solver->links[link].nodes;
        double current = solver->conductance[link] * (vector[nodes[0]] - vector[nodes[1]]);
        solver->matrix_product[nodes[0]] += current;
        solver->matrix_product[nodes[1]] -= current;
    }
}

static void invert_core_diagonal(struct tp_laplacian_solver *solver)
{
    double *diagonal = solver->inverse_diagonal;
    for (uint32_t i = 0; i < solver->core_node_count; i++)
        diagonal[solver->core_nodes[i]] = solver->ground_conductance[solver->core_nodes[i]];
    for (uint32_t i = 0; i < solver->core_link_count; i++) {
        uint32_t link = solver->core_links[i];
        for (int side = 0; side < 2; side++)
            diagonal[solver->links[link].nodes[side]] += solver->conductance[link];
    }
    for (uint32_t i = 0; i < solver->core_node_count; i++)
        diagonal[solver->core_nodes[i]] = 1 / diagonal[solver->core_nodes[i]];
}

/* Conjugate gradients with the Jacobi preconditioner. Overwrites `supply` with the residual. */
static void solve_core(struct tp_laplacian_solver *solver)
{
    const uint32_t *nodes = solver->core_nodes;
    const double *preconditioner = solver->inverse_diagonal;
    double *residual = solver->supply;
    double *direction = solver->search_direction;
    double previous_error = 0;
    invert_core_diagonal(solver);
    for (uint32_t i = 0; i < solver->core_node_count; i++)
        solver->potential[nodes[i]] = direction[nodes[i]] = 0;
    for (int step = 0; step < MAX_GRADIENT_STEPS; step++) {
        double error = 0;
        for (uint32_t i = 0; i < solver->core_node_count; i++)
            error += residual[nodes[i]] * residual[nodes[i]] * preconditioner[nodes[i]];
        double momentum = step ? error / previous_error : 0;
        for (uint32_t i = 0; i < solver->core_node_count; i++)
            direction[nodes[i]] =
                (residual[nodes[i]] * preconditioner[nodes[i]]) + (momentum * direction[nodes[i]]);
        multiply_core(solver, direction);
        double curvature = 0;
        for (uint32_t i = 0; i < solver->core_node_count; i++)
            curvature += direction[nodes[i]] * solver->matrix_product[nodes[i]];
        if (!(error > 0 && curvature > 0))
            return;
        for (uint32_t i = 0; i < solver->core_node_count; i++) {
            solver->potential[nodes[i]] += error / curvature * direction[nodes[i]];
            residual[nodes[i]] -= error / curvature * solver->matrix_product[nodes[i]];
        }
        previous_error = error;
    }
}

static void back_substitute_pivots(struct tp_laplacian_solver *solver)
{
    uint32_t end = solver->neighbor_count;
    for (uint32_t index = solver->pivot_count; index-- > 0;) {
        struct pivot pivot = solver->pivots[index];
        double sum = solver->supply[pivot.node];
        for (uint32_t i = end - pivot.degree; i < end; i++)
            sum += solver->conductance[solver->neighbors[i].link] *
                   solver->potential[solver->neighbors[i].node];
        solver->potential[pivot.node] = sum * solver->inverse_diagonal[pivot.node];
        end -= pivot.degree;
    }
}

void tp_laplacian_solver_solve(struct tp_laplacian_solver *solver, const double *target_flow,
                               const double *variance, double *potential_difference)
{
    assemble_system(solver, target_flow, variance);
    eliminate_pivots(solver);
    if (solver->core_node_count)
        solve_core(solver);
    back_substitute_pivots(solver);
    for (uint32_t i = 0; i < solver->graph->arc_count; i++) {
        struct tp_arc arc = solver->graph->arcs[i];
        potential_difference[i] = solver->potential[arc.from] - solver->potential[arc.to];
    }
}
