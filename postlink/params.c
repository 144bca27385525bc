/* The values of postlink's parameters. params.h gives the unit and the reason for each. */
#include "postlink/params.h"

const struct tp_postlink_params tp_postlink_params = {
    .inlined_size_per_hot_count = 16,

    .min_vectorized_trip_count = 3.5,
    .min_unrolled_trip_count = 8,
    .peeled_trip_count_tolerance = 0.1,

    .max_ordered_block_count = 5000,
    .max_duplicated_size = 16,
    .duplicated_size_per_hot_count = 8,
    .moved_hole_fraction = 0.8,
    .instruction_size_bytes = 4,
    .min_aligned_share = 0.05,
    .min_aligned_trip_count = 4,

    .hot_code_share = 0.999,
    .min_split_size = 16,
    .loop_alignment_bytes = 64,
    .max_cluster_size_bytes = 1 << 20,
    .max_density_loss = 8,

    .min_value_hotness = 0.25,
    .min_value_count = 100,
    .min_misprediction_rate = 0.1,
    .min_write_case_fraction = 0.4,
    .min_compare_case_fraction = 0.7,
    .min_single_size_fraction = 0.9,
};
