/* The copies of a loop's exit test that the optimiser has placed before the loop: the guard from
 * loop rotation, and one test for each peeled iteration. A profile has one count for all of them,
 * so how the exits divide among them depends on an assumed distribution of the trip count. */
#ifndef TP_SUMMARY_INFER_TRIP_COUNT_H
#define TP_SUMMARY_INFER_TRIP_COUNT_H

#include "summary/infer/loops.h"

/* A conditional branch that either continues towards another iteration or leaves the loop. */
struct tp_exit_test {
    uint32_t block;
    uint32_t continue_edge; /* the successor index, 0 or 1 */
};

/* The copies of one exit test, in execution order. The last is in the loop itself. */
struct tp_exit_test_chain {
    uint32_t test_count;
    struct tp_exit_test *tests;
    bool has_guard; /* the first test precedes the first iteration */
};

struct tp_loop_tests {
    uint32_t chain_count;
    struct tp_exit_test_chain *chains;
    bool *is_guard; /* per block */
    /* Per block: the length of its innermost loop's longest chain, or 0 if that was not peeled. */
    uint8_t *peeled_test_count;
};

struct tp_loop_tests tp_loop_tests_find(struct tp_arena *arena, const struct tp_flow_graph *graph,
                                        const struct tp_loops *loops);

/* Redistributes the exits among each chain's tests, and keeps the mean trip count. `probabilities`
 * and `pseudo_counts` are those of a struct tp_prior. */
void tp_loop_tests_adjust_prior(const struct tp_loop_tests *loop_tests,
                                const struct tp_flow_graph *graph, double *probabilities,
                                double *pseudo_counts);

#endif
