/* A backend reads the objects of its own module and of those that it imports from. So it stays
 * cached only if its own change is held, and those of the compiles that would alter that code. */
#include "tools/command/report/rebuild_replay.h"

#include "io/base/hash.h"
#include "io/index/suffix.h"

/* In instructions: starting clang takes about as long as optimising this many. */
constexpr double JOB_OVERHEAD = 500;

struct stage_result {
    bool has_job;
    struct tp_rebuild_job job; /* without its changes */
    struct tp_job_view view;
    struct tp_job_error error;
    /* Of the functions that a compile annotates differently, or that a backend imports. */
    uint32_t name_count;
    uint64_t *name_hashes;
};

struct module_result {
    struct stage_result stages[TP_STAGE_COUNT];
    bool has_other_profile; /* the old profile does not reproduce its summaries */
};

struct replay_state {
    const struct tp_rebuild_model *model;
    struct module_result *results; /* per module */
};

static enum tp_status replay_stage(const struct tp_rebuild_model *model,
                                   struct tp_module_task *task, const struct tp_summary *stored,
                                   const struct tp_summary *prelink, struct tp_replay_pair *replays,
                                   struct tp_error *err)
{
    struct tp_replay_inputs inputs = {.index = model->old_index, .baseline = task->set->baseline};
    enum tp_status status =
        tp_stage_replay(task->scratch, &inputs, stored, prelink, &replays->old, err);
    inputs.index = model->new_index;
    return status
               ? status
               : tp_stage_replay(task->scratch, &inputs, stored, prelink, &replays->current, err);
}

static uint64_t hash_name(const struct tp_function *function)
{
    return tp_hash_bytes(0, tp_name_strip_link_suffixes(function->name));
}

static bool has_same_annotation(struct tp_arena *scratch, const struct tp_function *old,
                                const struct tp_function *current)
{
    enum tp_snapshot snapshot = tp_function_get_final_snapshot(old);
    return tp_replay_has_same_match(scratch, old->match, current->match) &&
           tp_replay_has_same_counts(old->counts[snapshot], current->counts[snapshot],
                                     old->bodies[snapshot]);
}

static void list_changed_definitions(struct tp_module_task *task,
                                     const struct tp_replay_pair *replays,
                                     struct stage_result *result)
{
    for (uint32_t i = 0; i < replays->old.summary->function_count; i++) {
        const struct tp_function *old = replays->old.summary->functions[i];
        if (tp_function_is_emitted(old->flags) &&
            !has_same_annotation(task->scratch, old, replays->current.summary->functions[i]))
            *TP_PUSH(task->result_arena, result->name_hashes, result->name_count) = hash_name(old);
    }
}

/* The module's own copy of a C++ inline function also has the linkage of an import. */
static void list_imports(struct tp_module_task *task, const struct tp_summary *prelink,
                         const struct tp_summary *postlink, struct stage_result *result)
{
    struct tp_map own_definitions = {.arena = task->scratch};
    for (uint32_t i = 0; prelink && i < prelink->function_count; i++)
        if (prelink->functions[i]->flags & TP_FUNCTION_DEFINED)
            *tp_map_get_or_insert(&own_definitions, hash_name(prelink->functions[i])) = i;
    for (uint32_t i = 0; i < postlink->function_count; i++) {
        const struct tp_function *function = postlink->functions[i];
        if ((function->flags & TP_FUNCTION_IMPORTED) &&
            tp_map_get(&own_definitions, hash_name(function)) == TP_NONE)
            *TP_PUSH(task->result_arena, result->name_hashes, result->name_count) =
                hash_name(function);
    }
}

/* Postlink's summary has the bodies that have samples, with imported ones. */
static double count_instructions(const struct tp_summary *summary)
{
    double instruction_count = 0;
    for (uint32_t i = 0; summary && i < summary->function_count; i++)
        if (summary->functions[i]->bodies[TP_SNAPSHOT_INITIAL])
            instruction_count += summary->functions[i]->bodies[TP_SNAPSHOT_INITIAL]->size;
    return instruction_count;
}

/* Without LTO, postlink is part of the compile. With full LTO, it runs in every link. */
static void assign_jobs(const struct tp_module_task *task, struct tp_summary *const *stored,
                        struct module_result *result)
{
    const struct tp_summary *prelink = stored[TP_STAGE_PRELINK];
    const struct tp_summary *postlink = stored[TP_STAGE_POSTLINK];
    bool is_one_job = postlink && postlink->pipeline == TP_PIPELINE_NO_LTO;
    double compile_cost = JOB_OVERHEAD + count_instructions(prelink);
    result->stages[TP_STAGE_PRELINK].has_job =
        prelink && task->module->has_distinct_prelink && !is_one_job;
    result->stages[TP_STAGE_POSTLINK].has_job = postlink != nullptr;
    result->stages[TP_STAGE_PRELINK].job =
        (struct tp_rebuild_job){.kind = TP_REBUILD_COMPILE, .cost = compile_cost};
    result->stages[TP_STAGE_POSTLINK].job = (struct tp_rebuild_job){
        .kind = is_one_job ? TP_REBUILD_COMPILE : TP_REBUILD_BACKEND,
        .cost = compile_cost + count_instructions(postlink),
        .is_unavoidable = postlink && postlink->pipeline == TP_PIPELINE_FULL_LTO};
}

static enum tp_status replay_module(void *context, struct tp_module_task *task,
                                    struct tp_error *err)
{
    const struct replay_state *state = context;
    struct module_result *result = &state->results[task->module_index];
    struct tp_summary *stored[] = {tp_module_task_load_summary(task, TP_STAGE_PRELINK),
                                   tp_module_task_load_summary(task, TP_STAGE_POSTLINK)};
    for (size_t stage = 0; stage < TP_STAGE_COUNT; stage++) {
        if (!stored[stage])
            continue;
        struct tp_replay_pair replays = {};
        enum tp_status status = replay_stage(state->model, task, stored[stage],
                                             stage ? stored[0] : nullptr, &replays, err);
        if (status)
            return status;
        result->has_other_profile |= !tp_replay_is_identical(stored[stage], replays.old.summary);
        struct stage_result *outcome = &result->stages[stage];
        outcome->view =
            tp_job_view_collect(task->result_arena, task->scratch, state->model, &replays);
        outcome->error =
            tp_job_error_measure(task->scratch, state->model, &replays, stored[TP_STAGE_POSTLINK]);
        if (stage == TP_STAGE_PRELINK)
            list_changed_definitions(task, &replays, outcome);
        else
            list_imports(task, stored[TP_STAGE_PRELINK], stored[stage], outcome);
    }
    assign_jobs(task, stored, result);
    return TP_OK;
}

static void warn_of_other_profile(const struct tp_summary_set *set,
                                  const struct module_result *results, const char *old_name)
{
    size_t module_count = 0;
    for (size_t i = 0; i < set->directory.module_count; i++)
        module_count += results[i].has_other_profile;
    if (module_count)
        tp_json_report_add_warning(
            set->arena, set->document,
            tp_arena_printf(
                set->arena,
                "%s: %zu of %zu modules were not built with %s, or not by this version, "
                "so their rebuild is misjudged; build with it and --summaries first",
                set->directory.path, module_count, set->directory.module_count, old_name));
}

/* Counts the blocks that postlink annotates, or prelink's if the summaries have no others. */
static double count_executions(const struct module_result *results, size_t module_count)
{
    double counts[TP_STAGE_COUNT] = {};
    for (size_t i = 0; i < module_count; i++)
        for (size_t stage = 0; stage < TP_STAGE_COUNT; stage++)
            counts[stage] += results[i].stages[stage].error.total_count;
    return counts[TP_STAGE_POSTLINK] > 0 ? counts[TP_STAGE_POSTLINK]
                                         : TP_MAX(counts[TP_STAGE_PRELINK], 1);
}

/* A stage without a job of its own adds no error: another one has its executions. */
static void add_changes(struct tp_rebuild_model *model, const struct module_result *results,
                        size_t module_count, struct tp_job_view_list *views)
{
    double total_count = count_executions(results, module_count);
    for (size_t i = 0; i < module_count; i++) {
        for (size_t stage = 0; stage < TP_STAGE_COUNT; stage++) {
            const struct stage_result *result = &results[i].stages[stage];
            if (!result->view.entry_count)
                continue;
            tp_rebuild_model_add_error(
                model, result->view.job_key,
                result->has_job ? result->error.misweighted_count / total_count : 0);
            *TP_PUSH(model->arena, views->items, views->count) = result->view;
        }
    }
}

/* Returns the index of a module that annotates each function differently, by its name's hash. */
static struct tp_map map_changed_definitions(struct tp_arena *arena,
                                             const struct module_result *results,
                                             size_t module_count)
{
    struct tp_map module_by_name = {.arena = arena};
    for (uint32_t i = 0; i < module_count; i++) {
        const struct stage_result *prelink = &results[i].stages[TP_STAGE_PRELINK];
        for (uint32_t k = 0; k < prelink->name_count; k++)
            *tp_map_get_or_insert(&module_by_name, prelink->name_hashes[k]) = i;
    }
    return module_by_name;
}

static double sum_compile_costs(const struct module_result *results, size_t module_count)
{
    double cost = 0;
    for (size_t i = 0; i < module_count; i++)
        if (results[i].stages[TP_STAGE_PRELINK].has_job)
            cost += results[i].stages[TP_STAGE_PRELINK].job.cost;
    return cost;
}

static void add_jobs(struct tp_rebuild_model *model, const struct module_result *results,
                     size_t module_count)
{
    struct tp_arena *arena = tp_arena_new_child(model->arena), *scratch = tp_arena_new_child(arena);
    struct tp_map module_by_name = map_changed_definitions(arena, results, module_count);
    for (size_t i = 0; i < module_count * TP_STAGE_COUNT; i++) {
        const struct stage_result *prelink = results[i / TP_STAGE_COUNT].stages,
                                  *result = prelink + (i % TP_STAGE_COUNT);
        if (!result->has_job)
            continue;
        tp_arena_reset(scratch);
        struct tp_map seen_changes = {.arena = scratch};
        struct tp_rebuild_job job = result->job;
        if (job.is_unavoidable) /* a full-LTO link optimises every module */
            job.cost += sum_compile_costs(results, module_count);
        for (const struct stage_result *stage = prelink; stage <= result; stage++)
            if (stage->view.entry_count)
                tp_rebuild_job_add_change(model, &job, &seen_changes, stage->view.job_key);
        for (uint32_t k = 0; job.kind == TP_REBUILD_BACKEND && k < result->name_count; k++) {
            uint32_t source = tp_map_get(&module_by_name, result->name_hashes[k]);
            if (source != TP_NONE)
                tp_rebuild_job_add_change(model, &job, &seen_changes,
                                          results[source].stages[TP_STAGE_PRELINK].view.job_key);
        }
        *TP_PUSH(model->arena, model->jobs, model->job_count) = job;
    }
    tp_arena_free(arena);
}

enum tp_status tp_rebuild_model_add_replayed_jobs(struct tp_rebuild_model *model,
                                                  struct tp_summary_set *set,
                                                  struct tp_job_view_list *views,
                                                  struct tp_error *err)
{
    size_t module_count = set->directory.module_count;
    struct replay_state state = {model, TP_NEW(model->arena, struct module_result, module_count)};
    enum tp_status status =
        tp_summary_set_for_each_module(set, "replay", replay_module, &state, err);
    if (status)
        return status;
    warn_of_other_profile(set, state.results, model->old_index->file.name);
    add_changes(model, state.results, module_count, views);
    add_jobs(model, state.results, module_count);
    return TP_OK;
}
