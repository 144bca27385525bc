/* The main evidence is the profile's call graph. Only its own module can call a static function
 * whose address is not taken, so the calls in that module's records show which share of the
 * record's entries is this function's. */
#include "summary/match/record_claims.h"

#include "io/base/map.h"
#include "summary/match/match_params.h"
#include "summary/match/staleness.h"

struct call_edge {
    uint32_t callee;
    uint64_t count;
    const struct tp_node *context; /* the callee's inlined instance at this call, or NULL */
    bool may_be_context;           /* `context` is set, or the index may have flattened one */
};

struct claimant {
    const struct tp_record *record; /* NULL unless it is a definition with a record */
    uint32_t edge_count;
    struct call_edge *edges; /* the profiled calls from it to other definitions */
    uint64_t entry_count;    /* of the record, without direct recursion */
    /* These cover only the callers that have no doubtful claim themselves. */
    uint32_t caller_count, context_count;
    uint64_t call_count;
    const struct tp_node *heaviest_context;
    bool has_doubtful_caller;
};

struct claim_graph {
    struct tp_run *run;
    struct tp_arena *arena;
    struct claimant *claimants;     /* per function */
    struct tp_map function_by_guid; /* of its record */
    struct tp_map function_by_canonical_guid;
};

static bool is_doubtful(enum tp_claim_kind kind)
{
    return kind == TP_CLAIM_SIMILARITY || kind == TP_CLAIM_MINORITY;
}

static void add_edge(struct claim_graph *graph, uint32_t caller, struct call_edge edge)
{
    struct claimant *source = &graph->claimants[caller];
    if (edge.callee == caller) {
        source->entry_count = tp_count_subtract(source->entry_count, edge.count);
        return;
    }
    struct claimant *target = &graph->claimants[edge.callee];
    *TP_PUSH(graph->arena, source->edges, source->edge_count) = edge;
    target->caller_count++;
    target->context_count += edge.may_be_context;
    target->call_count = tp_count_add(target->call_count, edge.count);
    if (edge.context &&
        (!target->heaviest_context || edge.context->total > target->heaviest_context->total))
        target->heaviest_context = edge.context;
}

/* Returns the definition that `id` names, unless it was renamed; see add_renamed_callees(). */
static uint32_t find_callee(const struct claim_graph *graph, struct tp_function_id id)
{
    return tp_map_get(&graph->function_by_canonical_guid, id.canonical_guid);
}

static void add_node_edges(struct claim_graph *graph, uint32_t caller, const struct tp_node *node)
{
    bool is_flattened = node == graph->claimants[caller].record->inlined_profile;
    for (uint32_t s = 0; s < node->sample_count; s++) {
        for (uint32_t t = 0; t < node->samples[s].target_count; t++) {
            const struct tp_target *target = &node->samples[s].targets[t];
            uint32_t callee = find_callee(graph, target->callee);
            if (callee != TP_NONE)
                add_edge(graph, caller,
                         (struct call_edge){callee, target->count, nullptr,
                                            is_flattened &&
                                                graph->claimants[callee].record->inlined_profile});
        }
    }
    for (uint32_t c = 0; c < node->child_count; c++) {
        const struct tp_node *child = &node->children[c];
        uint32_t callee = find_callee(graph, child->function);
        if (callee != TP_NONE)
            add_edge(graph, caller, (struct call_edge){callee, child->entry_count, child, true});
    }
}

/* Only an aligned direct call supports a rename. An indirect one may reach another module. */
static void add_renamed_callees(struct claim_graph *graph, uint32_t caller)
{
    const struct tp_match *match = graph->run->summary->functions[caller]->match;
    for (uint32_t m = 0; m < match->mapping_count; m++) {
        uint32_t callee =
            tp_map_get(&graph->function_by_guid, match->mappings[m].profiled_callee_guid);
        if (callee != TP_NONE)
            add_edge(graph, caller, (struct call_edge){.callee = callee});
    }
}

static uint64_t get_entry_count(const struct tp_node *node)
{
    return node ? node->entry_count : 0;
}

static void add_claimant(struct claim_graph *graph, uint32_t function_index)
{
    const struct tp_function *function = graph->run->summary->functions[function_index];
    if (!(function->flags & TP_FUNCTION_DEFINED) || !function->match->record_digest)
        return;
    struct tp_function_id id = function->match->record;
    const struct tp_record *record = tp_lookup_get_record(graph->run->lookup, id.guid);
    graph->claimants[function_index] =
        (struct claimant){.record = record,
                          .entry_count = tp_count_add(get_entry_count(record->base_profile),
                                                      get_entry_count(record->inlined_profile))};
    *tp_map_get_or_insert(&graph->function_by_guid, id.guid) = function_index;
    if (!function->match->renamed || tp_function_has_only_local_calls(function->flags))
        *tp_map_get_or_insert(&graph->function_by_canonical_guid, id.canonical_guid) =
            function_index;
}

static void build_graph(struct claim_graph *graph)
{
    uint32_t function_count = graph->run->summary->function_count;
    graph->claimants = TP_NEW(graph->arena, struct claimant, function_count);
    for (uint32_t f = 0; f < function_count; f++)
        add_claimant(graph, f);
    for (uint32_t f = 0; f < function_count; f++) {
        const struct tp_record *record = graph->claimants[f].record;
        if (!record)
            continue;
        if (record->base_profile)
            add_node_edges(graph, f, record->base_profile);
        if (record->inlined_profile)
            add_node_edges(graph, f, record->inlined_profile);
        add_renamed_callees(graph, f);
    }
}

static bool has_call_share(const struct claimant *claimant, double min_share)
{
    return claimant->call_count &&
           (double)claimant->call_count >= min_share * (double)claimant->entry_count;
}

/* Splits the record's profiled callers into those of this module and those of others. */
static struct tp_record_claim find_callers(struct claim_graph *graph, const struct tp_match *match)
{
    struct tp_guid_list callers =
        tp_lookup_find_callers(graph->run->lookup, match->record.canonical_guid);
    struct tp_record_claim claim = {};
    for (uint32_t c = 0; c < callers.count; c++) {
        uint64_t guid = callers.guids[c];
        if (tp_map_get(&graph->function_by_guid, guid) == TP_NONE) {
            if (claim.foreign_caller_count < TP_MAX_FOREIGN_CALLERS)
                claim.foreign_callers[claim.foreign_caller_count++] = guid;
        } else if (!claim.local_caller && guid != match->record.guid) {
            claim.local_caller = guid;
        }
    }
    return claim;
}

/* A static function from a header is the same code in every module, so its copies do not compete.
 */
static bool is_unique_static(const struct tp_summary *summary, const struct tp_function *function)
{
    return (function->flags & TP_FUNCTION_LOCAL) &&
           (!function->file.size || tp_span_equals(function->file, summary->module));
}

/* Inline functions are the same code everywhere, and no static function has a mangled external
 * name.
 */
static bool may_share_name(const struct tp_function *function)
{
    bool is_mangled = function->name.size > 2 && memcmp(function->name.data, "_Z", 2) == 0;
    return (function->flags & TP_FUNCTION_LOCAL) ||
           !(is_mangled || (function->flags & TP_FUNCTION_WEAK_FOR_LINKER));
}

static struct tp_staleness measure_unmapped(struct claim_graph *graph, uint32_t function_index,
                                            const struct tp_record *record)
{
    struct tp_function *function = graph->run->summary->functions[function_index];
    struct tp_profile_locations profile = tp_profile_locations_collect(graph->arena, record);
    if (profile.checksum && profile.checksum != function->checksum)
        return (struct tp_staleness){.mismatch_count = 1};
    struct tp_match *match = function->match, unmapped = *match;
    unmapped.mapping_count = 0;
    function->match = &unmapped;
    struct tp_staleness staleness =
        tp_staleness_measure(graph->arena, graph->run, function_index, profile);
    function->match = match;
    return staleness;
}

/* The locations of a same-named function make a fresh record seem stale. The function is unchanged
 * if its own inlined context fits, or if most of the calls and of the samples are its own. */
static void restore_shared_record(struct claim_graph *graph, uint32_t function_index)
{
    const struct claimant *claimant = &graph->claimants[function_index];
    struct tp_match *match = graph->run->summary->functions[function_index]->match;
    const double majority = tp_match_params.claims.majority_share;
    if (!claimant->call_count || has_call_share(claimant, tp_match_params.claims.exclusive_share) ||
        !find_callers(graph, match).foreign_caller_count)
        return;
    double fraction = measure_unmapped(graph, function_index, claimant->record).applied_fraction;
    bool is_unchanged =
        claimant->heaviest_context
            ? !measure_unmapped(graph, function_index,
                                &(struct tp_record){.inlined_profile = claimant->heaviest_context})
                   .mismatch_count
            : match->state == TP_MATCH_DROPPED && has_call_share(claimant, majority) &&
                  fraction >= majority;
    if (!is_unchanged)
        return;
    match->state = TP_MATCH_FRESH;
    match->confidence_percent = 100;
    match->mapping_count = 0;
    match->applied_samples = tp_count_round(fraction * (double)match->total_samples);
}

static struct tp_record_claim rate_private_function(struct claim_graph *graph,
                                                    uint32_t function_index,
                                                    enum tp_claim_kind fallback)
{
    const struct claimant *claimant = &graph->claimants[function_index];
    if (has_call_share(claimant, tp_match_params.claims.majority_share))
        return (struct tp_record_claim){.kind = TP_CLAIM_CALLED};
    if (claimant->context_count) /* its inlined instances are its own, whoever has the rest */
        return (struct tp_record_claim){.kind = TP_CLAIM_CERTAIN};
    struct tp_record_claim claim =
        find_callers(graph, graph->run->summary->functions[function_index]->match);
    claim.kind = TP_CLAIM_MINORITY;
    return claim.foreign_caller_count || claimant->has_doubtful_caller
               ? claim
               : (struct tp_record_claim){.kind = fallback};
}

/* `module_ran` is whether a definition with external linkage has a record. */
static struct tp_record_claim rate_claim(struct claim_graph *graph, uint32_t function_index,
                                         bool module_ran)
{
    const struct tp_summary *summary = graph->run->summary;
    const struct tp_function *function = summary->functions[function_index];
    if (function->match->renamed)
        return (struct tp_record_claim){.kind = graph->claimants[function_index].caller_count
                                                    ? TP_CLAIM_CERTAIN
                                                    : TP_CLAIM_SIMILARITY};
    if (!may_share_name(function))
        return (struct tp_record_claim){.kind = TP_CLAIM_CERTAIN};
    bool is_local = function->flags & TP_FUNCTION_LOCAL;
    if (is_local && !is_unique_static(summary, function))
        return (struct tp_record_claim){.kind = TP_CLAIM_NAME};
    enum tp_claim_kind kind = function->match->state == TP_MATCH_FRESH && (module_ran || !is_local)
                                  ? TP_CLAIM_NAME
                                  : TP_CLAIM_WEAK_NAME;
    return tp_function_has_only_local_calls(function->flags)
               ? rate_private_function(graph, function_index, kind)
               : (struct tp_record_claim){.kind = kind};
}

/* Rates one function. If its claim becomes doubtful, appends it to `doubtful`. */
static void update_claim(struct claim_graph *graph, uint32_t function_index, bool module_ran,
                         uint32_t *doubtful, uint32_t *doubtful_count)
{
    struct tp_match *match = graph->run->summary->functions[function_index]->match;
    bool is_used = tp_match_is_usable(match) || match->state == TP_MATCH_NO_DEBUG_INFO ||
                   match->state == TP_MATCH_EXCLUDED;
    if (!is_used || is_doubtful(match->claim.kind) || match->claim.kind == TP_CLAIM_RULE)
        return;
    match->claim = rate_claim(graph, function_index, module_ran);
    if (is_doubtful(match->claim.kind))
        doubtful[(*doubtful_count)++] = function_index;
}

/* The calls in a record that may be another module's are no evidence for this module's callees. */
static void rate_claims(struct claim_graph *graph, bool module_ran)
{
    uint32_t function_count = graph->run->summary->function_count, doubtful_count = 0;
    uint32_t *doubtful = TP_NEW(graph->arena, uint32_t, function_count);
    for (uint32_t f = 0; f < function_count; f++)
        if (graph->claimants[f].record)
            update_claim(graph, f, module_ran, doubtful, &doubtful_count);
    for (uint32_t d = 0; d < doubtful_count; d++) {
        const struct claimant *caller = &graph->claimants[doubtful[d]];
        for (uint32_t e = 0; e < caller->edge_count; e++) {
            const struct call_edge *edge = &caller->edges[e];
            struct claimant *callee = &graph->claimants[edge->callee];
            callee->caller_count--;
            callee->context_count -= edge->may_be_context;
            callee->call_count = tp_count_subtract(callee->call_count, edge->count);
            callee->has_doubtful_caller = true;
            update_claim(graph, edge->callee, module_ran, doubtful, &doubtful_count);
        }
    }
}

void tp_record_claims_rate(struct tp_run *run)
{
    struct tp_arena *arena = tp_arena_new_child(run->arena);
    struct claim_graph graph = {run, arena, nullptr, {.arena = arena}, {.arena = arena}};
    build_graph(&graph);
    bool module_ran = false;
    for (uint32_t f = 0; f < run->summary->function_count; f++) {
        const struct tp_function *function = run->summary->functions[f];
        if (!graph.claimants[f].record)
            continue;
        module_ran |= !(function->flags &
                        (TP_FUNCTION_LOCAL | TP_FUNCTION_WEAK_FOR_LINKER | TP_FUNCTION_IMPORTED));
        uint8_t state = function->match->state;
        if ((state == TP_MATCH_DROPPED || state == TP_MATCH_MOVED) && !function->match->renamed &&
            tp_function_has_only_local_calls(function->flags))
            restore_shared_record(&graph, f);
    }
    rate_claims(&graph, module_ran);
    tp_arena_free(arena);
}
