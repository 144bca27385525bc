#include "postlink/inlined_renames.h"

#include "io/index/name_diff.h"
#include "summary/annotate/callee_samples.h"
#include "summary/match/match.h"
#include "summary/match/name_binding.h"

static struct tp_frame_samples collect_all_instances(struct tp_run *run, struct tp_arena *arena,
                                                     const struct tp_match *match)
{
    struct tp_frame_samples samples = {.match = match};
    const struct tp_record *record = tp_lookup_get_record(run->lookup, match->record.guid);
    if (record && record->base_profile)
        tp_frame_samples_add_source(
            arena, &samples, (struct tp_sample_source){.node = record->base_profile, .scale = 1});
    if (record && record->inlined_profile)
        tp_frame_samples_add_source(
            arena, &samples,
            (struct tp_sample_source){.node = record->inlined_profile, .scale = 1});
    return samples;
}

static bool differs_only_in_hash(struct tp_span name, struct tp_span profiled_name)
{
    struct tp_name_diff diff;
    return tp_name_diff_compute(name, profiled_name, &diff) && diff.count == 1 &&
           diff.edits->current.kind == TP_TOKEN_SYMBOL_HASH;
}

/* Binds the frame's function if `caller` called one function of that name at the frame's call. */
static void bind_frame(struct tp_run *run, struct tp_arena *scratch, const struct tp_match *caller,
                       const struct tp_frame *frame)
{
    struct tp_function *function = run->summary->functions[frame->function];
    struct tp_frame_samples samples = collect_all_instances(run, scratch, caller);
    uint32_t callee_count = 0, candidate_count = 0;
    const struct tp_callee_samples *callees =
        tp_frame_samples_list_callees(scratch, &samples, frame->call_location, &callee_count);
    struct tp_function_id record = {};
    for (uint32_t i = 0; i < callee_count; i++) {
        if (differs_only_in_hash(function->name,
                                 tp_lookup_get_name(run->lookup, callees[i].id.guid))) {
            record = callees[i].id;
            candidate_count++;
        }
    }
    if (candidate_count == 1)
        *function->match = (struct tp_match){.name_guid = function->match->name_guid,
                                             .record = record,
                                             .state = TP_MATCH_FRESH,
                                             .confidence_percent = 100,
                                             .renamed = true,
                                             .claim.kind = TP_CLAIM_RULE};
}

static bool needs_record(struct tp_run *run, uint32_t function_index)
{
    uint8_t state = tp_match_resolve(run, function_index)->state;
    return (state == TP_MATCH_NONE || state == TP_MATCH_AMBIGUOUS) &&
           !(run->summary->functions[function_index]->flags & TP_FUNCTION_DEFINED);
}

/* A frame follows its parent, so each one that is bound reveals its own callees. */
static void bind_frames(struct tp_run *run, struct tp_arena *scratch, const struct tp_body *body)
{
    for (uint32_t f = 1; f < body->nframes; f++) {
        const struct tp_frame *frame = &body->frames[f];
        const struct tp_match *caller = tp_match_resolve(run, body->frames[frame->parent].function);
        if (caller->renamed && tp_match_is_usable(caller) && needs_record(run, frame->function)) {
            bind_frame(run, scratch, caller, frame);
            tp_name_binding_apply_exclusion(run, run->summary->functions[frame->function]);
            tp_arena_reset(scratch);
        }
    }
}

void tp_inlined_renames_bind(struct tp_run *run)
{
    struct tp_arena *scratch = tp_arena_new_child(run->arena);
    for (uint32_t f = 0; f < run->summary->function_count; f++) {
        const struct tp_function *function = run->summary->functions[f];
        if ((function->flags & TP_FUNCTION_UNPREPARED) && function->match->renamed &&
            function->bodies[TP_SNAPSHOT_INITIAL])
            bind_frames(run, scratch, function->bodies[TP_SNAPSHOT_INITIAL]);
    }
    tp_arena_free(scratch);
}
