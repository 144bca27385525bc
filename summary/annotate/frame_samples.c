/* Builds a frame's weighted sum of profile nodes, and evaluates it at a location. */
#include "summary/annotate/frame_samples.h"

#include "summary/annotate/params.h"
#include "summary/annotate/refused_contexts.h"
#include "summary/match/match.h"

/* A node with more locations at negative offsets has real lines there, such as those of a file that
 * is included in the function's body. */
constexpr uint32_t MAX_LINE_ZERO_LOCATIONS = 64;

void tp_frame_samples_add_source(struct tp_arena *arena, struct tp_frame_samples *samples,
                                 struct tp_sample_source source)
{
    double entry_count = (double)source.node->entry_count * source.scale;
    *TP_PUSH(arena, samples->sources, samples->source_count) = source;
    samples->entry_count += entry_count;
    samples->measured_entry_count += source.node->has_head_samples ? entry_count : 0;
    samples->base_profile_entry_count += source.from_base_profile ? entry_count : 0;
}

/* Apart from noise, a function is not called more often than its head samples say. */
static double clamp_call_count(const struct tp_record *callee, double call_count)
{
    if (!callee->base_profile || !callee->base_profile->has_head_samples)
        return call_count;
    double entry_count = (double)callee->base_profile->entry_count;
    return tp_call_count_exceeds_noise(call_count, entry_count) ? entry_count : call_count;
}

void tp_frame_samples_add_base_profile(struct tp_run *run, struct tp_arena *arena,
                                       struct tp_frame_samples *samples, double call_count)
{
    const struct tp_record *record =
        call_count > 0 ? tp_lookup_get_record(run->lookup, samples->match->record.guid) : nullptr;
    if (!record)
        return;
    const struct tp_node *node =
        tp_node_has_samples(record->base_profile) ? record->base_profile : record->inlined_profile;
    if (!node || !node->entry_count)
        return;
    call_count = clamp_call_count(record, call_count);
    tp_frame_samples_add_source(
        arena, samples,
        (struct tp_sample_source){node, call_count / (double)node->entry_count, true});
    samples->shared_entry_count += call_count;
}

struct tp_frame_samples tp_frame_samples_scale_base_profile(struct tp_run *run,
                                                            struct tp_arena *arena,
                                                            uint32_t function, double call_count)
{
    struct tp_frame_samples samples = {.match = tp_match_resolve(run, function)};
    if (tp_match_is_usable(samples.match))
        tp_frame_samples_add_base_profile(run, arena, &samples, call_count);
    return samples;
}

struct tp_location_mapping tp_frame_samples_map_location(const struct tp_frame_samples *samples,
                                                         uint64_t location)
{
    return samples->source_count ? tp_match_map_location(samples->match, location)
                                 : (struct tp_location_mapping){location, TP_NO_LOCATION, 0};
}

struct tp_function_id tp_location_mapping_get_callee(struct tp_run *run,
                                                     struct tp_location_mapping mapping,
                                                     uint32_t callee)
{
    uint64_t guid = mapping.profiled_callee_guid;
    return guid ? (struct tp_function_id){guid, guid} : tp_match_resolve(run, callee)->record;
}

/* Whether the out-of-line instance of `callee` also counts the samples of `context`. */
static bool is_shared_context(const struct tp_run *run, const struct tp_node *context,
                              const struct tp_record *callee)
{
    if (!context->should_inline || tp_refused_contexts_contains(run, context))
        return true;
    return callee && !tp_node_has_samples(callee->base_profile) &&
           !tp_refused_contexts_get(run, callee->function.guid).count;
}

/* Adds the call contexts of `callee` at `location` of the node of `caller`, for at most
 * `call_count` calls. Returns the number of calls that they account for. */
static double add_call_contexts(struct tp_run *run, struct tp_arena *arena,
                                struct tp_frame_samples *samples, struct tp_sample_source caller,
                                uint64_t location, double call_count)
{
    const struct tp_record *callee = tp_lookup_get_record(run->lookup, samples->match->record.guid);
    uint32_t value_count = 0;
    const struct tp_recorded_value *values =
        tp_node_find_values(caller.node, location, &value_count);
    double remaining_count = call_count;
    for (uint32_t i = 0; callee && i < value_count && remaining_count > 0; i++) {
        const struct tp_node *context =
            values[i].kind == TP_RECORDED_EXECUTIONS
                ? tp_lookup_get_call_context(run->lookup, values[i].value, callee)
                : nullptr;
        if (!context)
            continue;
        double count = TP_MIN((double)values[i].count * caller.scale, remaining_count);
        tp_frame_samples_add_source(arena, samples,
                                    (struct tp_sample_source){context,
                                                              count / (double)context->entry_count,
                                                              caller.from_base_profile});
        samples->shared_entry_count += count;
        remaining_count -= count;
    }
    return call_count - remaining_count;
}

struct tp_frame_samples tp_frame_samples_get_inlined(struct tp_run *run, struct tp_arena *arena,
                                                     const struct tp_frame_samples *caller,
                                                     uint64_t location, uint32_t callee)
{
    struct tp_location_mapping mapping = tp_frame_samples_map_location(caller, location);
    if (mapping.profiled_location == TP_NO_LOCATION)
        return (struct tp_frame_samples){};
    struct tp_frame_samples samples = {.match = tp_match_resolve(run, callee)};
    if (!tp_match_is_usable(samples.match))
        return samples;
    struct tp_function_id callee_id = tp_location_mapping_get_callee(run, mapping, callee);
    const struct tp_record *record = tp_lookup_get_record(run->lookup, samples.match->record.guid);
    double call_count = 0;
    for (uint32_t s = 0; s < caller->source_count; s++) {
        struct tp_sample_source source = caller->sources[s];
        double source_call_count =
            tp_node_count_calls(source.node, mapping.profiled_location, callee_id) * source.scale;
        call_count +=
            source_call_count - add_call_contexts(run, arena, &samples, source,
                                                  mapping.profiled_location, source_call_count);
        uint32_t child_count = 0;
        const struct tp_node *children =
            tp_node_find_children(source.node, mapping.profiled_location, &child_count);
        for (uint32_t i = 0; i < child_count; i++) {
            if (!tp_function_id_matches(children[i].function, callee_id))
                continue;
            source.node = &children[i];
            tp_frame_samples_add_source(arena, &samples, source);
            if (is_shared_context(run, source.node, record))
                samples.shared_entry_count += (double)source.node->entry_count * source.scale;
        }
    }
    tp_frame_samples_add_base_profile(run, arena, &samples, call_count);
    return samples;
}

bool tp_frame_samples_covers_location(const struct tp_frame_samples *samples, uint64_t location)
{
    if (location == TP_NO_LOCATION)
        return samples->source_count && samples->match->state == TP_MATCH_FRESH;
    return tp_frame_samples_map_location(samples, location).profiled_location != TP_NO_LOCATION;
}

bool tp_frame_samples_get_count(const struct tp_frame_samples *samples, uint64_t location,
                                double *count)
{
    uint64_t profiled_location = tp_frame_samples_map_location(samples, location).profiled_location;
    bool has_count = false;
    *count = 0;
    for (uint32_t s = 0; s < samples->source_count; s++) {
        const struct tp_sample *sample =
            tp_node_find_sample(samples->sources[s].node, profiled_location);
        if (sample) {
            has_count = true;
            *count += (double)sample->count * samples->sources[s].scale;
        }
    }
    return has_count;
}

bool tp_frame_samples_get_line_zero_count(const struct tp_frame_samples *samples, double *count)
{
    bool has_count = false;
    *count = 0;
    for (uint32_t s = 0; s < samples->source_count; s++) {
        const struct tp_node *node = samples->sources[s].node;
        uint64_t max_count = 0;
        for (uint32_t i = node->sample_count;
             i-- > 0 && tp_location_has_negative_offset(node->samples[i].location);) {
            if (node->sample_count - i > MAX_LINE_ZERO_LOCATIONS)
                return false;
            max_count = TP_MAX(max_count, node->samples[i].count);
            has_count = true;
        }
        *count += (double)max_count * samples->sources[s].scale;
    }
    return has_count;
}

bool tp_frame_samples_should_inline(const struct tp_frame_samples *samples, uint64_t location)
{
    uint64_t profiled_location = tp_frame_samples_map_location(samples, location).profiled_location;
    for (uint32_t s = 0; s < samples->source_count; s++) {
        uint32_t child_count = 0;
        const struct tp_node *children =
            tp_node_find_children(samples->sources[s].node, profiled_location, &child_count);
        for (uint32_t i = 0; i < child_count; i++)
            if (children[i].should_inline)
                return true;
    }
    return false;
}
