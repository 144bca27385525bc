/* Most functions without a record are merely cold, and many resemble a hot one: another instance of
 * a template, or another override. A module cannot see whether the hot one still exists, so similar
 * names or code count only where such a sibling is unlikely or a change is certain. Call sites are
 * the most reliable source, and are searched first. */
#include "summary/match/rename_candidates.h"

#include "io/base/map.h"
#include "io/index/demangle.h"
#include "io/index/mangling.h"
#include "summary/match/baseline_query.h"
#include "summary/match/fingerprint.h"
#include "summary/match/function_alignment.h"
#include "summary/match/identifier_rules.h"
#include "summary/match/name_binding.h"
#include "summary/match/rename_assignment.h"
#include "summary/match/unsampled_module.h"

/* More than any real module has; it only bounds the query. */
constexpr uint32_t MAX_MODULE_ENTRIES = 1 << 20;

/* An unassigned record that the module defined or called in the profiled build. */
struct orphan_record {
    uint64_t guid;
    const struct tp_baseline_entry *baseline_entry; /* NULL without a baseline */
};

struct rename_search {
    struct tp_run *run;
    struct tp_stale_state *state;
    struct tp_rename_assignment assignment;
    struct tp_identifier_rules *rules;
    uint32_t visited_renamed_count; /* renamed functions whose call sites have been searched */
    bool *is_called;  /* per function: directly, by another one; filled on first use */
    bool has_samples; /* some function of the module has samples */
    bool has_collected_orphans;
    uint32_t orphan_count, comparison_count;
    struct orphan_record *orphans;
};

static struct tp_function *get_function(const struct rename_search *search, uint32_t function_index)
{
    return search->run->summary->functions[function_index];
}

static const struct tp_body *get_body(const struct rename_search *search, uint32_t function_index)
{
    return get_function(search, function_index)->bodies[TP_SNAPSHOT_INITIAL];
}

static bool is_unassigned(struct rename_search *search, uint64_t guid)
{
    return tp_rename_assignment_is_unassigned(&search->assignment, guid);
}

static void add_candidate(struct rename_search *search, uint32_t function_index, uint64_t guid,
                          enum tp_candidate_source source)
{
    tp_rename_assignment_add_candidate(&search->assignment, function_index, guid, nullptr, source);
}

static bool has_comparisons_left(const struct rename_search *search)
{
    return search->comparison_count < tp_match_params.rename.max_comparison_count;
}

static bool needs_record(struct rename_search *search, uint32_t function_index)
{
    uint8_t state = tp_name_binding_ensure_match(search->run, function_index)->state;
    uint32_t flags = get_function(search, function_index)->flags;
    return (state == TP_MATCH_NONE || state == TP_MATCH_AMBIGUOUS) &&
           (!(flags & TP_FUNCTION_DEFINED) ||
            (get_body(search, function_index) && (flags & TP_FUNCTION_DEBUG_INFO)));
}

/* Whether the profiled build may have lacked the function's name. */
static bool may_have_new_name(struct rename_search *search, uint32_t function_index)
{
    struct tp_span name = get_function(search, function_index)->name;
    const struct tp_baseline_entry *entry =
        tp_function_alignment_find_entry(search->run, function_index, name);
    return !(entry && tp_span_equals(entry->name, name)) &&
           !tp_lookup_is_known_cold(search->run->lookup, name);
}

static bool has_similar_name(struct rename_search *search, uint32_t function_index, uint64_t guid)
{
    struct tp_guid_list similar =
        tp_lookup_find_similar(search->run->lookup, get_function(search, function_index)->name);
    for (uint32_t i = 0; i < similar.count; i++)
        if (similar.guids[i] == guid)
            return true;
    return false;
}

/* Finds the calls in `caller` whose profiled target is not their current callee. */
static void search_call_sites(struct rename_search *search,
                              const struct tp_function_alignment *caller)
{
    for (uint32_t i = 0; caller && caller->callee_mismatch_count && i < caller->ir.count; i++) {
        const struct tp_ir_location *current = &caller->ir.items[i];
        const struct tp_profile_location *profiled =
            tp_profile_locations_find(caller->profile, caller->profiled_locations[i]);
        if (current->callee_count != 1 || !profiled ||
            !tp_profile_location_has_one_callee(profiled))
            continue;
        uint32_t callee = current->callees[0];
        uint64_t guid = profiled->callees[0].guid;
        if (!needs_record(search, callee) || !may_have_new_name(search, callee))
            continue;
        bool is_similar = has_similar_name(search, callee, guid);
        /* A declaration has no code to verify, and may be an alias of the profiled target. A
         * baseline shows whether the profiled build had that alias. */
        if (is_similar || caller->baseline_entry ||
            (get_function(search, callee)->flags & TP_FUNCTION_DEFINED))
            add_candidate(search, callee, guid, TP_CANDIDATE_CALL_SITE);
        if (is_similar)
            add_candidate(search, callee, guid, TP_CANDIDATE_SIMILAR_NAME);
    }
}

/* Each function that gets a record may reveal the former names of its callees. */
static void assign_records_transitively(struct rename_search *search)
{
    struct tp_rename_assignment *assignment = &search->assignment;
    for (uint32_t round = 0;
         assignment->candidate_count && round < tp_match_params.rename.max_round_count; round++) {
        tp_rename_assignment_assign_records(assignment);
        if (search->visited_renamed_count == assignment->renamed_count)
            break;
        while (search->visited_renamed_count < assignment->renamed_count) {
            uint32_t renamed = assignment->renamed_functions[search->visited_renamed_count++];
            search_call_sites(search, search->state->functions[renamed].alignment);
        }
    }
}

static bool is_called_directly(struct rename_search *search, uint32_t function_index)
{
    if (search->is_called)
        return search->is_called[function_index];
    search->is_called = TP_NEW(search->state->arena, bool, search->state->function_count);
    for (uint32_t f = 0; f < search->state->function_count; f++) {
        const struct tp_body *body = get_body(search, f);
        for (uint32_t s = 0; body && s < body->nsites; s++)
            if (body->sites[s].callee != TP_NONE && body->sites[s].callee != f)
                search->is_called[body->sites[s].callee] = true;
    }
    return search->is_called[function_index];
}

/* A local function, an inline function or a template instance is in the module because the module
 * calls it, so its call sites are better evidence. An address-taken function may be an override,
 * which shares its unqualified name by design. */
static bool may_have_siblings(struct rename_search *search, uint32_t function_index)
{
    uint32_t flags = get_function(search, function_index)->flags;
    if (flags & TP_FUNCTION_IMPORTED)
        return true;
    if (flags & TP_FUNCTION_ADDRESS_TAKEN)
        return !search->state->has_proven_change && !search->run->baseline;
    return (flags & (TP_FUNCTION_WEAK_FOR_LINKER | TP_FUNCTION_LOCAL)) &&
           is_called_directly(search, function_index);
}

static size_t measure_common_prefix(struct tp_span a, struct tp_span b)
{
    size_t size = 0;
    while (size < a.size && size < b.size && a.data[size] == b.data[size])
        size++;
    return size;
}

static bool has_prefix(struct tp_span name, const char *prefix)
{
    return measure_common_prefix(name, tp_span_from_string(prefix)) == strlen(prefix);
}

/* Mangling does not distinguish a class from a namespace, but only a class has const members,
 * constructors and destructors. */
static bool is_class_member(struct rename_search *search, struct tp_span name)
{
    if (has_prefix(name, "_ZNK"))
        return true;
    for (uint32_t f = 0; f < search->state->function_count && has_comparisons_left(search); f++) {
        struct tp_span other_name = get_function(search, f)->name;
        search->comparison_count++;
        if (tp_name_has_structor_at(other_name, measure_common_prefix(name, other_name)))
            return true;
    }
    return false;
}

/* A same-named member of another class is more likely a sibling than a former name, so it only
 * counts towards a rule. Its samples are not read, or the module would depend on them. */
static bool check_former_name(struct rename_search *search, uint32_t function_index, uint64_t guid)
{
    struct tp_span name = get_function(search, function_index)->name;
    struct tp_span former_name = tp_lookup_get_name(search->run->lookup, guid);
    if (tp_name_hash_base_name(name).scoped_hash !=
            tp_name_hash_base_name(former_name).scoped_hash &&
        is_class_member(search, name)) {
        tp_identifier_rules_add_member_pair(search->rules, function_index, guid);
        return false;
    }
    const struct tp_record *record = tp_lookup_get_record(search->run->lookup, guid);
    return record && record->self_samples >= TP_MIN_RENAME_CANDIDATE_SAMPLES;
}

static void search_similar_names(struct rename_search *search, uint32_t function_index)
{
    struct tp_span name = get_function(search, function_index)->name;
    if (!has_prefix(name, "_Z") || may_have_siblings(search, function_index))
        return;
    struct tp_guid_list similar = tp_lookup_find_similar(search->run->lookup, name);
    if (!similar.count || !may_have_new_name(search, function_index))
        return;
    for (uint32_t i = 0; i < similar.count; i++)
        if (is_unassigned(search, similar.guids[i]) &&
            (search->run->baseline || check_former_name(search, function_index, similar.guids[i])))
            add_candidate(search, function_index, similar.guids[i], TP_CANDIDATE_SIMILAR_NAME);
}

/* Returns the GUID of the record of `entry`, or 0 if it has none or that is assigned. */
static uint64_t find_unassigned_record(struct rename_search *search,
                                       const struct tp_baseline_entry *entry)
{
    struct tp_binding binding = tp_lookup_resolve_name(search->run->lookup, entry->name);
    bool is_bound = binding.kind == TP_BINDING_EXACT || binding.kind == TP_BINDING_CANONICAL;
    return is_bound && is_unassigned(search, binding.function_id.guid) ? binding.function_id.guid
                                                                       : 0;
}

/* Searches all modules of the baseline, and so finds a function that has moved to another file. */
static void search_same_structure(struct rename_search *search, uint32_t function_index)
{
    if (!search->run->baseline || !may_have_new_name(search, function_index))
        return;
    struct tp_baseline_entries entries =
        tp_baseline_find(search->run->baseline, TP_BASELINE_STRUCTURE,
                         tp_fingerprint_structure(get_body(search, function_index)),
                         tp_match_params.rename.max_same_structure_count);
    for (uint32_t e = 0; e < entries.count; e++) {
        const struct tp_baseline_entry *entry = entries.items[e];
        uint64_t guid = find_unassigned_record(search, entry);
        bool was_in_module = entry->module_hash == tp_baseline_hash_module(search->run->summary);
        if (guid)
            tp_rename_assignment_add_candidate(&search->assignment, function_index, guid, entry,
                                               was_in_module ? TP_CANDIDATE_REMOVED_NAME
                                                             : TP_CANDIDATE_SAME_STRUCTURE);
    }
}

static void search_by_similarity(struct rename_search *search, uint32_t function_index)
{
    search_similar_names(search, function_index);
    search_same_structure(search, function_index);
}

static void collect_removed_functions(struct rename_search *search)
{
    struct tp_baseline_entries entries =
        tp_baseline_find(search->run->baseline, TP_BASELINE_MODULE,
                         tp_baseline_hash_module(search->run->summary), MAX_MODULE_ENTRIES);
    for (uint32_t e = 0; e < entries.count; e++) {
        struct orphan_record orphan = {find_unassigned_record(search, entries.items[e]),
                                       entries.items[e]};
        if (orphan.guid)
            *TP_PUSH(search->state->arena, search->orphans, search->orphan_count) = orphan;
    }
}

/* These are mostly targets of indirect calls, which no call site can pair with a function. */
static void collect_unassigned_targets(struct rename_search *search)
{
    struct tp_map seen = {.arena = search->state->arena};
    for (uint32_t f = 0; f < search->state->function_count; f++) {
        const struct tp_function_alignment *alignment = search->state->functions[f].alignment;
        for (uint32_t i = 0; alignment && i < alignment->profile.count; i++) {
            const struct tp_profile_location *item = &alignment->profile.items[i];
            for (uint32_t c = 0; c < item->callee_count; c++) {
                uint64_t guid = item->callees[c].guid;
                uint32_t *last_caller = tp_map_get_or_insert(&seen, guid);
                if (*last_caller == TP_NONE && is_unassigned(search, guid))
                    *TP_PUSH(seen.arena, search->orphans, search->orphan_count) =
                        (struct orphan_record){guid, nullptr};
                *last_caller = f;
            }
        }
    }
}

static bool has_similar_size(const struct tp_baseline_entry *entry, uint64_t site_count)
{
    return entry->location_count <= tp_match_params.rename.max_size_ratio * site_count &&
           site_count <= tp_match_params.rename.max_growth_ratio * (uint64_t)entry->location_count;
}

static void search_orphan_records(struct rename_search *search, uint32_t function_index)
{
    uint32_t flags = get_function(search, function_index)->flags;
    bool is_local_callback = (flags & TP_FUNCTION_ADDRESS_TAKEN) && (flags & TP_FUNCTION_LOCAL);
    if (!(search->run->baseline || (search->state->has_proven_change && is_local_callback)) ||
        !may_have_new_name(search, function_index))
        return;
    if (!search->has_collected_orphans)
        (search->run->baseline ? collect_removed_functions : collect_unassigned_targets)(search);
    search->has_collected_orphans = true;
    for (uint32_t i = 0; i < search->orphan_count && has_comparisons_left(search); i++) {
        const struct tp_baseline_entry *entry = search->orphans[i].baseline_entry;
        search->comparison_count++;
        if (!entry || has_similar_size(entry, get_body(search, function_index)->nsites))
            tp_rename_assignment_add_candidate(
                &search->assignment, function_index, search->orphans[i].guid, entry,
                entry ? TP_CANDIDATE_REMOVED_NAME : TP_CANDIDATE_INDIRECT_TARGET);
    }
}

/* A same-named member of another class has the same callees by design. If the profile has only
 * hashed names, the record may be such a sibling of any C++ function. */
static bool may_be_sibling_record(struct rename_search *search, uint32_t function_index,
                                  uint64_t guid)
{
    const struct tp_record *record = tp_lookup_get_record(search->run->lookup, guid);
    struct tp_span name = get_function(search, function_index)->name;
    return !record ||
           (has_prefix(name, "_Z") &&
            (!record->name.size || tp_name_hash_base_name(name).unqualified_hash ==
                                       tp_name_hash_base_name(record->name).unqualified_hash));
}

/* Adds the profiled callers of `callee_index` as candidates. In a module with no other change, only
 * a callee that the module alone defines counts, because a sibling elsewhere would call its own. */
static void search_callers_of(struct rename_search *search, uint32_t function_index,
                              uint32_t callee_index)
{
    struct tp_run *run = search->run;
    const struct tp_function *callee = get_function(search, callee_index);
    bool is_only_definition =
        (callee->flags & (TP_FUNCTION_DEFINED | TP_FUNCTION_WEAK_FOR_LINKER)) ==
            TP_FUNCTION_DEFINED &&
        !tp_function_is_header_copy(run->summary, callee);
    enum tp_candidate_source source = TP_CANDIDATE_CALLEE_IN_UNCHANGED_MODULE;
    if (search->state->has_likely_change)
        source = is_only_definition && (callee->flags & TP_FUNCTION_LOCAL)
                     ? TP_CANDIDATE_LOCAL_CALLEE
                     : TP_CANDIDATE_COMMON_CALLEE;
    else if (!is_only_definition || !callee->match->total_samples)
        return;
    struct tp_guid_list callers = tp_lookup_find_callers(
        run->lookup, tp_name_binding_ensure_match(run, callee_index)->record.canonical_guid);
    for (uint32_t c = 0; c < callers.count; c++)
        if (is_unassigned(search, callers.guids[c]) &&
            (source == TP_CANDIDATE_LOCAL_CALLEE ||
             !may_be_sibling_record(search, function_index, callers.guids[c])))
            add_candidate(search, function_index, callers.guids[c], source);
}

static bool may_be_only_change(const struct rename_search *search, uint32_t function_index)
{
    return search->has_samples &&
           get_body(search, function_index)->nsites >=
               tp_match_params.rename.min_sites_without_change &&
           tp_span_equals(get_function(search, function_index)->file, search->run->summary->module);
}

/* Finds the former name of a function that only other modules call, through its callees. */
static void search_by_callees(struct rename_search *search, uint32_t function_index)
{
    const struct tp_body *body = get_body(search, function_index);
    bool is_callback =
        (get_function(search, function_index)->flags &
         (TP_FUNCTION_ADDRESS_TAKEN | TP_FUNCTION_IMPORTED)) == TP_FUNCTION_ADDRESS_TAKEN;
    if ((!search->state->has_likely_change && !may_be_only_change(search, function_index)) ||
        (!is_callback && may_have_siblings(search, function_index)) ||
        !may_have_new_name(search, function_index))
        return;
    for (uint32_t s = 0; s < body->nsites; s++)
        if (body->sites[s].kind == TP_SITE_CALL && !body->sites[s].frame)
            search_callers_of(search, function_index, body->sites[s].callee);
    for (uint32_t f = 1; f < body->nframes; f++)
        if (!body->frames[f].parent)
            search_callers_of(search, function_index, body->frames[f].function);
}

static void search_by_rules(struct rename_search *search, uint32_t function_index)
{
    struct tp_guid_list records = tp_identifier_rules_find_records(search->rules, function_index);
    for (uint32_t i = 0; i < records.count && may_have_new_name(search, function_index); i++)
        add_candidate(search, function_index, records.guids[i], TP_CANDIDATE_RULE);
}

/* Unlike the other searches, this also covers declarations. */
static void apply_new_rules(struct rename_search *search)
{
    while (tp_identifier_rules_infer(search->rules)) {
        for (uint32_t f = 0; f < search->state->function_count; f++)
            if (needs_record(search, f))
                search_by_rules(search, f);
        assign_records_transitively(search);
    }
}

static void run_search_pass(struct rename_search *search,
                            void (*search_function)(struct rename_search *, uint32_t))
{
    for (uint32_t f = 0; f < search->state->function_count; f++)
        if ((get_function(search, f)->flags & TP_FUNCTION_DEFINED) && needs_record(search, f))
            search_function(search, f);
    assign_records_transitively(search);
    apply_new_rules(search);
}

bool tp_rename_candidates_search(struct tp_stale_state *state)
{
    struct rename_search search = {
        .run = state->run, .state = state, .assignment = tp_rename_assignment_create(state)};
    search.rules = tp_identifier_rules_create(&search.assignment);
    for (uint32_t f = 0; f < state->function_count; f++) {
        const struct tp_match *match = get_function(&search, f)->match;
        search.has_samples |= match && match->total_samples;
        search_call_sites(&search, state->functions[f].alignment);
    }
    assign_records_transitively(&search);
    apply_new_rules(&search);
    run_search_pass(&search, search_by_similarity);
    run_search_pass(&search, search_orphan_records);
    state->has_likely_change |= search.assignment.renamed_count > 0;
    if (!state->run->baseline)
        run_search_pass(&search, search_by_callees);
    tp_rename_assignment_finish(&search.assignment);
    return search.assignment.renamed_count;
}
