/* Sample counts are modeled as Poisson variables, so the variance of the difference of two is their
 * sum. A difference is significant if it is both improbable by that measure and larger than the
 * tolerance.
 *
 * Small changes can accumulate, so two sums are tested besides each count: that of a whole tree,
 * and that of one line over all instances that the index merges into its function.
 *
 * Another workload changes nearly every count slightly, and few functions have enough samples to
 * show that alone. The sum of their chi-square statistics does. */
#include "io/profile/significance.h"

#include "io/base/hash.h"

#include <math.h>

/* The square of 5 standard deviations: chance exceeds it once in 1.7 million counts. */
constexpr double SINGLE_TEST_CHI_SQUARE = 25.0;
/* The variance of a sum over that of independent terms: its terms often share samples. */
constexpr double SUM_DISPERSION = 4.0;
/* The square of 3 standard deviations, for a test that is made once and not for every count. */
constexpr double JOINT_TEST_CHI_SQUARE = 9.0;
/* A block with fewer samples in both profiles together adds more noise than evidence. */
constexpr double MIN_BLOCK_SAMPLES = 20.0;
/* The fraction of the tolerance by which a whole profile's counts may differ, as a root mean
 * square. */
constexpr double JOINT_TOLERANCE = 1.0 / 3;

struct count_pair {
    double old, current;
};

static const struct tp_function_samples empty_tree;

/* In samples of the noisier profile. */
static struct count_pair convert_to_common_scale(const struct tp_noise_model *noise,
                                                 struct count_pair counts)
{
    return (struct count_pair){counts.old * noise->samples_per_count,
                               counts.current * noise->scale * noise->samples_per_count};
}

/* The square of the difference in standard deviations. */
static double compute_chi_square(struct count_pair counts)
{
    double difference = counts.old - counts.current;
    return difference == 0 ? 0 : difference * difference / (counts.old + counts.current);
}

static bool is_significant(const struct tp_noise_model *noise, struct count_pair counts,
                           double dispersion)
{
    counts = convert_to_common_scale(noise, counts);
    return fabs(counts.old - counts.current) >
               noise->tolerance * TP_MAX(counts.old, counts.current) &&
           compute_chi_square(counts) > SINGLE_TEST_CHI_SQUARE * dispersion;
}

/* Consecutive lines with equal counts are probably one block, and so one measurement. */
static bool starts_block(struct count_pair *previous, struct count_pair counts)
{
    bool is_new_block = counts.old != previous->old || counts.current != previous->current;
    *previous = counts;
    return is_new_block;
}

bool tp_noise_model_is_cold(const struct tp_noise_model *noise,
                            const struct tp_function_samples *old,
                            const struct tp_function_samples *current)
{
    return (!old || old->total < noise->hot_threshold) &&
           (!current || (double)current->total * noise->scale < (double)noise->hot_threshold);
}

/* Iterates over the lines of two trees in parallel. */
struct line_pair_iterator {
    const struct tp_function_samples *old, *current;
    uint32_t name, next_old, next_new;
    uint64_t location;
    struct count_pair counts;
};

static struct line_pair_iterator iterate_lines(const struct tp_function_samples *old,
                                               const struct tp_function_samples *current)
{
    return (struct line_pair_iterator){.old = old ? old : &empty_tree,
                                       .current = current ? current : &empty_tree,
                                       .name = (old ? old : current)->name};
}

/* Moves to the next location that has samples in either tree. */
static bool advance_line(struct line_pair_iterator *iterator)
{
    const struct tp_function_samples *old = iterator->old, *current = iterator->current;
    while (iterator->next_old < old->line_count || iterator->next_new < current->line_count) {
        uint64_t old_location = iterator->next_old < old->line_count
                                    ? old->lines[iterator->next_old].location
                                    : TP_NO_LOCATION;
        uint64_t new_location = iterator->next_new < current->line_count
                                    ? current->lines[iterator->next_new].location
                                    : TP_NO_LOCATION;
        uint64_t before = old_location <= new_location ? old->lines[iterator->next_old++].count : 0;
        uint64_t after =
            new_location <= old_location ? current->lines[iterator->next_new++].count : 0;
        iterator->location = TP_MIN(old_location, new_location);
        iterator->counts = (struct count_pair){(double)before, (double)after};
        if (before || after)
            return true;
    }
    return false;
}

static uint64_t hash_line(const struct line_pair_iterator *iterator)
{
    return tp_hash_add(iterator->name, iterator->location);
}

struct comparison {
    const struct tp_noise_model *noise;
    struct count_pair sum, previous;
    bool has_significant_change;
};

static void compare_counts(struct comparison *comparison, uint64_t old, uint64_t current)
{
    comparison->has_significant_change |=
        is_significant(comparison->noise, (struct count_pair){(double)old, (double)current}, 1);
}

static void compare_lines(struct comparison *comparison, struct line_pair_iterator *iterator,
                          bool is_merged)
{
    const struct tp_noise_model *noise = comparison->noise;
    while (advance_line(iterator)) {
        struct count_pair counts = iterator->counts;
        comparison->has_significant_change |=
            is_significant(noise, counts, 1) ||
            (is_merged && noise->changed_lines.count &&
             tp_map_get(&noise->changed_lines, hash_line(iterator)) != TP_NONE);
        if (starts_block(&comparison->previous, counts)) {
            comparison->sum.old += counts.old;
            comparison->sum.current += counts.current;
        }
    }
}

static void compare_targets(struct comparison *comparison, const struct tp_target_count *old,
                            uint32_t old_count, const struct tp_target_count *current,
                            uint32_t new_count)
{
    for (uint32_t i = 0, k = 0; i < old_count || k < new_count;) {
        int order = i == old_count   ? 1
                    : k == new_count ? -1
                                     : TP_COMPARE_LOCATION_AND_NAME(&old[i], &current[k]);
        uint64_t before = order <= 0 ? old[i++].count : 0;
        compare_counts(comparison, before, order >= 0 ? current[k++].count : 0);
    }
}

static void compare_trees(struct comparison *comparison, const struct tp_function_samples *old,
                          const struct tp_function_samples *current, bool is_merged)
{
    if (old && current)
        comparison->has_significant_change |=
            old->checksum != current->checksum ||
            (old->attributes ^ current->attributes) & TP_ATTRIBUTE_SHOULD_INLINE;
    struct line_pair_iterator iterator = iterate_lines(old, current);
    compare_lines(comparison, &iterator, is_merged);
    old = iterator.old;
    current = iterator.current;
    compare_counts(comparison, old->head, current->head);
    compare_targets(comparison, old->calls, old->call_count, current->calls, current->call_count);
    compare_targets(comparison, old->vtables, old->vtable_count, current->vtables,
                    current->vtable_count);
    struct tp_child_pair_iterator pairs = {.parents = {old, current}};
    while (!comparison->has_significant_change && tp_child_pair_iterator_advance(&pairs))
        compare_trees(
            comparison, pairs.children[0], pairs.children[1],
            tp_noise_model_is_cold(comparison->noise, pairs.children[0], pairs.children[1]));
}

bool tp_noise_model_explains_difference(const struct tp_noise_model *noise,
                                        const struct tp_function_samples *old,
                                        const struct tp_function_samples *current)
{
    struct comparison comparison = {.noise = noise};
    compare_trees(&comparison, old, current, true);
    return !comparison.has_significant_change &&
           !is_significant(noise, comparison.sum, SUM_DISPERSION);
}

struct line_sum {
    uint64_t id;
    struct count_pair counts;
};

struct line_sums {
    const struct tp_noise_model *noise;
    struct tp_map indices;   /* by hash_line() */
    struct tp_buffer *lines; /* of struct line_sum; unlike an arena's array, it grows in place */
};

static void sum_lines(struct line_sums *line_sums, struct line_pair_iterator *iterator)
{
    while (advance_line(iterator)) {
        uint64_t id = hash_line(iterator);
        uint32_t *slot = tp_map_get_or_insert(&line_sums->indices, id);
        if (*slot == TP_NONE) {
            *slot = (uint32_t)(line_sums->lines->size / sizeof(struct line_sum));
            tp_buffer_write_bytes(line_sums->lines, &(struct line_sum){.id = id},
                                  sizeof(struct line_sum));
        }
        struct line_sum *sum = (struct line_sum *)line_sums->lines->data + *slot;
        sum->counts.old += iterator->counts.old;
        sum->counts.current += iterator->counts.current;
    }
}

/* Only instances that would be kept can hide a change, so the others are not summed. */
static void sum_trees(struct line_sums *line_sums, const struct tp_function_samples *old,
                      const struct tp_function_samples *current, bool is_merged, bool is_kept)
{
    struct line_pair_iterator iterator = iterate_lines(old, current);
    if (is_merged && is_kept)
        sum_lines(line_sums, &iterator);
    for (struct tp_child_pair_iterator pairs = {.parents = {iterator.old, iterator.current}};
         tp_child_pair_iterator_advance(&pairs);) {
        const struct tp_function_samples *before = pairs.children[0], *after = pairs.children[1];
        bool is_cold = tp_noise_model_is_cold(line_sums->noise, before, after);
        sum_trees(line_sums, before, after, is_cold,
                  is_kept || (is_cold && before && after &&
                              tp_noise_model_explains_difference(line_sums->noise, before, after)));
    }
}

void tp_noise_model_find_changed_lines(struct tp_noise_model *noise, struct tp_arena *arena,
                                       struct tp_function_pairs *functions)
{
    noise->changed_lines = (struct tp_map){.arena = arena};
    struct line_sums line_sums = {.noise = noise, .indices.arena = tp_arena_new_child(arena)};
    line_sums.lines = tp_buffer_new(line_sums.indices.arena);
    for (uint32_t i = 0; i < functions->count; i++) {
        struct tp_tree_pair trees = tp_function_pairs_unpack(functions, i);
        sum_trees(&line_sums, trees.old_version, trees.new_version, true,
                  tp_noise_model_explains_difference(noise, trees.old_version, trees.new_version));
    }
    const struct line_sum *lines = (const struct line_sum *)line_sums.lines->data;
    for (uint32_t i = 0; i < line_sums.lines->size / sizeof *lines; i++)
        if (is_significant(noise, lines[i].counts, SUM_DISPERSION))
            *tp_map_get_or_insert(&noise->changed_lines, lines[i].id) = i;
    tp_arena_free(line_sums.indices.arena);
}

static void add_tree_dispersion(const struct tp_noise_model *noise,
                                const struct tp_function_samples *old,
                                const struct tp_function_samples *current,
                                struct count_pair *previous, struct tp_dispersion *dispersion)
{
    struct line_pair_iterator iterator = iterate_lines(old, current);
    while (advance_line(&iterator)) {
        struct count_pair counts = convert_to_common_scale(noise, iterator.counts);
        if (!starts_block(previous, counts) || counts.old + counts.current < MIN_BLOCK_SAMPLES)
            continue;
        dispersion->old_samples += counts.old;
        dispersion->new_samples += counts.current;
        dispersion->excess += compute_chi_square(counts) - 1;
        dispersion->block_count++;
    }
    for (struct tp_child_pair_iterator pairs = {.parents = {iterator.old, iterator.current}};
         tp_child_pair_iterator_advance(&pairs);)
        add_tree_dispersion(noise, pairs.children[0], pairs.children[1], previous, dispersion);
}

void tp_noise_model_add_dispersion(const struct tp_noise_model *noise,
                                   const struct tp_function_samples *old,
                                   const struct tp_function_samples *current,
                                   struct tp_dispersion *dispersion)
{
    add_tree_dispersion(noise, old, current, &(struct count_pair){}, dispersion);
}

double tp_noise_model_estimate_scale_bias(const struct tp_noise_model *noise,
                                          const struct tp_dispersion *dispersion)
{
    if (compute_chi_square((struct count_pair){dispersion->old_samples, dispersion->new_samples}) <=
        JOINT_TEST_CHI_SQUARE * SUM_DISPERSION)
        return 1;
    double min_factor = 1 - noise->tolerance;
    return dispersion->old_samples * min_factor >= dispersion->new_samples
               ? 1 / min_factor
               : fmax(dispersion->old_samples / dispersion->new_samples, min_factor);
}

bool tp_noise_model_explains_dispersion(const struct tp_noise_model *noise,
                                        const struct tp_dispersion *kept,
                                        const struct tp_dispersion *whole)
{
    double share = JOINT_TOLERANCE * noise->tolerance;
    /* Each block adds 2 to the variance of a chi-square. */
    return kept->excess <= sqrt(JOINT_TEST_CHI_SQUARE * 2 * kept->block_count) ||
           kept->excess <= share * share * (whole->old_samples + whole->new_samples) / 4;
}
