#include "summary/match/name_binding.h"

#include "io/base/hash.h"
#include "io/index/mangling.h"
#include "io/index/suffix.h"
#include "summary/match/matcher_cache.h"
#include "summary/match/version_rules.h"
#include "summary/model/name_filter.h"

/* The name of a local class includes that of its function, so several offsets are tried. */
constexpr size_t MAX_STRUCTOR_ATTEMPTS = 4;

static bool has_record(enum tp_binding_kind kind)
{
    return kind != TP_BINDING_ABSENT && kind != TP_BINDING_AMBIGUOUS;
}

static uint32_t get_all_flags(const struct tp_function *function)
{
    return function->flags | function->pre_codegen_flags;
}

static void unbind_match(struct tp_match *match, enum tp_match_state state)
{
    *match = tp_match_create_unbound(match->name_guid, state);
}

void tp_name_binding_apply_exclusion(struct tp_run *run, struct tp_function *function)
{
    uint32_t flags = get_all_flags(function);
    if ((flags & (TP_FUNCTION_DEFINED | TP_FUNCTION_PROFILED)) == TP_FUNCTION_DEFINED ||
        !tp_options_allow_function(&run->summary->options, &tp_matcher_ensure(run)->name_filter,
                                   tp_name_strip_link_suffixes(function->name))) {
        function->match->state = TP_MATCH_EXCLUDED;
        function->match->applied_samples = 0;
    }
}

/* Also marks `match` if only a version rule finds the record. */
static struct tp_binding resolve_name(struct tp_run *run, struct tp_span name,
                                      struct tp_match *match)
{
    struct tp_binding binding = tp_lookup_resolve_name(run->lookup, name);
    if (binding.kind != TP_BINDING_ABSENT)
        return binding;
    struct tp_binding by_rule = tp_version_rules_resolve_name(run, name);
    if (!has_record(by_rule.kind))
        return (struct tp_binding){by_rule.kind, binding.function_id};
    match->claim.kind = TP_CLAIM_RULE;
    return by_rule;
}

/* The complete-object and base-object variants of a constructor or destructor are usually aliases.
 * Callers then name one variant, and the profile the other. */
static struct tp_binding bind_other_structor(struct tp_run *run, struct tp_span name,
                                             struct tp_match *match, struct tp_binding fallback)
{
    size_t attempt_count = 0;
    for (size_t offset = 0; offset < name.size && attempt_count < MAX_STRUCTOR_ATTEMPTS; offset++) {
        if (!tp_name_has_structor_at(name, offset))
            continue;
        char *variant = TP_COPY(run->arena, char, name.data, name.size);
        variant[offset + 1] = variant[offset + 1] == '1' ? '2' : '1';
        struct tp_binding binding = resolve_name(run, (struct tp_span){variant, name.size}, match);
        if (binding.kind == TP_BINDING_EXACT || match->claim.kind == TP_CLAIM_RULE)
            return binding;
        attempt_count++;
    }
    return fallback;
}

static void apply_binding(struct tp_match *match, struct tp_binding binding)
{
    match->record = binding.function_id;
    if (has_record(binding.kind)) {
        match->state = TP_MATCH_FRESH;
        match->confidence_percent = 100;
        match->renamed = binding.kind == TP_BINDING_UNIQ || match->claim.kind == TP_CLAIM_RULE;
    } else if (binding.kind == TP_BINDING_AMBIGUOUS) {
        unbind_match(match, TP_MATCH_AMBIGUOUS);
    }
}

/* Sets `function->match` without decoding the record. */
static enum tp_binding_kind bind_function(struct tp_run *run, struct tp_function *function)
{
    struct tp_span name = tp_name_strip_link_suffixes(function->name);
    struct tp_match *match = function->match = TP_NEW(run->arena, struct tp_match, 1);
    struct tp_binding binding = resolve_name(run, name, match);
    match->name_guid = binding.kind == TP_BINDING_EXACT || binding.kind == TP_BINDING_ABSENT
                           ? binding.function_id.guid
                           : tp_guid_compute(name);
    if (binding.kind == TP_BINDING_ABSENT && !(get_all_flags(function) & TP_FUNCTION_DEFINED))
        binding = bind_other_structor(run, name, match, binding);
    apply_binding(match, binding);
    return binding.kind;
}

/* Fills in the record's digest and samples if the function is defined, and the final state. */
static void complete_match(struct tp_run *run, struct tp_function *function)
{
    struct tp_match *match = function->match;
    uint32_t flags = get_all_flags(function);
    if (match->state == TP_MATCH_FRESH && (flags & TP_FUNCTION_DEFINED)) {
        const struct tp_record *record = tp_lookup_get_record(run->lookup, match->record.guid);
        if (!record) {
            match->state = TP_MATCH_NONE;
            return;
        }
        match->record_digest = record->digest;
        match->total_samples = record->self_samples;
        /* A pseudo-probe has a location even without debug information. */
        if ((flags & TP_FUNCTION_DEBUG_INFO) || (run->summary->uses_probes && function->checksum))
            match->applied_samples = record->self_samples;
        else
            match->state = TP_MATCH_NO_DEBUG_INFO;
    }
    tp_name_binding_apply_exclusion(run, function);
}

/* `kinds` holds each function's enum tp_binding_kind, in which a lower value is a closer name. */
static void assign_record(struct tp_run *run, uint32_t function_index, const uint8_t *kinds)
{
    struct tp_function **functions = run->summary->functions;
    uint32_t *owner = tp_map_get_or_insert(&tp_matcher_ensure(run)->definition_by_record,
                                           functions[function_index]->match->record.guid);
    if (*owner != TP_NONE && kinds[*owner] <= kinds[function_index])
        unbind_match(functions[function_index]->match, TP_MATCH_AMBIGUOUS);
    if (*owner != TP_NONE && kinds[*owner] >= kinds[function_index])
        unbind_match(functions[*owner]->match, TP_MATCH_AMBIGUOUS);
    if (*owner == TP_NONE || kinds[*owner] > kinds[function_index])
        *owner = function_index;
}

static struct tp_span get_uniq_suffix(struct tp_span name)
{
    return tp_token_scanner_create(name).uniq_suffix;
}

static bool has_uniq_suffix(const struct tp_function *function)
{
    return get_uniq_suffix(function->name).size;
}

static bool depends_on_uniq_suffix(const struct tp_summary *summary, const uint8_t *kinds)
{
    return memchr(kinds, TP_BINDING_UNIQ, summary->function_count) ||
           memchr(kinds, TP_BINDING_AMBIGUOUS, summary->function_count);
}

/* All `.__uniq.` suffixes of a module are equal. If the profile has that suffix, a record with a
 * different one belongs to a same-named function in another module. */
static bool is_uniq_suffix_unchanged(const struct tp_summary *summary, const uint8_t *kinds)
{
    if (!depends_on_uniq_suffix(summary, kinds))
        return false;
    for (uint32_t f = 0; f < summary->function_count; f++)
        if ((kinds[f] == TP_BINDING_EXACT || kinds[f] == TP_BINDING_CANONICAL) &&
            !summary->functions[f]->match->renamed && has_uniq_suffix(summary->functions[f]))
            return true;
    return false;
}

/* The `.__uniq.` suffix of the function's record, if both have one. */
static struct tp_span get_profiled_suffix(struct tp_run *run, uint32_t function_index,
                                          const uint8_t *kinds)
{
    const struct tp_function *function = run->summary->functions[function_index];
    return has_record(kinds[function_index]) && has_uniq_suffix(function)
               ? get_uniq_suffix(tp_lookup_get_name(run->lookup, function->match->record.guid))
               : (struct tp_span){};
}

/* Returns the suffix of more than half of the records that were bound, or else an empty span. The
 * first pass is the Boyer-Moore majority vote. */
static struct tp_span infer_profiled_suffix(struct tp_run *run, const uint8_t *kinds)
{
    struct tp_span leader = {};
    int64_t margin = 0;
    for (int pass = 0; pass < 2; pass++) {
        margin = 0;
        for (uint32_t f = 0; f < run->summary->function_count; f++) {
            struct tp_span suffix = get_profiled_suffix(run, f, kinds);
            if (suffix.size && !pass && !margin)
                leader = suffix;
            if (suffix.size)
                margin += tp_span_equals(suffix, leader) ? 1 : -1;
        }
    }
    return margin > 0 ? leader : (struct tp_span){};
}

/* Binds `function` to the record that has `suffix`, or to none. */
static enum tp_binding_kind bind_with_suffix(struct tp_run *run, struct tp_function *function,
                                             struct tp_span suffix)
{
    struct tp_span name = tp_span_from_string(tp_arena_printf(
        run->arena, "%.*s%.*s", TP_SPAN_ARGS(tp_token_scanner_create(function->name).name),
        TP_SPAN_ARGS(suffix)));
    struct tp_match *match = function->match;
    unbind_match(match, TP_MATCH_NONE);
    struct tp_binding binding = resolve_name(run, name, match);
    if ((binding.kind != TP_BINDING_EXACT && binding.kind != TP_BINDING_CANONICAL) ||
        !tp_span_equals(get_uniq_suffix(tp_lookup_get_name(run->lookup, binding.function_id.guid)),
                        suffix)) {
        unbind_match(match, TP_MATCH_NONE);
        return TP_BINDING_ABSENT;
    }
    apply_binding(match, (struct tp_binding){TP_BINDING_UNIQ, binding.function_id});
    return TP_BINDING_UNIQ;
}

/* A module that is compiled through another path has another suffix. Its former suffix decides
 * among same-named records, and shows which records belong to other modules. */
static void rebind_with_profiled_suffix(struct tp_run *run, uint8_t *kinds)
{
    struct tp_span suffix = infer_profiled_suffix(run, kinds);
    for (uint32_t f = 0; suffix.size && f < run->summary->function_count; f++) {
        struct tp_function *function = run->summary->functions[f];
        if (kinds[f] != TP_BINDING_ABSENT && has_uniq_suffix(function) &&
            !tp_span_equals(get_profiled_suffix(run, f, kinds), suffix))
            kinds[f] = (uint8_t)bind_with_suffix(run, function, suffix);
    }
}

void tp_name_binding_bind_definitions(struct tp_run *run)
{
    struct tp_function **functions = run->summary->functions;
    uint32_t function_count = run->summary->function_count;
    uint8_t *kinds = TP_NEW(run->arena, uint8_t, function_count);
    run->matcher = nullptr;
    for (uint32_t f = 0; f < function_count; f++)
        if ((functions[f]->flags & TP_FUNCTION_DEFINED) && !functions[f]->match)
            kinds[f] = (uint8_t)bind_function(run, functions[f]);
    bool same_suffix = is_uniq_suffix_unchanged(run->summary, kinds);
    if (!same_suffix && depends_on_uniq_suffix(run->summary, kinds))
        rebind_with_profiled_suffix(run, kinds);
    for (uint32_t f = 0; f < function_count; f++) {
        if (same_suffix && kinds[f] >= TP_BINDING_UNIQ && has_uniq_suffix(functions[f]))
            unbind_match(functions[f]->match, TP_MATCH_NONE);
        else if (has_record(kinds[f]))
            assign_record(run, f, kinds);
    }
    for (uint32_t f = 0; f < function_count; f++)
        if (functions[f]->flags & TP_FUNCTION_DEFINED)
            complete_match(run, functions[f]);
}

/* Only tp_name_binding_bind_definitions() can tell a changed `.__uniq.` suffix from a same-named
 * function in another module. But a declaration gets no samples from its match. It needs one to be
 * recognized as a call target, which is safe unless the profile has its current suffix. */
static bool may_bind_other_suffix(struct tp_run *run, const struct tp_function *function)
{
    const struct tp_token suffix = {TP_TOKEN_UNIQ_SUFFIX, get_uniq_suffix(function->name), {}};
    return function->flags == TP_FUNCTION_CALLABLE && suffix.text.size &&
           !tp_lookup_has_version(run->lookup, tp_token_compute_hash(suffix));
}

const struct tp_match *tp_name_binding_ensure_match(struct tp_run *run, uint32_t function_index)
{
    struct tp_function *function = run->summary->functions[function_index];
    if (function->match)
        return function->match;
    enum tp_binding_kind kind = bind_function(run, function);
    if (kind == TP_BINDING_UNIQ && !may_bind_other_suffix(run, function))
        unbind_match(function->match, TP_MATCH_NONE);
    else if (kind == TP_BINDING_CANONICAL &&
             tp_map_get(&tp_matcher_ensure(run)->definition_by_record,
                        function->match->record.guid) != TP_NONE)
        unbind_match(function->match, TP_MATCH_AMBIGUOUS);
    complete_match(run, function);
    return function->match;
}
