/* Collects the call targets and contexts that no call of the body accounts for, by callee. */
#include "summary/annotate/merged_samples.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "summary/annotate/params.h"
#include "summary/match/match.h"

#include <math.h>

/* Every indirect call without targets copies the list, so this bounds the time per call. */
constexpr uint32_t MAX_TARGETS = 16;

/* In place of a callee's GUID: the call may go to any function. */
constexpr uint64_t ANY_CALLEE = 0;

struct merged_callee {
    bool is_called_directly; /* by the body */
    double call_count;
    struct tp_frame_samples contexts;
    struct tp_callee_samples as_target; /* the part that may come from indirect calls */
};

struct tp_merged_samples {
    struct tp_run *run;
    struct tp_arena *arena;
    const struct tp_body *body;
    const struct tp_frame_samples *frames;
    struct tp_map body_calls;          /* a set, by hash_call() */
    struct tp_map indirect_call_lines; /* a set, by hash_line() */
    double indirect_call_count;        /* of all indirect calls; infinite if one has no count */
    struct tp_map callee_by_guid;
    uint32_t callee_count;
    struct merged_callee *callees;
    struct tp_fallback_samples *fallbacks; /* per frame */
    uint32_t target_count;
    struct tp_callee_samples *targets;
};

static uint64_t hash_call(uint32_t frame, uint64_t profiled_location, uint64_t callee_guid)
{
    constexpr uint64_t multiplier = 0x9e3779b97f4a7c15U;
    return (((profiled_location * multiplier) + frame) * multiplier) + callee_guid;
}

static uint64_t hash_line(uint32_t frame, uint64_t profiled_location)
{
    return hash_call(frame, tp_location_get_line(profiled_location), ANY_CALLEE);
}

static uint64_t get_canonical_guid(const struct tp_merged_samples *merged, uint32_t function)
{
    return tp_match_resolve(merged->run, function)->record.canonical_guid;
}

/* `callee` is TP_NONE for an indirect call. */
static void add_body_call(struct tp_merged_samples *merged, uint32_t frame, uint64_t location,
                          uint32_t callee)
{
    const struct tp_frame_samples *samples = &merged->frames[frame];
    if (!samples->source_count || location == TP_NO_LOCATION)
        return;
    struct tp_location_mapping mapping = tp_frame_samples_map_location(samples, location);
    uint64_t guid = callee == TP_NONE || mapping.profiled_callee_guid
                        ? ANY_CALLEE
                        : get_canonical_guid(merged, callee);
    *tp_map_get_or_insert(&merged->body_calls, hash_call(frame, mapping.profiled_location, guid)) =
        0;
}

static void add_indirect_call(struct tp_merged_samples *merged, const struct tp_site *site)
{
    const struct tp_frame_samples *samples = &merged->frames[site->frame];
    uint64_t location = tp_frame_samples_map_location(samples, site->key).profiled_location;
    *tp_map_get_or_insert(&merged->indirect_call_lines, hash_line(site->frame, location)) = 0;
    double count = 0;
    merged->indirect_call_count +=
        tp_frame_samples_get_count(samples, site->key, &count) ? count : (double)INFINITY;
}

static void add_body_calls(struct tp_merged_samples *merged)
{
    const struct tp_body *body = merged->body;
    for (uint32_t i = 1; i < body->nframes; i++)
        add_body_call(merged, body->frames[i].parent, body->frames[i].call_location,
                      body->frames[i].function);
    for (uint32_t s = 0; s < body->nsites; s++) {
        const struct tp_site *site = &body->sites[s];
        if (tp_site_is_call(site))
            add_body_call(merged, site->frame, site->key, site->callee);
        if (site->kind == TP_SITE_INDIRECT_CALL)
            add_indirect_call(merged, site);
    }
}

/* Merging gives a call line 0, or keeps a line that its parts have in common. A call on any other
 * line has been removed from the source, or optimised away. */
static bool may_be_merged_indirect_call(const struct tp_merged_samples *merged, uint32_t frame,
                                        uint64_t profiled_location)
{
    return tp_location_has_negative_offset(profiled_location) ||
           tp_map_get(&merged->indirect_call_lines, hash_line(frame, profiled_location)) != TP_NONE;
}

static bool has_body_call(const struct tp_merged_samples *merged, uint32_t frame,
                          uint64_t profiled_location, uint64_t callee_guid)
{
    const struct tp_map *calls = &merged->body_calls;
    return tp_map_get(calls, hash_call(frame, profiled_location, callee_guid)) != TP_NONE ||
           tp_map_get(calls, hash_call(frame, profiled_location, ANY_CALLEE)) != TP_NONE;
}

static struct merged_callee *get_or_add_callee(struct tp_merged_samples *merged, uint64_t guid)
{
    uint32_t *index = tp_map_get_or_insert(&merged->callee_by_guid, guid);
    if (*index == TP_NONE) {
        *index = merged->callee_count;
        *TP_PUSH(merged->arena, merged->callees, merged->callee_count) =
            (struct merged_callee){.as_target.id = {guid, guid}};
    }
    return &merged->callees[*index];
}

static void collect_calls(struct tp_merged_samples *merged, uint32_t frame,
                          struct tp_sample_source source)
{
    for (uint32_t i = 0; i < source.node->sample_count; i++) {
        const struct tp_sample *sample = &source.node->samples[i];
        for (uint32_t t = 0; t < sample->target_count; t++) {
            uint64_t guid = sample->targets[t].callee.canonical_guid;
            if (has_body_call(merged, frame, sample->location, guid))
                continue;
            struct merged_callee *callee = get_or_add_callee(merged, guid);
            double call_count = (double)sample->targets[t].count * source.scale;
            callee->call_count += call_count;
            if (may_be_merged_indirect_call(merged, frame, sample->location))
                callee->as_target.call_count += call_count;
        }
    }
}

static void collect_contexts(struct tp_merged_samples *merged, uint32_t frame,
                             struct tp_sample_source source)
{
    for (uint32_t i = 0; i < source.node->child_count; i++) {
        const struct tp_node *child = &source.node->children[i];
        if (has_body_call(merged, frame, child->location, child->function.canonical_guid))
            continue;
        struct merged_callee *callee = get_or_add_callee(merged, child->function.canonical_guid);
        /* A cold context is mostly a small direct callee that has left no frame in this body. */
        if (child->should_inline && may_be_merged_indirect_call(merged, frame, child->location))
            callee->as_target.inlined_count += (double)child->entry_count * source.scale;
        tp_frame_samples_add_source(
            merged->arena, &callee->contexts,
            (struct tp_sample_source){child, source.scale, source.from_base_profile});
    }
}

/* Returns an item without samples if `function` has no merged samples. */
static struct merged_callee find_callee(const struct tp_merged_samples *merged, uint32_t function)
{
    uint32_t index = tp_map_get(&merged->callee_by_guid, get_canonical_guid(merged, function));
    return index == TP_NONE ? (struct merged_callee){} : merged->callees[index];
}

static bool is_always_called(const struct tp_merged_samples *merged, uint32_t function,
                             enum tp_call_evidence evidence)
{
    const struct tp_match *match = tp_match_resolve(merged->run, function);
    return tp_match_is_usable(match) &&
           tp_record_is_always_called(tp_lookup_get_record(merged->run->lookup, match->record.guid),
                                      evidence);
}

/* Whether the profile would name `function` if a call to it ran. It does not name one outside the
 * profiled binary, nor one so small that inlining can leave no instruction of it. */
static bool is_visible_in_profile(const struct tp_merged_samples *merged, uint32_t function,
                                  bool is_large)
{
    const struct tp_match *match = tp_match_resolve(merged->run, function);
    /* A merged call loses its probe, and the profile then omits it. */
    if (merged->run->summary->uses_probes)
        return false;
    if (is_large)
        return match->state == TP_MATCH_NONE || tp_match_is_usable(match);
    return is_always_called(merged, function, TP_CALL_EVIDENCE_HEAD_SAMPLES);
}

bool tp_merged_samples_may_omit_callee(const struct tp_merged_samples *merged, uint32_t frame,
                                       uint32_t callee)
{
    double line_zero_count = 0;
    return !is_always_called(merged, callee, TP_CALL_EVIDENCE_BODY_SAMPLES) &&
           tp_frame_samples_get_line_zero_count(&merged->frames[frame], &line_zero_count) &&
           line_zero_count > 0;
}

bool tp_merged_samples_covers_location(const struct tp_merged_samples *merged, uint32_t frame,
                                       uint64_t location)
{
    return merged->frames[frame].source_count
               ? tp_frame_samples_covers_location(&merged->frames[frame], location)
               : merged->fallbacks[frame].is_covered;
}

/* The fallback from the merged samples of the frame's function. `call_has_count` says that the
 * caller has a count at the frame's call location. */
static struct tp_fallback_samples make_callee_fallback(struct tp_merged_samples *merged,
                                                       uint32_t frame_index, bool call_has_count,
                                                       uint32_t site_count)
{
    const struct tp_frame *frame = &merged->body->frames[frame_index];
    bool lacks_samples = !merged->frames[frame_index].source_count;
    struct merged_callee callee = find_callee(merged, frame->function);
    const struct tp_match *match = tp_match_resolve(merged->run, frame->function);
    struct tp_fallback_samples fallback = {.samples.match = match,
                                           .group = tp_hash_add(lacks_samples, frame->function)};
    if (!tp_match_is_usable(match) && match->state != TP_MATCH_NONE)
        return fallback;
    for (uint32_t i = 0; i < callee.contexts.source_count; i++)
        tp_frame_samples_add_source(merged->arena, &fallback.samples, callee.contexts.sources[i]);
    if (!lacks_samples || (call_has_count && callee.call_count == 0))
        return fallback;
    tp_frame_samples_add_base_profile(merged->run, merged->arena, &fallback.samples,
                                      callee.call_count);
    fallback.is_covered = callee.call_count == 0;
    fallback.never_executed =
        fallback.is_covered && !fallback.samples.source_count &&
        is_visible_in_profile(merged, frame->function,
                              site_count >= tp_annotate_params.min_visible_site_count) &&
        !tp_merged_samples_may_omit_callee(merged, frame->parent, frame->function);
    return fallback;
}

/* Requires the fallback of the frame's parent. `site_count` includes the sites of inner frames. */
static struct tp_fallback_samples make_fallback(struct tp_merged_samples *merged,
                                                uint32_t frame_index, uint32_t site_count)
{
    const struct tp_frame *frame = &merged->body->frames[frame_index];
    const struct tp_fallback_samples *parent = &merged->fallbacks[frame->parent];
    double call_count = 0;
    bool call_has_count = tp_frame_samples_get_count(&merged->frames[frame->parent],
                                                     frame->call_location, &call_count);
    if (!merged->frames[frame_index].source_count &&
        (call_has_count ? call_count == 0 : parent->never_executed))
        return (struct tp_fallback_samples){.never_executed = true};
    struct tp_fallback_samples inherited = {
        .samples = tp_frame_samples_get_inlined(merged->run, merged->arena, &parent->samples,
                                                frame->call_location, frame->function),
        .group = tp_hash_add(tp_hash_add(parent->group, frame->call_location), frame->function)};
    if (inherited.samples.source_count ||
        !tp_merged_samples_covers_location(merged, frame->parent, frame->call_location))
        return inherited;
    return make_callee_fallback(merged, frame_index, call_has_count, site_count);
}

static void make_fallbacks(struct tp_merged_samples *merged)
{
    const struct tp_body *body = merged->body;
    uint32_t *site_counts = TP_NEW(merged->arena, uint32_t, body->nframes);
    for (uint32_t s = 0; s < body->nsites; s++)
        site_counts[body->sites[s].frame]++;
    for (uint32_t i = body->nframes; i-- > 1;)
        site_counts[body->frames[i].parent] += site_counts[i];
    merged->fallbacks = TP_NEW(merged->arena, struct tp_fallback_samples, body->nframes);
    for (uint32_t i = 1; i < body->nframes; i++)
        merged->fallbacks[i] = make_fallback(merged, i, site_counts[i]);
}

static void mark_direct_callee(struct tp_merged_samples *merged, uint32_t function)
{
    uint32_t index = tp_map_get(&merged->callee_by_guid, get_canonical_guid(merged, function));
    if (index != TP_NONE)
        merged->callees[index].is_called_directly = true;
}

/* The IR has these as intrinsics or loops, so the body never shows its direct calls to them. */
static bool is_generated_library_call(uint64_t guid)
{
    static const char *const names[] = {"bcmp", "memcmp", "memcpy", "memmove", "memset"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (guid == tp_guid_compute(tp_span_from_string(names[i])))
            return true;
    return false;
}

static bool may_be_target(const struct tp_merged_samples *merged,
                          const struct merged_callee *callee)
{
    double call_count = tp_callee_samples_get_total(&callee->as_target);
    return call_count > 0 && !callee->is_called_directly &&
           !tp_call_count_exceeds_noise(call_count, merged->indirect_call_count) &&
           !is_generated_library_call(callee->as_target.id.canonical_guid);
}

static void list_targets(struct tp_merged_samples *merged)
{
    const struct tp_body *body = merged->body;
    for (uint32_t s = 0; s < body->nsites; s++)
        if (body->sites[s].kind == TP_SITE_CALL)
            mark_direct_callee(merged, body->sites[s].callee);
    for (uint32_t i = 1; i < body->nframes; i++)
        mark_direct_callee(merged, body->frames[i].function);
    for (uint32_t i = 0; i < merged->callee_count; i++)
        if (may_be_target(merged, &merged->callees[i]))
            *TP_PUSH(merged->arena, merged->targets, merged->target_count) =
                merged->callees[i].as_target;
    tp_callee_samples_sort(merged->targets, merged->target_count);
    merged->target_count = TP_MIN(merged->target_count, MAX_TARGETS);
}

struct tp_merged_samples *tp_merged_samples_collect(struct tp_run *run, struct tp_arena *arena,
                                                    const struct tp_body *body,
                                                    const struct tp_frame_samples *frames)
{
    struct tp_merged_samples *merged = TP_NEW(arena, struct tp_merged_samples, 1);
    *merged = (struct tp_merged_samples){.run = run,
                                         .arena = arena,
                                         .body = body,
                                         .frames = frames,
                                         .body_calls.arena = arena,
                                         .indirect_call_lines.arena = arena,
                                         .callee_by_guid.arena = arena};
    add_body_calls(merged);
    for (uint32_t frame = 0; frame < body->nframes; frame++) {
        for (uint32_t s = 0; s < frames[frame].source_count; s++) {
            collect_calls(merged, frame, frames[frame].sources[s]);
            collect_contexts(merged, frame, frames[frame].sources[s]);
        }
    }
    make_fallbacks(merged);
    if (merged->indirect_call_lines.count && merged->callee_count)
        list_targets(merged);
    return merged;
}

const struct tp_callee_samples *
tp_merged_samples_get_targets(const struct tp_merged_samples *merged, uint32_t *target_count)
{
    *target_count = merged->target_count;
    return merged->targets;
}

const struct tp_fallback_samples *
tp_merged_samples_get_fallback(const struct tp_merged_samples *merged, uint32_t frame)
{
    return &merged->fallbacks[frame];
}

struct tp_frame_samples tp_merged_samples_estimate_frame(const struct tp_merged_samples *merged,
                                                         uint32_t frame)
{
    const struct tp_frame *frames = merged->body->frames;
    double entry_count = 0;
    if (merged->fallbacks[frame].is_covered && !merged->fallbacks[frame].never_executed) {
        uint32_t outer = frame;
        while (outer && !merged->frames[outer].source_count)
            outer = frames[outer].parent;
        entry_count = merged->frames[outer].entry_count;
    }
    return tp_frame_samples_scale_base_profile(merged->run, merged->arena, frames[frame].function,
                                               entry_count);
}

bool tp_merged_samples_get_call_count(const struct tp_merged_samples *merged, uint32_t callee,
                                      bool is_large, double *call_count)
{
    struct merged_callee samples = find_callee(merged, callee);
    *call_count = samples.call_count + samples.contexts.entry_count;
    return samples.call_count > 0 ||
           (*call_count == 0 && is_visible_in_profile(merged, callee, is_large));
}
