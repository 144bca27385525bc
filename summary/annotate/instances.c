/* Chooses the functions to annotate, and lifts only those. */
#include "summary/annotate/instances.h"

#include "io/index/suffix.h"
#include "summary/annotate/body_samples.h"
#include "summary/annotate/root_samples.h"
#include "summary/match/match.h"

/* A replayed summary has only the bodies that resulted from its original decisions. */
static enum tp_snapshot choose_snapshot(struct tp_run *run, const struct tp_function *function)
{
    uint64_t digest = tp_function_hash_decisions(function);
    if (run->host)
        return digest ? TP_SNAPSHOT_POST_INLINE : TP_SNAPSHOT_INITIAL;
    run->estimated |= digest != function->previous_decision_digest;
    return digest && function->bodies[TP_SNAPSHOT_POST_INLINE] ? TP_SNAPSHOT_POST_INLINE
                                                               : TP_SNAPSHOT_INITIAL;
}

/* A function without samples has unknown counts, unless -fprofile-sample-accurate or the profile's
 * symbol list says that it is cold. In a profile with that list, so does a record of zero counts.
 */
static bool is_known_cold(struct tp_run *run, const struct tp_instance *instance)
{
    const struct tp_match *match = tp_match_resolve(run, instance->function);
    if (match->state != TP_MATCH_NONE && match->state != TP_MATCH_FRESH &&
        match->state != TP_MATCH_NO_DEBUG_INFO)
        return false;
    struct tp_span name = run->summary->functions[instance->function]->name;
    if (instance->flags & TP_FUNCTION_ACCURATE)
        return true;
    const struct tp_profile_flags *flags = tp_lookup_get_profile_flags(run->lookup);
    return !flags->partial &&
           ((flags->symbol_list && match->state == TP_MATCH_FRESH) ||
            tp_lookup_is_known_cold(run->lookup, tp_name_strip_link_suffixes(name)));
}

/* Returns false if a replayed summary lacks the body. */
static bool load_body(struct tp_run *run, struct tp_arena *arena, struct tp_instance *instance,
                      struct tp_frame_samples root)
{
    instance->scale = 1;
    instance->body = tp_run_get_body(run, instance->function, instance->snapshot);
    if (instance->body && root.source_count)
        instance->frames = tp_frame_samples_expand_frames(run, arena, instance->body, root);
    return instance->body != nullptr;
}

bool tp_instance_load_samples(struct tp_run *run, struct tp_arena *arena,
                              struct tp_instance *instance)
{
    struct tp_frame_samples root = tp_frame_samples_get_root(run, arena, instance->function);
    return root.source_count && load_body(run, arena, instance, root);
}

struct tp_instance_list tp_instances_collect(struct tp_run *run, struct tp_arena *arena)
{
    struct tp_instance_list instances = {};
    for (uint32_t f = 0; f < run->summary->function_count; f++) {
        const struct tp_function *function = run->summary->functions[f];
        if (!tp_function_is_annotatable(function->flags))
            continue;
        struct tp_instance instance = {.function = f, .flags = function->flags};
        instance.snapshot = choose_snapshot(run, function);
        instance.is_outdated = tp_match_is_outdated(run, f);
        struct tp_frame_samples root = tp_frame_samples_get_root(run, arena, f);
        instance.is_known_cold = !root.source_count && is_known_cold(run, &instance);
        if ((root.source_count || instance.is_outdated || instance.is_known_cold) &&
            load_body(run, arena, &instance, root))
            *TP_PUSH(arena, instances.items, instances.count) = instance;
    }
    return instances;
}
