#include "tools/command/report/job_error.h"

#include "io/base/hash.h"

/* Postlink replaces prelink's weights, and only takes them as priors. This fraction of their error
 * is assumed to remain. docs/refresh.md has the measurement. */
constexpr double PRELINK_WEIGHT_FACTOR = 0.01;

struct function_comparison {
    struct tp_arena *scratch;
    const struct tp_rebuild_model *model;
    const struct tp_thresholds *old_thresholds, *new_thresholds;
    const struct tp_function *old, *current;
    enum tp_snapshot snapshot; /* that the code generator sees, if the stage annotated that */
};

bool tp_replay_pair_is_match_reusable(const struct tp_replay_pair *replays, uint32_t index)
{
    const struct tp_match *old = replays->old.summary->functions[index]->match,
                          *current = replays->current.summary->functions[index]->match;
    return old && current && old->state == TP_MATCH_FRESH && current->state == TP_MATCH_FRESH &&
           replays->old.summary->options.overwrite;
}

static bool is_applied(uint8_t status)
{
    return status == TP_DECISION_DONE || status == TP_DECISION_DEFERRED;
}

static uint64_t hash_decision(const struct tp_decision *decision)
{
    return tp_hash_add(tp_hash_add(decision->inline_stack_hash, decision->guid),
                       (2U * is_applied(decision->promotion)) + is_applied(decision->inlining));
}

/* The calls that the new profile inlines, promotes or imports for, and the old one does not. */
static double count_newly_optimized_calls(const struct function_comparison *comparison)
{
    struct tp_map old_decisions = {.arena = comparison->scratch};
    for (uint32_t i = 0; i < comparison->old->decision_count; i++)
        *tp_map_get_or_insert(&old_decisions, hash_decision(&comparison->old->decisions[i])) = i;
    double call_count = 0;
    for (uint32_t i = 0; i < comparison->current->decision_count; i++) {
        const struct tp_decision *decision = &comparison->current->decisions[i];
        if ((is_applied(decision->promotion) || is_applied(decision->inlining)) &&
            tp_map_get(&old_decisions, hash_decision(decision)) == TP_NONE)
            call_count += (double)decision->count;
    }
    return call_count;
}

/* Returns 1 if `count` is hot, -1 if it is cold, and otherwise 0. */
static int classify_count(const struct tp_thresholds *thresholds, uint64_t count)
{
    return count >= thresholds->hot ? 1 : -(count <= thresholds->cold);
}

/* Of the difference in a block's count, `weight_factor` counts. Below 1 the block's weights are not
 * final, and only the class of its calls lasts, because that selects the imports. If the old
 * thresholds would misclassify even the new count, every execution is misweighted. */
static double measure_block(const struct function_comparison *comparison, uint32_t block,
                            uint64_t old_count, uint64_t new_count, double weight_factor)
{
    double difference = tp_rebuild_model_measure_difference(comparison->model, (double)old_count,
                                                            (double)new_count);
    int new_class = classify_count(comparison->new_thresholds, new_count);
    if (classify_count(comparison->old_thresholds, old_count) == new_class ||
        (weight_factor < 1 &&
         !tp_body_has_call(comparison->current->bodies[comparison->snapshot], block)))
        return weight_factor * difference;
    return classify_count(comparison->old_thresholds, new_count) == new_class ? difference
                                                                              : (double)new_count;
}

static double get_sample_count(const struct tp_function *function)
{
    return function->match && tp_match_is_usable(function->match)
               ? (double)function->match->total_samples
               : 0;
}

/* Other modules request a function, and its address stub, by the GUID of its record. */
static bool has_other_record(const struct function_comparison *comparison)
{
    return get_sample_count(comparison->old) > 0 && get_sample_count(comparison->current) > 0 &&
           comparison->old->match->record.guid != comparison->current->match->record.guid;
}

/* Postlink's summary has no body of a function that had no samples, so its record stands for it. */
static void measure_function(const struct function_comparison *comparison, double weight_factor,
                             struct tp_job_error *error)
{
    const struct tp_counts *before =
        tp_function_get_known_counts(comparison->old, comparison->snapshot);
    const struct tp_counts *after =
        tp_function_get_known_counts(comparison->current, comparison->snapshot);
    error->misweighted_count += count_newly_optimized_calls(comparison);
    if (after && has_other_record(comparison))
        error->misweighted_count += (double)after->entry;
    const struct tp_body *body = comparison->current->bodies[comparison->snapshot];
    if (!body) {
        error->misweighted_count += tp_rebuild_model_measure_difference(
            comparison->model, get_sample_count(comparison->old),
            get_sample_count(comparison->current));
        error->total_count += get_sample_count(comparison->current);
    }
    for (uint32_t block = 0; body && (before || after) && block < body->nblocks; block++) {
        uint64_t count = after ? after->blocks[block] : 0;
        error->total_count += (double)count;
        error->misweighted_count += measure_block(
            comparison, block, before ? before->blocks[block] : 0, count, weight_factor);
    }
}

/* A function that ran and did not reach the code generator was inlined everywhere, and its callers'
 * counts include it. One that did not run has no such body either, whether or not it was inlined.
 */
static bool has_own_executions(const struct tp_function *function)
{
    if (function->bodies[TP_SNAPSHOT_PRE_CODEGEN])
        return tp_function_is_emitted(function->pre_codegen_flags);
    const struct tp_counts *counts =
        tp_function_get_known_counts(function, tp_function_get_final_snapshot(function));
    return tp_function_is_emitted(function->flags) && !(counts && counts->entry > 0);
}

/* Of the modules that define a C++ inline function, only one keeps it. */
static struct tp_map list_discarded_definitions(struct tp_arena *arena,
                                                const struct tp_summary *postlink)
{
    struct tp_map name_hashes = {.arena = arena};
    for (uint32_t i = 0; postlink && i < postlink->function_count; i++)
        if (!tp_function_is_emitted(postlink->functions[i]->flags))
            *tp_map_get_or_insert(&name_hashes, tp_hash_bytes(0, postlink->functions[i]->name)) = i;
    return name_hashes;
}

struct tp_job_error tp_job_error_measure(struct tp_arena *scratch,
                                         const struct tp_rebuild_model *model,
                                         const struct tp_replay_pair *replays,
                                         const struct tp_summary *postlink)
{
    const struct tp_summary *old = replays->old.summary;
    bool is_prelink = old->stage == TP_STAGE_PRELINK;
    struct tp_map discarded = list_discarded_definitions(scratch, is_prelink ? postlink : nullptr);
    struct function_comparison comparison = {
        .scratch = scratch,
        .model = model,
        .old_thresholds = tp_lookup_get_thresholds(replays->old.lookup),
        .new_thresholds = tp_lookup_get_thresholds(replays->current.lookup)};
    struct tp_job_error error = {};
    for (uint32_t i = 0; i < old->function_count; i++) {
        comparison.old = old->functions[i];
        comparison.current = replays->current.summary->functions[i];
        comparison.snapshot = is_prelink ? tp_function_get_final_snapshot(comparison.current)
                                         : TP_SNAPSHOT_PRE_CODEGEN;
        if (!is_prelink && has_own_executions(comparison.old))
            measure_function(&comparison, 1, &error);
        else if (is_prelink && tp_function_is_emitted(comparison.old->flags) &&
                 tp_map_get(&discarded, tp_hash_bytes(0, comparison.old->name)) == TP_NONE)
            measure_function(
                &comparison,
                tp_replay_pair_is_match_reusable(replays, i) ? PRELINK_WEIGHT_FACTOR : 1, &error);
    }
    return error;
}
