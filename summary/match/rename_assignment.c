#include "summary/match/rename_assignment.h"

#include "io/base/hash.h"
#include "summary/match/baseline_query.h"
#include "summary/match/fingerprint.h"
#include "summary/match/function_alignment.h"
#include "summary/match/name_binding.h"

struct tp_rename_candidate {
    uint32_t function_index;
    enum tp_candidate_source source; /* the most reliable one */
    const struct tp_record *record;
    struct tp_function_alignment *alignment; /* NULL for a declaration */
    bool has_same_code, has_similar_name;
};

/* The two highest ranks among the candidates for one function or one record; 0 for none. */
struct top_ranks {
    uint32_t highest, second;
};

struct rank_table {
    struct tp_map index_by_key;
    struct top_ranks *entries;
};

struct tp_rename_assignment tp_rename_assignment_create(struct tp_stale_state *state)
{
    struct tp_rename_assignment assignment = {.state = state,
                                              .function_by_record = {.arena = state->arena},
                                              .candidate_by_pair = {.arena = state->arena},
                                              .alignment_budget =
                                                  tp_match_params.rename.min_budget};
    for (uint32_t f = 0; f < state->function_count; f++) {
        const struct tp_body *body = state->run->summary->functions[f]->bodies[TP_SNAPSHOT_INITIAL];
        if (body)
            assignment.alignment_budget +=
                (int64_t)tp_match_params.rename.budget_per_site * body->nsites;
    }
    return assignment;
}

/* Binding every declaration is slow, so it is deferred until some function has a candidate. */
bool tp_rename_assignment_is_unassigned(struct tp_rename_assignment *assignment, uint64_t guid)
{
    struct tp_map *function_by_record = &assignment->function_by_record;
    if (!function_by_record->count)
        for (uint32_t f = 0; f < assignment->state->function_count; f++)
            *tp_map_get_or_insert(
                function_by_record,
                tp_name_binding_ensure_match(assignment->state->run, f)->record.guid) = f;
    return tp_map_get(function_by_record, guid) == TP_NONE;
}

static uint64_t count_locations(const struct tp_node *node)
{
    return node ? TP_MAX(node->sample_count, node->child_count) : 0;
}

/* Returns false if the budget is exhausted, or the record is too large for `body`. No record is too
 * small, because a record lacks many locations of its function. */
static bool consume_budget(struct tp_rename_assignment *assignment,
                           const struct tp_rename_candidate *candidate, const struct tp_body *body)
{
    uint64_t location_count = TP_MAX(count_locations(candidate->record->base_profile),
                                     count_locations(candidate->record->inlined_profile));
    if (candidate->source >= TP_CANDIDATE_CALL_SITE)
        assignment->alignment_budget += body->nsites / 2;
    else if (location_count > (tp_match_params.rename.max_size_ratio * (uint64_t)body->nsites) +
                                  tp_match_params.rename.size_slack)
        return false;
    if (assignment->alignment_budget < 0)
        return false;
    assignment->alignment_budget -= (int64_t)(body->nsites + (location_count / 2));
    return true;
}

/* Returns false if the candidate must be discarded. */
static bool align_candidate(struct tp_rename_assignment *assignment,
                            struct tp_rename_candidate *candidate,
                            const struct tp_baseline_entry *entry)
{
    struct tp_run *run = assignment->state->run;
    uint32_t function_index = candidate->function_index;
    const struct tp_body *body =
        run->summary->functions[function_index]->bodies[TP_SNAPSHOT_INITIAL];
    if (!body)
        return true;
    if (!consume_budget(assignment, candidate, body))
        return false;
    if (!entry && candidate->record->name.size)
        entry = tp_function_alignment_find_entry(run, function_index, candidate->record->name);
    candidate->alignment = tp_function_alignment_compute(assignment->state->arena, run,
                                                         function_index, candidate->record, entry);
    entry = candidate->alignment->baseline_entry;
    candidate->has_same_code =
        entry && entry->fingerprint == tp_fingerprint_function(run->summary, body);
    return true;
}

void tp_rename_assignment_add_candidate(struct tp_rename_assignment *assignment,
                                        uint32_t function_index, uint64_t guid,
                                        const struct tp_baseline_entry *baseline_entry,
                                        enum tp_candidate_source source)
{
    if (!tp_rename_assignment_is_unassigned(assignment, guid))
        return;
    uint64_t pair_hash = tp_hash_add(function_index, guid);
    uint32_t existing_index = tp_map_get(&assignment->candidate_by_pair, pair_hash);
    if (existing_index != TP_NONE) {
        struct tp_rename_candidate *existing = &assignment->candidates[existing_index];
        existing->source = TP_MAX(existing->source, source);
        existing->has_similar_name |= source == TP_CANDIDATE_SIMILAR_NAME;
        return;
    }
    struct tp_rename_candidate candidate = {
        .function_index = function_index,
        .source = source,
        .record = tp_lookup_get_record(assignment->state->run->lookup, guid),
        .has_similar_name = source == TP_CANDIDATE_SIMILAR_NAME};
    if (!candidate.record || !align_candidate(assignment, &candidate, baseline_entry))
        return;
    *tp_map_get_or_insert(&assignment->candidate_by_pair, pair_hash) = assignment->candidate_count;
    *TP_PUSH(assignment->state->arena, assignment->candidates, assignment->candidate_count) =
        candidate;
}

uint32_t tp_rename_requirement_check(const struct tp_rename_requirement *requirement,
                                     const struct tp_function_alignment *alignment)
{
    uint32_t confidence = requirement->assumes_renamed_callees
                              ? alignment->confidence_if_renamed_percent
                              : alignment->confidence_percent;
    bool is_met =
        confidence >= requirement->min_confidence_percent &&
        alignment->evidence_count >= requirement->min_evidence_count &&
        100 * alignment->evidence_count >= requirement->min_coverage_percent * alignment->ir.count;
    return is_met ? confidence : 0;
}

/* Returns 0 if the alignment does not meet the requirement of the candidate's source. */
static uint32_t rank_alignment(const struct tp_rename_candidate *candidate,
                               const struct tp_options *options)
{
    uint32_t confidence = tp_rename_requirement_check(
        &tp_match_params.rename.requirements[candidate->source], candidate->alignment);
    if (!confidence || confidence < options->min_confidence)
        return 0;
    return tp_match_params.rename.min_rank_margin +
           ((confidence + candidate->alignment->confidence_percent) / 2) +
           (candidate->has_same_code ? tp_match_params.rename.same_code_rank : 0) +
           (candidate->source >= TP_CANDIDATE_CALL_SITE ? tp_match_params.rename.call_site_rank
                                                        : 0);
}

/* Returns 0 if the candidate does not fit, or if its function or record is already assigned. */
static uint32_t rank_candidate(struct tp_rename_assignment *assignment,
                               const struct tp_rename_candidate *candidate)
{
    const struct tp_stale_state *state = assignment->state;
    if (state->functions[candidate->function_index].renamed ||
        !tp_rename_assignment_is_unassigned(assignment, candidate->record->function.guid))
        return 0;
    uint32_t rank = candidate->alignment ? rank_alignment(candidate, &state->run->summary->options)
                                         : tp_match_params.rename.call_site_rank;
    return rank && candidate->has_similar_name ? rank + tp_match_params.rename.similar_name_rank
                                               : rank;
}

static struct rank_table create_rank_table(struct tp_arena *arena, uint32_t capacity)
{
    return (struct rank_table){{.arena = arena}, TP_NEW(arena, struct top_ranks, capacity)};
}

static struct top_ranks *get_top_ranks(struct rank_table *table, uint64_t key)
{
    uint32_t next_index = (uint32_t)table->index_by_key.count;
    uint32_t *index = tp_map_get_or_insert(&table->index_by_key, key);
    *index = TP_MIN(*index, next_index);
    return &table->entries[*index];
}

static void add_rank(struct top_ranks *top, uint32_t rank)
{
    top->second = TP_MAX(top->second, TP_MIN(top->highest, rank));
    top->highest = TP_MAX(top->highest, rank);
}

static void assign_record(struct tp_rename_assignment *assignment,
                          const struct tp_rename_candidate *candidate)
{
    struct tp_stale_state *state = assignment->state;
    uint32_t function_index = candidate->function_index;
    struct tp_match *match = state->run->summary->functions[function_index]->match;
    match->record = candidate->record->function;
    match->state = TP_MATCH_FRESH;
    match->renamed = true;
    match->claim.kind = candidate->source == TP_CANDIDATE_RULE ? TP_CLAIM_RULE : TP_CLAIM_NONE;
    if (candidate->alignment) {
        match->record_digest = candidate->record->digest;
        match->total_samples = candidate->record->self_samples;
    }
    state->functions[function_index] =
        (struct tp_function_match_state){.alignment = candidate->alignment, .renamed = true};
    *tp_map_get_or_insert(&assignment->function_by_record, match->record.guid) = function_index;
    *TP_PUSH(state->arena, assignment->renamed_functions, assignment->renamed_count) =
        function_index;
}

void tp_rename_assignment_assign_records(struct tp_rename_assignment *assignment)
{
    struct tp_arena *scratch = tp_arena_new_child(assignment->state->arena);
    uint32_t count = assignment->candidate_count;
    struct rank_table by_function = create_rank_table(scratch, count);
    struct rank_table by_record = create_rank_table(scratch, count);
    uint32_t *ranks = TP_NEW(scratch, uint32_t, count);
    for (uint32_t c = 0; c < count; c++) {
        const struct tp_rename_candidate *candidate = &assignment->candidates[c];
        ranks[c] = rank_candidate(assignment, candidate);
        add_rank(get_top_ranks(&by_function, candidate->function_index), ranks[c]);
        add_rank(get_top_ranks(&by_record, candidate->record->function.guid), ranks[c]);
    }
    for (uint32_t c = 0; c < count; c++) {
        const struct tp_rename_candidate *candidate = &assignment->candidates[c];
        uint32_t function_second = get_top_ranks(&by_function, candidate->function_index)->second;
        uint32_t record_second =
            get_top_ranks(&by_record, candidate->record->function.guid)->second;
        if (ranks[c] >=
            TP_MAX(function_second, record_second) + tp_match_params.rename.min_rank_margin)
            assign_record(assignment, candidate);
    }
    tp_arena_free(scratch);
}

void tp_rename_assignment_finish(struct tp_rename_assignment *assignment)
{
    for (uint32_t c = 0; c < assignment->candidate_count; c++) {
        const struct tp_rename_candidate *candidate = &assignment->candidates[c];
        if (!candidate->alignment || !rank_candidate(assignment, candidate))
            continue;
        struct tp_match *match =
            assignment->state->run->summary->functions[candidate->function_index]->match;
        struct tp_match previous = *match;
        *match = tp_match_create_unbound(match->name_guid, TP_MATCH_AMBIGUOUS);
        match->total_samples = TP_MAX(previous.total_samples, candidate->record->self_samples);
        match->candidate_count = previous.candidate_count;
        match->candidate_guids = previous.candidate_guids;
        *TP_PUSH(assignment->state->run->arena, match->candidate_guids, match->candidate_count) =
            candidate->record->function.guid;
    }
}
