/* Each function keeps its old tree unless the difference from the new one is significant. The
 * comparison is always with the kept counts, never with an earlier recording, so small changes
 * accumulate until they are significant. */
#include "io/profile/refresh.h"

#include "io/profile/call_count_scaling.h"
#include "io/profile/profile_summary.h"
#include "io/profile/recording_refresh.h"
#include "io/profile/sample_packer.h"
#include "io/profile/significance.h"
#include "io/profile/symbol_list_refresh.h"

#include <math.h>

/* Per million. Below this cutoff a threshold depends on a few large counts, and passes seldom use
 * it. */
enum {
    FIRST_RELEVANT_CUTOFF = 990000
};

/* Of all samples. Old thresholds are held while those below the hot one are within a factor of 2 of
 * LLVM's 1%, and those that count as cold stay negligible. */
constexpr double MIN_NON_HOT_FRACTION = 0.005;
constexpr double MAX_NON_HOT_FRACTION = 0.02;
constexpr double MAX_COLD_FRACTION = 0.0001;

/* What is decided for one pair of top-level instances. */
struct function_state {
    bool is_kept;
    double excess;
    uint64_t updated_head;
};

struct refresher {
    const struct tp_refresh_options *options;
    struct tp_profile *profile;
    struct tp_function_pairs pairs;
    struct function_state *functions; /* per pair */
    struct tp_noise_model noise;
    struct tp_call_count_scaling scaling;
    struct tp_refresh_result result;
};

static bool has_fs_discriminators(const struct tp_profile *profile)
{
    return profile->flags.fs_discriminators ||
           tp_packed_samples_has_fs_discriminators(&profile->packed_samples);
}

static bool are_comparable(const struct tp_profile *a, const struct tp_profile *b)
{
    return a->flags.probes == b->flags.probes && a->flags.contexts == b->flags.contexts &&
           a->flags.preinlined == b->flags.preinlined && a->flags.md5_names == b->flags.md5_names &&
           has_fs_discriminators(a) == has_fs_discriminators(b);
}

/* The flags that comparable profiles may differ in. */
static bool have_same_flags(const struct tp_profile_flags *a, const struct tp_profile_flags *b)
{
    return a->partial == b->partial && a->symbol_list == b->symbol_list &&
           a->unique_names == b->unique_names;
}

/* Converts a new count to the old scale. A positive count stays positive. */
static uint64_t scale_count(const struct refresher *refresher, uint64_t count)
{
    if (!count || refresher->result.scale == 1)
        return count;
    return TP_MAX(tp_count_round((double)count * refresher->result.scale), 1);
}

static struct tp_function_samples update_tree(struct refresher *refresher,
                                              const struct tp_function_samples *old_version,
                                              const struct tp_function_samples *new_version);

/* The index merges a cold context into its callee. Keeping the context avoids rebuilding the
 * callee's module. */
static bool should_keep_context(const struct refresher *refresher,
                                const struct tp_function_samples *old_version,
                                const struct tp_function_samples *new_version)
{
    return tp_noise_model_is_cold(&refresher->noise, old_version, new_version) &&
           tp_noise_model_explains_difference(&refresher->noise, old_version, new_version);
}

/* A context that only one profile has may reflect changed code, so it follows the new profile. */
static void update_children(struct refresher *refresher,
                            const struct tp_function_samples *old_version,
                            struct tp_function_samples *tree)
{
    for (uint32_t i = 0; i < tree->child_count; i++) {
        struct tp_function_samples *child = &tree->children[i];
        const struct tp_function_samples *old_child =
            old_version ? tp_function_samples_find_child(old_version, child->location, child->name)
                        : nullptr;
        uint64_t remaining_total =
            tp_count_subtract(tree->total, scale_count(refresher, child->total));
        bool is_kept = old_child && should_keep_context(refresher, old_child, child);
        if (is_kept)
            tp_call_count_scaling_keep_caller(&refresher->scaling, old_child, child);
        *child = is_kept ? *old_child : update_tree(refresher, old_child, child);
        tree->total = tp_count_add(remaining_total, child->total);
    }
}

/* Returns `new_version` on the old scale, reusing its arrays. `old_version` may be NULL. */
static struct tp_function_samples update_tree(struct refresher *refresher,
                                              const struct tp_function_samples *old_version,
                                              const struct tp_function_samples *new_version)
{
    struct tp_function_samples tree = *new_version;
    tree.total = scale_count(refresher, tree.total);
    tree.head = scale_count(refresher, tree.head);
    for (uint32_t i = 0; i < tree.line_count; i++)
        tree.lines[i].count = scale_count(refresher, tree.lines[i].count);
    for (uint32_t i = 0; i < tree.call_count; i++)
        tree.calls[i].count = tp_call_count_scaling_adjust_call(
            &refresher->scaling, tree.calls[i].name, scale_count(refresher, tree.calls[i].count));
    for (uint32_t i = 0; i < tree.vtable_count; i++)
        tree.vtables[i].count = scale_count(refresher, tree.vtables[i].count);
    update_children(refresher, old_version, &tree);
    return tree;
}

/* Tests each function separately. Returns whether any has changed significantly. */
static bool test_each_function(struct refresher *refresher)
{
    tp_noise_model_find_changed_lines(&refresher->noise, refresher->profile->arena,
                                      &refresher->pairs);
    bool has_changed = false;
    for (uint32_t i = 0; i < refresher->pairs.count; i++) {
        struct tp_tree_pair trees = tp_function_pairs_unpack(&refresher->pairs, i);
        refresher->functions[i].is_kept = tp_noise_model_explains_difference(
            &refresher->noise, trees.old_version, trees.new_version);
        has_changed |= !refresher->functions[i].is_kept;
    }
    return has_changed;
}

/* Adds the functions whose `is_kept` equals the argument, and sets their `excess`. */
static void add_dispersion(struct refresher *refresher, bool is_kept,
                           struct tp_dispersion *dispersion)
{
    for (uint32_t i = 0; i < refresher->pairs.count; i++) {
        if (refresher->functions[i].is_kept != is_kept)
            continue;
        struct tp_tree_pair trees = tp_function_pairs_unpack(&refresher->pairs, i);
        double previous_excess = dispersion->excess;
        tp_noise_model_add_dispersion(&refresher->noise, trees.old_version, trees.new_version,
                                      dispersion);
        refresher->functions[i].excess = dispersion->excess - previous_excess;
    }
}

/* A function that grows reduces the share of all others. If those are kept, it needs the same scale
 * as they have, or its counts would be too low relative to theirs. */
static void fit_scale_to_kept(struct refresher *refresher)
{
    struct tp_dispersion kept_part = {};
    add_dispersion(refresher, true, &kept_part);
    double bias = tp_noise_model_estimate_scale_bias(&refresher->noise, &kept_part);
    if (bias == 1)
        return;
    refresher->noise.scale = refresher->result.scale *= bias;
    test_each_function(refresher);
}

/* If the kept functions together indicate another workload, every one with a positive `excess` is
 * updated. */
static void test_kept_functions(struct refresher *refresher)
{
    struct tp_dispersion kept_part = {};
    add_dispersion(refresher, true, &kept_part);
    struct tp_dispersion whole = kept_part;
    add_dispersion(refresher, false, &whole);
    if (tp_noise_model_explains_dispersion(&refresher->noise, &kept_part, &whole))
        return;
    for (uint32_t i = 0; i < refresher->pairs.count; i++)
        refresher->functions[i].is_kept &= refresher->functions[i].excess <= 0;
}

static const struct tp_name *get_name(const struct refresher *refresher, uint32_t index)
{
    return &refresher->profile->names[refresher->pairs.items[index].name];
}

static void keep_held_functions(struct refresher *refresher)
{
    const struct tp_map *held_guids = refresher->options->held_guids;
    for (uint32_t i = 0; held_guids && i < refresher->pairs.count; i++)
        refresher->functions[i].is_kept |=
            tp_map_get(held_guids, get_name(refresher, i)->guid) != TP_NONE;
}

/* Adds the function to the result's figures, and its kept calls to the scaling. */
static void account_function(struct refresher *refresher, uint32_t index)
{
    struct tp_tree_pair trees = tp_function_pairs_unpack(&refresher->pairs, index);
    struct tp_refresh_result *result = &refresher->result;
    uint64_t old_total = trees.old_version ? trees.old_version->total : 0;
    if (refresher->functions[index].is_kept) {
        tp_call_count_scaling_keep_caller(&refresher->scaling, trees.old_version,
                                          trees.new_version);
        result->kept_count += trees.old_version != nullptr;
        result->ignored_count += trees.old_version == nullptr;
        result->kept_total = tp_count_add(result->kept_total, old_total);
        result->total = tp_count_add(result->total, old_total);
        return;
    }
    struct tp_function_samples updated = {};
    if (trees.new_version)
        updated = update_tree(refresher, trees.old_version, trees.new_version);
    refresher->functions[index].updated_head = updated.head;
    result->total = tp_count_add(result->total, updated.total);
    *TP_PUSH(refresher->profile->arena, result->changes, result->change_count) =
        (struct tp_function_change){*get_name(refresher, index), trees.old_version != nullptr,
                                    trees.new_version != nullptr, old_total, updated.total};
}

static bool is_in_result(const struct refresher *refresher, uint32_t index)
{
    const struct tp_function_pair *pair = &refresher->pairs.items[index];
    return (refresher->functions[index].is_kept ? pair->old_index : pair->new_index) != TP_NONE;
}

/* If every old function was removed and every new one is insignificant, uses the new ones. */
static void ensure_nonempty_result(struct refresher *refresher)
{
    bool is_empty = true;
    for (uint32_t i = 0; i < refresher->pairs.count; i++)
        is_empty &= !is_in_result(refresher, i);
    for (uint32_t i = 0; is_empty && i < refresher->pairs.count; i++)
        refresher->functions[i].is_kept = false;
}

/* A calling context has its own head count, so its calls need no adjustment. */
static void account_functions(struct refresher *refresher)
{
    struct tp_profile *profile = refresher->profile;
    uint32_t count = refresher->pairs.count;
    bool adjusts_calls = !profile->flags.contexts;
    refresher->scaling = (struct tp_call_count_scaling){
        refresher->result.scale,
        TP_NEW(profile->arena, struct tp_callee_scaling, profile->name_count)};
    for (uint32_t i = 0; adjusts_calls && i < count; i++) {
        if (!refresher->functions[i].is_kept)
            continue;
        struct tp_tree_pair trees = tp_function_pairs_unpack(&refresher->pairs, i);
        tp_call_count_scaling_keep_callee(&refresher->scaling, trees.old_version,
                                          trees.new_version);
    }
    for (uint32_t i = 0; i < count; i++)
        account_function(refresher, i);
    for (uint32_t i = 0; adjusts_calls && i < count; i++)
        refresher->functions[i].updated_head =
            tp_call_count_scaling_adjust_head(&refresher->scaling, refresher->pairs.items[i].name,
                                              refresher->functions[i].updated_head);
}

/* Updates each tree again, now that its head count is known. */
static void replace_functions(struct refresher *refresher)
{
    struct tp_packer packer = tp_packer_create(refresher->profile->arena);
    for (uint32_t i = 0; i < refresher->pairs.count; i++) {
        if (!is_in_result(refresher, i))
            continue;
        struct tp_tree_pair trees = tp_function_pairs_unpack(&refresher->pairs, i);
        if (refresher->functions[i].is_kept) {
            tp_function_samples_add_to_packer(&packer, trees.old_version);
            continue;
        }
        struct tp_function_samples updated =
            update_tree(refresher, trees.old_version, trees.new_version);
        updated.head = refresher->functions[i].updated_head;
        tp_function_samples_add_to_packer(&packer, &updated);
    }
    tp_packed_samples_free(&refresher->profile->packed_samples);
    refresher->profile->packed_samples = tp_packer_finish(&packer);
}

/* A threshold is a quantile of many counts, so its noise is small, but at least one sample. */
static bool is_within_tolerance(const struct refresher *refresher, uint64_t old_version,
                                uint64_t new_version)
{
    double step = fmax(refresher->result.scale, 1);
    return fabs((double)old_version - (double)new_version) <=
           step + 2 * refresher->noise.tolerance * (double)TP_MAX(old_version, new_version);
}

static bool can_keep_thresholds(const struct refresher *refresher,
                                const struct tp_thresholds *old_version,
                                const struct tp_thresholds *new_version)
{
    bool can_keep = is_within_tolerance(refresher, old_version->total, new_version->total) &&
                    is_within_tolerance(refresher, old_version->hot, new_version->hot) &&
                    is_within_tolerance(refresher, old_version->cold, new_version->cold);
    for (uint32_t i = 0; i < old_version->cutoff_count; i++)
        for (uint32_t k = 0; k < new_version->cutoff_count; k++)
            if (old_version->cutoffs[i].per_million >= FIRST_RELEVANT_CUTOFF &&
                old_version->cutoffs[i].per_million == new_version->cutoffs[k].per_million)
                can_keep &= is_within_tolerance(refresher, old_version->cutoffs[i].min_count,
                                                new_version->cutoffs[k].min_count);
    return can_keep;
}

static double sum_counts_below(const struct tp_packed_instance *instance, uint64_t limit)
{
    double sum = 0;
    struct tp_line_iterator lines = tp_packed_instance_iterate_lines(instance);
    while (tp_line_iterator_advance(&lines))
        sum += lines.line.count < limit ? (double)lines.line.count : 0;
    for (uint32_t i = 0; i < instance->child_count; i++) {
        struct tp_packed_instance child = tp_packed_instance_get_child(instance, i);
        if (!(child.header.attributes & TP_ATTRIBUTE_DUPLICATED))
            sum += sum_counts_below(&child, limit);
    }
    return sum;
}

/* Other thresholds rebuild most modules with samples, although they only reclassify code that has a
 * small share of the executions. */
static bool can_hold_thresholds(const struct refresher *refresher,
                                const struct tp_thresholds *computed)
{
    const struct tp_thresholds *old = &refresher->result.old_thresholds;
    const struct tp_packed_instance root =
        tp_packed_samples_get_root(&refresher->profile->packed_samples);
    double total = (double)computed->total, non_hot = sum_counts_below(&root, old->hot);
    return refresher->options->holds_thresholds && !refresher->profile->flags.contexts &&
           is_within_tolerance(refresher, old->total, computed->total) &&
           non_hot >= MIN_NON_HOT_FRACTION * total && non_hot <= MAX_NON_HOT_FRACTION * total &&
           sum_counts_below(&root, tp_count_add(old->cold, 1)) <=
               fmax(MAX_COLD_FRACTION * total,
                    sum_counts_below(&root, tp_count_add(computed->cold, 1)));
}

static struct tp_thresholds choose_thresholds(const struct refresher *refresher)
{
    const struct tp_refresh_result *result = &refresher->result;
    if (result->comparable && !result->change_count)
        return result->old_thresholds;
    if (refresher->options->thresholds)
        return *refresher->options->thresholds;
    struct tp_thresholds computed = tp_profile_summarize(refresher->profile);
    return result->comparable &&
                   (can_keep_thresholds(refresher, &result->old_thresholds, &computed) ||
                    can_hold_thresholds(refresher, &computed))
               ? result->old_thresholds
               : computed;
}

static struct tp_span encode_thresholds(struct tp_arena *arena,
                                        const struct tp_thresholds *thresholds)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    tp_thresholds_encode(out, thresholds);
    return tp_buffer_get_span(out);
}

static void refresh_thresholds(struct refresher *refresher)
{
    struct tp_refresh_result *result = &refresher->result;
    struct tp_arena *arena = refresher->profile->arena;
    result->thresholds = choose_thresholds(refresher);
    result->thresholds_kept =
        result->comparable && tp_span_equals(encode_thresholds(arena, &result->thresholds),
                                             encode_thresholds(arena, &result->old_thresholds));
    refresher->profile->stored_summary =
        TP_COPY(refresher->profile->arena, struct tp_thresholds, &result->thresholds, 1);
}

/* If no function has changed, neither does the file. */
static void refresh_recording_section(const struct refresher *refresher, struct tp_span old_section)
{
    struct tp_profile *profile = refresher->profile;
    if (!refresher->result.change_count && old_section.size) {
        profile->recording_section = old_section;
        return;
    }
    struct tp_map kept_guids = {.arena = profile->arena};
    for (uint32_t i = 0; i < refresher->pairs.count; i++)
        if (refresher->functions[i].is_kept)
            *tp_map_get_or_insert(&kept_guids, get_name(refresher, i)->guid) = i;
    profile->recording_section =
        tp_recording_section_refresh(profile->arena, old_section, profile->recording_section,
                                     &kept_guids, refresher->result.scale);
}

/* The stored total is the scale of earlier refreshes, and unlike the sum of kept and updated counts
 * it does not drift. It is used only if it is within a factor of 2 of that sum. */
static double compute_scale(const struct refresher *refresher, const struct tp_profile *old_version)
{
    uint64_t computed = tp_profile_summarize(old_version).total,
             stored_total = refresher->result.old_thresholds.total;
    uint64_t total =
        stored_total / 2 <= computed && computed / 2 <= stored_total ? stored_total : computed;
    uint64_t new_total = refresher->result.unscaled_new_total;
    return total && new_total ? (double)total / (double)new_total : 1;
}

/* A count is a sample, or less if `thinprof record` has estimated it from windows. */
static double estimate_samples_per_count(const struct refresher *refresher,
                                         const struct tp_profile *old_version)
{
    struct tp_arena *arena = refresher->profile->arena;
    double sample_count =
        fmin(tp_recording_section_estimate_samples(arena, old_version->recording_section),
             tp_recording_section_estimate_samples(arena, refresher->profile->recording_section));
    return fmin(1 / fmax(refresher->result.scale, 1),
                sample_count / (double)TP_MAX(refresher->result.old_thresholds.total, 1));
}

struct tp_refresh_result tp_profile_refresh(struct tp_profile *old_version,
                                            struct tp_profile *new_version,
                                            const struct tp_refresh_options *options)
{
    tp_profile_pack(old_version);
    tp_profile_pack(new_version);
    struct refresher refresher = {
        .options = options,
        .profile = new_version,
        .result = {.comparable = are_comparable(old_version, new_version),
                   .has_other_flags = !have_same_flags(&old_version->flags, &new_version->flags),
                   .unscaled_new_total = tp_profile_summarize(new_version).total,
                   .old_thresholds = tp_profile_get_thresholds(old_version)}};
    refresher.result.scale = compute_scale(&refresher, old_version);
    refresher.result.samples_per_count = estimate_samples_per_count(&refresher, old_version);
    refresher.noise =
        (struct tp_noise_model){.scale = refresher.result.scale,
                                .samples_per_count = refresher.result.samples_per_count,
                                .tolerance = options->tolerance_percent / 100.0,
                                .hot_threshold = refresher.result.old_thresholds.hot};
    struct tp_refreshed_symbols symbols = {new_version->symbols, true};
    if (refresher.result.comparable)
        symbols = tp_symbol_list_refresh(old_version, new_version);
    refresher.pairs =
        tp_function_pairs_create(refresher.result.comparable ? old_version : nullptr, new_version);
    refresher.functions = TP_NEW(new_version->arena, struct function_state, refresher.pairs.count);
    if (refresher.result.comparable && test_each_function(&refresher)) {
        fit_scale_to_kept(&refresher);
        test_kept_functions(&refresher);
    }
    keep_held_functions(&refresher);
    ensure_nonempty_result(&refresher);
    account_functions(&refresher);
    replace_functions(&refresher);
    tp_packed_samples_free(&old_version->packed_samples);
    refresh_thresholds(&refresher);
    refresh_recording_section(&refresher, old_version->recording_section);
    new_version->symbols = refresher.result.change_count || symbols.has_new_symbol
                               ? symbols.symbols
                               : old_version->symbols;
    new_version->retained_section =
        refresher.result.change_count ? (struct tp_span){} : old_version->retained_section;
    return refresher.result;
}
