/* Sites name functions as the recorded binary does, so each frame is first canonicalized as the
 * profile's instances were. */
#include "io/index/recorded_sites.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "io/base/sort.h"
#include "io/index/call_context.h"

struct value_list {
    uint32_t count;
    struct tp_recorded_value *items;
};

/* The sites with one caller and one callee. */
struct call_sites {
    uint64_t key;
    const struct tp_recorded_site *first_site;
    uint64_t total_count;
    struct tp_call_context context;
};

struct tp_recorded_sites {
    const struct tp_index_builder *builder;
    struct tp_arena *arena;
    struct tp_map name_by_guid, list_by_offset, call_by_key;
    uint32_t list_count, call_count;
    struct value_list *lists;
    struct call_sites *calls;
};

/* Returns the index of the frame's representative name, or TP_NONE. */
static uint32_t find_name(const struct tp_recorded_sites *sites, struct tp_recorded_frame frame)
{
    uint32_t name = tp_map_get(&sites->name_by_guid, frame.guid);
    return name == TP_NONE ? TP_NONE : sites->builder->representatives[name];
}

static struct tp_recorded_frame canonicalize_frame(const struct tp_recorded_sites *sites,
                                                   struct tp_recorded_frame frame)
{
    uint32_t name = find_name(sites, frame);
    return (struct tp_recorded_frame){
        name == TP_NONE ? frame.guid : tp_function_ids_get(sites->builder->function_ids, name).guid,
        frame.location & sites->builder->location_mask};
}

static uint64_t hash_frames(const struct tp_recorded_sites *sites,
                            const struct tp_recorded_frame *frames, uint32_t frame_count)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < frame_count; i++) {
        struct tp_recorded_frame frame = canonicalize_frame(sites, frames[i]);
        hash = tp_call_context_extend_path(hash, frame.guid, frame.location);
    }
    return hash;
}

/* Finds the instance of the last of `frames`. */
static bool find_instance(const struct tp_recorded_sites *sites,
                          const struct tp_recorded_frame *frames, uint32_t frame_count,
                          struct tp_packed_instance *instance)
{
    *instance = tp_packed_samples_get_root(&sites->builder->samples);
    for (uint32_t i = 0; i < frame_count; i++) {
        uint64_t location = i ? canonicalize_frame(sites, frames[i - 1]).location : 0;
        uint32_t index =
            tp_packed_instance_find_child(instance, location, find_name(sites, frames[i]));
        if (index == TP_NONE)
            return false;
        *instance = tp_packed_instance_get_child(instance, index);
    }
    return true;
}

/* Adds `value` at the last of `frames`. Returns false if the profile has no such instance. */
static bool add_value(struct tp_recorded_sites *sites, const struct tp_recorded_frame *frames,
                      uint32_t frame_count, struct tp_recorded_value value)
{
    struct tp_packed_instance instance;
    if (!find_instance(sites, frames, frame_count, &instance))
        return false;
    uint32_t *index = tp_map_get_or_insert(&sites->list_by_offset, instance.offset);
    if (*index == TP_NONE) {
        *index = sites->list_count;
        *TP_PUSH(sites->arena, sites->lists, sites->list_count) = (struct value_list){};
    }
    struct value_list *list = &sites->lists[*index];
    value.location = canonicalize_frame(sites, frames[frame_count - 1]).location;
    *TP_PUSH(sites->arena, list->items, list->count) = value;
    return true;
}

static struct call_sites *get_or_add_call(struct tp_recorded_sites *sites,
                                          const struct tp_recorded_site *site)
{
    uint64_t callee_guid = canonicalize_frame(sites, site->frames[site->caller_frame_count]).guid;
    uint64_t key =
        tp_hash_add(hash_frames(sites, site->frames, site->caller_frame_count), callee_guid);
    uint32_t *index = tp_map_get_or_insert(&sites->call_by_key, key);
    if (*index == TP_NONE) {
        *index = sites->call_count;
        *TP_PUSH(sites->arena, sites->calls, sites->call_count) =
            (struct call_sites){.key = key, .first_site = site, .context.callee_guid = callee_guid};
    }
    return &sites->calls[*index];
}

static void add_site_with_caller(struct tp_recorded_sites *sites,
                                 const struct tp_recorded_site *site)
{
    struct call_sites *call = get_or_add_call(sites, site);
    struct tp_call_context *context = &call->context;
    if (site->value == TP_RECORDED_FUNCTION_ENTRIES) {
        context->entry_count = tp_count_add(context->entry_count, site->count);
        return;
    }
    call->total_count = tp_count_add(call->total_count, site->count);
    *TP_PUSH(sites->arena, context->counts, context->location_count) =
        (struct tp_path_count){hash_frames(sites, site->frames + site->caller_frame_count,
                                           site->frame_count - site->caller_frame_count),
                               site->count};
}

/* The counts of a function's only caller are those of its base profile. */
static bool has_other_callers(const struct tp_recorded_sites *sites, const struct call_sites *call)
{
    const struct tp_recorded_site *site = call->first_site;
    struct tp_packed_instance callee;
    return find_instance(sites, site->frames + site->caller_frame_count, 1, &callee) &&
           callee.header.head != call->context.entry_count;
}

/* As for an inlined context, only a call with a hot total keeps its own counts. */
static void write_call_context(struct tp_recorded_sites *sites, struct call_sites *call,
                               struct tp_table_writer *writer)
{
    const struct tp_recorded_value reference = {
        .kind = TP_RECORDED_EXECUTIONS, .value = call->key, .count = call->context.entry_count};
    if (!reference.count || call->total_count < sites->builder->thresholds.hot ||
        !has_other_callers(sites, call) ||
        !add_value(sites, call->first_site->frames, call->first_site->caller_frame_count,
                   reference))
        return;
    tp_call_context_encode(writer->out, &call->context);
    tp_table_add(writer, TP_ENTRY_CALL_CONTEXT, call->key);
}

static void write_provenance(struct tp_recording_section section, struct tp_table_writer *writer)
{
    section.site_count = 0;
    section.objects =
        TP_COPY(section.arena, struct tp_recorded_object, section.objects, section.object_count);
    for (uint32_t i = 0; i < section.object_count; i++)
        section.objects[i].edge_count = section.objects[i].functions.count = 0;
    struct tp_span bytes = tp_recording_section_encode(&section);
    tp_buffer_write_bytes(writer->out, bytes.data, bytes.size);
    tp_table_add(writer, TP_ENTRY_PROVENANCE, 0);
}

static struct tp_recorded_sites *create_sites(const struct tp_index_builder *builder)
{
    struct tp_arena *arena = builder->profile->arena;
    struct tp_recorded_sites *sites = TP_NEW(arena, struct tp_recorded_sites, 1);
    *sites = (struct tp_recorded_sites){.builder = builder,
                                        .arena = arena,
                                        .name_by_guid.arena = arena,
                                        .list_by_offset.arena = arena,
                                        .call_by_key.arena = arena};
    for (uint32_t name = 0; name < builder->profile->name_count; name++)
        *tp_map_get_or_insert(&sites->name_by_guid,
                              tp_function_ids_get(builder->function_ids, name).guid) = name;
    return sites;
}

const struct tp_recorded_sites *tp_recorded_sites_write(const struct tp_index_builder *builder,
                                                        const struct tp_recording_section *section,
                                                        struct tp_table_writer *writer)
{
    write_provenance(*section, writer);
    struct tp_recorded_sites *sites = create_sites(builder);
    for (uint32_t i = 0; i < section->site_count; i++) {
        const struct tp_recorded_site *site = &section->sites[i];
        bool is_execution_count = site->kind == TP_RECORDED_EXECUTIONS;
        if (site->caller_frame_count && is_execution_count)
            add_site_with_caller(sites, site);
        else if (!site->caller_frame_count && !is_execution_count)
            add_value(sites, site->frames, site->frame_count,
                      (struct tp_recorded_value){
                          .kind = site->kind, .value = site->value, .count = site->count});
    }
    for (uint32_t i = 0; i < sites->call_count; i++)
        write_call_context(sites, &sites->calls[i], writer);
    return sites;
}

void tp_recorded_sites_push_values(const struct tp_recorded_sites *sites,
                                   const struct tp_packed_instance *instance,
                                   struct tp_buffer *values)
{
    uint32_t index = sites ? tp_map_get(&sites->list_by_offset, instance->offset) : TP_NONE;
    if (index != TP_NONE)
        tp_buffer_write_bytes(values, sites->lists[index].items,
                              sites->lists[index].count * sizeof(struct tp_recorded_value));
}

static int compare_values(const void *left, const void *right)
{
    const struct tp_recorded_value *a = left, *b = right;
    if (a->location != b->location)
        return TP_COMPARE(a->location, b->location);
    return a->kind != b->kind ? TP_COMPARE(a->kind, b->kind) : TP_COMPARE(a->value, b->value);
}

uint32_t tp_recorded_values_normalize(struct tp_recorded_value *values, size_t value_count)
{
    TP_SORT_AND_SUM(values, value_count, compare_values);
    return (uint32_t)value_count;
}
