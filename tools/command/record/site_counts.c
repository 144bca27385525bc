#include "tools/command/record/site_counts.h"

#include "io/base/path.h"
#include "tools/command/record/location_counts.h"

struct site_writer {
    struct tp_recording_section *section;
    const struct tp_code_map *map;
    struct tp_address_counts counts; /* under the caller */
    uint32_t caller_frame;           /* 0 for none */
};

/* Stores the inline stack of `frame`, outermost first. */
static void copy_frames(const struct tp_profile *profile, uint32_t frame,
                        struct tp_recorded_frame *frames)
{
    for (; frame; frame = profile->frames[frame].caller) {
        const struct tp_context_frame *source = &profile->frames[frame];
        frames[source->depth - 1] =
            (struct tp_recorded_frame){profile->names[source->name].guid, source->location};
    }
}

static void add_site(const struct site_writer *writer, uint32_t frame,
                     enum tp_recorded_site_kind kind, uint64_t value, double count)
{
    struct tp_recording_section *section = writer->section;
    const struct tp_profile *profile = writer->map->profile;
    uint32_t caller_depth = profile->frames[writer->caller_frame].depth;
    uint32_t depth = caller_depth + profile->frames[frame].depth;
    if (depth > TP_MAX_SITE_FRAMES || !tp_count_round(count))
        return;
    struct tp_recorded_frame *frames = TP_NEW(section->arena, struct tp_recorded_frame, depth);
    copy_frames(profile, writer->caller_frame, frames);
    copy_frames(profile, frame, frames + caller_depth);
    *TP_PUSH(section->arena, section->sites, section->site_count) =
        (struct tp_recorded_site){frames, depth, caller_depth, kind, value, tp_count_round(count)};
}

/* Returns TP_RECORDED_SITE_KIND_COUNT for an event whose operand is an address. */
static enum tp_recorded_site_kind get_site_kind(enum tp_event_kind kind)
{
    switch (kind) {
    case TP_EVENT_MEMORY_SIZE:
        return TP_RECORDED_MEMORY_SIZE;
    case TP_EVENT_MOVE_RELATION:
        return TP_RECORDED_SELECT_RELATION;
    case TP_EVENT_MOVE_PREDICTION:
        return TP_RECORDED_SELECT_MISPREDICTION;
    case TP_EVENT_BRANCH_PREDICTION:
        return TP_RECORDED_BRANCH_MISPREDICTION;
    default:
        return TP_RECORDED_SITE_KIND_COUNT;
    }
}

static void add_value(const struct site_writer *writer, const struct tp_event *event)
{
    enum tp_recorded_site_kind kind = get_site_kind(event->kind);
    const struct tp_code_span *span = kind == TP_RECORDED_SITE_KIND_COUNT
                                          ? nullptr
                                          : tp_code_map_find_span(writer->map, event->address);
    if (span)
        add_site(writer, span->frame, kind, event->operand, event->count);
}

/* Callers are sampled, so a callee's counts are consistent only with entries of the same sample. */
static void add_entries(const struct site_writer *writer, const struct tp_mapped_function *function)
{
    add_site(writer, tp_profile_intern_frame(writer->map->profile, 0, function->name, 0),
             TP_RECORDED_EXECUTIONS, TP_RECORDED_FUNCTION_ENTRIES,
             function->is_fragment
                 ? 0
                 : tp_address_counts_get(&writer->counts, function->entry_address));
}

/* Adds the counts of the callee's locations under the writer's caller. */
static void add_executions(const struct site_writer *writer, struct tp_arena *scratch)
{
    const struct tp_code_map *map = writer->map;
    struct tp_location_counts locations = {.indexes.arena = scratch};
    uint32_t next = 0;
    for (uint32_t i = 0; i < writer->counts.interval_count; i++) {
        const struct tp_counted_interval *interval = &writer->counts.intervals[i];
        uint32_t first = tp_code_map_find_upper_bound(map, interval->start - 1);
        for (next = TP_MAX(next, first ? first - 1 : 0);
             next < map->span_count && map->spans[next].address < interval->end; next++)
            tp_location_counts_add_span(&locations, map, &map->spans[next], &writer->counts);
    }
    struct tp_map visited_functions = {.arena = scratch};
    for (uint32_t i = 0; i < locations.count; i++) {
        const struct tp_location_count *location = &locations.items[i];
        add_site(writer, location->frame, TP_RECORDED_EXECUTIONS, TP_RECORDED_LOCATION_EXECUTIONS,
                 location->count);
        uint32_t *slot = tp_map_get_or_insert(&visited_functions, location->function_index);
        if (*slot == TP_NONE)
            add_entries(writer, &map->functions[location->function_index]);
        *slot = i;
    }
}

void tp_site_counts_add(struct tp_recording_section *section, const struct tp_code_map *map,
                        const struct tp_event *events, size_t event_count)
{
    const struct tp_code_span *call =
        events->caller ? tp_code_map_find_span(map, events->caller) : nullptr;
    if (events->caller && !call)
        return;
    struct tp_arena *scratch = tp_arena_new_child(map->arena);
    struct site_writer writer = {section, map, *map->counts, call ? call->frame : 0};
    if (call) {
        writer.counts = tp_address_counts_create(scratch, map->file, events, event_count);
        add_executions(&writer, scratch);
    }
    for (size_t i = 0; i < event_count; i++)
        add_value(&writer, &events[i]);
    tp_arena_free(scratch);
}

static struct tp_span copy_string(struct tp_arena *arena, const char *string)
{
    return tp_span_from_string(tp_arena_printf(arena, "%s", string));
}

struct tp_recorded_object *tp_machine_edges_add(struct tp_recording_section *section,
                                                const char *name, const char *build_id,
                                                const struct tp_event *events, size_t event_count)
{
    struct tp_recorded_object *object = tp_recording_section_get_object(
        section, copy_string(section->arena, tp_path_get_basename(name)),
        copy_string(section->arena, build_id ? build_id : ""));
    for (const struct tp_event *event = events; build_id && event < events + event_count; event++) {
        enum tp_machine_edge_kind kind = event->kind == TP_EVENT_RANGE  ? TP_MACHINE_EDGE_RANGE
                                         : event->kind == TP_EVENT_JUMP ? TP_MACHINE_EDGE_JUMP
                                                                        : TP_MACHINE_EDGE_CALL;
        if (kind != TP_MACHINE_EDGE_CALL || event->kind == TP_EVENT_CALL)
            *TP_PUSH(section->arena, object->edges, object->edge_count) = (struct tp_machine_edge){
                kind, event->address, event->operand, tp_execution_count_round(event->count)};
    }
    return object;
}
