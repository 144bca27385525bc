/* Visits every hot context of the profile, and looks it up in the set of those that the summaries
 * used. A context counts as used if its outermost function is in a module that cannot tell. */
#include "tools/command/report/context_coverage.h"

#include "io/base/hash.h"

/* In place of a context id: all hot contexts of the function. */
constexpr uint64_t ALL_CONTEXTS = UINT64_MAX;

static uint64_t hash_context(struct tp_function_id function, uint64_t context_id)
{
    return tp_hash_add(function.canonical_guid, context_id);
}

void tp_coverage_collect_contexts(struct tp_sample_coverage *coverage, struct tp_module_task *task,
                                  const struct tp_summary *summary, bool is_estimate)
{
    struct tp_module_record_uses *uses = &coverage->module_uses[task->module_index];
    bool is_format_1 = summary->producer.size == 0;
    uses->has_unknown_contexts |= is_estimate || is_format_1;
    if (summary->stage == TP_STAGE_PRELINK && uses->is_outdated)
        return;
    for (uint32_t i = 0; i < summary->function_count; i++) {
        const struct tp_match *match = summary->functions[i]->match;
        const struct tp_context_usage *usage = &summary->functions[i]->context_usage;
        if (match && usage->uses_all)
            *TP_PUSH(task->result_arena, uses->context_hashes, uses->context_count) =
                hash_context(match->record, ALL_CONTEXTS);
        for (uint32_t j = 0; match && j < usage->context_count; j++)
            *TP_PUSH(task->result_arena, uses->context_hashes, uses->context_count) =
                hash_context(match->record, usage->context_ids[j]);
    }
}

static struct tp_map merge_used_contexts(const struct tp_sample_coverage *coverage)
{
    struct tp_map used_contexts = {.arena = coverage->set->arena};
    for (size_t module = 0; module < coverage->set->directory.module_count; module++) {
        const struct tp_module_record_uses *uses = &coverage->module_uses[module];
        for (size_t i = 0; i < uses->context_count; i++)
            *tp_map_get_or_insert(&used_contexts, uses->context_hashes[i]) = 0;
    }
    return used_contexts;
}

static bool is_context_used(const struct tp_map *used_contexts, const struct tp_node *context)
{
    return tp_map_get(used_contexts, hash_context(context->function, ALL_CONTEXTS)) != TP_NONE ||
           tp_map_get(used_contexts, hash_context(context->function, context->context_id)) !=
               TP_NONE;
}

static void add_lost_context(struct tp_sample_coverage *coverage, const struct tp_node *context)
{
    const struct tp_record_info *info = tp_coverage_find_record(coverage, context->function.guid);
    if (!info)
        return;
    uint64_t *lost = &coverage->records[info - coverage->table.records].lost_context_samples;
    for (uint32_t i = 0; i < context->sample_count; i++)
        *lost = TP_MIN(tp_count_add(*lost, context->samples[i].count), info->self_samples);
}

static void visit_hot_contexts(struct tp_sample_coverage *coverage,
                               const struct tp_map *used_contexts, const struct tp_node *parent)
{
    for (uint32_t i = 0; i < parent->child_count; i++) {
        const struct tp_node *context = &parent->children[i];
        if (!context->should_inline)
            continue;
        if (!is_context_used(used_contexts, context))
            add_lost_context(coverage, context);
        visit_hot_contexts(coverage, used_contexts, context);
    }
}

/* `use` may be NULL. */
static bool has_unknown_contexts(const struct tp_sample_coverage *coverage,
                                 const struct tp_record_use *use)
{
    return use && (coverage->module_uses[use->module_index].has_unknown_contexts ||
                   coverage->set->is_corrupt[use->module_index][TP_STAGE_POSTLINK]);
}

enum tp_status tp_coverage_find_lost_contexts(struct tp_sample_coverage *coverage,
                                              const struct tp_index *index, struct tp_error *err)
{
    const struct tp_map used_contexts = merge_used_contexts(coverage);
    struct tp_arena *scratch = tp_arena_new_child(coverage->set->arena);
    enum tp_status status = TP_OK;
    for (uint32_t i = 0; i < coverage->table.record_count && status == TP_OK; i++) {
        if (has_unknown_contexts(coverage, coverage->records[i].best_use) ||
            has_unknown_contexts(coverage, coverage->records[i].linked_use))
            continue;
        tp_arena_reset(scratch);
        struct tp_lookup *lookup = tp_lookup_new(scratch, index);
        const struct tp_record *record =
            tp_lookup_get_record(lookup, coverage->table.records[i].function.guid);
        if (record && record->base_profile)
            visit_hot_contexts(coverage, &used_contexts, record->base_profile);
        status = tp_lookup_get_status(lookup, err);
    }
    tp_arena_free(scratch);
    return status;
}
