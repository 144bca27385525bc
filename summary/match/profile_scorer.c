/* A record shows little of the profiled code: locations, their counts, and call targets. Each of
 * these is scored as evidence for a pair.
 *
 * Optimization removes many of a function's locations, but adds few. So nearly every profile
 * location has an IR location, and an IR location is likelier to have a profile location the harder
 * its instructions are to remove. */
#include "summary/match/profile_scorer.h"

#include "io/base/map.h"
#include "summary/match/flow_consistency.h"
#include "summary/match/flow_residuals.h"
#include "summary/match/match_params.h"
#include "summary/match/name_binding.h"

/* These make the comparison of two locations' callees take constant time. */
enum {
    MAX_IR_CALLEES = 4,
    MAX_PROFILE_CALLEES = 16,
};

/* How an IR location relates to a profile location that has call targets. */
enum call_relation : uint8_t {
    CALL_INCOMPATIBLE,
    CALL_SAME_CALLEE,
    CALL_INDIRECT,
    CALL_MAYBE_RENAMED, /* each callee's name exists on one side only */
    CALL_OTHER_CALLEE,
};

/* The direct calls at one IR location. */
struct ir_callees {
    uint64_t canonical_guids[MAX_IR_CALLEES];
    uint32_t count;
    bool has_record;   /* some callee has a record */
    bool is_in_binary; /* or is defined here, so an executed call would have a target */
};

struct profile_scorer {
    const struct tp_ir_location *current;
    const struct tp_profile_location *profiled;
    const struct tp_block *blocks;
    struct ir_callees *callees;                    /* per IR location */
    const struct tp_sequence_item *profiled_items; /* labeled with their only callee */
    const bool *is_callee_in_profile;              /* per IR location */
    const bool *is_callee_in_ir;                   /* per profile location */
    struct tp_map conflict_penalties;              /* by pair, from earlier rounds */
    struct tp_flow_consistency consistency;
    const struct tp_probe_insertion_model *insertion_model; /* NULL unless probe ids changed */
    bool uses_probes;
};

static bool has_common_callee(const struct ir_callees *callees,
                              const struct tp_profile_location *profiled)
{
    for (uint32_t c = 0; c < callees->count; c++)
        for (uint32_t t = 0; t < TP_MIN(profiled->callee_count, MAX_PROFILE_CALLEES); t++)
            if (callees->canonical_guids[c] == profiled->callees[t].canonical_guid)
                return true;
    return false;
}

static enum call_relation classify_call(const struct profile_scorer *scorer,
                                        struct tp_aligned_pair pair)
{
    const struct ir_callees *callees = &scorer->callees[pair.current];
    if (has_common_callee(callees, &scorer->profiled[pair.profiled]))
        return CALL_SAME_CALLEE;
    if (scorer->current[pair.current].kind == TP_SITE_INDIRECT_CALL)
        return CALL_INDIRECT;
    if (!callees->count || !scorer->profiled_items[pair.profiled].label)
        return CALL_INCOMPATIBLE;
    bool has_name_on_both_sides = callees->has_record ||
                                  scorer->is_callee_in_profile[pair.current] ||
                                  scorer->is_callee_in_ir[pair.profiled];
    return has_name_on_both_sides ? CALL_OTHER_CALLEE : CALL_MAYBE_RENAMED;
}

static int32_t score_call(enum call_relation relation)
{
    switch (relation) {
    case CALL_SAME_CALLEE:
        return tp_match_params.profile.same_callee_score;
    case CALL_INDIRECT:
        return tp_match_params.profile.indirect_call_score;
    case CALL_MAYBE_RENAMED:
        return tp_match_params.profile.renamed_callee_score;
    case CALL_OTHER_CALLEE:
        return tp_match_params.profile.other_callee_score;
    default:
        return TP_ALIGN_FORBIDDEN;
    }
}

static bool has_one_site(const struct tp_block *block)
{
    return block[1].first_site - block->first_site == 1;
}

static int32_t score_probe_without_target(const struct profile_scorer *scorer,
                                          struct tp_aligned_pair pair)
{
    const struct tp_ir_location *current = &scorer->current[pair.current];
    if (current->kind != TP_SITE_PROBE) {
        if (!scorer->profiled[pair.profiled].count)
            return tp_match_params.probe.unexecuted_call_score;
        return scorer->callees[pair.current].is_in_binary
                   ? -tp_match_params.probe.missing_target_cost
                   : tp_match_params.probe.external_call_score;
    }
    if (!pair.current && !pair.profiled)
        return tp_match_params.probe.entry_score;
    if (!current->opcode_hash)
        return tp_match_params.probe.empty_score;
    const struct tp_block *block = &scorer->blocks[current->block];
    if (block->exit == TP_EXIT_RETURN)
        return tp_match_params.probe.return_score;
    return block->exit == TP_EXIT_JUMP && has_one_site(block) ? tp_match_params.probe.jump_score
                                                              : tp_match_params.probe.block_score;
}

static int32_t score_line_without_target(const struct profile_scorer *scorer,
                                         struct tp_aligned_pair pair)
{
    const struct tp_ir_location *current = &scorer->current[pair.current];
    switch (current->kind) {
    case TP_SITE_JUMP:
        return has_one_site(&scorer->blocks[current->block]) ? tp_match_params.line.only_jump_score
                                                             : tp_match_params.line.jump_score;
    case TP_SITE_LOAD:
    case TP_SITE_STORE:
        return tp_match_params.line.memory_score;
    case TP_SITE_RETURN:
        return tp_match_params.line.return_score;
    case TP_SITE_BRANCH:
        return tp_match_params.line.branch_score;
    case TP_SITE_CALL:
    case TP_SITE_INDIRECT_CALL:
        return scorer->callees[pair.current].has_record && scorer->profiled[pair.profiled].count
                   ? tp_match_params.line.missing_target_score
                   : tp_match_params.line.untraced_call_score;
    default:
        return tp_match_params.line.value_score;
    }
}

static int32_t score_code(const struct profile_scorer *scorer, struct tp_aligned_pair pair)
{
    if (scorer->profiled[pair.profiled].callee_count)
        return score_call(classify_call(scorer, pair));
    return scorer->uses_probes ? score_probe_without_target(scorer, pair)
                               : score_line_without_target(scorer, pair);
}

static uint64_t pack_pair(struct tp_aligned_pair pair)
{
    return (uint64_t)pair.current << 32 | pair.profiled;
}

static int32_t get_conflict_penalty(const struct profile_scorer *scorer,
                                    struct tp_aligned_pair pair)
{
    uint32_t penalty = tp_map_get(&scorer->conflict_penalties, pack_pair(pair));
    return penalty == TP_NONE ? 0 : (int32_t)penalty;
}

static int32_t score_pair(const void *context, struct tp_aligned_pair pair)
{
    const struct profile_scorer *scorer = context;
    const struct tp_profile_location *profiled = &scorer->profiled[pair.profiled];
    uint32_t discriminator = tp_location_get_discriminator(profiled->location);
    int32_t score = score_code(scorer, pair);
    if (discriminator != tp_location_get_discriminator(scorer->current[pair.current].location)) {
        score -= tp_match_params.profile.discriminator_cost;
        return score > 0 ? score : TP_ALIGN_FORBIDDEN;
    }
    if (score <= TP_ALIGN_FORBIDDEN)
        return score;
    if (discriminator)
        score += tp_match_params.profile.discriminator_bonus;
    else if (!pair.profiled && !profiled->callee_count && !scorer->uses_probes)
        score -= tp_match_params.profile.prologue_cost;
    return score + tp_flow_consistency_score_pair(&scorer->consistency, pair) -
           get_conflict_penalty(scorer, pair);
}

static int64_t get_growth(const struct profile_scorer *scorer, struct tp_aligned_pair pair)
{
    return (int64_t)tp_location_get_line(scorer->current[pair.current].location) -
           tp_location_get_line(scorer->profiled[pair.profiled].location);
}

static int32_t score_transition(const void *context, const struct tp_aligned_pair *chain,
                                uint32_t length)
{
    const struct profile_scorer *scorer = context;
    int32_t score = tp_flow_consistency_score_chain(&scorer->consistency, chain, length);
    if (!scorer->insertion_model)
        return score;
    uint32_t first = length > 1 ? chain[1].current + 1 : 0;
    int64_t growth = get_growth(scorer, chain[0]) - (length > 1 ? get_growth(scorer, chain[1]) : 0);
    return score -
           tp_probe_insertion_find(scorer->insertion_model, first, chain->current, growth).cost;
}

static struct ir_callees describe_callees(struct tp_run *run, const struct tp_ir_location *item)
{
    struct ir_callees callees = {.count = TP_MIN(item->callee_count, MAX_IR_CALLEES)};
    for (uint32_t c = 0; c < callees.count; c++) {
        const struct tp_match *match = tp_name_binding_ensure_match(run, item->callees[c]);
        callees.canonical_guids[c] = match->record.canonical_guid;
        callees.has_record |= match->state != TP_MATCH_NONE && match->state != TP_MATCH_AMBIGUOUS;
        callees.is_in_binary |=
            callees.has_record ||
            (run->summary->functions[item->callees[c]]->flags & TP_FUNCTION_DEFINED);
    }
    return callees;
}

/* Also fills in `callees`, which has an element per item of `ir`. */
static struct tp_sequence create_current_sequence(struct tp_arena *arena, struct tp_run *run,
                                                  const struct tp_ir_locations *ir,
                                                  struct ir_callees *callees)
{
    struct tp_sequence_item *items = TP_NEW(arena, struct tp_sequence_item, ir->count);
    for (uint32_t i = 0; i < ir->count; i++) {
        callees[i] = describe_callees(run, &ir->items[i]);
        items[i] = (struct tp_sequence_item){ir->items[i].location, callees[i].canonical_guids[0]};
    }
    return (struct tp_sequence){ir->count, items};
}

static struct tp_sequence create_profiled_sequence(struct tp_arena *arena,
                                                   struct tp_profile_locations profile)
{
    struct tp_sequence_item *items = TP_NEW(arena, struct tp_sequence_item, profile.count);
    for (uint32_t i = 0; i < profile.count; i++) {
        items[i].location = profile.items[i].location;
        if (tp_profile_location_has_one_callee(&profile.items[i]))
            items[i].label = profile.items[i].callees[0].canonical_guid;
    }
    return (struct tp_sequence){profile.count, items};
}

/* Returns, per item of `sequence`, whether `other` has its label. */
static const bool *find_common_labels(struct tp_arena *arena, struct tp_sequence sequence,
                                      struct tp_sequence other)
{
    struct tp_map labels = {.arena = arena};
    for (uint32_t i = 0; i < other.count; i++)
        if (other.items[i].label)
            *tp_map_get_or_insert(&labels, other.items[i].label) = i;
    bool *is_common = TP_NEW(arena, bool, sequence.count);
    for (uint32_t i = 0; i < sequence.count; i++)
        is_common[i] = tp_map_get(&labels, sequence.items[i].label) != TP_NONE;
    return is_common;
}

/* What the record would score against unchanged code, and against unrelated code. */
struct reference_scores {
    int64_t ideal, chance;
};

static struct reference_scores compute_reference_scores(const struct profile_scorer *scorer,
                                                        uint32_t profiled_count)
{
    struct reference_scores scores = {};
    for (uint32_t i = 0; i < profiled_count; i++) {
        if (tp_location_has_negative_offset(scorer->profiled[i].location))
            continue;
        if (scorer->profiled[i].callee_count) {
            scores.ideal +=
                score_call(scorer->profiled_items[i].label ? CALL_SAME_CALLEE : CALL_INDIRECT);
        } else if (i && scorer->uses_probes) {
            scores.ideal += tp_match_params.probe.block_score;
            scores.chance += tp_match_params.probe.chance_score;
        } else if (i) {
            scores.ideal += tp_match_params.line.typical_score;
        }
    }
    return scores;
}

static void count_evidence(const struct profile_scorer *scorer, const uint32_t *partners,
                           struct tp_function_alignment *alignment)
{
    for (uint32_t i = 0; i < alignment->ir.count; i++) {
        struct tp_aligned_pair pair = {i, partners[i]};
        if (pair.profiled == TP_NONE)
            continue;
        alignment->evidence_count++;
        if (scorer->profiled[pair.profiled].callee_count) {
            enum call_relation relation = classify_call(scorer, pair);
            alignment->callee_mismatch_count += relation == CALL_MAYBE_RENAMED;
            alignment->evidence_count += relation == CALL_SAME_CALLEE;
        }
    }
}

/* `score` counts each mismatched callee as possibly renamed; the two confidences replace that. */
static void compute_confidence(const struct profile_scorer *scorer, int64_t score,
                               struct tp_function_alignment *alignment)
{
    struct reference_scores reference = compute_reference_scores(scorer, alignment->profile.count);
    int64_t offset = tp_match_params.profile.confidence_pseudo_score - reference.chance;
    int64_t mismatch_count = alignment->callee_mismatch_count;
    score += offset - (mismatch_count * score_call(CALL_MAYBE_RENAMED));
    alignment->confidence_percent = tp_confidence_compute_percent(
        score - (mismatch_count * tp_match_params.profile.callee_mismatch_cost),
        reference.ideal + offset);
    alignment->confidence_if_renamed_percent = tp_confidence_compute_percent(
        score + (mismatch_count * score_call(CALL_SAME_CALLEE)), reference.ideal + offset);
}

/* An unpaired IR location between two pairs with equal shifts has that shift too: it is profiled
 * code that got no samples. Any other unpaired location may be new code. */
static void map_unpaired_locations(struct tp_function_alignment *alignment)
{
    const struct tp_ir_location *items = alignment->ir.items;
    uint64_t *profiled_locations = alignment->profiled_locations;
    uint64_t shift = 0; /* as a location, to which addition wraps around */
    for (uint32_t i = 0, unpaired = 0; i <= alignment->ir.count; i++) {
        bool is_end = i == alignment->ir.count;
        if (!is_end && profiled_locations[i] == TP_NO_LOCATION)
            continue;
        uint64_t next_shift = is_end ? shift
                                     : tp_key(tp_location_get_line(profiled_locations[i]) -
                                                  tp_location_get_line(items[i].location),
                                              0);
        for (; unpaired < i && next_shift == shift; unpaired++) {
            uint64_t location = items[unpaired].location + shift;
            if (!tp_profile_locations_find(alignment->profile, location))
                profiled_locations[unpaired] = location;
        }
        shift = next_shift;
        unpaired = i + 1;
    }
}

/* Replaces the conflict penalties in `candidate->score` by the cost of its `residuals`. Raises the
 * penalty of each pair with a clear conflict, and returns whether there was one. */
static bool apply_residuals(struct profile_scorer *scorer, const uint8_t *residuals,
                            uint32_t current_count, struct tp_alignment *candidate)
{
    bool has_conflict = false;
    for (uint32_t i = 0; i < current_count; i++) {
        struct tp_aligned_pair pair = {i, candidate->partners[i]};
        int32_t penalty = get_conflict_penalty(scorer, pair);
        candidate->score += penalty - (tp_match_params.flow.residual_cost * residuals[i]);
        if (residuals[i] > 1) {
            *tp_map_get_or_insert(&scorer->conflict_penalties, pack_pair(pair)) =
                (uint32_t)(penalty + (tp_match_params.flow.conflict_penalty * residuals[i]));
            has_conflict = true;
        }
    }
    return has_conflict;
}

/* Aligns repeatedly until the counts satisfy the control flow, and returns the best round. */
static struct tp_alignment align_with_inference(struct tp_arena *arena,
                                                const struct tp_aligner *aligner,
                                                struct profile_scorer *scorer,
                                                const struct tp_function_alignment *alignment)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    uint32_t current_count = aligner->current.count;
    struct tp_alignment best = {TP_NEW(arena, uint32_t, current_count), INT64_MIN};
    bool has_conflict = true;
    for (uint32_t round = 0; has_conflict && round < tp_match_params.flow.max_round_count;
         round++) {
        tp_arena_reset(scratch);
        struct tp_alignment candidate = tp_aligner_run(scratch, aligner);
        const uint8_t *residuals = tp_flow_residuals_compute(
            scratch, alignment, scorer->insertion_model, candidate.partners);
        has_conflict = apply_residuals(scorer, residuals, current_count, &candidate);
        if (candidate.score > best.score) {
            best.score = candidate.score;
            memcpy(best.partners, candidate.partners, current_count * sizeof *best.partners);
        }
    }
    return best;
}

/* Initializes `scorer`, and returns an aligner that uses it. */
static struct tp_aligner create_aligner(struct tp_arena *arena, struct tp_run *run,
                                        const struct tp_function_alignment *alignment,
                                        struct profile_scorer *scorer)
{
    bool uses_probes = run->summary->uses_probes;
    struct ir_callees *callees = TP_NEW(arena, struct ir_callees, alignment->ir.count);
    struct tp_sequence current = create_current_sequence(arena, run, &alignment->ir, callees);
    struct tp_sequence profiled = create_profiled_sequence(arena, alignment->profile);
    *scorer = (struct profile_scorer){
        .current = alignment->ir.items,
        .profiled = alignment->profile.items,
        .blocks = alignment->ir.body->blocks,
        .callees = callees,
        .profiled_items = profiled.items,
        .is_callee_in_profile = find_common_labels(arena, current, profiled),
        .is_callee_in_ir = find_common_labels(arena, profiled, current),
        .conflict_penalties = {.arena = arena},
        .consistency = tp_flow_consistency_create(arena, alignment, profiled, uses_probes),
        .uses_probes = uses_probes};
    return (struct tp_aligner){
        .current = current,
        .profiled = profiled,
        .context = scorer,
        .score_pair = score_pair,
        .score_transition = score_transition,
        .lookback = uses_probes ? tp_flow_consistency_get_lookback(current.count) : 1,
        .shift_cost = tp_match_params.profile.shift_cost,
        .reorder_cost = tp_match_params.profile.reorder_cost,
        .min_isolated_score = score_call(CALL_INDIRECT)};
}

void tp_profile_scorer_align(struct tp_arena *scratch, struct tp_run *run,
                             struct tp_function_alignment *alignment)
{
    struct profile_scorer scorer;
    struct tp_aligner aligner = create_aligner(scratch, run, alignment, &scorer);
    uint64_t checksum = run->summary->functions[alignment->function_index]->checksum;
    if (scorer.uses_probes && alignment->profile.checksum != checksum) {
        scorer.insertion_model = tp_probe_insertion_model_create(scratch, &alignment->ir);
        tp_probe_insertion_bound_growth(alignment->profile.checksum, checksum, &aligner);
    }
    struct tp_alignment result =
        scorer.insertion_model && alignment->ir.count <= tp_match_params.flow.max_round_locations
            ? align_with_inference(scratch, &aligner, &scorer, alignment)
            : tp_aligner_run(scratch, &aligner);
    for (uint32_t i = 0; i < alignment->ir.count; i++)
        alignment->profiled_locations[i] = result.partners[i] == TP_NONE
                                               ? TP_NO_LOCATION
                                               : scorer.profiled[result.partners[i]].location;
    map_unpaired_locations(alignment);
    alignment->score_margin = result.score - tp_aligner_score_identity(&aligner);
    count_evidence(&scorer, result.partners, alignment);
    compute_confidence(&scorer, result.score, alignment);
}
