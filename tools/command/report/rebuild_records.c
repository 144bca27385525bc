#include "tools/command/report/rebuild_records.h"

#include "io/index/build.h"
#include "io/index/table.h"

#include <math.h>

/* A sum of hot contexts changes with their mix, while each inlined copy has its own counts. So it
 * is rescaled by up to this factor, and a count that is then within the tolerance is unchanged. */
constexpr double MAX_INLINED_SCALE = 2.0;
constexpr double INLINED_TOLERANCE = 0.25;

struct node_comparison {
    const struct tp_rebuild_model *model;
    double old_scale, tolerance;
    double difference;
};

static const struct tp_node empty_node;

static void compare_counts(struct node_comparison *comparison, uint64_t old_count,
                           uint64_t new_count)
{
    double before = (double)old_count * comparison->old_scale, after = (double)new_count;
    if (fabs(before - after) > comparison->tolerance * fmax(before, after))
        comparison->difference +=
            tp_rebuild_model_measure_difference(comparison->model, before, after);
}

static uint64_t find_target_count(const struct tp_sample *sample, uint64_t guid)
{
    for (uint32_t i = 0; i < sample->target_count; i++)
        if (sample->targets[i].callee.guid == guid)
            return sample->targets[i].count;
    return 0;
}

/* The targets of a direct call repeat the line's count, so only those of others are compared. */
static void compare_sample(struct node_comparison *comparison, const struct tp_sample *old,
                           const struct tp_sample *current)
{
    compare_counts(comparison, old->count, current->count);
    bool has_same_single_target = old->target_count == 1 && current->target_count == 1 &&
                                  old->targets[0].callee.guid == current->targets[0].callee.guid;
    for (uint32_t i = 0; old->target_count && !has_same_single_target && i < current->target_count;
         i++)
        compare_counts(comparison, find_target_count(old, current->targets[i].callee.guid),
                       current->targets[i].count);
}

static void compare_samples(struct node_comparison *comparison, const struct tp_node *old,
                            const struct tp_node *current)
{
    static const struct tp_sample no_sample = {.location = TP_NO_LOCATION};
    for (uint32_t i = 0, k = 0; i < old->sample_count || k < current->sample_count;) {
        int order = i == old->sample_count ? 1
                    : k == current->sample_count
                        ? -1
                        : TP_COMPARE(old->samples[i].location, current->samples[k].location);
        const struct tp_sample *before = order <= 0 ? &old->samples[i++] : &no_sample;
        compare_sample(comparison, before, order >= 0 ? &current->samples[k++] : &no_sample);
    }
}

static int compare_call_sites(const struct tp_node *a, const struct tp_node *b)
{
    return a->location != b->location ? TP_COMPARE(a->location, b->location)
                                      : TP_COMPARE(a->function.guid, b->function.guid);
}

/* Either node may be NULL. Probes of another control-flow graph have nothing in common. */
static void compare_nodes(struct node_comparison *comparison, const struct tp_node *old,
                          const struct tp_node *current)
{
    if (old && current && old->checksum != current->checksum)
        old = nullptr;
    old = old ? old : &empty_node;
    current = current ? current : &empty_node;
    compare_samples(comparison, old, current);
    for (uint32_t i = 0, k = 0; i < old->child_count || k < current->child_count;) {
        int order = i == old->child_count ? 1
                    : k == current->child_count
                        ? -1
                        : compare_call_sites(&old->children[i], &current->children[k]);
        const struct tp_node *before = order <= 0 ? &old->children[i++] : nullptr;
        compare_nodes(comparison, before, order >= 0 ? &current->children[k++] : nullptr);
    }
}

static double compare_inlined_profiles(const struct tp_rebuild_model *model,
                                       const struct tp_node *old, const struct tp_node *current)
{
    double ratio = old && current ? (double)current->total / (double)TP_MAX(old->total, 1) : 1;
    struct node_comparison comparison = {
        .model = model,
        .old_scale = fmin(fmax(ratio, 1 / MAX_INLINED_SCALE), MAX_INLINED_SCALE),
        .tolerance = INLINED_TOLERANCE};
    compare_nodes(&comparison, old, current);
    return comparison.difference;
}

static struct tp_record get_record(struct tp_arena *arena, const struct tp_index *index,
                                   uint64_t guid)
{
    const struct tp_record *record = tp_lookup_get_record(tp_lookup_new(arena, index), guid);
    return record ? *record : (struct tp_record){};
}

/* In samples. Whether a build inlines the record's hot contexts is unknown, so they count too. */
static double measure_change(const struct tp_rebuild_model *model, const struct tp_record *old,
                             const struct tp_record *current)
{
    struct node_comparison comparison = {.model = model, .old_scale = 1};
    compare_nodes(&comparison, old->base_profile, current->base_profile);
    if (!old->digest) /* without a record, the function's inlined copies have no counts either */
        return fmax(comparison.difference, (double)current->self_samples);
    return comparison.difference +
           compare_inlined_profiles(model, old->inlined_profile, current->inlined_profile);
}

/* The records of either index, each once. `total_samples` is that of the new one. */
static enum tp_status list_records(const struct tp_rebuild_model *model, struct tp_arena *arena,
                                   struct tp_record_table *table, struct tp_error *err)
{
    struct tp_record_table old, current;
    enum tp_status status = tp_index_list_records(arena, model->old_index, &old, err);
    if (!status)
        status = tp_index_list_records(arena, model->new_index, &current, err);
    if (status)
        return status;
    *table = (struct tp_record_table){.total_samples = TP_MAX(current.total_samples, 1)};
    for (uint32_t i = 0; i < old.record_count; i++)
        *TP_PUSH(arena, table->records, table->record_count) = old.records[i];
    for (uint32_t i = 0; i < current.record_count; i++)
        if (tp_table_find(model->old_index, TP_ENTRY_RECORD, current.records[i].function.guid,
                          &(struct tp_entry){}) != TP_SEARCH_FOUND)
            *TP_PUSH(arena, table->records, table->record_count) = current.records[i];
    return TP_OK;
}

static void add_changes(struct tp_rebuild_model *model, struct tp_arena *scratch,
                        const struct tp_record_table *table)
{
    for (uint32_t i = 0; i < table->record_count; i++) {
        tp_arena_reset(scratch);
        uint64_t guid = table->records[i].function.guid;
        struct tp_record old = get_record(scratch, model->old_index, guid),
                         current = get_record(scratch, model->new_index, guid);
        if (old.digest != current.digest)
            tp_rebuild_model_add_error(
                model, guid, measure_change(model, &old, &current) / (double)table->total_samples);
    }
}

/* A function's size is estimated by its number of locations. */
static void add_node_to_job(const struct tp_rebuild_model *model, struct tp_rebuild_job *job,
                            struct tp_map *seen_changes, const struct tp_node *node)
{
    job->cost += 1 + node->sample_count;
    tp_rebuild_job_add_change(model, job, seen_changes, node->function.guid);
    for (uint32_t i = 0; i < node->child_count; i++)
        add_node_to_job(model, job, seen_changes, &node->children[i]);
}

enum tp_status tp_rebuild_model_add_function_jobs(struct tp_rebuild_model *model,
                                                  bool have_thresholds_changed,
                                                  struct tp_error *err)
{
    struct tp_arena *arena = tp_arena_new_child(model->arena), *scratch = tp_arena_new_child(arena);
    struct tp_record_table table = {};
    enum tp_status status = list_records(model, arena, &table, err);
    add_changes(model, scratch, &table);
    for (uint32_t i = 0; i < table.record_count; i++) {
        tp_arena_reset(scratch);
        uint64_t guid = table.records[i].function.guid;
        const struct tp_node *node = get_record(scratch, model->old_index, guid).base_profile;
        node = node ? node : get_record(scratch, model->new_index, guid).base_profile;
        if (!node)
            continue;
        struct tp_rebuild_job job = {.kind = TP_REBUILD_FUNCTION,
                                     .is_unavoidable = have_thresholds_changed};
        add_node_to_job(model, &job, &(struct tp_map){.arena = scratch}, node);
        *TP_PUSH(model->arena, model->jobs, model->job_count) = job;
    }
    tp_arena_free(arena);
    return status;
}
