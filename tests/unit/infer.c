/* Flow inference on small fixed and random control flow graphs. */
#include "summary/infer/infer.h"
#include "tests/support/unit.h"

#include <math.h>

enum {
    END = -1
};

struct problem {
    struct tp_arena *arena;
    struct tp_body body;
    struct tp_observation_set observation_set;
};

struct solution {
    struct tp_flow flow;
    uint64_t *blocks, *edges;
};

static void add_block(struct problem *problem, const uint32_t *targets, uint32_t degree)
{
    struct tp_body *body = &problem->body;
    static const uint8_t exits[] = {TP_EXIT_RETURN, TP_EXIT_JUMP, TP_EXIT_BRANCH, TP_EXIT_SWITCH};
    *TP_PUSH(problem->arena, body->blocks, body->nblocks) =
        (struct tp_block){.first_edge = body->nedges, .exit = exits[TP_MIN(degree, 3)]};
    for (uint32_t i = 0; i < degree; i++)
        *TP_PUSH(problem->arena, body->edges, body->nedges) = (struct tp_edge){targets[i], 0};
}

/* Each row lists a block's successors, up to END. */
static struct problem make_problem(struct tp_arena *arena, int (*successors)[3],
                                   uint32_t block_count)
{
    struct problem problem = {.arena = arena};
    for (uint32_t b = 0; b < block_count; b++) {
        uint32_t targets[3];
        uint32_t degree = 0;
        for (; degree < 3 && successors[b][degree] != END; degree++)
            targets[degree] = (uint32_t)successors[b][degree];
        add_block(&problem, targets, degree);
    }
    return problem;
}

static void observe_copies(struct problem *problem, double count, const uint32_t *blocks,
                           uint32_t block_count, bool is_sum)
{
    struct tp_observation_set *observation_set = &problem->observation_set;
    *TP_PUSH(problem->arena, observation_set->observations, observation_set->observation_count) =
        (struct tp_observation){.count = count,
                                .relative_error = 0.02,
                                .weight = 1,
                                .first_copy = observation_set->copy_count,
                                .copy_count = block_count,
                                .is_sum = is_sum};
    for (uint32_t i = 0; i < block_count; i++)
        *TP_PUSH(problem->arena, observation_set->copies, observation_set->copy_count) =
            (struct tp_code_copy){blocks[i], TP_NONE, 1};
}

static void observe_block(struct problem *problem, uint32_t block, double count)
{
    observe_copies(problem, count, &block, 1, false);
}

static struct solution solve_problem(struct problem *problem)
{
    struct tp_arena *arena = problem->arena;
    add_block(problem, nullptr, 0);
    problem->body.nblocks--;
    const struct tp_flow_graph *graph = tp_flow_graph_build(arena, &problem->body);
    struct tp_loops loops = tp_loops_find(arena, graph);
    struct solution solution = {tp_flow_infer(arena, graph, &loops, &problem->observation_set),
                                TP_NEW(arena, uint64_t, problem->body.nblocks),
                                TP_NEW(arena, uint64_t, problem->body.nedges)};
    tp_flow_round(arena, &solution.flow, 1, solution.blocks, solution.edges);
    return solution;
}

#define assert_near(count, expected)                                                               \
    assert_in_range(count, (uint64_t)((expected) * 0.97), (uint64_t)((expected) * 1.03) + 1)

static struct problem make_diamond(struct tp_arena *arena)
{
    return make_problem(arena, (int[][3]){{1, 2, END}, {3, END}, {3, END}, {END}}, 4);
}

static void unobserved_block_gets_remaining_flow(struct tp_arena *arena)
{
    struct problem problem = make_diamond(arena);
    observe_block(&problem, 0, 9000);
    observe_block(&problem, 1, 8000);
    assert_near(solve_problem(&problem).blocks[2], 1000);
}

static void chain_of_equality_tests_mostly_falls_through(struct tp_arena *arena)
{
    for (int is_inverted = 0; is_inverted < 2; is_inverted++) {
        int successors[][3] = {{5, 1, END}, {5, 2, END}, {5, 3, END}, {5, 4, END},
                               {6, END},    {6, END},    {END}};
        for (int b = 0; is_inverted && b < 4; b++) {
            successors[b][0] = b + 1;
            successors[b][1] = 5;
        }
        struct problem problem = make_problem(arena, successors, 7);
        for (int b = 0; b < 4; b++)
            problem.body.blocks[b].test = is_inverted ? TP_TEST_UNEQUAL : TP_TEST_EQUAL;
        observe_block(&problem, 0, 10000);
        assert_near(solve_problem(&problem).blocks[4], 9150);
    }
}

static void region_is_rare_only_if_all_its_blocks_are_new(struct tp_arena *arena)
{
    uint8_t ages[] = {TP_CODE_AGE_PROFILED, TP_CODE_AGE_NEW, TP_CODE_AGE_NEW, TP_CODE_AGE_PROFILED};
    for (int has_profiled_block = 0; has_profiled_block < 2; has_profiled_block++) {
        struct problem problem =
            make_problem(arena, (int[][3]){{1, 3, END}, {2, END}, {3, END}, {END}}, 4);
        observe_block(&problem, 0, 1000);
        ages[2] = has_profiled_block ? TP_CODE_AGE_PROFILED : TP_CODE_AGE_NEW;
        problem.observation_set.ages = ages;
        assert_near(solve_problem(&problem).blocks[1], has_profiled_block ? 625 : 104);
    }
}

static void new_loop_with_two_exits_iterates(struct tp_arena *arena)
{
    static const uint8_t ages[] = {TP_CODE_AGE_PROFILED, TP_CODE_AGE_NEW, TP_CODE_AGE_NEW,
                                   TP_CODE_AGE_NEW, TP_CODE_AGE_PROFILED};
    struct problem problem =
        make_problem(arena, (int[][3]){{1, END}, {2, 4, END}, {3, 4, END}, {1, END}, {END}}, 5);
    observe_block(&problem, 0, 200);
    observe_block(&problem, 4, 200);
    problem.observation_set.ages = ages;
    assert_in_range(solve_problem(&problem).blocks[3], 200 * 8, 200 * 32);
}

static void block_behind_rare_edges_of_new_branch_is_bypassed(struct tp_arena *arena)
{
    struct problem problem =
        make_problem(arena, (int[][3]){{1, 2, 4}, {3, END}, {3, END}, {4, END}, {END}}, 5);
    problem.body.edges[0].neg_log_weight = problem.body.edges[1].neg_log_weight = 16 * 6;
    const struct tp_flow_graph *graph = solve_problem(&problem).flow.graph;
    uint8_t ages[] = {TP_CODE_AGE_NEW, TP_CODE_AGE_PROFILED, TP_CODE_AGE_PROFILED,
                      TP_CODE_AGE_PROFILED, TP_CODE_AGE_PROFILED};
    static const bool bypassed_blocks[] = {false, true, true, true, false}, no_blocks[5];
    assert_memory_equal(tp_new_code_find_bypassed_blocks(arena, graph, ages), bypassed_blocks,
                        sizeof bypassed_blocks);
    ages[0] = TP_CODE_AGE_PROFILED;
    assert_memory_equal(tp_new_code_find_bypassed_blocks(arena, graph, ages), no_blocks,
                        sizeof no_blocks);
}

static void single_outlier_is_rejected(struct tp_arena *arena)
{
    static const double outliers[] = {0, 40, 5e6};
    for (size_t i = 0; i < sizeof outliers / sizeof *outliers; i++) {
        struct problem problem = make_diamond(arena);
        observe_block(&problem, 0, 2500);
        observe_block(&problem, 1, 2000);
        observe_block(&problem, 2, 500);
        observe_block(&problem, 3, outliers[i]);
        struct solution solution = solve_problem(&problem);
        assert_near(solution.blocks[1], 2000);
        assert_near(solution.blocks[3], 2500);
    }
}

static void summed_observation_is_divided_among_copies(struct tp_arena *arena)
{
    struct problem problem =
        make_problem(arena, (int[][3]){{1, 2, 3}, {4, END}, {4, END}, {4, END}, {END}}, 5);
    observe_block(&problem, 0, 10000);
    observe_block(&problem, 1, 2000);
    observe_copies(&problem, 9500, (uint32_t[]){1, 2}, 2, true);
    assert_near(solve_problem(&problem).blocks[2], 7500);
}

static void hottest_copy_gets_line_count(struct tp_arena *arena)
{
    struct problem problem = make_problem(arena, (int[][3]){{1, END}, {1, 2, END}, {END}}, 3);
    observe_block(&problem, 0, 30000);
    observe_copies(&problem, 9e6, (uint32_t[]){0, 1}, 2, false);
    assert_near(solve_problem(&problem).blocks[1], 9e6);
}

static void executed_loop_has_entry_and_exit_flow(struct tp_arena *arena)
{
    struct problem problem =
        make_problem(arena, (int[][3]){{1, 3, END}, {2, END}, {2, 3, END}, {END}}, 4);
    observe_block(&problem, 0, 0);
    observe_block(&problem, 1, 0);
    observe_block(&problem, 2, 182000);
    observe_block(&problem, 3, 0);
    struct solution solution = solve_problem(&problem);
    assert_near(solution.blocks[2], 182000);
    assert_true(solution.flow.blocks[1] >= 0.98);
    assert_true(fabs(solution.flow.edges[4] - solution.flow.blocks[1]) < 1e-3);
}

static void huge_trip_counts_stay_within_llvm_probability_precision(struct tp_arena *arena)
{
    static const double trip_counts[] = {0x1p32, 0x1p45, 0x1p62};
    for (size_t i = 0; i < sizeof trip_counts / sizeof *trip_counts; i++) {
        struct problem problem =
            make_problem(arena, (int[][3]){{1, END}, {1, 2, END}, {2, 3, END}, {END}}, 4);
        observe_block(&problem, 0, 1);
        observe_block(&problem, 1, trip_counts[i]);
        observe_block(&problem, 2, trip_counts[i] / 2);
        struct solution solution = solve_problem(&problem);
        assert_near(solution.blocks[1], trip_counts[i]);
        assert_near(solution.blocks[2], trip_counts[i] / 2);
        assert_true(solution.flow.edges[2] / solution.flow.blocks[1] >= 0x1p-23);
    }
}

/* Mostly forward edges, with loops, irreducible jumps, switches, dead code and infinite loops. */
static struct problem make_random_problem(struct tp_arena *arena, uint64_t *seed,
                                          uint32_t block_count, uint32_t random_edge_percent)
{
    struct problem problem = {.arena = arena};
    for (uint32_t b = 0; b < block_count; b++) {
        uint32_t targets[6];
        uint32_t degree = b + 1 == block_count || !unit_draw_random(seed, 20)
                              ? 0
                              : 1 + unit_draw_random(seed, unit_draw_random(seed, 8) ? 2 : 6);
        for (uint32_t i = 0; i < degree; i++) {
            uint32_t forward_target = b + 1 + unit_draw_random(seed, 3);
            targets[i] = unit_draw_random(seed, 100) < random_edge_percent
                             ? 1 + unit_draw_random(seed, block_count - 1)
                             : TP_MIN(forward_target, block_count - 1);
        }
        add_block(&problem, targets, degree);
    }
    return problem;
}

static void assert_conserved(struct tp_arena *arena, const struct tp_body *body,
                             const struct solution *solution)
{
    uint64_t *inflow = TP_NEW(arena, uint64_t, body->nblocks);
    for (uint32_t e = 0; e < body->nedges; e++)
        inflow[body->edges[e].target] += solution->edges[e];
    assert_true(solution->blocks[0] >= 1);
    for (uint32_t b = 0; b < body->nblocks; b++) {
        uint64_t outflow = 0;
        for (uint32_t e = body->blocks[b].first_edge; e < body->blocks[b + 1].first_edge; e++)
            outflow += solution->edges[e];
        assert_true(isfinite(solution->flow.blocks[b]));
        assert_true(b == 0 || inflow[b] == solution->blocks[b]);
        if (solution->flow.graph->has_virtual_exit[b])
            assert_true(outflow <= solution->blocks[b]);
        else
            assert_true(tp_body_get_successor_count(body, b) == 0 ||
                        outflow == solution->blocks[b]);
    }
}

static void observe_random_blocks(struct problem *problem, uint64_t *seed, uint32_t max_count_bits)
{
    uint32_t block_count = problem->body.nblocks;
    for (uint32_t i = unit_draw_random(seed, 2 * block_count); i > 0; i--) {
        uint32_t blocks[] = {unit_draw_random(seed, block_count),
                             unit_draw_random(seed, block_count)};
        double count = (double)(((uint64_t)1 << unit_draw_random(seed, max_count_bits)) - 1);
        observe_copies(problem, count, blocks, 1 + unit_draw_random(seed, 2),
                       unit_draw_random(seed, 2));
    }
}

static void random_observations_give_conserved_flow(struct tp_arena *arena)
{
    uint64_t seed = 1;
    for (uint32_t iteration = 0; iteration < 400; iteration++) {
        struct tp_arena *scratch = tp_arena_new_child(arena);
        /* The last graph is dense enough to exceed the Laplacian solver's fill budget. */
        uint32_t block_count = iteration == 399 ? 3000 : 1 + unit_draw_random(&seed, 60);
        struct problem problem =
            make_random_problem(scratch, &seed, block_count, iteration % 2 ? 70 : 10);
        observe_random_blocks(&problem, &seed, 1 + unit_draw_random(&seed, 50));
        struct solution solution = solve_problem(&problem);
        assert_conserved(scratch, &problem.body, &solution);
        tp_arena_free(scratch);
    }
}

/* LLVM's count for a loop is its trip count times at least one entry, however little flow enters.
 */
static void trip_count_of_a_cold_loop_is_bounded_by_its_count(struct tp_arena *arena)
{
    for (int count = 1; count <= 40; count++) {
        struct problem problem =
            make_problem(arena, (int[][3]){{1, 2, END}, {2, END}, {3, END}, {3, 4, END}, {END}}, 5);
        for (uint32_t block = 0; block < 5; block++)
            observe_block(&problem, block, block == 3 ? count : 0);
        problem.body.blocks[3].flags = TP_BLOCK_WEIGHTED;
        problem.body.edges[5].neg_log_weight = 16 * 8;
        problem.observation_set.use_previous_weights = true;
        struct tp_flow flow = solve_problem(&problem).flow;
        assert_true(flow.blocks[3] < 0.5 || flow.blocks[3] / flow.edges[5] <= 4.0 * count);
    }
}

/* Routes `edge` through a new branch with two equal successors, and returns that branch's block. */
static uint32_t insert_diamond(struct problem *problem, uint32_t edge)
{
    uint32_t branch = problem->body.nblocks;
    uint32_t target = problem->body.edges[edge].target;
    problem->body.edges[edge].target = branch;
    add_block(problem, (uint32_t[]){branch + 1, branch + 2}, 2);
    add_block(problem, &target, 1);
    add_block(problem, &target, 1);
    return branch;
}

static void branch_without_evidence_is_never_certain(struct tp_arena *arena)
{
    uint64_t seed = 3;
    uint32_t checked_count = 0;
    for (uint32_t iteration = 0; iteration < 1000; iteration++) {
        struct problem problem =
            make_random_problem(arena, &seed, 2 + unit_draw_random(&seed, 30), 15);
        if (problem.body.nedges == 0)
            continue;
        observe_random_blocks(&problem, &seed, 1 + unit_draw_random(&seed, 24));
        uint32_t branch = insert_diamond(&problem, unit_draw_random(&seed, problem.body.nedges));
        struct tp_flow flow = solve_problem(&problem).flow;
        if (flow.blocks[branch] < 0.5)
            continue;
        double probability = flow.blocks[branch + 1] / flow.blocks[branch];
        if (!(probability > 0.0002 && probability < 0.9998))
            fail_msg("iteration %u: probability %g of flow %g", iteration, probability,
                     flow.blocks[branch]);
        checked_count++;
    }
    assert_true(checked_count > 300);
}

/* Adds one random execution to `visits`. Returns false if it does not return within 1,000 blocks.
 */
static bool simulate_run(const struct tp_body *body, uint64_t *seed, double *visits)
{
    uint32_t block = 0;
    for (int step = 0; step < 1000; step++) {
        visits[block]++;
        uint32_t end =
            block + 1 < body->nblocks ? body->blocks[block + 1].first_edge : body->nedges;
        uint32_t degree = end - body->blocks[block].first_edge;
        if (degree == 0)
            return true;
        block = body->edges[body->blocks[block].first_edge + unit_draw_random(seed, degree)].target;
    }
    return false;
}

static void exact_counts_of_simulated_runs_are_recovered(struct tp_arena *arena)
{
    uint64_t seed = 2;
    uint32_t checked_count = 0;
    for (uint32_t iteration = 0; iteration < 100; iteration++) {
        uint32_t block_count = 2 + unit_draw_random(&seed, 40);
        struct problem problem = make_random_problem(arena, &seed, block_count, 10);
        double *visits = TP_NEW(arena, double, block_count);
        bool terminates = true;
        for (int run = 0; terminates && run < 500; run++)
            terminates = simulate_run(&problem.body, &seed, visits);
        if (!terminates)
            continue;
        for (uint32_t b = 0; b < block_count; b++)
            observe_block(&problem, b, 100 * visits[b]);
        struct solution solution = solve_problem(&problem);
        for (uint32_t b = 0; b < block_count; b++)
            assert_near(solution.blocks[b], 100 * visits[b]);
        checked_count++;
    }
    assert_true(checked_count > 50);
}

/* The outer loop was unrolled, so the inner has two copies. Its line's count is that of the hotter
 * copy. */
static void each_copy_of_long_loop_keeps_its_trip_count(struct tp_arena *arena)
{
    struct problem problem =
        make_problem(arena, (int[][3]){{1, END}, {2, 1, END}, {3, END}, {4, 3, END}, {END}}, 5);
    problem.observation_set.use_previous_weights = true;
    for (uint32_t latch = 1; latch <= 3; latch += 2) {
        problem.body.blocks[latch].flags = TP_BLOCK_WEIGHTED;
        problem.body.edges[problem.body.blocks[latch].first_edge].neg_log_weight = 16 * 12;
    }
    observe_block(&problem, 0, 1);
    observe_copies(&problem, 4096, (uint32_t[]){1, 3}, 2, false);
    struct solution solution = solve_problem(&problem);
    assert_near(solution.blocks[1], 4096);
    assert_near(solution.blocks[3], 4096);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(unobserved_block_gets_remaining_flow),
        UNIT(chain_of_equality_tests_mostly_falls_through),
        UNIT(region_is_rare_only_if_all_its_blocks_are_new),
        UNIT(new_loop_with_two_exits_iterates),
        UNIT(block_behind_rare_edges_of_new_branch_is_bypassed),
        UNIT(single_outlier_is_rejected),
        UNIT(summed_observation_is_divided_among_copies),
        UNIT(hottest_copy_gets_line_count),
        UNIT(each_copy_of_long_loop_keeps_its_trip_count),
        UNIT(executed_loop_has_entry_and_exit_flow),
        UNIT(trip_count_of_a_cold_loop_is_bounded_by_its_count),
        UNIT(huge_trip_counts_stay_within_llvm_probability_precision),
        UNIT(random_observations_give_conserved_flow),
        UNIT(branch_without_evidence_is_never_certain),
        UNIT(exact_counts_of_simulated_runs_are_recovered),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
