/* Builds depend on an index, so changes are weighed between two: that of the old profile, and that
 * of a first refresh with every significant change. With summaries, that result then gets a view
 * for the held jobs. Without them, a second refresh omits the held records. */
#include "tools/command/report/refresh_pipeline.h"

#include "io/index/access_log.h"
#include "io/index/build.h"
#include "io/index/index_writer.h"
#include "io/profile/read.h"
#include "io/profile/write.h"
#include "tools/command/report/rebuild_records.h"
#include "tools/command/report/rebuild_replay.h"

/* A refresh consumes both profiles, so each one parses them again. */
static enum tp_status refresh_samples(struct tp_arena *arena,
                                      const struct tp_refresh_request *request,
                                      const struct tp_refresh_options *options,
                                      struct tp_refresh_outcome *outcome, struct tp_error *err)
{
    struct tp_profile *old_profile = nullptr;
    enum tp_status status = tp_profile_parse_packed(arena, request->old_profile, &old_profile, err);
    if (!status)
        status = tp_profile_parse_packed(arena, request->new_profile, &outcome->profile, err);
    if (status)
        return status;
    outcome->changes = tp_profile_refresh(old_profile, outcome->profile, options);
    if (!outcome->changes.unscaled_new_total)
        return tp_fail(err, TP_USAGE,
                       "%s: every count is 0, so a refresh would remove all samples; record again",
                       request->new_profile.name);
    return TP_OK;
}

/* The remapping file of the summaries' build decides which records its modules read. */
static struct tp_input read_remapping(struct tp_arena *arena, const struct tp_summary_set *set)
{
    if (!set)
        return (struct tp_input){};
    struct tp_access_log log = tp_access_log_create(arena, set->index);
    struct tp_input remapping = {.name = "the remapping file of --summaries"};
    return tp_access_log_read_value(&log, TP_ENTRY_REMAPPING, 0, &remapping.bytes)
               ? remapping
               : (struct tp_input){};
}

static enum tp_status build_index(struct tp_arena *arena, const struct tp_refresh_request *request,
                                  struct tp_index_inputs inputs, const struct tp_index **index,
                                  struct tp_error *err)
{
    struct tp_input table = {.name = inputs.profile.name};
    inputs.remapping = read_remapping(arena, request->summaries);
    enum tp_status status = tp_index_write(arena, inputs, nullptr, &table.bytes, err);
    return status ? status : tp_index_open_memory(arena, table, index, err);
}

static enum tp_status index_result(struct tp_arena *arena, const struct tp_refresh_request *request,
                                   const struct tp_profile *profile, const struct tp_index **index,
                                   struct tp_error *err)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_index_inputs inputs = {.profile.name = request->new_profile.name,
                                     .profile_arena = scratch};
    enum tp_status status =
        tp_profile_encode(tp_profile_copy_packed(scratch, profile), (struct tp_profile_encoding){},
                          &inputs.profile.bytes, err);
    return status ? status : build_index(arena, request, inputs, index, err);
}

/* The model's new index lives as long as `first_arena`. */
static enum tp_status build_indexes(struct tp_arena *first_arena,
                                    const struct tp_refresh_request *request,
                                    const struct tp_refresh_outcome *first,
                                    struct tp_rebuild_model *model, struct tp_error *err)
{
    model->samples_per_count = first->changes.samples_per_count;
    enum tp_status status = build_index(model->arena, request,
                                        (struct tp_index_inputs){.profile = request->old_profile},
                                        &model->old_index, err);
    return status ? status
                  : index_result(first_arena, request, first->profile, &model->new_index, err);
}

static enum tp_status hold_jobs(const struct tp_refresh_request *request,
                                struct tp_rebuild_model *model, struct tp_refresh_outcome *outcome,
                                struct tp_error *err)
{
    struct tp_job_view_list views = {};
    enum tp_status status =
        tp_rebuild_model_add_replayed_jobs(model, request->summaries, &views, err);
    if (status)
        return status;
    outcome->selection = tp_rebuild_model_select_changes(model, request->max_error);
    struct tp_retained_records retained = {.index_by_hash.arena = model->arena};
    tp_job_views_retain(views, model, &retained);
    outcome->profile->retained_section =
        tp_retained_records_encode(outcome->profile->arena, &retained);
    return TP_OK;
}

/* Stores each held record that the updated functions would change. One that they no longer mention
 * cannot be retained. */
static enum tp_status retain_records(const struct tp_refresh_request *request,
                                     const struct tp_rebuild_model *model,
                                     struct tp_profile *profile, struct tp_error *err)
{
    const struct tp_index *index = nullptr;
    enum tp_status status = index_result(model->arena, request, profile, &index, err);
    struct tp_access_log old = tp_access_log_create(model->arena, model->old_index),
                         result = tp_access_log_create(model->arena, index);
    struct tp_retained_records retained = {.index_by_hash.arena = model->arena};
    for (uint32_t i = 0; !status && i < model->change_count; i++) {
        if (!model->changes[i].is_held)
            continue;
        uint64_t guid = model->changes[i].key;
        struct tp_retained_entry entry = {.id = {TP_ENTRY_RECORD, guid}};
        entry.is_absent = !tp_access_log_read_value(&old, TP_ENTRY_RECORD, guid, &entry.value);
        uint64_t digest = tp_access_log_get_digest(&result, TP_ENTRY_RECORD, guid);
        if (digest && digest != tp_access_log_get_digest(&old, TP_ENTRY_RECORD, guid))
            tp_retained_records_add(&retained, entry);
    }
    profile->retained_section = tp_retained_records_encode(profile->arena, &retained);
    return status;
}

/* For a result that has the old samples, and therefore the old section. Removes the records whose
 * changes are not held. */
static enum tp_status remove_replaced_records(const struct tp_refresh_request *request,
                                              const struct tp_rebuild_model *model,
                                              struct tp_profile *profile, struct tp_error *err)
{
    struct tp_retained_records old, retained = {.index_by_hash.arena = model->arena};
    enum tp_status status = tp_retained_records_decode(
        model->arena, (struct tp_input){request->old_profile.name, profile->retained_section}, &old,
        err);
    for (uint32_t i = 0; !status && i < old.count; i++) {
        const struct tp_profile_change *change =
            tp_rebuild_model_get_change(model, old.entries[i].id.key);
        if (old.entries[i].view || !change || change->is_held)
            tp_retained_records_add(&retained, old.entries[i]);
    }
    profile->retained_section = tp_retained_records_encode(profile->arena, &retained);
    return status;
}

/* The second refresh replaces `outcome`, and with it all that is in `first_arena`. */
static enum tp_status hold_records(struct tp_arena *arena, struct tp_arena *first_arena,
                                   const struct tp_refresh_request *request,
                                   struct tp_rebuild_model *model,
                                   struct tp_refresh_outcome *outcome, struct tp_error *err)
{
    enum tp_status status =
        tp_rebuild_model_add_function_jobs(model, !outcome->changes.thresholds_kept, err);
    if (!status)
        outcome->selection = tp_rebuild_model_select_changes(model, request->max_error);
    if (!outcome->selection.held_count)
        return status;
    struct tp_map held_guids = {.arena = model->arena};
    for (uint32_t i = 0; i < model->change_count; i++)
        if (model->changes[i].is_held)
            *tp_map_get_or_insert(&held_guids, model->changes[i].key) = i;
    const struct tp_thresholds thresholds = outcome->changes.thresholds;
    tp_arena_free(first_arena);
    const struct tp_refresh_options options = {.tolerance_percent = request->tolerance_percent,
                                               .held_guids = &held_guids,
                                               .thresholds = &thresholds};
    status = refresh_samples(arena, request, &options, outcome, err);
    if (status)
        return status;
    return outcome->changes.change_count
               ? retain_records(request, model, outcome->profile, err)
               : remove_replaced_records(request, model, outcome->profile, err);
}

enum tp_status tp_refresh_pipeline_run(struct tp_arena *arena,
                                       const struct tp_refresh_request *request,
                                       struct tp_refresh_outcome *outcome, struct tp_error *err)
{
    *outcome = (struct tp_refresh_outcome){};
    /* With summaries, the old thresholds are part of each held job's view. */
    struct tp_refresh_options options = {.tolerance_percent = request->tolerance_percent,
                                         .holds_thresholds =
                                             request->max_error > 0 && !request->summaries};
    struct tp_arena *first_arena = tp_arena_new_child(arena);
    enum tp_status status = refresh_samples(first_arena, request, &options, outcome, err);
    if (status)
        return status;
    /* Nothing may be held, or every job runs anyway. */
    if (request->max_error == 0 || !outcome->changes.comparable ||
        outcome->changes.has_other_flags) {
        outcome->profile->retained_section = (struct tp_span){};
        return TP_OK;
    }
    if (!outcome->changes.change_count)
        return TP_OK;
    struct tp_rebuild_model model = tp_rebuild_model_create(tp_arena_new_child(arena));
    status = build_indexes(first_arena, request, outcome, &model, err);
    if (!status)
        status = request->summaries
                     ? hold_jobs(request, &model, outcome, err)
                     : hold_records(arena, first_arena, request, &model, outcome, err);
    tp_arena_free(model.arena);
    return status;
}
