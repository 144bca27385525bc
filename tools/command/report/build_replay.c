/* A replay proceeds as the build did: prelink on all modules, then postlink on all. Between the
 * two, prelink's new matches are passed to every module that contains the function's code, as match
 * metadata is in a real link. */
#include "tools/command/report/build_replay.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "io/index/suffix.h"
#include "summary/codec/codec.h"
#include "tools/command/report/context_coverage.h"

struct prelink_result {
    struct tp_span encoded_summary; /* empty if the replay reproduced the stored one */
    bool is_estimate, has_new_matches;
};

struct replay_state {
    const struct tp_replay_inputs *inputs;
    struct tp_build_replay *replay;
    struct tp_sample_coverage *prelink_coverage; /* finalized before postlink, which reads it */
    struct prelink_result *prelink_results;    /* per module that has a distinct prelink summary */
    bool has_new_matches, has_changed_prelink; /* in any module */
};

static bool has_new_matches(struct tp_arena *arena, const struct tp_summary *stored,
                            const struct tp_summary *replayed)
{
    for (uint32_t i = 0; i < stored->function_count; i++)
        if (stored->functions[i]->flags & TP_FUNCTION_DEFINED &&
            !tp_replay_has_same_match(arena, stored->functions[i]->match,
                                      replayed->functions[i]->match))
            return true;
    return false;
}

static void record_outcome(const struct replay_state *state, struct tp_module_task *task,
                           const struct tp_summary *stored, const struct tp_replay_result *result)
{
    const struct tp_summary *replayed = result->summary;
    tp_coverage_collect(state->replay->coverage, task, replayed, result->lookup);
    tp_coverage_collect_contexts(state->replay->coverage, task, replayed, result->is_estimate);
    state->replay->outcomes[(task->module_index * TP_STAGE_COUNT) + stored->stage] =
        (struct tp_stage_outcome){.producer = tp_module_task_copy_text(task, stored->producer),
                                  .plan_digest = replayed->plan_digest,
                                  .is_present = true,
                                  .is_changed = !tp_replay_is_identical(stored, replayed)};
}

/* A module that never went through prelink is matched by postlink. */
static enum tp_status collect_unprepared_coverage(struct replay_state *state,
                                                  struct tp_module_task *task, struct tp_error *err)
{
    const struct tp_summary *stored = tp_module_task_load_summary(task, TP_STAGE_POSTLINK);
    if (!stored)
        return TP_OK;
    struct tp_replay_result replayed;
    enum tp_status status =
        tp_stage_replay(task->scratch, state->inputs, stored, nullptr, &replayed, err);
    if (status == TP_OK)
        tp_coverage_collect(state->replay->coverage, task, replayed.summary, replayed.lookup);
    return status;
}

static enum tp_status replay_prelink(void *context, struct tp_module_task *task,
                                     struct tp_error *err)
{
    struct replay_state *state = context;
    if (!task->module->hashes[TP_STAGE_PRELINK])
        return collect_unprepared_coverage(state, task, err);
    const struct tp_summary *stored = task->module->has_distinct_prelink
                                          ? tp_module_task_load_summary(task, TP_STAGE_PRELINK)
                                          : nullptr;
    if (!stored)
        return TP_OK;
    struct tp_replay_result replayed;
    enum tp_status status =
        tp_stage_replay(task->scratch, state->inputs, stored, nullptr, &replayed, err);
    if (status != TP_OK)
        return status;
    tp_coverage_collect(state->prelink_coverage, task, replayed.summary, replayed.lookup);
    record_outcome(state, task, stored, &replayed);
    struct prelink_result *result = &state->prelink_results[task->module_index];
    result->has_new_matches = has_new_matches(task->scratch, stored, replayed.summary);
    result->is_estimate = replayed.is_estimate;
    if (result->has_new_matches || !tp_replay_is_identical(stored, replayed.summary))
        result->encoded_summary = tp_summary_encode(task->result_arena, replayed.summary);
    return TP_OK;
}

/* Returns the replayed match of the module's function `name_guid`, or else that of another module's
 * function of that name, or NULL. */
static const struct tp_match *find_replayed_match(const struct tp_sample_coverage *coverage,
                                                  const struct tp_module_record_uses *uses,
                                                  const struct tp_map *use_by_name,
                                                  uint64_t name_guid)
{
    uint32_t index = tp_map_get(use_by_name, name_guid);
    const struct tp_record_use *use =
        index == TP_NONE ? tp_coverage_find_definition(coverage, name_guid) : &uses->items[index];
    return use ? &use->match : nullptr;
}

/* Returns, per function of the postlink summary `stored`, the prelink match that a rebuild would
 * give it, or NULL if that is the one that it has. */
static const struct tp_match **find_changed_matches(struct tp_arena *arena,
                                                    const struct tp_sample_coverage *coverage,
                                                    const struct tp_module_record_uses *uses,
                                                    const struct tp_summary *stored)
{
    const struct tp_match **changed =
        TP_NEW(arena, const struct tp_match *, stored->function_count);
    struct tp_map use_by_name = {.arena = arena};
    struct tp_map stored_by_name = {.arena = arena};
    for (uint32_t i = 0; i < uses->count; i++)
        *tp_map_get_or_insert(&use_by_name, uses->items[i].match.name_guid) = i;
    for (uint32_t i = stored->prelink_match_count; i-- > 0;)
        *tp_map_get_or_insert(&stored_by_name, stored->prelink_matches[i].name_guid) = i;
    for (uint32_t i = 0; i < stored->function_count; i++) {
        const struct tp_function *function = stored->functions[i];
        uint64_t guid = tp_guid_compute(tp_name_strip_link_suffixes(function->name));
        uint32_t stored_index = tp_map_get(&stored_by_name, guid);
        const struct tp_match *previous =
            stored_index == TP_NONE ? nullptr : &stored->prelink_matches[stored_index];
        const struct tp_match *match = find_replayed_match(coverage, uses, &use_by_name, guid);
        bool is_declaration = (function->flags & (TP_FUNCTION_DEFINED | TP_FUNCTION_CALLABLE)) ==
                              TP_FUNCTION_CALLABLE;
        if ((!previous && is_declaration) || tp_replay_has_same_match(arena, previous, match))
            continue;
        struct tp_match no_match = {.name_guid = guid, .record = {guid, guid}};
        changed[i] = match ? match : TP_COPY(arena, struct tp_match, &no_match, 1);
    }
    return changed;
}

/* Returns a copy of `stored` with the `changed` matches, or NULL if there are none. They come
 * first, so postlink uses them. The previous ones remain, which tells postlink that the weights in
 * the bodies are outdated. */
static struct tp_summary *prepend_matches(struct tp_arena *arena, const struct tp_summary *stored,
                                          const struct tp_match *const *changed)
{
    uint32_t changed_count = 0;
    for (uint32_t i = 0; i < stored->function_count; i++)
        changed_count += changed[i] != nullptr;
    if (changed_count == 0)
        return nullptr;
    struct tp_summary *summary = tp_summary_copy(arena, stored);
    summary->prelink_matches = nullptr;
    summary->prelink_match_count = 0;
    for (uint32_t i = 0; i < stored->function_count; i++) {
        struct tp_function *function = summary->functions[i];
        function->prelink_match_indexes = nullptr;
        function->prelink_match_count = 0;
        if (changed[i]) {
            *TP_PUSH(arena, function->prelink_match_indexes, function->prelink_match_count) =
                summary->prelink_match_count;
            *TP_PUSH(arena, summary->prelink_matches, summary->prelink_match_count) = *changed[i];
        }
        for (uint32_t j = 0; j < stored->functions[i]->prelink_match_count; j++)
            *TP_PUSH(arena, function->prelink_match_indexes, function->prelink_match_count) =
                changed_count + stored->functions[i]->prelink_match_indexes[j];
    }
    for (uint32_t i = 0; i < stored->prelink_match_count; i++)
        *TP_PUSH(arena, summary->prelink_matches, summary->prelink_match_count) =
            stored->prelink_matches[i];
    return summary;
}

/* Returns the index of the module under which the task's prelink summary was replayed. */
static size_t find_prelink_index(const struct tp_module_task *task)
{
    size_t index = task->module_index;
    while (!task->set->directory.modules[index].has_distinct_prelink)
        index--;
    return index;
}

/* Leaves `pair` empty if the module has no postlink summary. */
static enum tp_status replay_postlink(const struct replay_state *state, struct tp_module_task *task,
                                      const struct tp_summary *prelink, struct tp_replay_pair *pair,
                                      struct tp_error *err)
{
    const struct tp_summary *stored = tp_module_task_load_summary(task, TP_STAGE_POSTLINK);
    if (!stored)
        return TP_OK;
    const struct tp_sample_coverage *coverage = state->prelink_coverage;
    size_t prelink_index = find_prelink_index(task);
    const struct tp_summary *rematched = nullptr;
    if (state->has_new_matches)
        rematched =
            prepend_matches(task->scratch, stored,
                            find_changed_matches(task->scratch, coverage,
                                                 &coverage->module_uses[prelink_index], stored));
    struct tp_replay_result replayed;
    enum tp_status status = tp_stage_replay(
        task->scratch, state->inputs, rematched ? rematched : stored, prelink, &replayed, err);
    if (status != TP_OK)
        return status;
    record_outcome(state, task, stored, &replayed);
    /* After a different prelink, the optimiser would have given postlink different bodies. */
    bool is_estimate = replayed.is_estimate || rematched ||
                       state->prelink_results[prelink_index].encoded_summary.size ||
                       (stored->pipeline == TP_PIPELINE_FULL_LTO && state->has_changed_prelink);
    *pair = (struct tp_replay_pair){stored, replayed.summary, is_estimate};
    return TP_OK;
}

static enum tp_status replay_postlink_and_compare(void *context, struct tp_module_task *task,
                                                  struct tp_error *err)
{
    struct replay_state *state = context;
    const struct prelink_result *result = &state->prelink_results[find_prelink_index(task)];
    struct tp_summary *prelink = tp_module_task_load_summary(task, TP_STAGE_PRELINK);
    struct tp_replay_pair pairs[TP_STAGE_COUNT] = {};
    enum tp_status status = TP_OK;
    if (prelink && result->encoded_summary.size) {
        const struct tp_summary *stored = prelink;
        status = tp_summary_decode(task->scratch, task->module->name, result->encoded_summary,
                                   &prelink, err);
        pairs[TP_STAGE_PRELINK] = (struct tp_replay_pair){stored, prelink, result->is_estimate};
    }
    if (status == TP_OK)
        status = replay_postlink(state, task, prelink, &pairs[TP_STAGE_POSTLINK], err);
    if (status == TP_OK)
        tp_replay_diff_collect(state->replay->diff, task, pairs);
    return status;
}

enum tp_status tp_build_replay_run(struct tp_summary_set *set,
                                   const struct tp_replay_inputs *inputs,
                                   struct tp_build_replay *replay, struct tp_error *err)
{
    size_t module_count = set->directory.module_count;
    *replay = (struct tp_build_replay){
        .coverage = tp_coverage_create(set),
        .outcomes = TP_NEW(set->arena, struct tp_stage_outcome, module_count * TP_STAGE_COUNT)};
    struct replay_state state = {.inputs = inputs,
                                 .replay = replay,
                                 .prelink_coverage = tp_coverage_create(set),
                                 .prelink_results =
                                     TP_NEW(set->arena, struct prelink_result, module_count)};
    enum tp_status status =
        tp_summary_set_for_each_module(set, "prelink", replay_prelink, &state, err);
    if (status == TP_OK)
        status = tp_coverage_finalize(state.prelink_coverage, inputs->index, err);
    if (status != TP_OK)
        return status;
    for (size_t i = 0; i < module_count; i++) {
        state.has_new_matches |= state.prelink_results[i].has_new_matches;
        state.has_changed_prelink |= state.prelink_results[i].encoded_summary.size > 0;
    }
    replay->diff = tp_replay_diff_create(state.prelink_coverage, inputs->index);
    status =
        tp_summary_set_for_each_module(set, "postlink", replay_postlink_and_compare, &state, err);
    if (status == TP_OK)
        status = tp_coverage_finalize(replay->coverage, inputs->index, err);
    return status ? status : tp_coverage_find_lost_contexts(replay->coverage, inputs->index, err);
}
