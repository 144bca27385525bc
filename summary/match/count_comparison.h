/* Compares sample counts, allowing for sampling noise. */
#ifndef TP_SUMMARY_MATCH_COUNT_COMPARISON_H
#define TP_SUMMARY_MATCH_COUNT_COMPARISON_H

#include "summary/match/match_params.h"

/* Whether `count` exceeds `ratio` times `bound` by more than Poisson noise explains. */
static inline bool tp_count_exceeds(uint64_t count, uint64_t bound, double ratio)
{
    double excess = (double)count - (ratio * (double)bound);
    return excess > 0 &&
           excess * excess > tp_match_params.flow.noise_variances * ((double)count + (double)bound);
}

/* Returns by how many of the three `excess_ratios` `count` exceeds `bound`. */
static inline int32_t tp_count_get_excess_level(uint64_t count, uint64_t bound)
{
    if (!tp_count_exceeds(count, bound, tp_match_params.flow.excess_ratios[0]))
        return 0;
    return 1 + tp_count_exceeds(count, bound, tp_match_params.flow.excess_ratios[1]) +
           tp_count_exceeds(count, bound, tp_match_params.flow.excess_ratios[2]);
}

#endif
