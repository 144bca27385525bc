/* The budget is the option `inline_growth`, reduced for a profile in which nearly all is hot. */
#include "summary/annotate/inline_budget.h"

#include "summary/annotate/params.h"

/* The more locations are hot, the less being hot means, and the less growth it justifies. */
static double compute_budget_factor(const struct tp_thresholds *thresholds)
{
    uint64_t hot_count = 0;
    for (uint32_t i = 0; i < thresholds->cutoff_count; i++)
        if (thresholds->cutoffs[i].min_count >= thresholds->hot)
            hot_count = TP_MAX(hot_count, thresholds->cutoffs[i].location_count);
    double non_hot_fraction =
        1 - ((double)hot_count / (double)TP_MAX(thresholds->location_count, 1));
    return TP_MAX(TP_MIN(non_hot_fraction / tp_annotate_params.typical_non_hot_fraction, 1),
                  tp_annotate_params.min_budget_factor);
}

uint64_t tp_inline_budget_compute(struct tp_run *run, uint64_t sampled_size)
{
    /* A module without samples must not depend on the thresholds. */
    double factor = sampled_size ? compute_budget_factor(tp_lookup_get_thresholds(run->lookup)) : 0;
    double size = (double)tp_annotate_params.budget_base_size + (factor * (double)sampled_size);
    return tp_count_round(size * run->summary->options.inline_growth / 100);
}
