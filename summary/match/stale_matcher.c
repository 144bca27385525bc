/* A fresh profile must be left alone, although optimization keeps every profile from fitting its
 * source exactly. So a location moves only if the record contradicts the function, a checksum or
 * the baseline shows a change, or another function of the module has certainly changed. */
#include "summary/match/stale_matcher.h"

#include "summary/match/function_alignment.h"
#include "summary/match/location_map.h"
#include "summary/match/match_params.h"
#include "summary/match/rename_candidates.h"
#include "summary/match/staleness.h"

static bool has_checksum_changed(const struct tp_run *run,
                                 const struct tp_function_alignment *alignment)
{
    uint64_t checksum = alignment->profile.checksum;
    return checksum && checksum != run->summary->functions[alignment->function_index]->checksum;
}

static bool has_moved_locations(const struct tp_function_alignment *alignment)
{
    for (uint32_t i = 0; i < alignment->ir.count; i++)
        if (alignment->profiled_locations[i] != alignment->ir.items[i].location)
            return true;
    return false;
}

static bool is_confident(const struct tp_run *run, const struct tp_function_alignment *alignment)
{
    return alignment->confidence_percent >= run->summary->options.min_confidence;
}

/* Asks the checksum or the baseline. Without either, the score margin must exceed `max_margin`. */
static bool shows_change(const struct tp_run *run, const struct tp_function_alignment *alignment,
                         int64_t max_margin)
{
    if (alignment->profile.checksum)
        return has_checksum_changed(run, alignment);
    return alignment->baseline_entry ? has_moved_locations(alignment)
                                     : alignment->score_margin > max_margin;
}

static void record_change_evidence(struct tp_stale_state *state,
                                   const struct tp_function_alignment *alignment)
{
    if (!is_confident(state->run, alignment))
        return;
    state->has_proven_change |=
        shows_change(state->run, alignment, tp_match_params.staleness.margin_to_prove_change - 1);
    state->has_likely_change |=
        state->has_proven_change ||
        shows_change(state->run, alignment, tp_match_params.staleness.margin_to_move);
}

static bool has_record_and_body(struct tp_run *run, uint32_t function_index)
{
    const struct tp_function *function = run->summary->functions[function_index];
    return (function->flags & TP_FUNCTION_DEFINED) && function->match->state == TP_MATCH_FRESH &&
           tp_run_get_body(run, function_index, TP_SNAPSHOT_INITIAL);
}

static void align_with_bound_record(struct tp_stale_state *state, uint32_t function_index)
{
    struct tp_run *run = state->run;
    const struct tp_function *function = run->summary->functions[function_index];
    const struct tp_record *record =
        tp_lookup_get_record(run->lookup, function->match->record.guid);
    struct tp_span profiled_name =
        function->match->claim.kind == TP_CLAIM_RULE ? record->name : function->name;
    state->functions[function_index].alignment = tp_function_alignment_compute(
        state->arena, run, function_index, record,
        tp_function_alignment_find_entry(run, function_index, profiled_name));
}

/* Lowers the match's `applied_samples` to those that have code, and returns its mismatch count. */
static uint32_t measure_staleness(struct tp_arena *scratch, struct tp_run *run,
                                  uint32_t function_index)
{
    const struct tp_function *function = run->summary->functions[function_index];
    struct tp_match *match = function->match;
    tp_arena_reset(scratch);
    struct tp_profile_locations profile = tp_profile_locations_collect(
        scratch, tp_lookup_get_record(run->lookup, match->record.guid));
    struct tp_staleness staleness = tp_staleness_measure(scratch, run, function_index, profile);
    if (staleness.applied_fraction < 1)
        match->applied_samples =
            tp_count_round(staleness.applied_fraction * (double)match->total_samples);
    bool has_other_checksum = profile.checksum && profile.checksum != function->checksum;
    return staleness.mismatch_count +
           (has_other_checksum ? tp_match_params.staleness.mismatches_to_drop : 0);
}

static void drop_match(struct tp_match *match, uint8_t confidence_percent)
{
    match->state = TP_MATCH_DROPPED;
    match->confidence_percent = confidence_percent;
    match->applied_samples = 0;
    match->claim = (struct tp_record_claim){};
}

static void check_function(struct tp_arena *scratch, struct tp_stale_state *state,
                           uint32_t function_index)
{
    struct tp_run *run = state->run;
    struct tp_function_match_state *function = &state->functions[function_index];
    struct tp_match *match = run->summary->functions[function_index]->match;
    function->mismatch_count = measure_staleness(scratch, run, function_index);
    if (run->summary->options.match_stale && (function->mismatch_count || run->baseline)) {
        align_with_bound_record(state, function_index);
        record_change_evidence(state, function->alignment);
    } else if (function->mismatch_count && match->renamed) {
        drop_match(match, 0); /* the record is of a function with another `.__uniq.` suffix */
    }
}

static void align_stale_functions(struct tp_arena *scratch, struct tp_stale_state *state)
{
    for (uint32_t f = 0; f < state->function_count; f++)
        if (has_record_and_body(state->run, f))
            check_function(scratch, state, f);
    if (!state->has_proven_change || state->run->summary->uses_probes)
        return;
    for (uint32_t f = 0; f < state->function_count; f++)
        if (!state->functions[f].alignment && has_record_and_body(state->run, f))
            align_with_bound_record(state, f);
}

static bool calls_renamed_function(const struct tp_stale_state *state,
                                   const struct tp_ir_locations *ir)
{
    for (uint32_t i = 0; i < ir->count; i++)
        for (uint32_t c = 0; c < ir->items[i].callee_count; c++)
            if (state->functions[ir->items[i].callees[c]].renamed)
                return true;
    return false;
}

/* A call of a renamed function is now an anchor. */
static void realign_callers(struct tp_stale_state *state)
{
    for (uint32_t f = 0; f < state->function_count; f++) {
        const struct tp_function_alignment *alignment = state->functions[f].alignment;
        if (alignment && calls_renamed_function(state, &alignment->ir))
            state->functions[f].alignment = tp_function_alignment_compute(
                state->arena, state->run, f, alignment->record, alignment->baseline_entry);
    }
}

/* Returns the profiled GUID of the renamed function that `item` calls, or 0. */
static uint64_t get_renamed_callee(const struct tp_stale_state *state,
                                   const struct tp_ir_location *item)
{
    if (item->callee_count != 1 || !state->functions[item->callees[0]].renamed)
        return 0;
    return state->run->summary->functions[item->callees[0]]->match->record.guid;
}

/* Unless `is_moved`, only renamed callees get a mapping. */
static void add_mappings(const struct tp_stale_state *state,
                         const struct tp_function_alignment *alignment, bool is_moved,
                         struct tp_match *match)
{
    const struct tp_ir_location *items = alignment->ir.items;
    for (uint32_t i = 0; i < alignment->ir.count; i++) {
        uint64_t location = items[i].location, line = tp_location_strip_discriminator(location);
        uint64_t profiled = is_moved ? alignment->profiled_locations[i] : location;
        bool is_new = profiled == TP_NO_LOCATION;
        /* A merged instruction keeps its line and loses its discriminator. */
        if (location != line && !is_new && (!i || items[i - 1].location < line))
            tp_match_add_mapping(
                state->run->arena, match,
                (struct tp_location_mapping){line, tp_location_strip_discriminator(profiled), 0});
        tp_match_add_mapping(
            state->run->arena, match,
            (struct tp_location_mapping){location, profiled,
                                         is_new ? 0 : get_renamed_callee(state, &items[i])});
    }
}

static bool should_drop(const struct tp_stale_state *state, uint32_t function_index, bool is_moved)
{
    const struct tp_function_match_state *function = &state->functions[function_index];
    uint32_t min_mismatch_count =
        is_moved || state->has_proven_change ? 1 : tp_match_params.staleness.mismatches_to_drop;
    bool needs_confidence = function->mismatch_count >= min_mismatch_count ||
                            state->run->summary->functions[function_index]->match->renamed ||
                            function->alignment->baseline_entry;
    return needs_confidence && !is_confident(state->run, function->alignment);
}

static void apply_alignment(struct tp_arena *scratch, struct tp_stale_state *state,
                            uint32_t function_index)
{
    struct tp_run *run = state->run;
    const struct tp_function_match_state *function = &state->functions[function_index];
    const struct tp_function_alignment *alignment = function->alignment;
    struct tp_match *match = run->summary->functions[function_index]->match;
    bool expects_change = state->has_proven_change || function->renamed;
    bool is_moved =
        shows_change(run, alignment, expects_change ? 0 : tp_match_params.staleness.margin_to_move);
    if (should_drop(state, function_index, is_moved)) {
        drop_match(match, alignment->confidence_percent);
        return;
    }
    add_mappings(state, alignment, is_moved, match);
    if (!match->mapping_count && !function->renamed && !has_checksum_changed(run, alignment))
        return;
    match->state = TP_MATCH_MOVED;
    match->confidence_percent = alignment->confidence_percent;
    match->applied_samples = match->total_samples;
    measure_staleness(scratch, run, function_index);
}

void tp_stale_matcher_run(struct tp_run *run)
{
    /* Lifting a body may declare more functions, so all bodies are lifted before counting them. */
    for (uint32_t f = 0; f < run->summary->function_count; f++)
        if (run->summary->functions[f]->flags & TP_FUNCTION_DEFINED)
            tp_run_get_body(run, f, TP_SNAPSHOT_INITIAL);
    struct tp_stale_state state = {.arena = tp_arena_new_child(run->arena),
                                   .run = run,
                                   .function_count = run->summary->function_count};
    state.functions = TP_NEW(state.arena, struct tp_function_match_state, state.function_count);
    struct tp_arena *scratch = tp_arena_new_child(state.arena);
    align_stale_functions(scratch, &state);
    if (run->summary->options.match_stale && tp_rename_candidates_search(&state))
        realign_callers(&state);
    for (uint32_t f = 0; f < state.function_count; f++)
        if (state.functions[f].alignment)
            apply_alignment(scratch, &state, f);
    tp_arena_free(state.arena);
}
