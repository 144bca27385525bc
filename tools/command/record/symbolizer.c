/* Every location of a function that ran gets a count, which may be 0: LLVM reads a missing location
 * as unknown, and a zero as cold. Each count is emitted as its own chain of instances, and a merge
 * sums the chains afterwards. */
#include "tools/command/record/symbolizer.h"

#include "io/index/suffix.h"
#include "tools/command/record/location_counts.h"
#include "tools/command/record/machine_counts.h"
#include "tools/command/record/site_counts.h"

#include <math.h>
#include <stdlib.h>

constexpr uint32_t ENTRY_PROBE_ID = 1;

struct symbolizer {
    struct tp_code_map map;
    struct tp_packer *packer;
    struct tp_location_counts locations;
    struct tp_map function_indexes; /* by entry address */
    double *entry_loop_counts;      /* by function: its own jumps to its entry */
};

static int compare_events(const void *left, const void *right)
{
    const struct tp_event *a = left, *b = right;
    if (a->caller != b->caller)
        return TP_COMPARE(a->caller, b->caller);
    if (a->address != b->address)
        return TP_COMPARE(a->address, b->address);
    return a->kind != b->kind ? TP_COMPARE(a->kind, b->kind) : TP_COMPARE(a->operand, b->operand);
}

/* The end of the sorted events from `first` on that have `caller`. */
static size_t find_caller_end(const struct tp_event *events, size_t first, size_t count,
                              uint64_t caller)
{
    while (first < count && events[first].caller == caller)
        first++;
    return first;
}

static void open_instance(struct symbolizer *symbolizer, struct tp_instance_header header)
{
    const struct tp_code_map *map = &symbolizer->map;
    if (map->checksums)
        header.checksum = map->checksums[tp_map_get(&map->checksum_indexes, header.name)];
    tp_packer_open_instance(symbolizer->packer, &header);
}

/* Opens the instances from the top level down to the one that contains `frame`. */
static void open_instances(struct symbolizer *symbolizer, uint32_t frame, uint64_t total)
{
    const struct tp_context_frame *frames = symbolizer->map.profile->frames;
    uint32_t caller = frames[frame].caller;
    if (caller)
        open_instances(symbolizer, caller, total);
    open_instance(symbolizer, (struct tp_instance_header){.location = frames[caller].location,
                                                          .total = total,
                                                          .name = frames[frame].name});
}

static void close_instances(struct symbolizer *symbolizer)
{
    while (tp_packer_get_depth(symbolizer->packer))
        tp_packer_close_instance(symbolizer->packer);
}

/* A sampled call can reach a function that has no samples, and so is not in the code map. Returns
 * TP_NONE if `event` enters no function. */
static uint32_t find_callee_name(struct symbolizer *symbolizer, const struct tp_event *event)
{
    struct tp_code_map *map = &symbolizer->map;
    uint32_t index = tp_map_get(&symbolizer->function_indexes, event->operand);
    if (index != TP_NONE)
        return map->functions[index].name;
    const struct tp_symbol *symbol = tp_object_file_find_function(map->file, event->operand);
    if (event->kind != TP_EVENT_CALL || !symbol || symbol->address != event->operand ||
        tp_address_counts_get(map->counts, event->operand) > 0)
        return TP_NONE;
    return tp_code_map_intern_name(map,
                                   tp_name_strip_link_suffixes(tp_span_from_string(symbol->name)));
}

/* Adds a call, or a tail call, if `event` enters a function that has a name in the profile. */
static void add_call(struct symbolizer *symbolizer, const struct tp_event *event)
{
    const struct tp_code_map *map = &symbolizer->map;
    uint32_t callee = tp_map_get(&symbolizer->function_indexes, event->operand);
    const struct tp_code_span *span = tp_code_map_find_span(map, event->address);
    uint32_t name = find_callee_name(symbolizer, event);
    if (name == TP_NONE || !span || (map->file->probes.size && !span->is_call_probe))
        return;
    if (event->kind == TP_EVENT_JUMP && span->function_index == callee && !span->is_call_probe) {
        symbolizer->entry_loop_counts[callee] += event->count;
        return;
    }
    tp_location_counts_get(&symbolizer->locations, span)->call_count += event->count;
    open_instances(symbolizer, span->frame, 0);
    tp_sample_stack_push_target(symbolizer->packer->samples.calls,
                                (struct tp_target_count){map->profile->frames[span->frame].location,
                                                         tp_execution_count_round(event->count),
                                                         name});
    tp_sample_stack_push_line(
        &symbolizer->packer->samples,
        (struct tp_body_sample){map->profile->frames[span->frame].location, 0});
    close_instances(symbolizer);
}

static void add_location(struct symbolizer *symbolizer, const struct tp_location_count *location)
{
    const struct tp_context_frame *frame = &symbolizer->map.profile->frames[location->frame];
    /* A call that was duplicated ran more often than any one of its copies. */
    uint64_t count = tp_execution_count_round(fmax(location->count, location->call_count));
    open_instances(symbolizer, location->frame, tp_execution_count_round(location->total));
    tp_sample_stack_push_line(&symbolizer->packer->samples,
                              (struct tp_body_sample){frame->location, count});
    if (symbolizer->map.file->probes.size && !frame->caller &&
        tp_location_get_line(frame->location) == ENTRY_PROBE_ID)
        tp_packer_get_current(symbolizer->packer)->header.head = count;
    close_instances(symbolizer);
}

/* The count of the first instruction includes every way of entering: calls from other objects,
 * signal handlers and new threads. */
static void add_head_samples(struct symbolizer *symbolizer)
{
    const struct tp_code_map *map = &symbolizer->map;
    for (uint32_t i = 0; i < map->function_count; i++) {
        double count = tp_address_counts_get(map->counts, map->functions[i].entry_address) -
                       symbolizer->entry_loop_counts[i];
        open_instance(symbolizer, (struct tp_instance_header){.head = tp_count_round(count),
                                                              .name = map->functions[i].name});
        close_instances(symbolizer);
    }
}

static void add_samples(struct symbolizer *symbolizer, const struct tp_event *events,
                        size_t event_count)
{
    const struct tp_code_map *map = &symbolizer->map;
    symbolizer->entry_loop_counts = TP_NEW(map->arena, double, map->function_count);
    for (uint32_t i = 0; i < map->function_count; i++)
        if (!map->functions[i].is_fragment)
            *tp_map_get_or_insert(&symbolizer->function_indexes, map->functions[i].entry_address) =
                i;
    for (uint32_t i = 0; i < map->span_count; i++)
        tp_location_counts_add_span(&symbolizer->locations, map, &map->spans[i], map->counts);
    for (size_t i = 0; i < event_count; i++)
        if (events[i].kind == TP_EVENT_CALL || events[i].kind == TP_EVENT_JUMP)
            add_call(symbolizer, &events[i]);
    for (uint32_t i = 0; i < symbolizer->locations.count; i++)
        add_location(symbolizer, &symbolizer->locations.items[i]);
    if (!map->file->probes.size)
        add_head_samples(symbolizer);
}

static enum tp_status build_code_map(struct tp_code_map *map, const char *name,
                                     struct tp_error *err)
{
    if (!map->file->probes.size)
        tp_code_map_add_lines(map);
    else if (!tp_code_map_add_probes(map))
        return tp_fail(err, TP_CORRUPT, "%s has malformed pseudo-probe sections; build it again",
                       name);
    tp_code_map_sort_spans(map);
    return map->span_count ? TP_OK
                           : tp_fail(err, TP_NOT_FOUND,
                                     "%s ran no code that has line tables or pseudo-probes", name);
}

enum tp_status tp_object_symbolize(const struct tp_recordable_object *object,
                                   const struct tp_object_counts *counts,
                                   const struct tp_symbolizer_output *output, struct tp_error *err)
{
    struct tp_arena *scratch = tp_arena_new_child(output->profile->arena);
    size_t count = counts->event_count;
    struct tp_event *events = TP_COPY(scratch, struct tp_event, counts->events, count);
    qsort(events, count, sizeof *events, compare_events);
    size_t base_count = find_caller_end(events, 0, count, 0);
    struct tp_address_counts address_counts =
        tp_address_counts_create(scratch, object->file, events, base_count);
    struct symbolizer symbolizer = {.map = {.arena = scratch,
                                            .profile = output->profile,
                                            .file = object->file,
                                            .counts = &address_counts},
                                    .packer = output->packer,
                                    .locations.indexes.arena = scratch,
                                    .function_indexes.arena = scratch};
    enum tp_status status = build_code_map(&symbolizer.map, object->name, err);
    if (status == TP_OK) {
        add_samples(&symbolizer, events, base_count);
        tp_symbol_list_add_unexecuted(output->unexecuted_functions, object->file, &address_counts);
        struct tp_recorded_object *recorded = tp_machine_edges_add(
            output->section, object->name, object->file->build_id, events, base_count);
        tp_machine_counts_add(output->section, &recorded->functions, &symbolizer.map, events,
                              base_count);
        for (size_t first = 0, end; first < count; first = end) {
            end = find_caller_end(events, first, count, events[first].caller);
            tp_site_counts_add(output->section, &symbolizer.map, events + first, end - first);
        }
    }
    tp_arena_free(scratch);
    return status;
}
