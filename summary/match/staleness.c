/* A profile location without a discriminator may stand for any code on its line: merging two
 * instructions drops their discriminators, and a binary built without -fdebug-info-for-profiling
 * has none. If several modules define the function, discriminators are ignored, because each module
 * may number them differently. */
#include "summary/match/staleness.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "summary/match/location_map.h"
#include "summary/match/match_params.h"
#include "summary/match/name_binding.h"

/* A feature of a location is one of these, or the canonical GUID of a direct callee. */
enum {
    FEATURE_CODE = 0,
    FEATURE_INDIRECT_CALL = 1,
};

/* The features of a function, by profiled location. */
struct feature_set {
    struct tp_map features;
    struct tp_run *run;
    const struct tp_match *match;
    bool ignores_discriminators;
};

static uint64_t hash_feature(uint64_t location, uint64_t feature)
{
    return feature == FEATURE_CODE ? location : tp_hash_add(location, feature);
}

static void add_feature(struct feature_set *set, uint64_t current_location, uint64_t feature)
{
    uint64_t location = tp_match_map_location(set->match, current_location).profiled_location;
    uint64_t line = tp_location_strip_discriminator(location);
    *tp_map_get_or_insert(&set->features, hash_feature(line, feature)) = 0;
    if (location != line && !set->ignores_discriminators)
        *tp_map_get_or_insert(&set->features, hash_feature(location, feature)) = 0;
}

static void add_call(struct feature_set *set, uint64_t location, uint32_t callee)
{
    add_feature(set, location,
                callee == TP_NONE
                    ? FEATURE_INDIRECT_CALL
                    : tp_name_binding_ensure_match(set->run, callee)->record.canonical_guid);
}

static bool has_feature(const struct feature_set *set, uint64_t location, uint64_t feature)
{
    if (set->ignores_discriminators)
        location = tp_location_strip_discriminator(location);
    return tp_map_get(&set->features, hash_feature(location, feature)) != TP_NONE;
}

/* A branch to a tail call may have become one conditional jump, at the branch's location. */
static void add_conditional_tail_calls(struct feature_set *set, const struct tp_body *body,
                                       uint32_t block, uint64_t location)
{
    for (uint32_t e = body->blocks[block].first_edge; e < body->blocks[block + 1].first_edge; e++) {
        const struct tp_block *successor = &body->blocks[body->edges[e].target];
        if (successor[1].first_site - successor->first_site >
            tp_match_params.staleness.max_tail_call_sites)
            continue;
        for (uint32_t s = successor->first_site; s < successor[1].first_site; s++)
            if (body->sites[s].callee != TP_NONE)
                add_call(set, location, body->sites[s].callee);
    }
}

static void add_sites(struct feature_set *set, const struct tp_body *body)
{
    for (uint32_t b = 0; b < body->nblocks; b++) {
        for (uint32_t s = body->blocks[b].first_site; s < body->blocks[b + 1].first_site; s++) {
            const struct tp_site *site = &body->sites[s];
            if (site->frame)
                continue;
            add_feature(set, site->key, FEATURE_CODE);
            if (tp_site_is_call(site))
                add_call(set, site->key, site->callee);
            else if (site->kind == TP_SITE_BRANCH)
                add_conditional_tail_calls(set, body, b, site->key);
        }
    }
}

static void add_inlined_calls(struct feature_set *set, const struct tp_body *body)
{
    for (uint32_t f = 1; f < body->nframes; f++) {
        if (!body->frames[f].parent) {
            add_feature(set, body->frames[f].call_location, FEATURE_CODE);
            add_call(set, body->frames[f].call_location, body->frames[f].function);
        }
    }
}

static bool explains_callees(const struct feature_set *set, const struct tp_profile_location *item)
{
    for (uint32_t c = 0; c < item->callee_count; c++)
        if (has_feature(set, item->location, item->callees[c].canonical_guid))
            return true;
    return !item->callee_count || has_feature(set, item->location, FEATURE_INDIRECT_CALL);
}

/* The prologue, and code without a line number, have samples but no sites. */
static bool is_compiler_generated(const struct tp_summary *summary,
                                  const struct tp_function *function,
                                  struct tp_profile_locations profile, uint32_t index)
{
    const struct tp_profile_location *item = &profile.items[index];
    uint32_t line_offset = tp_location_get_line(item->location);
    if (summary->uses_probes)
        return !line_offset;
    bool is_prologue = !index && profile.has_prologue && !item->callee_count;
    bool is_line_zero = (uint16_t)(line_offset + function->line) == 0;
    return is_prologue || is_line_zero || tp_location_has_negative_offset(item->location);
}

struct tp_staleness tp_staleness_measure(struct tp_arena *scratch, struct tp_run *run,
                                         uint32_t function_index,
                                         struct tp_profile_locations profile)
{
    const struct tp_body *body = tp_run_get_body(run, function_index, TP_SNAPSHOT_INITIAL);
    const struct tp_function *function = run->summary->functions[function_index];
    struct feature_set set = {{.arena = scratch},
                              run,
                              function->match,
                              function->flags &
                                  (TP_FUNCTION_WEAK_FOR_LINKER | TP_FUNCTION_IMPORTED)};
    tp_map_reserve(&set.features, 2 * (size_t)body->nsites);
    add_sites(&set, body);
    add_inlined_calls(&set, body);
    uint32_t mismatch_count = 0;
    double applied_samples = 0, lost_samples = 0;
    for (uint32_t i = 0; i < profile.count; i++) {
        const struct tp_profile_location *item = &profile.items[i];
        bool has_code = has_feature(&set, item->location, FEATURE_CODE);
        applied_samples += has_code ? (double)item->self_samples : 0;
        if ((has_code && explains_callees(&set, item)) ||
            is_compiler_generated(run->summary, function, profile, i))
            continue;
        mismatch_count++;
        lost_samples += has_code ? 0 : (double)item->self_samples;
    }
    return (struct tp_staleness){
        mismatch_count, lost_samples > 0 ? applied_samples / (applied_samples + lost_samples) : 1};
}
