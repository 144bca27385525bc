/* Tests whether two profiles of one program differ by more than sampling noise. The profiles must
 * share their name indices. Where a function takes two trees, one may be NULL, for no samples. */
#ifndef TP_IO_PROFILE_SIGNIFICANCE_H
#define TP_IO_PROFILE_SIGNIFICANCE_H

#include "io/base/map.h"
#include "io/profile/function_pairs.h"

struct tp_noise_model {
    double scale; /* converts new counts to the old scale */
    /* The independent samples that a count of 1 on the old scale represents, in the noisier
     * profile. It is at most 1. */
    double samples_per_count;
    double tolerance;            /* the relative difference that is never significant */
    uint64_t hot_threshold;      /* of the old profile */
    struct tp_map changed_lines; /* set by the next function */
};

/* Finds the lines whose differences are insignificant in each instance, but significant in the sum
 * of all instances that the index merges into one function. Later tests treat them as changed. */
void tp_noise_model_find_changed_lines(struct tp_noise_model *noise, struct tp_arena *arena,
                                       struct tp_function_pairs *functions);

/* Whether a context's total is below the hot threshold in both profiles. */
bool tp_noise_model_is_cold(const struct tp_noise_model *noise,
                            const struct tp_function_samples *old,
                            const struct tp_function_samples *current);

/* Whether noise explains all differences between two top-level trees or two cold contexts. */
bool tp_noise_model_explains_difference(const struct tp_noise_model *noise,
                                        const struct tp_function_samples *old,
                                        const struct tp_function_samples *current);

/* Sums over the blocks that have enough samples to be compared, on the scale of the profile with
 * fewer samples. `excess` is their chi-square minus `block_count`, its expected value under noise
 * alone. If every count differs by a fraction d, `excess` is about d^2 * (`old_samples` +
 * `new_samples`) / 4. */
struct tp_dispersion {
    double old_samples, new_samples, excess, block_count;
};

/* Adds two top-level trees to `dispersion`. */
void tp_noise_model_add_dispersion(const struct tp_noise_model *noise,
                                   const struct tp_function_samples *old,
                                   const struct tp_function_samples *current,
                                   struct tp_dispersion *dispersion);

/* The factor, within the tolerance, by which the scale must grow for the new counts to add up to
 * the old ones. It is 1 if noise explains their difference. */
double tp_noise_model_estimate_scale_bias(const struct tp_noise_model *noise,
                                          const struct tp_dispersion *dispersion);

/* Whether noise and the tolerance explain the excess of the `kept` part of a `whole` profile. */
bool tp_noise_model_explains_dispersion(const struct tp_noise_model *noise,
                                        const struct tp_dispersion *kept,
                                        const struct tp_dispersion *whole);

#endif
