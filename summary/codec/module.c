/* Serializes a module: its options, functions and results. See also body.c and counts.c. */
#include "summary/codec/serializer.h"

#include "io/base/hash.h"

/* The optional parts of a function. Each snapshot has a bit for its body and one for its counts. */
enum part {
    PART_BODY = 1 << 0,
    PART_COUNTS = PART_BODY << TP_SNAPSHOT_COUNT,
    PART_MATCH = PART_COUNTS << TP_SNAPSHOT_COUNT,
    PART_SOURCE = PART_MATCH << 1,
    PART_PRELINK_MATCHES = PART_SOURCE << 1,
    PART_CALLS = PART_PRELINK_MATCHES << 1,
    PART_CONTEXT_USAGE = PART_CALLS << 1, /* not in format 1 */
    PART_LIMIT = PART_CONTEXT_USAGE << 1
};

static void serialize_options(struct tp_serializer *serializer, struct tp_options *options)
{
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_MISC, options->overwrite, 2);
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_MISC, options->match_stale, 2);
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_MISC, options->min_confidence, TP_UINT32_LIMIT);
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_MISC, options->max_promotions, TP_UINT32_LIMIT);
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_MISC, options->inline_growth, TP_UINT32_LIMIT);
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_MISC, options->hint_tolerance, TP_UINT32_LIMIT);
    tp_serialize_string(serializer, &options->only);
    tp_serialize_string(serializer, &options->exclude);
}

static uint64_t get_function_guid(const struct tp_serializer *serializer, uint32_t function)
{
    if (function == TP_NONE || serializer->error)
        return 0;
    return tp_guid_compute(serializer->summary->functions[function]->name);
}

static void serialize_claim_callers(struct tp_serializer *serializer, struct tp_record_claim *claim)
{
    TP_ASSIGN_IF_READING(serializer, claim->local_caller,
                         tp_serialize_hash(serializer, claim->local_caller, 0));
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_MATCH, claim->foreign_caller_count,
                       TP_MAX_FOREIGN_CALLERS + 1);
    for (uint32_t i = 0; i < claim->foreign_caller_count; i++)
        TP_ASSIGN_IF_READING(serializer, claim->foreign_callers[i],
                             tp_serialize_hash(serializer, claim->foreign_callers[i], 0));
}

/* Format 1 has no claims. */
static void serialize_rename_and_claim(struct tp_serializer *serializer, struct tp_match *match)
{
    uint64_t kind_count = serializer->version >= 2 ? TP_CLAIM_KIND_COUNT : 1;
    uint64_t value = tp_serialize_bounded(
        serializer, TP_COLUMN_MATCH, (2U * match->claim.kind) + match->renamed, 2 * kind_count);
    TP_ASSIGN_IF_READING(serializer, match->renamed, value % 2);
    TP_ASSIGN_IF_READING(serializer, match->claim.kind, (enum tp_claim_kind)(value / 2));
    if (match->claim.kind == TP_CLAIM_MINORITY)
        serialize_claim_callers(serializer, &match->claim);
}

static void serialize_claim_markers(struct tp_serializer *serializer)
{
    struct tp_summary *summary = serializer->summary;
    TP_SERIALIZE_LIST(serializer, summary->claim_markers, summary->claim_marker_count,
                      TP_COLUMN_HASH);
    for (uint32_t i = 0; i < summary->claim_marker_count && !serializer->error; i++) {
        uint64_t *id = &summary->claim_markers[i];
        TP_ASSIGN_IF_READING(serializer, *id,
                             tp_serialize_fixed(serializer, TP_COLUMN_HASH, *id, sizeof *id));
        tp_serializer_require(serializer, i == 0 || id[-1] <= *id, "claim markers are not sorted");
    }
}

static void serialize_candidates(struct tp_serializer *serializer, struct tp_match *match)
{
    TP_SERIALIZE_LIST(serializer, match->candidate_guids, match->candidate_count, TP_COLUMN_HASH);
    for (uint32_t i = 0; i < match->candidate_count && !serializer->error; i++) {
        uint64_t *guid = &match->candidate_guids[i];
        TP_ASSIGN_IF_READING(serializer, *guid,
                             tp_serialize_fixed(serializer, TP_COLUMN_HASH, *guid, sizeof *guid));
    }
}

static void serialize_match(struct tp_serializer *serializer, struct tp_match *match,
                            uint64_t predicted_name_guid)
{
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_MATCH, match->state, TP_MATCH_STATE_COUNT);
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_MATCH, match->confidence_percent, 101);
    serialize_rename_and_claim(serializer, match);
    if (serializer->version >= 2 && match->state == TP_MATCH_AMBIGUOUS)
        serialize_candidates(serializer, match);
    TP_ASSIGN_IF_READING(serializer, match->name_guid,
                         tp_serialize_hash(serializer, match->name_guid, predicted_name_guid));
    TP_ASSIGN_IF_READING(serializer, match->record.guid,
                         tp_serialize_hash(serializer, match->record.guid, match->name_guid));
    TP_ASSIGN_IF_READING(
        serializer, match->record.canonical_guid,
        tp_serialize_hash(serializer, match->record.canonical_guid, match->record.guid));
    TP_ASSIGN_IF_READING(serializer, match->record_digest,
                         tp_serialize_hash(serializer, match->record_digest, 0));
    TP_ASSIGN_IF_READING(serializer, match->total_samples,
                         tp_serialize_count(serializer, match->total_samples));
    TP_ASSIGN_IF_READING(
        serializer, match->applied_samples,
        match->total_samples -
            tp_serialize_count(serializer, match->total_samples - match->applied_samples));
    TP_SERIALIZE_LIST(serializer, match->mappings, match->mapping_count, TP_COLUMN_LINE);
    for (uint32_t i = 0; i < match->mapping_count && !serializer->error; i++) {
        struct tp_location_mapping *mapping = &match->mappings[i];
        TP_ASSIGN_IF_READING(serializer, mapping->location,
                             tp_serialize_location(serializer, TP_COLUMN_LINE, mapping->location));
        TP_ASSIGN_IF_READING(
            serializer, mapping->profiled_location,
            tp_serialize_location(serializer, TP_COLUMN_LINE, mapping->profiled_location));
        TP_ASSIGN_IF_READING(serializer, mapping->profiled_callee_guid,
                             tp_serialize_hash(serializer, mapping->profiled_callee_guid, 0));
        tp_serializer_require(serializer, i == 0 || mapping[-1].location < mapping->location,
                              "location mappings are not sorted");
    }
}

static void serialize_legality(struct tp_serializer *serializer, struct tp_call_legality *legality,
                               const struct tp_body *body)
{
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_DECISION, legality->site, body ? body->nsites : 0);
    TP_ASSIGN_IF_READING(serializer, legality->callee,
                         tp_serialize_function_index(serializer, legality->callee));
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_DECISION, legality->promotion,
                       TP_DECISION_STATUS_COUNT);
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_DECISION, legality->inlining,
                       TP_DECISION_STATUS_COUNT);
}

static void serialize_decision(struct tp_serializer *serializer, struct tp_decision *decision)
{
    TP_ASSIGN_IF_READING(serializer, decision->caller,
                         tp_serialize_function_index(serializer, decision->caller));
    TP_ASSIGN_IF_READING(serializer, decision->location,
                         tp_serialize_location(serializer, TP_COLUMN_DECISION, decision->location));
    TP_ASSIGN_IF_READING(serializer, decision->inline_stack_hash,
                         tp_serialize_hash(serializer, decision->inline_stack_hash, 0));
    bool has_callee =
        tp_serialize_bounded(serializer, TP_COLUMN_DECISION, decision->callee != TP_NONE, 2);
    TP_ASSIGN_IF_READING(serializer, decision->callee,
                         has_callee ? tp_serialize_function_index(serializer, decision->callee)
                                    : TP_NONE);
    TP_ASSIGN_IF_READING(serializer, decision->guid,
                         tp_serialize_hash(serializer, decision->guid,
                                           get_function_guid(serializer, decision->callee)));
    TP_ASSIGN_IF_READING(serializer, decision->count,
                         tp_serialize_count(serializer, decision->count));
    TP_ASSIGN_IF_READING(serializer, decision->other_target_count,
                         tp_serialize_count(serializer, decision->other_target_count));
    TP_ASSIGN_IF_READING(serializer, decision->context_samples,
                         tp_serialize_count(serializer, decision->context_samples));
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_DECISION, decision->context_lost, 2);
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_DECISION, decision->promotion,
                       TP_DECISION_STATUS_COUNT);
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_DECISION, decision->inlining,
                       TP_DECISION_STATUS_COUNT);
}

static void serialize_calls(struct tp_serializer *serializer, struct tp_function *function)
{
    TP_SERIALIZE_LIST(serializer, function->legalities, function->legality_count,
                      TP_COLUMN_DECISION);
    for (uint32_t i = 0; i < function->legality_count && !serializer->error; i++)
        serialize_legality(serializer, &function->legalities[i],
                           function->bodies[TP_SNAPSHOT_INITIAL]);
    TP_SERIALIZE_LIST(serializer, function->decisions, function->decision_count,
                      TP_COLUMN_DECISION);
    for (uint32_t i = 0; i < function->decision_count && !serializer->error; i++)
        serialize_decision(serializer, &function->decisions[i]);
    TP_SERIALIZE_LIST(serializer, function->imports, function->import_count, TP_COLUMN_HASH);
    for (uint32_t i = 0; i < function->import_count && !serializer->error; i++) {
        uint64_t *import = &function->imports[i];
        TP_ASSIGN_IF_READING(
            serializer, *import,
            tp_serialize_fixed(serializer, TP_COLUMN_HASH, *import, sizeof *import));
        tp_serializer_require(serializer, i == 0 || import[-1] <= *import,
                              "imports are not sorted");
    }
}

static void serialize_context_usage(struct tp_serializer *serializer,
                                    struct tp_context_usage *usage)
{
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_DECISION, usage->uses_all, 2);
    TP_SERIALIZE_LIST(serializer, usage->context_ids, usage->context_count, TP_COLUMN_HASH);
    for (uint32_t i = 0; i < usage->context_count && !serializer->error; i++) {
        uint32_t *id = &usage->context_ids[i];
        TP_ASSIGN_IF_READING(
            serializer, *id,
            (uint32_t)tp_serialize_fixed(serializer, TP_COLUMN_HASH, *id, sizeof *id));
    }
}

static void serialize_source_location(struct tp_serializer *serializer,
                                      struct tp_function *function,
                                      const struct tp_function *previous)
{
    if (!tp_serialize_bounded(serializer, TP_COLUMN_FUNCTION,
                              tp_span_equals(function->file, previous->file), 2))
        tp_serialize_string(serializer, &function->file);
    else if (serializer->reading)
        function->file = previous->file;
    TP_ASSIGN_IF_READING(
        serializer, function->line,
        tp_serialize_delta(serializer, TP_COLUMN_MISC, function->line, previous->line));
    TP_ASSIGN_IF_READING(serializer, function->checksum,
                         tp_serialize_hash(serializer, function->checksum, 0));
}

static void serialize_prelink_match_indexes(struct tp_serializer *serializer,
                                            struct tp_function *function)
{
    TP_SERIALIZE_LIST(serializer, function->prelink_match_indexes, function->prelink_match_count,
                      TP_COLUMN_MISC);
    for (uint32_t i = 0; i < function->prelink_match_count; i++)
        TP_SERIALIZE_FIELD(serializer, TP_COLUMN_MISC, function->prelink_match_indexes[i],
                           serializer->summary->prelink_match_count);
}

static void serialize_snapshots(struct tp_serializer *serializer, uint32_t index, uint64_t parts)
{
    struct tp_function *function = serializer->summary->functions[index];
    for (unsigned snapshot = 0; snapshot < TP_SNAPSHOT_COUNT; snapshot++) {
        if (parts >> snapshot & PART_BODY) {
            TP_ALLOCATE_IF_READING(serializer, function->bodies[snapshot], 1);
            tp_serialize_body(serializer, function->bodies[snapshot], index);
        }
        if (parts >> snapshot & PART_COUNTS &&
            tp_serializer_require(serializer, function->bodies[snapshot],
                                  "a snapshot has counts but no body")) {
            TP_ALLOCATE_IF_READING(serializer, function->counts[snapshot], 1);
            tp_serialize_counts(serializer, function->counts[snapshot], function->bodies[snapshot]);
        }
    }
}

static uint64_t get_present_parts(const struct tp_function *function)
{
    uint64_t parts = function->match ? PART_MATCH : 0;
    for (unsigned snapshot = 0; snapshot < TP_SNAPSHOT_COUNT; snapshot++) {
        parts |= function->bodies[snapshot] ? (uint64_t)PART_BODY << snapshot : 0;
        parts |= function->counts[snapshot] ? (uint64_t)PART_COUNTS << snapshot : 0;
    }
    parts |= function->file.size || function->line || function->checksum ? PART_SOURCE : 0;
    parts |= function->prelink_match_count ? PART_PRELINK_MATCHES : 0;
    parts |= function->legality_count || function->decision_count || function->import_count
                 ? PART_CALLS
                 : 0;
    if (function->context_usage.uses_all || function->context_usage.context_count)
        parts |= PART_CONTEXT_USAGE;
    return parts;
}

static void serialize_functions(struct tp_serializer *serializer)
{
    const uint64_t part_limit = serializer->version >= 2 ? PART_LIMIT : PART_CONTEXT_USAGE;
    const struct tp_function empty_function = {};
    const struct tp_function *previous_with_source = &empty_function;
    for (uint32_t i = 0; i < serializer->summary->function_count && !serializer->error; i++) {
        struct tp_function *function = serializer->summary->functions[i];
        uint64_t parts = tp_serialize_bounded(serializer, TP_COLUMN_FUNCTION,
                                              get_present_parts(function) % part_limit, part_limit);
        TP_SERIALIZE_FIELD(serializer, TP_COLUMN_FUNCTION, function->flags, TP_UINT32_LIMIT);
        TP_SERIALIZE_FIELD(serializer, TP_COLUMN_FUNCTION, function->pre_codegen_flags,
                           TP_UINT32_LIMIT);
        if (parts & PART_SOURCE) {
            serialize_source_location(serializer, function, previous_with_source);
            previous_with_source = function;
        }
        if (parts & PART_PRELINK_MATCHES)
            serialize_prelink_match_indexes(serializer, function);
        if (parts & PART_MATCH) {
            TP_ALLOCATE_IF_READING(serializer, function->match, 1);
            serialize_match(serializer, function->match, get_function_guid(serializer, i));
        }
        serialize_snapshots(serializer, i, parts);
        if (parts & PART_CALLS)
            serialize_calls(serializer, function);
        if (parts & PART_CONTEXT_USAGE)
            serialize_context_usage(serializer, &function->context_usage);
        tp_arena_reset(serializer->scratch);
    }
}

static void serialize_hint(struct tp_serializer *serializer, struct tp_hint *hint)
{
    TP_ASSIGN_IF_READING(serializer, hint->function,
                         tp_serialize_function_index(serializer, hint->function));
    TP_ASSIGN_IF_READING(serializer, hint->location,
                         tp_serialize_location(serializer, TP_COLUMN_MISC, hint->location));
    TP_ASSIGN_IF_READING(serializer, hint->agreeing_count,
                         tp_serialize_count(serializer, hint->agreeing_count));
    TP_ASSIGN_IF_READING(serializer, hint->total_count,
                         tp_serialize_count(serializer, hint->total_count));
    tp_serializer_require(serializer, hint->agreeing_count <= hint->total_count,
                          "a hint's agreeing count exceeds its total");
}

static void serialize_build_mode(struct tp_serializer *serializer, struct tp_summary *summary)
{
    uint32_t mode = (2U * summary->pipeline) + summary->has_type_metadata;
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_MISC, mode, 2 * (uint64_t)TP_PIPELINE_COUNT);
    TP_ASSIGN_IF_READING(serializer, summary->pipeline, mode / 2);
    TP_ASSIGN_IF_READING(serializer, summary->has_type_metadata, mode % 2);
}

void tp_serialize_summary(struct tp_serializer *serializer)
{
    struct tp_summary *summary = serializer->summary;
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_MISC, summary->stage, TP_STAGE_POSTLINK + 1);
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_MISC, summary->uses_probes, 2);
    if (serializer->version >= 2) {
        tp_serialize_string(serializer, &summary->producer);
        serialize_build_mode(serializer, summary);
    }
    serialize_options(serializer, &summary->options);
    TP_ASSIGN_IF_READING(serializer, summary->plan_digest,
                         tp_serialize_hash(serializer, summary->plan_digest, 0));

    TP_ASSIGN_IF_READING(
        serializer, summary->function_count,
        tp_serialize_length(serializer, summary->function_count, TP_COLUMN_FUNCTION));
    if (serializer->reading)
        summary->functions =
            TP_NEW(serializer->arena, struct tp_function *, summary->function_count);
    for (uint32_t i = 0; i < summary->function_count; i++) {
        TP_ALLOCATE_IF_READING(serializer, summary->functions[i], 1);
        tp_serialize_string(serializer, &summary->functions[i]->name);
    }
    TP_SERIALIZE_LIST(serializer, summary->prelink_matches, summary->prelink_match_count,
                      TP_COLUMN_MATCH);
    for (uint32_t i = 0; i < summary->prelink_match_count && !serializer->error; i++)
        serialize_match(serializer, &summary->prelink_matches[i], 0);
    if (serializer->version >= 2 && summary->stage == TP_STAGE_POSTLINK)
        serialize_claim_markers(serializer);
    serialize_functions(serializer);
    TP_SERIALIZE_LIST(serializer, summary->hints, summary->hint_count, TP_COLUMN_CALLEE);
    for (uint32_t i = 0; i < summary->hint_count && !serializer->error; i++)
        serialize_hint(serializer, &summary->hints[i]);
}
