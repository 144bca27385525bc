/* Works in two phases: tasks collect each module's record uses in parallel, and then the main
 * thread selects the best use of each record, in module order. */
#include "tools/command/report/sample_coverage.h"

#include "io/base/hash.h"
#include "io/index/query_list.h"
#include "io/index/suffix.h"
#include "summary/match/claim_markers.h"
#include "summary/match/fingerprint.h"
#include "summary/match/match_resolver.h"
#include "tools/command/report/format.h"
#include "tools/command/report/record_candidates.h"
#include "tools/command/report/stage_replay.h"

#include <inttypes.h>
#include <stdlib.h>

struct tp_sample_coverage *tp_coverage_create(struct tp_summary_set *set)
{
    struct tp_sample_coverage *coverage = TP_NEW(set->arena, struct tp_sample_coverage, 1);
    *coverage =
        (struct tp_sample_coverage){.set = set,
                                    .module_uses = TP_NEW(set->arena, struct tp_module_record_uses,
                                                          set->directory.module_count),
                                    .record_by_guid = {.arena = set->arena},
                                    .record_by_canonical_guid = {.arena = set->arena},
                                    .definition_by_name_guid = {.arena = set->arena}};
    return coverage;
}

/* Returns per function whether the module contains its code, even if only inlined. The
 * optimiser creates some functions, such as the parts of a coroutine. */
static bool *find_functions_with_code(struct tp_arena *arena, const struct tp_summary *summary)
{
    bool *has_code = TP_NEW(arena, bool, summary->function_count);
    for (uint32_t i = 0; i < summary->function_count; i++) {
        const struct tp_function *function = summary->functions[i];
        const struct tp_body *body = function->bodies[TP_SNAPSHOT_INITIAL];
        has_code[i] |=
            (function->flags & TP_FUNCTION_DEFINED) || function->counts[TP_SNAPSHOT_PRE_CODEGEN];
        for (uint32_t frame = 0; body && frame < body->nframes; frame++)
            has_code[body->frames[frame].function] = true;
    }
    return has_code;
}

static uint64_t compute_definition_id(const struct tp_function *function)
{
    uint64_t name_hash = tp_fingerprint_name(function->name);
    if (function->flags & (TP_FUNCTION_WEAK_FOR_LINKER | TP_FUNCTION_IMPORTED))
        return name_hash;
    return tp_hash_add(tp_hash_add_span(name_hash, function->file), function->line);
}

/* Many modules have copies of one inline function, so to save memory the symbol is copied only if
 * it differs from the record's name. register_use() fills in the others. */
static struct tp_record_use make_use(struct tp_module_task *task, enum tp_stage stage,
                                     const struct tp_function *function, struct tp_match match,
                                     const struct tp_record *record)
{
    const struct tp_counts *counts =
        tp_function_get_known_counts(function, tp_function_get_final_snapshot(function));
    struct tp_span symbol = tp_name_strip_link_suffixes(function->name);
    bool has_record_name = record && record->function.guid == match.record.guid &&
                           tp_span_equals(record->name, symbol);
    match.mappings = TP_COPY(task->result_arena, struct tp_location_mapping, match.mappings,
                             match.mapping_count);
    match.candidate_guids =
        TP_COPY(task->result_arena, uint64_t, match.candidate_guids, match.candidate_count);
    uint64_t definition_id = stage == TP_STAGE_PRELINK ? compute_definition_id(function) : 0;
    return (struct tp_record_use){
        .match = match,
        .symbol = has_record_name ? (struct tp_span){} : tp_module_task_copy_text(task, symbol),
        .file = tp_module_task_copy_text(task, function->file),
        .line = function->line,
        .module_index = task->module_index,
        .definition_id = definition_id,
        .claimant_id = match.record_digest ? definition_id : 0,
        .entry_count = counts ? counts->entry : TP_UNKNOWN,
        .is_linked =
            stage == TP_STAGE_POSTLINK && counts && tp_function_is_own_definition(function)};
}

static void collect_candidates(struct tp_module_record_uses *uses, struct tp_module_task *task,
                               const struct tp_summary *prelink, struct tp_lookup *lookup)
{
    for (uint32_t i = 0; i < prelink->function_count; i++) {
        const struct tp_function *function = prelink->functions[i];
        struct tp_record_candidates found =
            tp_record_candidates_find(task->scratch, lookup, function);
        for (size_t j = 0; j < found.count; j++) {
            struct tp_record_use use =
                make_use(task, TP_STAGE_PRELINK, function, found.matches[j], nullptr);
            *TP_PUSH(task->result_arena, uses->candidates, uses->candidate_count) = use;
        }
    }
}

/* Postlink discards prelink's match if another module has a better claim on the record. */
static void reject_defeated_uses(struct tp_module_record_uses *uses,
                                 const struct tp_summary *postlink)
{
    for (size_t i = 0; i < uses->count; i++) {
        struct tp_match *match = &uses->items[i].match;
        if (tp_claim_markers_defeat(postlink, match))
            *match = (struct tp_match){.name_guid = match->name_guid,
                                       .record = match->record,
                                       .state = TP_MATCH_AMBIGUOUS};
    }
}

/* The claims that count are those of the last stage: the link drops functions, and may match with
 * another profile. Only prelink knows a function's source, which tells same-named ones apart. */
static void assign_claimants(struct tp_arena *scratch, struct tp_module_record_uses *uses)
{
    struct tp_map definition_by_name_guid = {.arena = scratch};
    for (uint32_t i = 0; i < uses->count; i++) {
        struct tp_record_use *use = &uses->items[i];
        uint32_t *index = tp_map_get_or_insert(&definition_by_name_guid, use->match.name_guid);
        use->claimant_id = 0;
        if (use->definition_id) {
            *index = i;
        } else if (*index != TP_NONE) {
            use->claimant_id = uses->items[*index].definition_id;
            use->file = uses->items[*index].file;
            use->line = uses->items[*index].line;
        }
    }
}

/* A job with a view has used earlier records, while coverage is of the profile's current samples.
 */
static void rebind_uses(struct tp_module_record_uses *uses, size_t first_use,
                        struct tp_arena *scratch, const struct tp_index *index)
{
    struct tp_lookup *lookup = tp_lookup_new(scratch, index);
    uses->has_unknown_contexts = true;
    for (size_t i = first_use; i < uses->count; i++) {
        struct tp_match *match = &uses->items[i].match;
        const struct tp_record *record = tp_lookup_get_record(lookup, match->record.guid);
        if (record && match->record_digest)
            *match = *tp_match_rebind(scratch, match, record);
    }
}

void tp_coverage_collect(struct tp_sample_coverage *coverage, struct tp_module_task *task,
                         const struct tp_summary *summary, struct tp_lookup *lookup)
{
    struct tp_module_record_uses *uses = &coverage->module_uses[task->module_index];
    tp_lookup_select_view(lookup, tp_summary_get_job_key(summary));
    size_t first_use = uses->count;
    if (summary->stage == TP_STAGE_PRELINK)
        collect_candidates(uses, task, summary, lookup);
    else
        reject_defeated_uses(uses, summary);
    const bool *has_code = find_functions_with_code(task->scratch, summary);
    struct tp_record_use *items =
        TP_NEW(task->scratch, struct tp_record_use, uses->count + summary->function_count);
    for (size_t i = 0; i < uses->count; i++)
        items[i] = uses->items[i];
    for (uint32_t i = 0; i < summary->function_count; i++) {
        const struct tp_function *function = summary->functions[i];
        if (!has_code[i] || !function->match || function->match->state == TP_MATCH_NONE)
            continue;
        struct tp_match match = *function->match;
        const struct tp_record *record = tp_lookup_get_record(lookup, match.record.guid);
        if (match.record_digest && (!record || record->digest != match.record_digest)) {
            if (summary->stage != TP_STAGE_PRELINK)
                continue;
            uses->is_outdated = true;
            match = (struct tp_match){.name_guid = match.name_guid}; /* only its source is valid */
        } else if (match.state == TP_MATCH_AMBIGUOUS)
            match.record =
                tp_lookup_resolve_name(lookup, tp_name_strip_link_suffixes(function->name))
                    .function_id;
        else if (!record)
            continue;
        else if (!match.record_digest && tp_match_is_usable(&match))
            match.applied_samples = record->self_samples; /* inlined code, matched by name alone */
        items[uses->count++] = make_use(task, summary->stage, function, match, record);
    }
    uses->items = TP_COPY(task->result_arena, struct tp_record_use, items, uses->count);
    const struct tp_access_log *log = tp_lookup_get_access_log(lookup);
    if (log->view)
        rebind_uses(uses, first_use, task->scratch, log->index);
    if (summary->stage == TP_STAGE_POSTLINK)
        assign_claimants(task->scratch, uses);
}

/* Prefers a use that was compared with the record, then one in prelink, then more samples. Postlink
 * thus decides only where the object is older than the profile. */
static bool is_better_use(const struct tp_record_use *a, const struct tp_record_use *b)
{
    int order = TP_COMPARE(a->match.record_digest != 0, b->match.record_digest != 0);
    if (order == 0)
        order = TP_COMPARE(a->definition_id != 0, b->definition_id != 0);
    if (order == 0)
        order = TP_COMPARE(a->match.applied_samples, b->match.applied_samples);
    return order > 0;
}

static void register_use(struct tp_sample_coverage *coverage, struct tp_record_use *use)
{
    uint32_t *definition_index =
        tp_map_get_or_insert(&coverage->definition_by_name_guid, use->match.name_guid);
    if (*definition_index == TP_NONE && use->definition_id) {
        *definition_index = (uint32_t)coverage->definition_count;
        *TP_PUSH(coverage->set->arena, coverage->definitions, coverage->definition_count) = use;
    }
    uint32_t record_index = tp_map_get(&coverage->record_by_guid, use->match.record.guid);
    if (record_index == TP_NONE)
        return;
    if (!use->symbol.size)
        use->symbol = coverage->table.records[record_index].name;
    if (!use->line && *definition_index != TP_NONE) { /* postlink summaries have no sources */
        use->file = coverage->definitions[*definition_index]->file;
        use->line = coverage->definitions[*definition_index]->line;
    }
    struct tp_record_coverage *record = &coverage->records[record_index];
    if (!record->best_use || is_better_use(use, record->best_use))
        record->best_use = use;
    if (use->is_linked &&
        (!record->linked_use || use->module_index == record->best_use->module_index))
        record->linked_use = use;
}

/* `visited` is the set of pairs of a claimant and a record that have been passed before. */
static void add_claim(struct tp_sample_coverage *coverage, struct tp_map *visited,
                      const struct tp_record_use *use)
{
    uint32_t record_index = tp_map_get(&coverage->record_by_guid, use->match.record.guid);
    if (record_index == TP_NONE || !use->claimant_id || !tp_match_is_usable(&use->match))
        return;
    struct tp_record_coverage *record = &coverage->records[record_index];
    uint32_t *slot = tp_map_get_or_insert(visited, tp_hash_add(use->claimant_id, record_index));
    if (*slot == TP_NONE)
        *TP_PUSH(visited->arena, record->claims, record->claim_count) = use;
    *slot = 0;
}

static void assign_records(struct tp_sample_coverage *coverage)
{
    const struct tp_module_record_uses *uses = coverage->module_uses;
    size_t module_count = coverage->set->directory.module_count;
    for (size_t module = 0; module < module_count; module++)
        for (size_t i = 0; i < uses[module].count; i++)
            register_use(coverage, &uses[module].items[i]);
    struct tp_map visited = {.arena = coverage->set->arena};
    for (size_t module = 0; module < module_count; module++)
        for (size_t i = 0; i < uses[module].count; i++)
            add_claim(coverage, &visited, &uses[module].items[i]);
}

/* A function that fits several records uses none. Each unused record with its canonical name is
 * attributed to it, and so is reported as ambiguous. */
static void assign_ambiguous_records(struct tp_sample_coverage *coverage)
{
    struct tp_map definition_by_canonical_guid = {.arena = coverage->set->arena};
    for (uint32_t i = 0; i < coverage->definition_count; i++) {
        const struct tp_match *match = &coverage->definitions[i]->match;
        if (match->state == TP_MATCH_AMBIGUOUS)
            *tp_map_get_or_insert(&definition_by_canonical_guid, match->record.canonical_guid) = i;
    }
    for (uint32_t i = 0; i < coverage->table.record_count; i++) {
        uint32_t definition_index = tp_map_get(&definition_by_canonical_guid,
                                               coverage->table.records[i].function.canonical_guid);
        if (definition_index != TP_NONE && !coverage->records[i].best_use)
            coverage->records[i].best_use = coverage->definitions[definition_index];
    }
}

static void assign_candidates(struct tp_sample_coverage *coverage)
{
    for (size_t module = 0; module < coverage->set->directory.module_count; module++) {
        const struct tp_module_record_uses *uses = &coverage->module_uses[module];
        for (size_t i = 0; i < uses->candidate_count; i++) {
            const struct tp_record_use *candidate = &uses->candidates[i];
            uint32_t index = tp_map_get(&coverage->record_by_guid, candidate->match.record.guid);
            if (index != TP_NONE && !coverage->records[index].best_use)
                coverage->records[index].best_use = candidate;
        }
    }
}

static void index_records(struct tp_sample_coverage *coverage)
{
    for (uint32_t i = 0; i < coverage->table.record_count; i++) {
        struct tp_function_id id = coverage->table.records[i].function;
        *tp_map_get_or_insert(&coverage->record_by_guid, id.guid) = i;
        if (id.canonical_guid != id.guid)
            *tp_map_get_or_insert(&coverage->record_by_canonical_guid, id.canonical_guid) = i;
    }
}

enum tp_status tp_coverage_finalize(struct tp_sample_coverage *coverage,
                                    const struct tp_index *index, struct tp_error *err)
{
    struct tp_arena *arena = coverage->set->arena;
    enum tp_status status =
        index ? tp_index_list_records(arena, index, &coverage->table, err) : TP_OK;
    if (status != TP_OK)
        return status;
    coverage->uses_probes = tp_lookup_get_profile_flags(tp_lookup_new(arena, index))->probes;
    coverage->records = TP_NEW(arena, struct tp_record_coverage, coverage->table.record_count);
    for (size_t i = 0; i < coverage->set->directory.module_count; i++)
        coverage->outdated_module_count += coverage->module_uses[i].is_outdated;
    index_records(coverage);
    assign_records(coverage);
    assign_ambiguous_records(coverage);
    assign_candidates(coverage);
    return TP_OK;
}

static int compare_record_indices(const void *left, const void *right, void *records)
{
    const struct tp_record_info *a = (struct tp_record_info *)records + *(const uint32_t *)left;
    const struct tp_record_info *b = (struct tp_record_info *)records + *(const uint32_t *)right;
    return a->self_samples != b->self_samples ? TP_COMPARE(b->self_samples, a->self_samples)
                                              : TP_COMPARE(a, b);
}

uint32_t *tp_coverage_rank_records(const struct tp_sample_coverage *coverage)
{
    uint32_t record_count = coverage->table.record_count;
    uint32_t *ranking = TP_NEW(coverage->set->arena, uint32_t, record_count);
    for (uint32_t i = 0; i < record_count; i++)
        ranking[i] = i;
    qsort_r(ranking, record_count, sizeof *ranking, compare_record_indices,
            coverage->table.records);
    return ranking;
}

const struct tp_record_use *tp_coverage_find_definition(const struct tp_sample_coverage *coverage,
                                                        uint64_t name_guid)
{
    uint32_t index = tp_map_get(&coverage->definition_by_name_guid, name_guid);
    return index == TP_NONE ? nullptr : coverage->definitions[index];
}

const struct tp_record_info *tp_coverage_find_record(const struct tp_sample_coverage *coverage,
                                                     uint64_t guid)
{
    uint32_t index = tp_map_get(&coverage->record_by_guid, guid);
    if (index == TP_NONE)
        index = tp_map_get(&coverage->record_by_canonical_guid, guid);
    return index == TP_NONE ? nullptr : &coverage->table.records[index];
}

struct tp_span tp_coverage_get_symbol(const struct tp_sample_coverage *coverage, uint64_t guid)
{
    const struct tp_record_info *record = tp_coverage_find_record(coverage, guid);
    if (record && record->name.size)
        return record->name;
    const struct tp_record_use *definition = tp_coverage_find_definition(coverage, guid);
    return definition
               ? definition->symbol
               : tp_span_from_string(tp_arena_printf(coverage->set->arena, "%" PRIu64, guid));
}

const char *tp_coverage_format_location(const struct tp_sample_coverage *coverage,
                                        struct tp_span symbol, uint64_t location)
{
    const struct tp_record_use *definition =
        tp_coverage_find_definition(coverage, tp_guid_compute(tp_name_strip_link_suffixes(symbol)));
    struct tp_function function = {.name = symbol};
    if (definition) {
        function.file = definition->file;
        function.line = definition->line;
    }
    return tp_format_source_location(coverage->set->arena, coverage->uses_probes, &function,
                                     location);
}
