/* Sums call targets and inlined contexts over a frame's sources. */
#include "summary/annotate/callee_samples.h"

#include "io/base/map.h"

#include <stdlib.h>

struct callee_table {
    struct tp_map index_by_guid;
    uint32_t count;
    struct tp_callee_samples *callees;
};

static void add_context(struct tp_callee_samples *callee, const struct tp_node *context,
                        double scale)
{
    callee->has_context = true;
    callee->inlined_count += (double)context->entry_count * scale;
    callee->should_inline_samples += context->should_inline ? (double)context->total * scale : 0;
}

struct tp_callee_samples tp_frame_samples_get_callee(struct tp_run *run,
                                                     const struct tp_frame_samples *samples,
                                                     uint64_t location, uint32_t callee)
{
    struct tp_location_mapping mapping = tp_frame_samples_map_location(samples, location);
    struct tp_callee_samples result = {};
    for (uint32_t s = 0; s < samples->source_count; s++) {
        struct tp_sample_source source = samples->sources[s];
        uint32_t child_count = 0;
        const struct tp_node *children =
            tp_node_find_children(source.node, mapping.profiled_location, &child_count);
        const struct tp_sample *sample =
            tp_node_find_sample(source.node, mapping.profiled_location);
        /* Resolving the callee would make the module depend on its record. */
        if (!child_count && !(sample && sample->target_count))
            continue;
        result.id = tp_location_mapping_get_callee(run, mapping, callee);
        for (uint32_t i = 0; i < child_count; i++)
            if (tp_function_id_matches(children[i].function, result.id))
                add_context(&result, &children[i], source.scale);
        result.call_count +=
            tp_node_count_calls(source.node, mapping.profiled_location, result.id) * source.scale;
    }
    return result;
}

static struct tp_callee_samples *get_or_add_callee(struct callee_table *table,
                                                   struct tp_function_id id)
{
    uint32_t *index = tp_map_get_or_insert(&table->index_by_guid, id.canonical_guid);
    if (*index == TP_NONE) {
        *index = table->count;
        *TP_PUSH(table->index_by_guid.arena, table->callees, table->count) =
            (struct tp_callee_samples){.id = id};
    }
    return &table->callees[*index];
}

struct tp_callee_samples *tp_frame_samples_list_callees(struct tp_arena *arena,
                                                        const struct tp_frame_samples *samples,
                                                        uint64_t location, uint32_t *callee_count)
{
    uint64_t profiled_location = tp_frame_samples_map_location(samples, location).profiled_location;
    struct callee_table table = {.index_by_guid = {.arena = arena}};
    for (uint32_t s = 0; s < samples->source_count; s++) {
        struct tp_sample_source source = samples->sources[s];
        const struct tp_sample *sample = tp_node_find_sample(source.node, profiled_location);
        for (uint32_t i = 0; sample && i < sample->target_count; i++)
            get_or_add_callee(&table, sample->targets[i].callee)->call_count +=
                (double)sample->targets[i].count * source.scale;
        uint32_t child_count = 0;
        const struct tp_node *children =
            tp_node_find_children(source.node, profiled_location, &child_count);
        for (uint32_t i = 0; i < child_count; i++)
            add_context(get_or_add_callee(&table, children[i].function), &children[i],
                        source.scale);
    }
    tp_callee_samples_sort(table.callees, table.count);
    *callee_count = table.count;
    return table.callees;
}

struct tp_node_list tp_frame_samples_list_hot_contexts(struct tp_arena *arena,
                                                       const struct tp_frame_samples *samples,
                                                       uint64_t location,
                                                       struct tp_function_id callee)
{
    uint64_t profiled_location = tp_frame_samples_map_location(samples, location).profiled_location;
    struct tp_node_list contexts = {};
    for (uint32_t s = 0; s < samples->source_count; s++) {
        uint32_t child_count = 0;
        const struct tp_node *children =
            tp_node_find_children(samples->sources[s].node, profiled_location, &child_count);
        for (uint32_t i = 0; i < child_count; i++)
            if (children[i].should_inline && tp_function_id_matches(children[i].function, callee))
                *TP_PUSH(arena, contexts.nodes, contexts.count) = &children[i];
    }
    return contexts;
}

static int compare_callees(const void *left_item, const void *right_item)
{
    const struct tp_callee_samples *left = left_item;
    const struct tp_callee_samples *right = right_item;
    int order = TP_COMPARE(tp_callee_samples_get_total(right), tp_callee_samples_get_total(left));
    return order ? order : TP_COMPARE(left->id.canonical_guid, right->id.canonical_guid);
}

void tp_callee_samples_sort(struct tp_callee_samples *callees, uint32_t callee_count)
{
    if (callee_count > 1)
        qsort(callees, callee_count, sizeof *callees, compare_callees);
}
