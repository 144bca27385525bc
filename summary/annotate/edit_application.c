/* The plan digest covers every edit, so a replay with an equal digest made the same edits. */
#include "summary/annotate/edit_application.h"

#include "io/base/hash.h"
#include "summary/annotate/edit_planning.h"

/* For a module that has only cold functions, so that it does not change with the profile. */
static const struct tp_thresholds all_cold_thresholds = {
    .hot = 2,
    .cold = 1,
    .total = 3,
    .max_count = 2,
    .location_count = 2,
    .function_count = 1,
    .cutoff_count = 2,
    .cutoffs = {{990000, 2, 1}, {999999, 1, 2}}};

void tp_edits_apply_thresholds(struct tp_run *run, struct tp_instance_list instances)
{
    const struct tp_thresholds *thresholds = nullptr;
    for (uint32_t i = 0; i < instances.count; i++) {
        if (instances.items[i].frames)
            thresholds = tp_lookup_get_thresholds(run->lookup);
        else if (instances.items[i].is_known_cold && !thresholds)
            thresholds = &all_cold_thresholds;
    }
    if (!thresholds)
        return;
    /* A replay must make the same queries, so this does not depend on the host. */
    bool is_partial = tp_lookup_get_profile_flags(run->lookup)->partial;
    if (run->host)
        run->host->set_thresholds(run->host->self, thresholds, is_partial);
}

static uint64_t hash_counts(uint64_t digest, const struct tp_body *body,
                            const struct tp_counts *counts)
{
    digest = tp_hash_add(digest, counts->entry);
    for (uint32_t b = 0; b < body->nblocks; b++)
        digest = (digest * 31) + (counts->blocks[b] * 16) + (2U * counts->origins[b]) +
                 counts->confirms_hint[b];
    for (uint32_t e = 0; e < body->nedges; e++)
        digest = (digest * 31) + counts->weights[e];
    for (uint32_t i = 0; i < counts->value_count; i++)
        digest = tp_hash_add(digest + counts->values[i].guid, counts->values[i].count);
    return digest;
}

static uint64_t hash_size_cases(uint64_t digest, const struct tp_size_cases *cases)
{
    for (uint32_t i = 0; i < cases->count; i++) {
        const struct tp_size_case *item = &cases->items[i];
        digest = tp_hash_add(digest, tp_key(item->min_bytes, item->max_bytes));
        digest = tp_hash_add(digest, tp_key(item->weights[0], item->weights[1]));
    }
    return digest;
}

static uint64_t hash_value_edit(uint64_t digest, const struct tp_value_edit *edit)
{
    digest = tp_hash_add(digest, tp_key(edit->site, edit->is_unpredictable));
    for (uint32_t relation = 0; relation < TP_RELATION_COUNT; relation++)
        digest = (digest * 31) + edit->relation_weights[relation];
    return hash_size_cases(hash_size_cases(digest, &edit->write_cases), &edit->compare_cases);
}

static uint64_t hash_edits(uint64_t digest, const struct tp_edits *edits)
{
    digest = hash_counts(digest + edits->discard_body, edits->body, edits->counts);
    for (uint32_t s = 0; edits->count_capped && s < edits->body->nsites; s++)
        digest = (digest * 31) + edits->count_capped[s];
    for (uint32_t i = 0; i < edits->values.count; i++)
        digest = hash_value_edit(digest, &edits->values.items[i]);
    for (uint32_t b = 0; edits->loop_options && b < edits->body->nblocks; b++)
        digest = (digest * 31) + edits->loop_options[b];
    for (uint32_t b = 0; edits->duplication_factors && b < edits->body->nblocks; b++)
        digest = (digest * 31) + edits->duplication_factors[b];
    for (uint32_t b = 0; edits->bypasses_plt && b < edits->body->nblocks; b++)
        digest = (digest * 31) + edits->bypasses_plt[b];
    if (edits->min_unmerged_count)
        digest = tp_hash_add(digest, edits->min_unmerged_count);
    if (edits->min_saved_branch_count)
        digest = tp_hash_add(digest, edits->min_saved_branch_count);
    for (uint32_t i = 0; i < edits->import_count; i++)
        digest = tp_hash_add(digest, edits->imports[i]);
    return digest;
}

static void apply_to_function(struct tp_run *run, uint32_t function, struct tp_edits *edits)
{
    run->summary->plan_digest = hash_edits(run->summary->plan_digest, edits);
    if (run->host)
        run->host->annotate(run->host->self, function, edits);
}

void tp_edits_apply(struct tp_run *run, struct tp_instance_list instances, struct tp_edits *edits)
{
    for (uint32_t i = 0; i < instances.count; i++)
        apply_to_function(run, instances.items[i].function, &edits[i]);
}

static void record_foreign_weights(struct tp_run *run, const struct tp_instance *instance)
{
    struct tp_counts *counts = tp_counts_reset(run, instance);
    for (uint32_t b = 0; b < instance->body->nblocks; b++) {
        uint8_t flags = instance->body->blocks[b].flags;
        if (flags & TP_BLOCK_WEIGHTED)
            counts->origins[b] = flags & TP_BLOCK_HINTED ? TP_ORIGIN_HINT : TP_ORIGIN_FOREIGN;
    }
}

static void remove_outdated_counts(struct tp_run *run, const struct tp_instance *instance)
{
    struct tp_inference inference = {.instance = instance,
                                     .counts = tp_counts_reset(run, instance)};
    struct tp_edits edits =
        tp_edits_plan(run, &inference, (struct tp_overwrite_policy){.removes_weights = true});
    apply_to_function(run, instance->function, &edits);
}

void tp_edits_apply_to_unsampled(struct tp_run *run)
{
    for (uint32_t f = 0; f < run->summary->function_count; f++) {
        const struct tp_function *function = run->summary->functions[f];
        if (function->counts[TP_SNAPSHOT_INITIAL] || function->counts[TP_SNAPSHOT_POST_INLINE] ||
            !(function->flags & (TP_FUNCTION_FOREIGN | TP_FUNCTION_ZERO_ENTRY_COUNT)))
            continue;
        struct tp_instance instance = {.function = f,
                                       .snapshot = TP_SNAPSHOT_INITIAL,
                                       .body = tp_run_get_body(run, f, TP_SNAPSHOT_INITIAL),
                                       .is_outdated = true};
        if (!instance.body)
            continue;
        if (function->flags & TP_FUNCTION_FOREIGN)
            record_foreign_weights(run, &instance);
        else
            remove_outdated_counts(run, &instance);
    }
}
