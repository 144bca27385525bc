/* The tuning parameters of flow inference, the counterpart of LLVM's ProfiParams. Each field's
 * comment gives its unit and why it has its value. Changing one changes branch weights, so measure
 * it as docs/internals/accuracy.md describes. Limits that only bound run time or floating-point
 * range are constants in the files that need them. */
#ifndef TP_SUMMARY_INFER_INFER_PARAMS_H
#define TP_SUMMARY_INFER_INFER_PARAMS_H

#include "summary/model/body.h"

struct tp_infer_params {
    /* The static branch heuristics (prior.c). Unless stated otherwise, a value is a factor on an
     * edge's weight, where an edge that no heuristic applies to weighs 1. */
    struct {
        /* Executions that the heuristics are worth. Below 1, so that one sample outweighs them. */
        double static_pseudo_count;
        /* Executions that previous weights are worth. More, since they came from a profile. */
        double previous_pseudo_count;
        /* A loop is more often continued than left. */
        double loop_exit;
        /* To a join block: a guarded region is more often run than skipped. */
        double join;
        /* To a block with a call and one predecessor: such calls often handle special cases. */
        double guarded_call;
        /* To the side block of a triangle that loads or stores: such an update is often rare. */
        double memory_triangle;
        /* From a switch to a block that has other predecessors too: an empty case is rarer. */
        double empty_case;
        /* To a region of only new code: it mostly handles errors or unprofiled features. */
        double new_region;
        /* In addition, if that new code begins with a call, as logging and error handling do. */
        double new_call;
        /* Instead of those two, if the other edge leaves a loop: a new loop's body is not rare. */
        double new_loop_body;
        /* To a block from which no path returns, or that calls a cold function. A hinted edge with
         * a lower relative weight than this is taken as unlikely. */
        double cold;
        /* An unwind edge, or an unlikely hinted one. Below solver.impossible_probability. */
        double improbable;
        /* The virtual exit of an infinite loop, relative to the block's real edges. It has to
         * carry only the loop's entries. */
        double virtual_exit;
        /* On the true edge of a conditional branch, by its comparison. Pointers and integers are
         * seldom equal, and negative values often signal errors. */
        double true_edge_odds[TP_TEST_COUNT];
    } prior;

    /* The trip count distribution of rotated and peeled loops (trip_count.c). A counted loop tests
     * an integer; a pointer loop compares pointers, as a list traversal does. */
    struct {
        /* From 0 (a geometric distribution) to 1 (the same trip count on every entry). A counted
         * loop tends to repeat its bound, whereas lists vary in length. */
        double counted_regularity, pointer_regularity;
        /* Change in continue probability per iteration of the mean. Above 1, because a mean near
         * an integer probably is that integer. */
        double snap_slope;
        /* For a loop with about one iteration per entry or fewer: from 0 (LLVM's assumption that
         * it never iterates twice) to 1 (a geometric distribution, which suits lists). */
        double counted_dispersion, pointer_dispersion;
        /* Iterations per execution of the guard, above which dispersion is not applied, because
         * LLVM's assumption no longer is. */
        double counted_max_mean, pointer_max_mean;
        /* Iterations per execution of the guard, below which the loop is too rare to adjust. */
        double min_mean;
        /* Probability that each edge of an adjusted test keeps, since the distribution is assumed
         * and not observed. Replay's branch error is 5 to 12% lower than with 0.01. Above 0.15 it
         * rises again. */
        double min_probability;
        /* Backedge probability below which a peeled loop is taken never to iterate. */
        double min_backedge_probability;
        /* Factor on an adjusted test's pseudo-count. The profile has one count for all copies of
         * the test, so the prior has to decide among them. */
        double pseudo_count_factor;
    } trip_count;

    /* Code behind a branch that is newer than the profile (new_code_propagation.c). */
    struct {
        /* Weight relative to the block's heaviest edge, below which an edge counts as bypassed:
         * the new branch has then taken about nine tenths of the flow elsewhere. */
        double bypassed_weight;
        /* Successors. In a larger switch most cases are rare anyway. */
        uint32_t max_branch_degree;
    } new_code;

    /* The cost function and its minimisation (flow_solver.c). */
    struct {
        /* Newton iterations. The last few run with the annealing terms decayed to almost 0. */
        int max_iterations;
        /* Newton iterations after fixing the entry count. Few, as the flow starts near optimal. */
        int max_entry_iterations;
        /* Projections that restore conservation. Each lets a flow shrink by min_step_ratio. */
        int max_projections;
        /* Of Student's t distribution. A low value gives heavy tails, which tolerate outliers. */
        double degrees_of_freedom;
        /* Relative error added to each observation in the first iteration, and its factor per
         * iteration. Starting at 100% keeps observations from being rejected as outliers early. */
        double initial_extra_error, extra_error_decay;
        /* Weight of a convex cost term in the first iteration, and its factor per iteration. It
         * leads away from the t distribution's local minima, such as a hot edge held at 0. */
        double initial_convex_weight, convex_weight_decay;
        /* Factor on the weight of an observation of several copies, since it is uncertain which
         * of them the profiled build had. It does not apply to pinned code while the copies
         * together have less flow than the count. */
        double shared_weight_factor;
        /* Factor on the weight of an observation that may undercount, while the flow exceeds it,
         * since that is the expected direction of its error. */
        double exceeded_weight_factor;
        /* An observation of several copies is read as their sum if that leaves less than this
         * fraction of the residual. Below 1, since line profiles normally hold the maximum. */
        double sum_residual_ratio;
        /* Multiple of the flow through a loop's exit test, above which the test's count is given to
         * the back edge. Noise does not reach it. */
        double latch_count_ratio;
        /* Fraction of a uniform probability, below which an edge is rare. Without a penalty, rare
         * edges would absorb the noise of their hot neighbours. */
        double rare_probability_ratio;
        /* Cost per e-fold excess of a rare edge's flow. An observation of weight 1 exerts up to
         * degrees_of_freedom + 1, so it easily overrides this. */
        double rare_penalty;
        /* Probability below which an edge is almost impossible, such as an unwind edge. */
        double impossible_probability;
        /* As rare_penalty, for such an edge. An observation of weight 1 still overrides it. */
        double impossible_penalty;
        /* Weight that an observation needs to set the initial flow. Starting from one that is
         * almost certainly wrong would lead to its local minimum. */
        double min_initializing_weight;
        /* Iterations per entry that a loop without observations starts with, and one that is new,
         * unless its previous weights imply a long loop. The penalty on exits only shortens loops,
         * so each starts above its prior's mean. */
        double initial_trip_count, initial_new_loop_trip_count;
        /* Fraction of its value that a flow or dual variable keeps in one step. It keeps them
         * positive, as an interior-point method requires. */
        double min_step_ratio;
        /* Variance of a block without observations, relative to its flow squared. It is large, so
         * that it only damps the step. */
        double unobserved_variance;
        /* Weight that fixes the entry count. It is far above any observation's. */
        double entry_weight;
        /* Largest relative change of a flow at convergence; well below the sampling error. */
        double convergence_change;
        /* Executions added to a flow when measuring its change, so that cold arcs do not delay
         * convergence. */
        double convergence_offset;
        /* Executions by which a step may violate conservation; far too few to affect rounding. */
        double conservation_tolerance;
        /* Relative error that rounding the entry count may cause before the flow is solved again;
         * about the error of an accurate observation. */
        double entry_rounding_tolerance;
    } solver;

    /* When a flow is made integral before its weights are written (flow_rounding.c). */
    struct {
        /* Entries of a loop, below which a fraction of an entry visibly changes its frequency. */
        double min_stable_entries;
        /* Fraction of a loop's entries that all fractional edge flows may add up to, as the error
         * of its frequency is then no larger. */
        double max_fractional_share;
        /* Iterations per entry, up to which a loop does not amplify such errors much. */
        double max_stable_trip_count;
        /* Executions of the hottest block, below which rounding would add more error than it
         * removes, unless a loop has no entry at all. */
        double min_hot_count;
        /* Fraction of the unrounded flow that is kept. A loop's frequency may be wrong by as much,
         * so it is about the error of an accurate observation. */
        double max_unrounded_share;
    } rounding;
};

constexpr struct tp_infer_params TP_INFER_PARAMS = {
    .prior =
        {
            .static_pseudo_count = 0.25,
            .previous_pseudo_count = 1.5,
            .loop_exit = 0.4,
            .join = 0.6,
            .guarded_call = 0.35,
            .memory_triangle = 0.45,
            .empty_case = 0.4,
            .new_region = 0.07,
            .new_call = 0.2,
            .new_loop_body = 5.0,
            .cold = 1e-3,
            .improbable = 1e-6,
            .virtual_exit = 1e-3,
            .true_edge_odds =
                {
                    [TP_TEST_OTHER] = 1.0,
                    [TP_TEST_POINTER_EQUAL] = 0.5,
                    [TP_TEST_POINTER_UNEQUAL] = 2.0,
                    [TP_TEST_ZERO] = 1.0,
                    [TP_TEST_NONZERO] = 1.0,
                    [TP_TEST_EQUAL] = 0.6,
                    [TP_TEST_UNEQUAL] = 1.7,
                    [TP_TEST_NEGATIVE] = 0.15,
                    [TP_TEST_NONNEGATIVE] = 6.0,
                },
        },
    .trip_count =
        {
            .counted_regularity = 1.0,
            .pointer_regularity = 0.4,
            .snap_slope = 1.5,
            .counted_dispersion = 0.5,
            .pointer_dispersion = 1.0,
            .counted_max_mean = 0.9,
            .pointer_max_mean = 1.1,
            .min_mean = 0.05,
            .min_probability = 0.08,
            .min_backedge_probability = 0.01,
            .pseudo_count_factor = 5.0,
        },
    .new_code =
        {
            .bypassed_weight = 0.1,
            .max_branch_degree = 4,
        },
    .solver =
        {
            .max_iterations = 16,
            .max_entry_iterations = 4,
            .max_projections = 6,
            .degrees_of_freedom = 4.0,
            .initial_extra_error = 1.0,
            .extra_error_decay = 0.5,
            .initial_convex_weight = 0.7,
            .convex_weight_decay = 0.4,
            .shared_weight_factor = 0.2,
            .exceeded_weight_factor = 0.25,
            .sum_residual_ratio = 0.6,
            .latch_count_ratio = 2.0,
            .rare_probability_ratio = 0.2,
            .rare_penalty = 0.35,
            .impossible_probability = 1e-5,
            .impossible_penalty = 2.0,
            .min_initializing_weight = 0.004,
            .initial_trip_count = 4.0,
            .initial_new_loop_trip_count = 32.0,
            .min_step_ratio = 0.05,
            .unobserved_variance = 30.0,
            .entry_weight = 1e3,
            .convergence_change = 0.003,
            .convergence_offset = 10.0,
            .conservation_tolerance = 1e-3,
            .entry_rounding_tolerance = 0.02,
        },
    .rounding =
        {
            .min_stable_entries = 8.0,
            .max_fractional_share = 0.05,
            .max_stable_trip_count = 4.0,
            .min_hot_count = 16.0,
            .max_unrounded_share = 0.02,
        },
};

#endif
