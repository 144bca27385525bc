#include "summary/match/function_alignment.h"

#include "summary/match/baseline_query.h"
#include "summary/match/baseline_scorer.h"
#include "summary/match/fingerprint.h"
#include "summary/match/match_params.h"
#include "summary/match/profile_scorer.h"

/* Bounds the time for a name that nearly every module defines. */
constexpr uint32_t MAX_SAME_NAME_ENTRIES = 256;

/* Counts the profile locations that `items` has, except the first, which may be the prologue's. */
static uint32_t count_hits(struct tp_profile_locations profile, const struct tp_ir_location *items,
                           uint32_t item_count)
{
    uint32_t hit_count = 0;
    for (uint32_t p = 1, i = 0; p < profile.count; p++) {
        while (i < item_count && items[i].location < profile.items[p].location)
            i++;
        hit_count += i < item_count && items[i].location == profile.items[p].location;
    }
    return hit_count;
}

/* The baseline may be of a different build than the profile, and must then be ignored. */
static bool is_profiled_code(const struct tp_function_alignment *alignment,
                             const struct tp_baseline_entry *entry)
{
    struct tp_profile_locations profile = alignment->profile;
    if (!entry->location_count)
        return false;
    if (profile.checksum && entry->checksum)
        return profile.checksum == entry->checksum;
    uint64_t hit_count = count_hits(profile, entry->locations, entry->location_count);
    return 3 * (hit_count + tp_match_params.baseline.free_hit_count) >=
               tp_match_params.baseline.min_hit_thirds * (uint64_t)profile.count &&
           hit_count >= count_hits(profile, alignment->ir.items, alignment->ir.count);
}

struct tp_function_alignment *
tp_function_alignment_compute(struct tp_arena *arena, struct tp_run *run, uint32_t function_index,
                              const struct tp_record *record,
                              const struct tp_baseline_entry *baseline_entry)
{
    struct tp_function_alignment *alignment = TP_NEW(arena, struct tp_function_alignment, 1);
    alignment->function_index = function_index;
    alignment->record = record;
    alignment->ir =
        tp_ir_locations_collect(arena, tp_run_get_body(run, function_index, TP_SNAPSHOT_INITIAL));
    alignment->profile = tp_profile_locations_collect(arena, record);
    alignment->profiled_locations = TP_NEW(arena, uint64_t, alignment->ir.count);
    struct tp_arena *scratch = tp_arena_new_child(arena);
    if (baseline_entry && is_profiled_code(alignment, baseline_entry)) {
        alignment->baseline_entry = baseline_entry;
        tp_baseline_scorer_align(scratch, run, alignment);
    } else {
        tp_profile_scorer_align(scratch, run, alignment);
    }
    tp_arena_free(scratch);
    return alignment;
}

const struct tp_baseline_entry *
tp_function_alignment_find_entry(struct tp_run *run, uint32_t function_index, struct tp_span name)
{
    if (!run->baseline)
        return nullptr;
    struct tp_baseline_entries entries = tp_baseline_find(
        run->baseline, TP_BASELINE_NAME, tp_fingerprint_name(name), MAX_SAME_NAME_ENTRIES);
    if (entries.count < 2)
        return entries.count ? entries.items[0] : nullptr;
    uint64_t module_hash = tp_baseline_hash_module(run->summary);
    const struct tp_body *body =
        run->summary->functions[function_index]->bodies[TP_SNAPSHOT_INITIAL];
    uint64_t fingerprint = body ? tp_fingerprint_function(run->summary, body) : 0;
    const struct tp_baseline_entry *best_entry = nullptr;
    int best_rank = -1;
    for (uint32_t e = 0; e < entries.count; e++) {
        /* Lexicographic: the same module, then the same suffixes, then the same code. */
        const struct tp_baseline_entry *entry = entries.items[e];
        int rank = (entry->module_hash == module_hash) << 2 |
                   tp_span_equals(entry->name, name) << 1 | (entry->fingerprint == fingerprint);
        if (rank > best_rank) {
            best_entry = entry;
            best_rank = rank;
        }
    }
    return best_entry;
}
