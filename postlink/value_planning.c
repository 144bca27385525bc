/* A value gives a distribution, and the inferred count of a block says how much it matters there.
 */
#include "postlink/value_planning.h"

#include "postlink/params.h"
#include "postlink/size_cases.h"
#include "summary/annotate/recorded_values.h"

/* One site in one block. */
struct site_samples {
    const struct tp_frame_samples *frame;
    uint64_t location;
    double block_count, min_count;
};

/* Whether the recorded binary had a branch or a move says nothing about which is better. */
static bool is_unpredictable(const struct site_samples *site)
{
    double selects[2], branches[2];
    double count = tp_frame_samples_count_values(site->frame, site->location,
                                                 TP_RECORDED_SELECT_MISPREDICTION, selects, 2) +
                   tp_frame_samples_count_values(site->frame, site->location,
                                                 TP_RECORDED_BRANCH_MISPREDICTION, branches, 2);
    return count >= site->min_count &&
           selects[1] + branches[1] >= count * tp_postlink_params.min_misprediction_rate;
}

static bool plan_relation_weights(const struct site_samples *site, uint32_t *weights)
{
    double counts[TP_RELATION_COUNT];
    tp_frame_samples_count_values(site->frame, site->location, TP_RECORDED_SELECT_RELATION, counts,
                                  TP_RELATION_COUNT);
    bool has_weights = false;
    for (uint32_t relation = 0; relation < TP_RELATION_COUNT; relation += 2) {
        if (counts[relation] + counts[relation + 1] < site->min_count)
            continue;
        tp_weights_scale_flows(counts + relation, 2, weights + relation);
        has_weights = true;
    }
    return has_weights;
}

static struct tp_size_histogram count_sizes(const struct tp_frame_samples *frame, uint64_t location)
{
    struct tp_size_histogram histogram;
    histogram.total_count = tp_frame_samples_count_values(frame, location, TP_RECORDED_MEMORY_SIZE,
                                                          histogram.counts, TP_MAX_CASE_BYTES + 1);
    return histogram;
}

/* A call that has no sizes of its own was merged with others in the recorded binary. */
static void plan_size_cases(const struct site_samples *site, struct tp_value_edit *edit)
{
    struct tp_size_histogram histogram = count_sizes(site->frame, site->location);
    bool has_own_sizes = histogram.total_count > 0;
    if (!has_own_sizes)
        histogram = count_sizes(site->frame, TP_NO_LOCATION);
    if (histogram.total_count < site->min_count)
        return;
    /* The histogram is of all copies of the call, and this block has only its own share. */
    double min_count = site->min_count * TP_MAX(histogram.total_count / site->block_count, 1);
    edit->write_cases = tp_size_cases_choose(histogram, min_count, true);
    edit->compare_cases = tp_size_cases_choose(histogram, min_count, false);
    edit->has_line_zero_sizes = !has_own_sizes;
}

/* Returns false if the site needs no edit. */
static bool plan_site(const struct site_samples *site, enum tp_snapshot snapshot,
                      struct tp_value_edit *edit)
{
    bool is_located = site->location != TP_NO_LOCATION;
    edit->is_unpredictable = is_located && is_unpredictable(site);
    bool has_weights = is_located && plan_relation_weights(site, edit->relation_weights);
    if (snapshot == TP_SNAPSHOT_PRE_CODEGEN)
        plan_size_cases(site, edit);
    return edit->is_unpredictable || has_weights || edit->write_cases.count ||
           edit->compare_cases.count;
}

/* A frame has no samples if the recorded binary merged its call with another, at line 0. Its
 * function's values under all callers then stand in. */
static struct tp_frame_samples get_frame_samples(struct tp_run *run, struct tp_arena *arena,
                                                 const struct tp_instance *instance,
                                                 uint32_t frame_index, double block_count)
{
    if (instance->frames[frame_index].source_count)
        return instance->frames[frame_index];
    return tp_frame_samples_scale_base_profile(
        run, arena, instance->body->frames[frame_index].function, block_count);
}

struct tp_value_edits tp_value_edits_plan(struct tp_run *run, struct tp_arena *arena,
                                          const struct tp_inference *inference)
{
    const struct tp_instance *instance = inference->instance;
    const struct tp_body *body = instance->body;
    struct tp_value_edits edits = {.replaces_weights = run->summary->options.overwrite};
    if (!instance->frames)
        return edits;
    double min_count = TP_MAX((double)tp_lookup_get_thresholds(run->lookup)->hot *
                                  tp_postlink_params.min_value_hotness,
                              tp_postlink_params.min_value_count);
    for (uint32_t b = 0; b < body->nblocks; b++) {
        double block_count = (double)inference->counts->blocks[b];
        for (uint32_t s = body->blocks[b].first_site;
             block_count >= min_count && s < body->blocks[b + 1].first_site; s++) {
            const struct tp_frame_samples frame =
                get_frame_samples(run, arena, instance, body->sites[s].frame, block_count);
            const struct site_samples site = {&frame, body->sites[s].key, block_count, min_count};
            if (!tp_frame_samples_has_values(&frame, site.location) &&
                !tp_frame_samples_has_values(&frame, TP_NO_LOCATION))
                continue;
            struct tp_value_edit edit = {.block = b, .site = s};
            if (plan_site(&site, instance->snapshot, &edit))
                *TP_PUSH(arena, edits.items, edits.count) = edit;
        }
    }
    return edits;
}
