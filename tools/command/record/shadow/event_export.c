#include "tools/command/record/shadow/event_export.h"

#include "io/profile/profile_types.h"

struct exporter {
    struct tp_arena *arena;
    struct tp_code_cache *cache;
    struct tp_execution_counts *counts;
    struct tp_object_counts **objects; /* by module; NULL until it is needed */
};

/* An event without its count and caller, in the object of `block`. */
struct located_event {
    const struct tp_code_block *block;
    struct tp_event event;
};

static const struct tp_code_module *get_module(const struct exporter *exporter,
                                               const struct tp_code_block *block)
{
    return exporter->cache->modules->modules[block->module_index];
}

static const struct tp_code_block *get_site_block(const struct exporter *exporter,
                                                  uint32_t site_index)
{
    return &exporter->cache->blocks[exporter->cache->sites[site_index].block_index];
}

static uint64_t get_site_address(const struct exporter *exporter, uint32_t site_index)
{
    return tp_code_module_get_address(get_module(exporter, get_site_block(exporter, site_index)),
                                      exporter->cache->sites[site_index].offset);
}

static uint64_t get_block_address(const struct exporter *exporter,
                                  const struct tp_code_block *block)
{
    return tp_code_module_get_address(get_module(exporter, block), block->offset);
}

static void add_event(const struct exporter *exporter, struct located_event located, double count)
{
    if (count <= 0)
        return;
    struct tp_object_counts **object = &exporter->objects[located.block->module_index];
    if (!*object)
        *object = tp_execution_counts_get_object(exporter->counts,
                                                 get_module(exporter, located.block)->object_path);
    located.event.count = count / TP_UNIT_WEIGHT;
    tp_object_counts_add(*object, located.event);
}

static struct located_event create_site_event(const struct exporter *exporter,
                                              enum tp_event_kind kind, uint32_t site_index,
                                              uint64_t operand)
{
    return (struct located_event){
        get_site_block(exporter, site_index),
        {.kind = kind, .address = get_site_address(exporter, site_index), .operand = operand}};
}

static struct located_event create_range_event(const struct exporter *exporter,
                                               uint32_t block_index)
{
    const struct tp_code_block *block = &exporter->cache->blocks[block_index];
    return (struct located_event){block,
                                  {.kind = TP_EVENT_RANGE,
                                   .address = get_block_address(exporter, block),
                                   .operand = get_site_address(exporter, block->site_index)}};
}

static struct located_event create_branch_event(const struct exporter *exporter,
                                                uint32_t site_index,
                                                const struct tp_code_block *target)
{
    const struct tp_code_block *source = get_site_block(exporter, site_index);
    return create_site_event(
        exporter, source->exit == TP_EXIT_CALL ? TP_EVENT_CALL : TP_EVENT_JUMP, site_index,
        target->module_index == source->module_index ? get_block_address(exporter, target)
                                                     : TP_EXTERNAL_ADDRESS);
}

static struct located_event create_direct_branch_event(const struct exporter *exporter,
                                                       uint32_t site_index)
{
    uint32_t target_index = get_site_block(exporter, site_index)->target_index;
    return create_branch_event(exporter, site_index, &exporter->cache->blocks[target_index]);
}

static bool has_range(const struct tp_code_block *block)
{
    return (block->flags & TP_BLOCK_RECORDABLE) && block->end_offset > block->offset;
}

/* Divides the count of each block, or of each direct jump, among its sampled callers. */
static void export_callers(const struct exporter *exporter, struct tp_pair_counts *samples,
                           enum tp_event_kind kind)
{
    const struct tp_code_cache *cache = exporter->cache;
    bool is_range = kind == TP_EVENT_RANGE;
    double *totals =
        TP_NEW(exporter->arena, double, is_range ? cache->block_count : cache->site_count);
    for (uint32_t i = 0; i < samples->pair_count; i++)
        totals[samples->pairs[i].first] += (double)samples->pairs[i].count;
    for (uint32_t i = 0; i < samples->pair_count; i++) {
        struct tp_pair_count sample = samples->pairs[i];
        samples->pairs[i].count = 0;
        if (!sample.count || sample.second == TP_EXTERNAL_INDEX ||
            !has_range(is_range ? &cache->blocks[sample.first]
                                : get_site_block(exporter, sample.first)))
            continue;
        struct located_event located = is_range
                                           ? create_range_event(exporter, sample.first)
                                           : create_direct_branch_event(exporter, sample.first);
        located.event.caller = get_site_address(exporter, sample.second);
        uint64_t count =
            is_range ? cache->blocks[sample.first].count : cache->sites[sample.first].true_count;
        add_event(exporter, located, (double)count * ((double)sample.count / totals[sample.first]));
    }
}

static void export_blocks(const struct exporter *exporter)
{
    for (uint32_t i = 0; i < exporter->cache->block_count; i++) {
        struct tp_code_block *block = &exporter->cache->blocks[i];
        if (block->count && has_range(block))
            add_event(exporter, create_range_event(exporter, i), (double)block->count);
        block->count = 0;
    }
}

static void export_relations(const struct exporter *exporter, uint32_t index)
{
    const struct tp_branch_site *site = &exporter->cache->sites[index];
    add_event(exporter, create_site_event(exporter, TP_EVENT_MOVE_RELATION, index, site->relation),
              (double)site->true_count);
    add_event(exporter,
              create_site_event(exporter, TP_EVENT_MOVE_RELATION, index, site->relation ^ 1U),
              (double)(site->move_count - site->true_count));
}

static void export_site(const struct exporter *exporter, uint32_t index)
{
    const struct tp_branch_site *site = &exporter->cache->sites[index];
    const struct tp_code_block *block = get_site_block(exporter, index);
    for (unsigned is_wrong = 0; is_wrong < 2; is_wrong++)
        add_event(
            exporter,
            create_site_event(exporter,
                              site->is_move ? TP_EVENT_MOVE_PREDICTION : TP_EVENT_BRANCH_PREDICTION,
                              index, is_wrong),
            (double)site->prediction_counts[is_wrong]);
    if (site->is_move && site->relation < TP_RELATION_COUNT)
        export_relations(exporter, index);
    /* A branch into the PLT is among the indirect edges, with its final target. */
    if (!site->is_move && site->true_count &&
        !(exporter->cache->blocks[block->target_index].flags & TP_BLOCK_PLT))
        add_event(exporter, create_direct_branch_event(exporter, index), (double)site->true_count);
}

static void export_sites(const struct exporter *exporter)
{
    for (uint32_t i = 0; i < exporter->cache->site_count; i++) {
        struct tp_branch_site *site = &exporter->cache->sites[i];
        if (has_range(get_site_block(exporter, i)))
            export_site(exporter, i);
        site->true_count = site->move_count = 0;
        site->prediction_counts[0] = site->prediction_counts[1] = 0;
    }
}

/* An edge between two objects is an event in each. */
static void export_edge(const struct exporter *exporter, struct tp_pair_count edge)
{
    const struct tp_code_block *target = &exporter->cache->blocks[edge.second];
    if (edge.first != TP_EXTERNAL_INDEX)
        add_event(exporter, create_branch_event(exporter, edge.first, target), (double)edge.count);
    if (edge.second == TP_EXTERNAL_INDEX ||
        target->module_index == get_site_block(exporter, edge.first)->module_index)
        return;
    struct tp_event entry = {.kind = TP_EVENT_CALL,
                             .address = TP_EXTERNAL_ADDRESS,
                             .operand = get_block_address(exporter, target)};
    add_event(exporter, (struct located_event){target, entry}, (double)edge.count);
}

static void export_size(const struct exporter *exporter, struct tp_pair_count size)
{
    if (size.first != TP_EXTERNAL_INDEX)
        add_event(exporter,
                  create_site_event(exporter, TP_EVENT_MEMORY_SIZE, size.first, size.second),
                  (double)size.count);
}

static void export_pairs(const struct exporter *exporter, struct tp_pair_counts *counts,
                         void (*export_pair)(const struct exporter *, struct tp_pair_count))
{
    for (uint32_t i = 0; i < counts->pair_count; i++) {
        if (counts->pairs[i].count)
            export_pair(exporter, counts->pairs[i]);
        counts->pairs[i].count = 0;
    }
}

void tp_trace_counter_export(struct tp_trace_counter *counter, struct tp_execution_counts *counts)
{
    struct tp_arena *arena = tp_arena_new_child(counter->cache->arena);
    struct exporter exporter = {
        arena, counter->cache, counts,
        TP_NEW(arena, struct tp_object_counts *, counter->cache->modules->module_count)};
    export_callers(&exporter, &counter->callers.blocks, TP_EVENT_RANGE);
    export_callers(&exporter, &counter->callers.jumps, TP_EVENT_JUMP);
    export_blocks(&exporter);
    export_sites(&exporter);
    export_pairs(&exporter, &counter->edges, export_edge);
    export_pairs(&exporter, &counter->sizes, export_size);
    tp_arena_free(arena);
}
