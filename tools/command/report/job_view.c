/* The jobs that one refresh is the first to hold have all read the same index, so they share a
 * view, and each entry is stored once for all of them. A job that is held again keeps its view. */
#include "tools/command/report/job_view.h"

#include "io/index/query_list.h"

static bool has_changed(struct tp_access_log *old, struct tp_access_log *current,
                        struct tp_entry_search search)
{
    uint64_t old_digest = tp_access_log_get_digest(old, search.id.kind, search.id.key);
    uint64_t new_digest = tp_access_log_get_digest(current, search.id.kind, search.id.key);
    return search.needs_value ? old_digest != new_digest : !old_digest != !new_digest;
}

static void list_changed_entries(struct tp_arena *arena, struct tp_arena *scratch,
                                 const struct tp_rebuild_model *model, struct tp_span queries,
                                 struct tp_job_view *view)
{
    struct tp_lookup *lookup = tp_lookup_new(scratch, model->old_index);
    struct tp_access_log *old = tp_lookup_get_access_log(lookup);
    const struct tp_buffer *trace = old->searches = tp_buffer_new(scratch);
    tp_lookup_replay_queries(lookup, queries);
    old->searches = nullptr;
    view->old_view = old->view;
    struct tp_access_log current = tp_access_log_create(scratch, model->new_index);
    const struct tp_entry_search *searches = (const struct tp_entry_search *)trace->data;
    for (size_t i = 0; i < trace->size / sizeof *searches; i++)
        if (has_changed(old, &current, searches[i]))
            *TP_PUSH(arena, view->entries, view->entry_count) = searches[i].id;
}

static void list_prelink_digests(struct tp_arena *arena, const struct tp_replay_pair *replays,
                                 struct tp_job_view *view)
{
    for (uint32_t i = 0; i < replays->old.summary->function_count; i++) {
        if (!tp_replay_pair_is_match_reusable(replays, i))
            continue;
        uint64_t digest = replays->old.summary->functions[i]->match->record_digest;
        if (digest != replays->current.summary->functions[i]->match->record_digest)
            *TP_PUSH(arena, view->prelink_digests, view->digest_count) = digest;
    }
}

struct tp_job_view tp_job_view_collect(struct tp_arena *arena, struct tp_arena *scratch,
                                       const struct tp_rebuild_model *model,
                                       const struct tp_replay_pair *replays)
{
    const struct tp_summary *summary = replays->old.summary;
    struct tp_job_view view = {.job_key = tp_summary_get_job_key(summary)};
    struct tp_span queries = tp_lookup_encode_queries(replays->old.lookup);
    struct tp_lookup *current = tp_lookup_new(scratch, model->new_index);
    tp_lookup_replay_queries(current, queries);
    if (tp_lookup_get_digest(current) == tp_lookup_get_digest(replays->old.lookup))
        return view;
    list_changed_entries(arena, scratch, model, queries, &view);
    if (summary->stage == TP_STAGE_PRELINK && summary->pipeline != TP_PIPELINE_NO_LTO)
        list_prelink_digests(arena, replays, &view);
    return view;
}

static void retain_view(const struct tp_job_view *view, uint64_t view_number,
                        struct tp_access_log *old, struct tp_retained_records *retained)
{
    struct tp_buffer *number = tp_buffer_new(old->arena);
    tp_buffer_write_fixed(number, view_number, sizeof view_number);
    tp_retained_records_add(retained,
                            (struct tp_retained_entry){.id = {TP_ENTRY_JOB_VIEW, view->job_key},
                                                       .value = tp_buffer_get_span(number)});
    old->view = view->old_view;
    for (uint32_t i = 0; i < view->entry_count; i++) {
        struct tp_retained_entry entry = {.view = view_number, .id = view->entries[i]};
        entry.is_absent = !tp_access_log_read_value(old, entry.id.kind, entry.id.key, &entry.value);
        tp_retained_records_add(retained, entry);
    }
    for (uint32_t i = 0; i < view->digest_count; i++)
        tp_retained_records_add(
            retained,
            (struct tp_retained_entry){.id = {TP_ENTRY_PRELINK_DIGEST, view->prelink_digests[i]}});
}

void tp_job_views_retain(struct tp_job_view_list views, const struct tp_rebuild_model *model,
                         struct tp_retained_records *retained)
{
    uint64_t last_view = 0;
    for (size_t i = 0; i < views.count; i++)
        last_view = TP_MAX(last_view, views.items[i].old_view);
    struct tp_access_log old = tp_access_log_create(model->arena, model->old_index);
    for (const struct tp_job_view *view = views.items; view < views.items + views.count; view++)
        if (tp_rebuild_model_get_change(model, view->job_key)->is_held)
            retain_view(view, view->old_view ? view->old_view : last_view + 1, &old, retained);
}
