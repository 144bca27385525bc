/* A pair is scored by which of its locations' hashes are equal: those of the instructions, the
 * block, the block's neighbors and the callee. */
#include "summary/match/baseline_scorer.h"

#include "io/base/map.h"
#include "summary/match/baseline_query.h"
#include "summary/match/flow_consistency.h"
#include "summary/match/match_params.h"
#include "summary/match/name_binding.h"
#include "summary/match/sequence_alignment.h"

struct baseline_scorer {
    const struct tp_ir_location *current, *profiled;
    uint32_t current_count, profiled_count;
    const bool
        *calls_renamed; /* per current item: the profiled code knew its callee by another name */
    const bool *calls_removed; /* per profiled item: the current code does not call its callee */
    struct tp_flow_consistency consistency;
};

static bool is_call(const struct tp_ir_location *item)
{
    return item->kind == TP_SITE_CALL || item->kind == TP_SITE_INDIRECT_CALL;
}

static bool may_call_same_function(const struct baseline_scorer *scorer,
                                   struct tp_aligned_pair pair)
{
    return scorer->calls_renamed[pair.current] && scorer->calls_removed[pair.profiled];
}

/* Scores only the location's own code, because any nearby edit changes its block. */
static int32_t score_code(const struct tp_ir_location *current,
                          const struct tp_ir_location *profiled, bool assume_same_callee)
{
    if (current->kind != profiled->kind)
        return -tp_match_params.baseline.other_kind_cost;
    int32_t score = tp_match_params.baseline.kind_score;
    if (current->hashes.instructions == profiled->hashes.instructions)
        score += tp_match_params.baseline.instructions_score;
    if (profiled->hashes.callee)
        score += assume_same_callee || current->hashes.callee == profiled->hashes.callee
                     ? tp_match_params.baseline.callee_score
                     : -tp_match_params.baseline.other_callee_cost;
    return score;
}

static int32_t score_pair(const void *context, struct tp_aligned_pair pair)
{
    const struct baseline_scorer *scorer = context;
    const struct tp_ir_location *current = &scorer->current[pair.current];
    const struct tp_ir_location *profiled = &scorer->profiled[pair.profiled];
    if (is_call(current) != is_call(profiled))
        return TP_ALIGN_FORBIDDEN;
    int32_t score = score_code(current, profiled, may_call_same_function(scorer, pair));
    if (current->hashes.block == profiled->hashes.block)
        score += tp_match_params.baseline.block_score;
    if (current->hashes.neighbors == profiled->hashes.neighbors)
        score += tp_match_params.baseline.neighbors_score;
    if (tp_location_get_discriminator(current->location) !=
        tp_location_get_discriminator(profiled->location))
        score -= tp_match_params.baseline.discriminator_cost;
    if (current->kind == TP_SITE_PROBE)
        score -= tp_match_params.baseline.probe_cost;
    return score > 0 ? score : TP_ALIGN_FORBIDDEN;
}

static int32_t score_transition(const void *context, const struct tp_aligned_pair *chain,
                                uint32_t length)
{
    const struct baseline_scorer *scorer = context;
    return tp_flow_consistency_score_chain(&scorer->consistency, chain, length);
}

static struct tp_sequence create_sequence(struct tp_arena *arena,
                                          const struct tp_ir_location *locations, uint32_t count)
{
    struct tp_sequence_item *items = TP_NEW(arena, struct tp_sequence_item, count);
    for (uint32_t i = 0; i < count; i++) {
        struct tp_location_hashes hashes = locations[i].hashes;
        uint64_t code_label = (uint64_t)hashes.instructions << 48 | (uint64_t)hashes.block << 32;
        items[i] = (struct tp_sequence_item){locations[i].location,
                                             hashes.callee ? hashes.callee : code_label};
    }
    return (struct tp_sequence){count, items};
}

/* Whether at most the line numbers have changed. */
static bool is_same_code(const struct baseline_scorer *scorer)
{
    if (scorer->current_count != scorer->profiled_count)
        return false;
    for (uint32_t i = 0; i < scorer->current_count; i++)
        if (!tp_location_hashes_equal(scorer->current[i].hashes, scorer->profiled[i].hashes))
            return false;
    return true;
}

/* A statement that is inserted into a block splits it, and neither half has the original's hash.
 * Probe ids follow source order, so the probe after an unchanged block is the first half's. */
static void pair_split_blocks(struct tp_arena *arena, const struct baseline_scorer *scorer,
                              uint32_t *partners)
{
    bool *is_paired = TP_NEW(arena, bool, scorer->profiled_count);
    for (uint32_t i = 0; i < scorer->current_count; i++)
        if (partners[i] != TP_NONE)
            is_paired[partners[i]] = true;
    for (uint32_t i = 1; i < scorer->current_count; i++) {
        if (partners[i] != TP_NONE || partners[i - 1] == TP_NONE)
            continue;
        uint32_t next = partners[i - 1] + 1;
        if (next < scorer->profiled_count && !is_paired[next] &&
            scorer->current[i].kind == TP_SITE_PROBE &&
            scorer->profiled[next].kind == TP_SITE_PROBE &&
            scorer->current[i - 1].hashes.block == scorer->profiled[next - 1].hashes.block) {
            partners[i] = next;
            is_paired[next] = true;
        }
    }
}

static uint32_t *create_identity_partners(struct tp_arena *arena, uint32_t count)
{
    uint32_t *partners = TP_NEW(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        partners[i] = i;
    return partners;
}

static uint32_t *find_partners(struct tp_arena *arena, struct baseline_scorer *scorer,
                               const struct tp_function_alignment *alignment, bool uses_probes)
{
    if (is_same_code(scorer))
        return create_identity_partners(arena, scorer->current_count);
    struct tp_aligner aligner = {
        .current = create_sequence(arena, scorer->current, scorer->current_count),
        .profiled = create_sequence(arena, scorer->profiled, scorer->profiled_count),
        .context = scorer,
        .score_pair = score_pair,
        .score_transition = score_transition,
        .lookback = tp_flow_consistency_get_lookback(scorer->current_count),
        .shift_cost = tp_match_params.baseline.shift_cost,
        .reorder_cost = tp_match_params.baseline.reorder_cost,
        .min_reordered_score =
            tp_match_params.baseline.kind_score + tp_match_params.baseline.instructions_score,
        .min_isolated_score = tp_match_params.baseline.callee_score};
    scorer->consistency =
        tp_flow_consistency_create(arena, alignment, aligner.profiled, uses_probes);
    uint32_t *partners = tp_aligner_run(arena, &aligner).partners;
    pair_split_blocks(arena, scorer, partners);
    return partners;
}

/* An isolated pair of ordinary instructions is no evidence, because any function has such code. */
static bool is_evidence(const struct baseline_scorer *scorer, const uint32_t *partners,
                        uint32_t index)
{
    uint32_t partner = partners[index];
    if (partner == TP_NONE)
        return false;
    bool continues_chain = index ? partner && partners[index - 1] == partner - 1 : !partner;
    return continues_chain || is_call(&scorer->current[index]) ||
           scorer->current[index].hashes.block == scorer->profiled[partner].hashes.block;
}

/* Confidence is the share of the profiled code that the function still contains. */
static void compute_confidence(const struct baseline_scorer *scorer, const uint32_t *partners,
                               struct tp_function_alignment *alignment)
{
    int64_t ideal_score = tp_match_params.baseline.confidence_pseudo_score;
    int64_t score = ideal_score, score_if_renamed = ideal_score;
    for (uint32_t i = 0; i < scorer->profiled_count; i++)
        ideal_score += score_code(&scorer->profiled[i], &scorer->profiled[i], false);
    for (uint32_t i = 0; i < scorer->current_count; i++) {
        if (!is_evidence(scorer, partners, i))
            continue;
        const struct tp_ir_location *current = &scorer->current[i];
        const struct tp_ir_location *profiled = &scorer->profiled[partners[i]];
        bool has_same_callee = current->hashes.callee == profiled->hashes.callee;
        score +=
            score_code(current, profiled,
                       may_call_same_function(scorer, (struct tp_aligned_pair){i, partners[i]}));
        score_if_renamed += score_code(current, profiled, true);
        alignment->evidence_count += 1U + (current->hashes.callee && has_same_callee);
        alignment->callee_mismatch_count += !scorer->calls_renamed[i] && !has_same_callee;
    }
    alignment->confidence_percent = tp_confidence_compute_percent(score, ideal_score);
    alignment->confidence_if_renamed_percent =
        tp_confidence_compute_percent(score_if_renamed, ideal_score);
}

/* Returns, per element of `items`, whether no element of `others` has its callee. */
static bool *find_exclusive_callees(struct tp_arena *arena, const struct tp_ir_location *items,
                                    uint32_t count, const struct tp_ir_location *others,
                                    uint32_t other_count)
{
    struct tp_map other_callees = {.arena = arena};
    for (uint32_t i = 0; i < other_count; i++)
        if (others[i].hashes.callee)
            *tp_map_get_or_insert(&other_callees, others[i].hashes.callee) = i;
    bool *is_exclusive = TP_NEW(arena, bool, count);
    for (uint32_t i = 0; i < count; i++)
        is_exclusive[i] = tp_map_get(&other_callees, items[i].hashes.callee) == TP_NONE;
    return is_exclusive;
}

static struct baseline_scorer create_scorer(struct tp_arena *arena, struct tp_run *run,
                                            const struct tp_ir_locations *ir,
                                            const struct tp_baseline_entry *entry)
{
    bool *calls_renamed = find_exclusive_callees(arena, ir->items, ir->count, entry->locations,
                                                 entry->location_count);
    for (uint32_t i = 0; i < ir->count; i++)
        calls_renamed[i] &= ir->items[i].callee_count &&
                            tp_name_binding_ensure_match(run, ir->items[i].callees[0])->renamed;
    return (struct baseline_scorer){.current = ir->items,
                                    .profiled = entry->locations,
                                    .current_count = ir->count,
                                    .profiled_count = entry->location_count,
                                    .calls_renamed = calls_renamed,
                                    .calls_removed = find_exclusive_callees(arena, entry->locations,
                                                                            entry->location_count,
                                                                            ir->items, ir->count)};
}

void tp_baseline_scorer_align(struct tp_arena *scratch, struct tp_run *run,
                              struct tp_function_alignment *alignment)
{
    tp_ir_locations_compute_hashes(scratch, run->summary, &alignment->ir,
                                   alignment->baseline_entry->omits_opcodes);
    struct baseline_scorer scorer =
        create_scorer(scratch, run, &alignment->ir, alignment->baseline_entry);
    const uint32_t *partners =
        find_partners(scratch, &scorer, alignment, run->summary->uses_probes);
    for (uint32_t i = 0; i < scorer.current_count; i++)
        alignment->profiled_locations[i] =
            partners[i] == TP_NONE ? TP_NO_LOCATION : scorer.profiled[partners[i]].location;
    compute_confidence(&scorer, partners, alignment);
}
