/* This follows SampleProfileSummaryBuilder and ProfileSummaryInfo of LLVM 22. */
#include "io/profile/profile_summary.h"

#include "io/base/map.h"
#include "io/profile/sample_merger.h"

#include <stdckdint.h>
#include <stdcountof.h>
#include <stdlib.h>

constexpr uint32_t MILLION = 1'000'000;
/* Per million: the defaults of -profile-summary-cutoff-hot and -profile-summary-cutoff-cold. */
constexpr uint32_t HOT_CUTOFF = 990'000;
constexpr uint32_t COLD_CUTOFF = 999'999;
/* Most counts are below this. They index the histogram directly, without hashing. */
constexpr uint32_t DIRECT_BIN_COUNT = 1024;
constexpr size_t CUTOFF_MIN_BYTES = 3;

/* Per million: ProfileSummaryBuilder::DefaultCutoffs. */
static const uint32_t default_cutoffs[] = {10000,  100000, 200000, 300000, 400000, 500000,
                                           600000, 700000, 800000, 900000, 950000, 990000,
                                           999000, 999900, 999990, 999999};

struct bin {
    uint64_t count, frequency;
};

struct histogram {
    struct tp_thresholds summary;
    struct tp_map bin_indices; /* by count */
    struct bin *bins;
    uint32_t bin_count;
};

static uint32_t add_bin(struct histogram *histogram, uint64_t count)
{
    *TP_PUSH(histogram->bin_indices.arena, histogram->bins, histogram->bin_count) =
        (struct bin){.count = count};
    return histogram->bin_count - 1;
}

static void add_count(struct histogram *histogram, uint64_t count)
{
    uint32_t bin_index = (uint32_t)count;
    if (count >= DIRECT_BIN_COUNT) {
        uint32_t *slot = tp_map_get_or_insert(&histogram->bin_indices, count);
        bin_index = *slot = *slot == TP_NONE ? add_bin(histogram, count) : *slot;
    }
    histogram->bins[bin_index].frequency++;
    histogram->summary.total = tp_count_add(histogram->summary.total, count);
    histogram->summary.max_count = TP_MAX(histogram->summary.max_count, count);
    histogram->summary.location_count++;
}

static void add_instance(struct histogram *histogram, const struct tp_packed_instance *instance)
{
    struct tp_line_iterator lines = tp_packed_instance_iterate_lines(instance);
    while (tp_line_iterator_advance(&lines))
        add_count(histogram, lines.line.count);
    for (uint32_t i = 0; i < instance->child_count; i++) {
        struct tp_packed_instance child = tp_packed_instance_get_child(instance, i);
        if (!(child.header.attributes & TP_ATTRIBUTE_DUPLICATED))
            add_instance(histogram, &child);
    }
}

static int compare_by_descending_count(const void *left, const void *right)
{
    const struct bin *a = left, *b = right;
    return TP_COMPARE(b->count, a->count);
}

static void compute_cutoffs(struct histogram *histogram)
{
    struct tp_thresholds *summary = &histogram->summary;
    qsort(histogram->bins, histogram->bin_count, sizeof(struct bin), compare_by_descending_count);
    struct tp_cutoff cutoff = {};
    uint64_t sum = 0;
    const struct bin *bin = histogram->bins;
    for (size_t i = 0; i < countof(default_cutoffs); i++) {
        cutoff.per_million = default_cutoffs[i];
        uint64_t required_sum = summary->total / MILLION * cutoff.per_million +
                                summary->total % MILLION * cutoff.per_million / MILLION;
        for (; sum < required_sum; bin++) {
            uint64_t bin_sum = 0;
            bool overflowed = ckd_mul(&bin_sum, bin->count, bin->frequency);
            sum = overflowed ? UINT64_MAX : tp_count_add(sum, bin_sum);
            cutoff.min_count = bin->count;
            cutoff.location_count += bin->frequency;
        }
        summary->cutoffs[summary->cutoff_count++] = cutoff;
    }
}

static bool has_valid_cutoffs(const struct tp_thresholds *thresholds)
{
    const struct tp_cutoff *cutoffs = thresholds->cutoffs;
    uint32_t count = thresholds->cutoff_count;
    if (!count || cutoffs[count - 1].per_million < COLD_CUTOFF ||
        cutoffs[count - 1].per_million > MILLION)
        return false;
    /* In a tiny profile the first shares round down to no samples, and their `min_count` is 0. */
    for (uint32_t i = 1; i < count; i++)
        if (cutoffs[i].per_million <= cutoffs[i - 1].per_million ||
            (cutoffs[i - 1].location_count && cutoffs[i].min_count > cutoffs[i - 1].min_count))
            return false;
    return true;
}

static uint64_t get_min_count(const struct tp_thresholds *thresholds, uint32_t per_million)
{
    const struct tp_cutoff *cutoff = thresholds->cutoffs;
    while (cutoff->per_million < per_million)
        cutoff++;
    return cutoff->min_count;
}

/* Sets `hot` and `cold` from the cutoffs. Returns false if LLVM could not use the cutoffs. */
static bool derive_thresholds(struct tp_thresholds *thresholds)
{
    if (!has_valid_cutoffs(thresholds))
        return false;
    thresholds->hot = get_min_count(thresholds, HOT_CUTOFF);
    thresholds->cold = get_min_count(thresholds, COLD_CUTOFF);
    if (thresholds->cold > thresholds->hot)
        return false;
    if (thresholds->hot == 0)
        thresholds->hot = 1;
    else if (thresholds->cold == thresholds->hot)
        thresholds->cold--;
    return true;
}

/* Sums the calling contexts of each function into one top-level instance. */
static struct tp_packed_samples merge_contexts(struct tp_arena *arena,
                                               const struct tp_packed_samples *samples)
{
    struct tp_merger merger = tp_merger_create(arena, samples);
    struct tp_packed_instance root = tp_packed_samples_get_root(samples);
    for (uint32_t i = 0; i < root.child_count; i++) {
        struct tp_packed_instance context = tp_packed_instance_get_child(&root, i);
        context.header.location = 0;
        tp_merger_add_instance(&merger, tp_packed_instance_get_ref(&context));
    }
    return tp_merger_finish(&merger);
}

struct tp_thresholds tp_packed_samples_summarize(struct tp_arena *arena,
                                                 const struct tp_packed_samples *samples,
                                                 bool has_contexts)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct histogram histogram = {.bin_indices.arena = scratch};
    for (uint64_t count = 0; count < DIRECT_BIN_COUNT; count++)
        add_bin(&histogram, count);
    struct tp_packed_samples functions = has_contexts ? merge_contexts(scratch, samples) : *samples;
    struct tp_packed_instance root = tp_packed_samples_get_root(&functions);
    struct tp_thresholds *summary = &histogram.summary;
    summary->function_count = root.child_count;
    for (uint32_t i = 0; i < root.child_count; i++) {
        struct tp_packed_instance function = tp_packed_instance_get_child(&root, i);
        summary->max_function_count = TP_MAX(summary->max_function_count, function.header.head);
        add_instance(&histogram, &function);
    }
    compute_cutoffs(&histogram);
    derive_thresholds(summary);
    tp_arena_free(scratch);
    return *summary;
}

struct tp_thresholds tp_profile_summarize(const struct tp_profile *profile)
{
    if (profile->packed_samples.bytes)
        return tp_packed_samples_summarize(profile->arena, &profile->packed_samples,
                                           profile->flags.contexts);
    struct tp_packed_samples samples = tp_function_samples_pack(profile->arena, &profile->root);
    struct tp_thresholds summary =
        tp_packed_samples_summarize(profile->arena, &samples, profile->flags.contexts);
    tp_packed_samples_free(&samples);
    return summary;
}

struct tp_thresholds tp_profile_get_thresholds(const struct tp_profile *profile)
{
    return profile->stored_summary ? *profile->stored_summary : tp_profile_summarize(profile);
}

struct tp_thresholds tp_profile_get_packed_thresholds(const struct tp_profile *profile,
                                                      const struct tp_packed_samples *samples)
{
    return profile->stored_summary
               ? *profile->stored_summary
               : tp_packed_samples_summarize(profile->arena, samples, profile->flags.contexts);
}

void tp_thresholds_encode(struct tp_buffer *out, const struct tp_thresholds *thresholds)
{
    tp_buffer_write_uleb(out, thresholds->total);
    tp_buffer_write_uleb(out, thresholds->max_count);
    tp_buffer_write_uleb(out, thresholds->max_function_count);
    tp_buffer_write_uleb(out, thresholds->location_count);
    tp_buffer_write_uleb(out, thresholds->function_count);
    tp_buffer_write_uleb(out, thresholds->cutoff_count);
    for (uint32_t i = 0; i < thresholds->cutoff_count; i++) {
        tp_buffer_write_uleb(out, thresholds->cutoffs[i].per_million);
        tp_buffer_write_uleb(out, thresholds->cutoffs[i].min_count);
        tp_buffer_write_uleb(out, thresholds->cutoffs[i].location_count);
    }
}

bool tp_thresholds_decode(struct tp_cursor *in, struct tp_thresholds *thresholds)
{
    *thresholds = (struct tp_thresholds){};
    thresholds->total = tp_cursor_read_uleb(in);
    thresholds->max_count = tp_cursor_read_uleb(in);
    thresholds->max_function_count = tp_cursor_read_uleb(in);
    thresholds->location_count = tp_cursor_read_uleb(in);
    thresholds->function_count = tp_cursor_read_uleb(in);
    size_t count = tp_cursor_read_count(in, CUTOFF_MIN_BYTES);
    for (size_t i = 0; i < count && !in->failed; i++) {
        uint64_t per_million = tp_cursor_read_uleb(in);
        struct tp_cutoff cutoff = {.per_million = (uint32_t)TP_MIN(per_million, UINT32_MAX)};
        cutoff.min_count = tp_cursor_read_uleb(in);
        cutoff.location_count = tp_cursor_read_uleb(in);
        if (count <= TP_MAX_CUTOFFS)
            thresholds->cutoffs[thresholds->cutoff_count++] = cutoff;
    }
    return !in->failed && derive_thresholds(thresholds);
}
