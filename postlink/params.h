/* The tuning parameters of the policies that only postlink runs. params.c has the values, and
 * summary/annotate/params.h has the parameters of both stages. */
#ifndef TP_POSTLINK_PARAMS_H
#define TP_POSTLINK_PARAMS_H

#include <stdint.h>

struct tp_postlink_params {
    /* Inlining a callee that LLVM refuses, such as a function into itself. */

    /* Instructions that a call justifies for each multiple of the hot threshold in its count. It
     * saves only the call's overhead, so a large function needs a much hotter call. */
    uint32_t inlined_size_per_hot_count;

    /* Loops, in mean iterations per entry. */

    /* Below it the vector loop seldom runs. It is under 4, so that noise does not stop a loop over
     * four lanes from being vectorised. */
    double min_vectorized_trip_count;
    /* Below it most iterations run in the remainder of a loop that is unrolled at run time. */
    double min_unrolled_trip_count;
    /* The largest distance from an integer at which a loop may be peeled. Peeling pays if the trip
     * count is constant, which a mean further away rules out. docs/internals/stages.md has the
     * measurements, here and below. */
    double peeled_trip_count_tolerance;

    /* Block placement. */

    /* Executed machine blocks of a function that ext-TSP orders. Its time is quadratic. */
    uint32_t max_ordered_block_count;
    /* Machine instructions of a block that replaces a jump to it. It bounds the growth under a
     * wrong profile. */
    uint32_t max_duplicated_size;
    /* Machine instructions that may be duplicated for each multiple of the hot threshold in the
     * taken branches that they save. */
    uint32_t duplicated_size_per_hot_count;
    /* Of the count that LLVM gives to the holes of a jump table, which goes to the values that are
     * out of its range instead. */
    double moved_hole_fraction;
    /* The mean size of an instruction. Real sizes are not known before the code is emitted. */
    uint32_t instruction_size_bytes;
    /* A loop is aligned if its backward jumps reach this share of the function's highest count, and
     * this multiple of the executions of the padding. */
    double min_aligned_share, min_aligned_trip_count;

    /* The layout relink. docs/internals/layout.md has the measurements. */

    /* The hottest functions that together executed this share of the recording's bytes of code make
     * their modules' backends run again. */
    double hot_code_share;
    /* Instructions that justify a cold part, which costs an unwind entry and longer jumps. */
    uint32_t min_split_size;
    /* A cache line, so that a loop spans as few lines as it can. */
    uint32_t loop_alignment_bytes;
    /* A callee follows its caller unless their cluster would exceed this size, or be less dense
     * than one of them by this factor. Both are the values of lld's
     * --call-graph-profile-sort=hfsort. */
    uint32_t max_cluster_size_bytes;
    double max_density_loss;

    /* Recorded values. docs/internals/recorded-values.md has the measurements. */

    /* A value is used if its count reaches both: a fraction of the hot threshold, and a count at
     * which a share is known to within a few percent. */
    double min_value_hotness, min_value_count;
    /* Mispredictions per execution from which a conditional move is cheaper than a branch. */
    double min_misprediction_rate;
    /* The fraction of the remaining calls that a size case must take. libc compares short strings
     * without branching on their size, so a test before a comparison must be predictable. */
    double min_write_case_fraction, min_compare_case_fraction;
    /* A single size needs less code than the best range, and is preferred if it has this fraction
     * of the range's calls. */
    double min_single_size_fraction;
};

extern const struct tp_postlink_params tp_postlink_params;

#endif
