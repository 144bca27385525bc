#include "summary/match/match_resolver.h"

#include "io/base/hash.h"
#include "io/index/suffix.h"
#include "summary/match/claim_markers.h"
#include "summary/match/matcher_cache.h"
#include "summary/match/module_matcher.h"
#include "summary/match/name_binding.h"
#include "summary/match/profile_locations.h"

/* Searches the prelink matches in the metadata of `function`. */
static const struct tp_match *find_attached_match(const struct tp_summary *summary,
                                                  const struct tp_function *function,
                                                  uint64_t name_guid)
{
    for (uint32_t i = 0; i < function->prelink_match_count; i++) {
        const struct tp_match *match =
            &summary->prelink_matches[function->prelink_match_indexes[i]];
        if (match->name_guid == name_guid)
            return match;
    }
    return nullptr;
}

/* Searches the prelink matches of the whole module. */
static const struct tp_match *find_first_match(struct tp_run *run, uint64_t name_guid)
{
    struct tp_matcher *matcher = tp_matcher_ensure(run);
    const struct tp_summary *summary = run->summary;
    while (matcher->indexed_prelink_match_count < summary->prelink_match_count) {
        uint32_t index = matcher->indexed_prelink_match_count++;
        uint32_t *first = tp_map_get_or_insert(&matcher->prelink_match_by_name,
                                               summary->prelink_matches[index].name_guid);
        *first = TP_MIN(*first, index);
    }
    uint32_t index = tp_map_get(&matcher->prelink_match_by_name, name_guid);
    return index == TP_NONE ? nullptr : &summary->prelink_matches[index];
}

/* The function's own metadata takes precedence over that of a same-named local function from
 * another module. A clone such as `f.specialized.1` has the metadata of its original. */
static const struct tp_match *find_prelink_match(struct tp_run *run,
                                                 const struct tp_function *function)
{
    if (!run->summary->prelink_match_count)
        return nullptr;
    struct tp_span name = tp_name_strip_link_suffixes(function->name);
    uint64_t name_guid = tp_guid_compute(name);
    const struct tp_match *match = find_attached_match(run->summary, function, name_guid);
    if (!match)
        match = find_first_match(run, name_guid);
    if (match || !function->prelink_match_count)
        return match;
    /* LLVM 19 splits coroutines in the compile, and their parts have records of their own. */
    if (tp_lookup_resolve_name(run->lookup, name).kind == TP_BINDING_EXACT)
        return nullptr;
    for (const char *dot; !match && name.size && (dot = memrchr(name.data, '.', name.size));) {
        name.size = (size_t)(dot - name.data);
        match = find_attached_match(run->summary, function, tp_guid_compute(name));
    }
    return match;
}

/* A record that was retained for a compile has the locations of the current one, and gave weights
 * that are still good priors. */
static bool has_record_changed(struct tp_run *run, const struct tp_match *prelink_match)
{
    if (!prelink_match->record_digest || prelink_match->state == TP_MATCH_EXCLUDED)
        return false;
    const struct tp_record *record = tp_lookup_get_record(run->lookup, prelink_match->record.guid);
    return !record || (record->digest != prelink_match->record_digest &&
                       !tp_lookup_is_prelink_digest(run->lookup, prelink_match->record_digest));
}

const struct tp_match *tp_match_rebind(struct tp_arena *arena, const struct tp_match *match,
                                       const struct tp_record *record)
{
    if (record->digest == match->record_digest)
        return match;
    struct tp_match *copy = TP_COPY(arena, struct tp_match, match, 1);
    copy->record_digest = record->digest;
    copy->total_samples = record->self_samples;
    copy->applied_samples =
        tp_count_round((double)record->self_samples * (double)match->applied_samples /
                       (double)TP_MAX(match->total_samples, 1));
    return copy;
}

/* Whether a record has changed since prelink, or a definition has gained one. */
static bool has_profile_changed(struct tp_run *run)
{
    const struct tp_summary *summary = run->summary;
    for (uint32_t i = 0; i < summary->prelink_match_count; i++)
        if (has_record_changed(run, &summary->prelink_matches[i]))
            return true;
    for (uint32_t f = 0; f < summary->function_count; f++) {
        const struct tp_function *function = summary->functions[f];
        if ((function->flags & (TP_FUNCTION_DEFINED | TP_FUNCTION_IMPORTED)) ==
                TP_FUNCTION_DEFINED &&
            !find_prelink_match(run, function) &&
            tp_name_binding_ensure_match(run, f)->record_digest)
            return true;
    }
    return false;
}

void tp_match_prepare_postlink(struct tp_run *run)
{
    if (!has_profile_changed(run) || !tp_run_get_prelink_summary(run))
        return;
    for (uint32_t f = 0; f < run->summary->function_count; f++)
        run->summary->functions[f]->match = nullptr;
    struct tp_summary *rematched = tp_summary_copy(run->arena, run->prelink);
    tp_match_module(
        &(struct tp_run){.arena = run->arena, .summary = rematched, .lookup = run->lookup});
    struct tp_matcher *matcher = tp_matcher_ensure(run);
    matcher->rematched = rematched;
    for (uint32_t f = 0; f < rematched->function_count; f++)
        if (rematched->functions[f]->flags & TP_FUNCTION_DEFINED)
            *tp_map_get_or_insert(&matcher->rematched_by_name,
                                  rematched->functions[f]->match->name_guid) = f;
}

/* Returns the result of tp_match_prepare_postlink(), or NULL for another module's function. */
static const struct tp_match *find_rematch(struct tp_run *run, const struct tp_function *function)
{
    const struct tp_matcher *matcher = tp_matcher_ensure(run);
    uint32_t index = tp_map_get(&matcher->rematched_by_name, function->match->name_guid);
    if (index == TP_NONE || (function->flags & TP_FUNCTION_IMPORTED))
        return nullptr;
    return matcher->rematched->functions[index]->match;
}

/* Whether `record` has more of the mappings' profiled locations than of their current ones. */
static bool do_mappings_fit(struct tp_arena *arena, const struct tp_match *match,
                            const struct tp_record *record)
{
    struct tp_profile_locations profile = tp_profile_locations_collect(arena, record);
    int64_t balance = match->renamed;
    for (uint32_t m = 0; m < match->mapping_count; m++) {
        const struct tp_location_mapping *mapping = &match->mappings[m];
        if (mapping->profiled_location != TP_NO_LOCATION)
            balance += (tp_profile_locations_find(profile, mapping->profiled_location) != nullptr) -
                       (tp_profile_locations_find(profile, mapping->location) != nullptr);
    }
    return balance > 0;
}

/* An imported function cannot be aligned again. Its new record is either of the current source, or
 * of the same build as its previous record. Returns the updated `prelink_match` in the second case,
 * and NULL in the first. */
static const struct tp_match *update_prelink_match(struct tp_run *run,
                                                   const struct tp_match *prelink_match,
                                                   const struct tp_match *name_match)
{
    if (prelink_match->state != TP_MATCH_MOVED ||
        (prelink_match->renamed && name_match->state != TP_MATCH_NONE))
        return nullptr;
    const struct tp_record *record = tp_lookup_get_record(run->lookup, prelink_match->record.guid);
    return record && do_mappings_fit(run->arena, prelink_match, record)
               ? tp_match_rebind(run->arena, prelink_match, record)
               : nullptr;
}

/* Whether `match` depends on claim markers that prelink did not request, so that their absence
 * proves nothing. */
static bool is_unverifiable(const struct tp_match *match, const struct tp_match *prelink_match)
{
    enum tp_claim_kind kind = match->claim.kind;
    return (kind == TP_CLAIM_SIMILARITY || kind == TP_CLAIM_MINORITY) &&
           !(prelink_match && prelink_match->claim.kind == kind &&
             prelink_match->record.guid == match->record.guid);
}

/* A function that merely resembles the record's owner did not run. One with the owner's name may
 * have contributed some of the samples, so it is not known to be cold. */
static void reject_match(struct tp_match *match)
{
    *match = tp_match_create_unbound(match->name_guid,
                                     match->renamed ? TP_MATCH_NONE : TP_MATCH_AMBIGUOUS);
}

/* Binds the function by name, and returns a better match for the link's profile, or NULL.
 * `prelink_match` is outdated or NULL. */
static const struct tp_match *find_replacement(struct tp_run *run, uint32_t function_index,
                                               const struct tp_match *prelink_match)
{
    const struct tp_match *name_match = tp_name_binding_ensure_match(run, function_index);
    if (!prelink_match && !name_match->record_digest)
        return nullptr;
    const struct tp_match *rematch = find_rematch(run, run->summary->functions[function_index]);
    if (rematch)
        return rematch;
    return prelink_match ? update_prelink_match(run, prelink_match, name_match) : nullptr;
}

const struct tp_match *tp_match_resolve(struct tp_run *run, uint32_t function_index)
{
    struct tp_function *function = run->summary->functions[function_index];
    if (function->match)
        return function->match;
    const struct tp_match *prelink_match = find_prelink_match(run, function);
    const struct tp_match *match = prelink_match;
    if (!match || has_record_changed(run, match))
        match = find_replacement(run, function_index, prelink_match);
    else if (match->record_digest && match->state != TP_MATCH_EXCLUDED)
        match = tp_match_rebind(run->arena, match,
                                tp_lookup_get_record(run->lookup, match->record.guid));
    if (match)
        function->match = TP_COPY(run->arena, struct tp_match, match, 1);
    /* A match by name alone has no claim of its own, so prelink's applies to the same record. */
    if (!match && prelink_match && prelink_match->record.guid == function->match->record.guid)
        match = prelink_match;
    if (!match)
        return function->match;
    if (tp_claim_markers_defeat(run->summary, match) || is_unverifiable(match, prelink_match))
        reject_match(function->match);
    tp_name_binding_apply_exclusion(run, function);
    return function->match;
}

bool tp_match_is_outdated(struct tp_run *run, uint32_t function_index)
{
    const struct tp_function *function = run->summary->functions[function_index];
    for (uint32_t i = 0; i < function->prelink_match_count; i++) {
        const struct tp_match *match =
            &run->summary->prelink_matches[function->prelink_match_indexes[i]];
        if (has_record_changed(run, match) || tp_claim_markers_defeat(run->summary, match))
            return true;
    }
    return false;
}
