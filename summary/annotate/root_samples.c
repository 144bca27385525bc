/* Decides which of a function's hot contexts count towards its out-of-line instance.
 *
 * A context is local if this module emits its outermost function. The inliner then either inlines
 * it or refuses it. Any other context is remote: its own backend decides, independently of this
 * one, so this module must assume an outcome. */
#include "summary/annotate/root_samples.h"

#include "io/base/map.h"
#include "summary/annotate/params.h"
#include "summary/annotate/refused_contexts.h"
#include "summary/match/match.h"

/* The entry counts of the local hot contexts, summed by callee. */
struct tp_local_contexts {
    struct tp_map index_by_guid;
    uint32_t callee_count;
    double *entry_counts;
};

static void add_local_contexts(struct tp_local_contexts *local, const struct tp_node *node)
{
    for (uint32_t i = 0; i < node->child_count; i++) {
        const struct tp_node *child = &node->children[i];
        if (!child->should_inline)
            continue;
        uint32_t *index = tp_map_get_or_insert(&local->index_by_guid, child->function.guid);
        if (*index == TP_NONE) {
            *index = local->callee_count;
            *TP_PUSH(local->index_by_guid.arena, local->entry_counts, local->callee_count) = 0;
        }
        local->entry_counts[*index] += (double)child->entry_count;
        add_local_contexts(local, child);
    }
}

static struct tp_local_contexts *collect_local_contexts(struct tp_run *run)
{
    struct tp_local_contexts *local = TP_NEW(run->arena, struct tp_local_contexts, 1);
    local->index_by_guid.arena = run->arena;
    for (uint32_t f = 0; f < run->summary->function_count; f++) {
        if (!tp_function_is_emitted(run->summary->functions[f]->flags))
            continue;
        const struct tp_match *match = tp_match_resolve(run, f);
        const struct tp_record *record = tp_match_is_usable(match)
                                             ? tp_lookup_get_record(run->lookup, match->record.guid)
                                             : nullptr;
        if (record && record->base_profile)
            add_local_contexts(local, record->base_profile);
    }
    return local;
}

static double count_local_entries(struct tp_run *run, const struct tp_record *callee)
{
    if (!run->local_contexts)
        run->local_contexts = collect_local_contexts(run);
    uint32_t index = tp_map_get(&run->local_contexts->index_by_guid, callee->function.guid);
    return index == TP_NONE ? 0 : run->local_contexts->entry_counts[index];
}

/* The fraction of the record's `inlined_profile` that contexts with `entry_count` make up. */
static double get_context_fraction(const struct tp_record *record, double entry_count)
{
    return entry_count / (double)TP_MAX(record->inlined_profile->entry_count, 1);
}

/* Whether the base profile is negligible beside `fraction` of the record's hot contexts. */
static bool outweighs_base_profile(const struct tp_record *record, double fraction)
{
    double base_total = record->base_profile ? (double)record->base_profile->total : 0;
    return fraction * (double)record->inlined_profile->total >=
           tp_annotate_params.min_remote_context_ratio * base_total;
}

/* Without LTO, other modules have a body only for a function that a header defines. */
static bool is_opaque_to_other_modules(const struct tp_run *run, uint32_t flags)
{
    return run->summary->pipeline == TP_PIPELINE_NO_LTO &&
           !(flags & (TP_FUNCTION_LOCAL | TP_FUNCTION_WEAK_FOR_LINKER | TP_FUNCTION_IMPORTED));
}

/* The fraction of `inlined_profile` to assume as refused by other modules. At most
 * `undecided_fraction` of it has not been refused by this one. */
static double estimate_remote_refusals(struct tp_run *run, const struct tp_record *record,
                                       uint32_t flags, double undecided_fraction)
{
    bool is_opaque = is_opaque_to_other_modules(run, flags);
    if (!is_opaque && !outweighs_base_profile(record, undecided_fraction))
        return 0;
    double remote_fraction = 1 - get_context_fraction(record, count_local_entries(run, record));
    double fraction = TP_MIN(remote_fraction, undecided_fraction);
    return is_opaque || outweighs_base_profile(record, fraction) ? fraction : 0;
}

static void add_node(struct tp_arena *arena, struct tp_frame_samples *samples,
                     const struct tp_node *node, double scale)
{
    if (scale > 0)
        tp_frame_samples_add_source(arena, samples, (struct tp_sample_source){node, scale, false});
}

struct tp_frame_samples tp_frame_samples_get_root(struct tp_run *run, struct tp_arena *arena,
                                                  uint32_t function)
{
    struct tp_frame_samples samples = {.match = tp_match_resolve(run, function)};
    bool lacks_debug_info = samples.match->state == TP_MATCH_NO_DEBUG_INFO;
    if (!tp_match_is_usable(samples.match) && !lacks_debug_info)
        return samples;
    const struct tp_record *record = tp_lookup_get_record(run->lookup, samples.match->record.guid);
    if (!record)
        return samples;
    if (tp_node_has_samples(record->base_profile))
        add_node(arena, &samples, record->base_profile, 1);
    /* Refused contexts are added one by one, since `inlined_profile` lacks their children. */
    double base_entry_count = samples.entry_count;
    struct tp_node_list refused = tp_refused_contexts_get(run, record->function.guid);
    for (uint32_t i = 0; i < refused.count; i++)
        add_node(arena, &samples, refused.nodes[i], 1);
    if (!tp_node_has_samples(record->inlined_profile))
        return samples;
    double fraction = 1 - get_context_fraction(record, samples.entry_count - base_entry_count);
    uint32_t flags = run->summary->functions[function]->flags;
    bool is_never_inlined = lacks_debug_info || (flags & TP_FUNCTION_NO_INLINE);
    if (samples.source_count && !is_never_inlined)
        fraction = estimate_remote_refusals(run, record, flags, fraction);
    add_node(arena, &samples, record->inlined_profile, fraction);
    return samples;
}

bool tp_root_samples_include_refused_context(struct tp_run *run, uint32_t callee,
                                             double entry_count)
{
    uint32_t flags = run->summary->functions[callee]->flags;
    if (tp_function_is_emitted(flags) || (flags & TP_FUNCTION_NO_INLINE) ||
        is_opaque_to_other_modules(run, flags))
        return true;
    const struct tp_record *record =
        tp_lookup_get_record(run->lookup, tp_match_resolve(run, callee)->record.guid);
    return record && record->inlined_profile &&
           outweighs_base_profile(record, get_context_fraction(record, entry_count));
}
