/* The values of annotation's parameters. params.h gives the unit and the reason for each. */
#include "summary/annotate/params.h"

const struct tp_annotate_params tp_annotate_params = {
    .site_weights =
        {
            [TP_SITE_JUMP] = 0.5,
            [TP_SITE_VALUE] = 0.5,
            [TP_SITE_SELECT] = 0.5,
            [TP_SITE_LOAD] = 0.8,
            [TP_SITE_RETURN] = 0.25,
            [TP_SITE_STORE] = 1,
            [TP_SITE_BRANCH] = 1,
            [TP_SITE_PROBE] = 1.5,
            [TP_SITE_CALL] = 1,
            [TP_SITE_INDIRECT_CALL] = 1,
        },
    .measured_weight = 3,
    .estimated_weight = 0.3,
    .unmeasured_entry_weight = 0.01,
    .unreachable_weight = 5,
    .upper_bound_weight = 0.2,

    .base_profile_factor = 0.5,
    .never_executed_factor = 0.7,
    .duplicate_factor = 0.3,
    .speculated_factor = 0.1,
    .preheader_factor = 0.4,
    .bypassed_factor = 0.001,
    .peeled_factor = 0.05,
    .partial_sum_factor = 0.001,

    .relative_error = 0.02,
    .base_profile_relative_error = 0.1,

    .min_measured_entry_fraction = 0.9,
    .min_estimated_entry_fraction = 0.5,
    .max_inlined_call_fraction = 0.1,
    .min_speculated_fraction = 0.95,
    .once_per_call_tolerance = 0.1,

    .min_execution_count = 0.5,
    .min_hint_override_count = 32,
    .max_unexecuted_count = 0.25,

    .max_call_count_factor = 2,
    .max_call_count_margin = 100,

    .min_promotion_fraction = 0.1,
    .min_promotion_hotness = 0.25,
    .min_estimated_target_fraction = 0.5,

    .min_remote_context_ratio = 20,
    .budget_base_size = 1000,
    .typical_non_hot_fraction = 0.7,
    .min_budget_factor = 0.1,
    .call_size = 3,
    .min_visible_site_count = 8,

    .max_inlined_size = 50,
    .max_hot_inlined_size = 650,
    .hot_inlined_size_per_hot_count = 250,
    .hot_call_budget_factor = 3,
    .max_ordinary_import_size = 100,
    .max_hot_import_size = 1300,
    .free_import_size = 4000,
};
