/* The encoding is canonical: all lists are sorted and free of duplicates, so equal recordings give
 * equal bytes. A site shares a prefix of its frames with the previous site. */
#include "io/profile/recording_section.h"

#include "io/base/count.h"
#include "io/base/cursor.h"
#include "io/base/sort.h"

#include <inttypes.h>
#include <stdlib.h>

constexpr uint64_t SECTION_VERSION = 2;

/* The smallest encoding of each item, which bounds a list's length by the remaining input. */
enum {
    GUID_BYTES = 8,
    SITE_MIN_BYTES = 6,
    OBJECT_MIN_BYTES = 3,
    EDGE_MIN_BYTES = 4,
};

struct guid_table {
    uint64_t *guids;
    size_t count;
};

const char *tp_recorded_site_kind_get_name(enum tp_recorded_site_kind kind)
{
    static const char *const names[TP_RECORDED_SITE_KIND_COUNT] = {
        "executions", "memory-size", "select-relation", "select-misprediction",
        "branch-misprediction"};
    return names[kind];
}

const char *tp_recording_method_get_name(enum tp_recording_method method)
{
    static const char *const names[TP_RECORDING_METHOD_COUNT] = {"tracing", "branch records",
                                                                 "address samples"};
    return names[method];
}

struct tp_recorded_object *tp_recording_section_get_object(struct tp_recording_section *section,
                                                           struct tp_span name,
                                                           struct tp_span build_id)
{
    for (uint32_t i = 0; i < section->object_count; i++)
        if (tp_span_equals(section->objects[i].name, name) &&
            tp_span_equals(section->objects[i].build_id, build_id))
            return &section->objects[i];
    struct tp_recorded_object *object =
        TP_PUSH(section->arena, section->objects, section->object_count);
    *object = (struct tp_recorded_object){.name = name, .build_id = build_id};
    return object;
}

static uint32_t count_shared_frames(const struct tp_recorded_site *a,
                                    const struct tp_recorded_site *b)
{
    uint32_t count = 0;
    while (count < a->frame_count && count < b->frame_count &&
           a->frames[count].guid == b->frames[count].guid &&
           a->frames[count].location == b->frames[count].location)
        count++;
    return count;
}

static int compare_sites(const void *left, const void *right)
{
    const struct tp_recorded_site *a = left, *b = right;
    uint32_t shared_count = count_shared_frames(a, b);
    if (shared_count < a->frame_count && shared_count < b->frame_count) {
        struct tp_recorded_frame x = a->frames[shared_count], y = b->frames[shared_count];
        return x.guid != y.guid ? TP_COMPARE(x.guid, y.guid) : TP_COMPARE(x.location, y.location);
    }
    if (a->frame_count != b->frame_count)
        return TP_COMPARE(a->frame_count, b->frame_count);
    if (a->caller_frame_count != b->caller_frame_count)
        return TP_COMPARE(a->caller_frame_count, b->caller_frame_count);
    return a->kind != b->kind ? TP_COMPARE(a->kind, b->kind) : TP_COMPARE(a->value, b->value);
}

static int compare_edges(const void *left, const void *right)
{
    const struct tp_machine_edge *a = left, *b = right;
    if (a->source != b->source)
        return TP_COMPARE(a->source, b->source);
    return a->kind != b->kind ? TP_COMPARE(a->kind, b->kind) : TP_COMPARE(a->target, b->target);
}

static int compare_spans(struct tp_span a, struct tp_span b)
{
    int order = a.size && b.size ? memcmp(a.data, b.data, TP_MIN(a.size, b.size)) : 0;
    return order ? order : TP_COMPARE(a.size, b.size);
}

static int compare_objects(const void *left, const void *right)
{
    const struct tp_recorded_object *a = left, *b = right;
    int order = compare_spans(a->name, b->name);
    return order ? order : compare_spans(a->build_id, b->build_id);
}

static int compare_guids(const void *left, const void *right)
{
    return TP_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static struct guid_table collect_guids(const struct tp_recording_section *section)
{
    struct guid_table all = {};
    for (uint32_t i = 0; i < section->site_count; i++)
        for (uint32_t k = 0; k < section->sites[i].frame_count; k++)
            *TP_PUSH(section->arena, all.guids, all.count) = section->sites[i].frames[k].guid;
    if (all.count)
        qsort(all.guids, all.count, sizeof *all.guids, compare_guids);
    struct guid_table distinct = {.guids = all.guids};
    for (size_t i = 0; i < all.count; i++)
        if (!i || all.guids[i] != distinct.guids[distinct.count - 1])
            distinct.guids[distinct.count++] = all.guids[i];
    return distinct;
}

static void write_site(struct tp_buffer *out, const struct guid_table *table,
                       const struct tp_recorded_site *site, uint32_t shared_count)
{
    tp_buffer_write_uleb(out, site->frame_count);
    tp_buffer_write_uleb(out, shared_count);
    for (uint32_t i = shared_count; i < site->frame_count; i++) {
        const uint64_t *entry = bsearch(&site->frames[i].guid, table->guids, table->count,
                                        sizeof *entry, compare_guids);
        tp_buffer_write_uleb(out, (uint64_t)(entry - table->guids));
        tp_buffer_write_uleb(out, tp_location_get_line(site->frames[i].location));
        tp_buffer_write_uleb(out, tp_location_get_discriminator(site->frames[i].location));
    }
    tp_buffer_write_uleb(out, site->caller_frame_count);
    tp_buffer_write_uleb(out, site->kind);
    tp_buffer_write_uleb(out, site->value);
    tp_buffer_write_uleb(out, site->count);
}

static void write_sites(struct tp_buffer *out, struct tp_recording_section *section)
{
    TP_SORT_AND_SUM(section->sites, section->site_count, compare_sites);
    struct guid_table table = collect_guids(section);
    tp_buffer_write_uleb(out, table.count);
    for (size_t i = 0; i < table.count; i++)
        tp_buffer_write_fixed(out, table.guids[i], GUID_BYTES);
    tp_buffer_write_uleb(out, section->site_count);
    for (uint32_t i = 0; i < section->site_count; i++) {
        const struct tp_recorded_site *site = &section->sites[i];
        write_site(out, &table, site, i ? count_shared_frames(site - 1, site) : 0);
    }
}

/* Addresses are stored as differences modulo 2^64, the target's in zigzag form. */
static void write_object(struct tp_buffer *out, struct tp_recorded_object *object)
{
    TP_SORT_AND_SUM(object->edges, object->edge_count, compare_edges);
    tp_buffer_write_span(out, object->name);
    tp_buffer_write_span(out, object->build_id);
    tp_buffer_write_uleb(out, object->edge_count);
    for (uint32_t i = 0; i < object->edge_count; i++) {
        const struct tp_machine_edge *edge = &object->edges[i];
        uint64_t distance = edge->target - edge->source;
        tp_buffer_write_uleb(out, edge->kind);
        tp_buffer_write_uleb(out, edge->source - (i ? edge[-1].source : 0));
        tp_buffer_write_uleb(out, distance << 1 ^ -(distance >> 63));
        tp_buffer_write_uleb(out, edge->count);
    }
}

/* The lists of all objects end the section, unless all are empty. */
static void write_function_lists(struct tp_buffer *out, struct tp_recording_section *section)
{
    bool has_functions = false;
    for (uint32_t i = 0; i < section->object_count; i++)
        has_functions |= section->objects[i].functions.count > 0;
    for (uint32_t i = 0; has_functions && i < section->object_count; i++)
        tp_recorded_functions_write(out, &section->objects[i].functions);
}

struct tp_span tp_recording_section_encode(struct tp_recording_section *section)
{
    struct tp_buffer *out = tp_buffer_new(section->arena);
    tp_buffer_write_uleb(out, SECTION_VERSION);
    tp_buffer_write_uleb(out, section->method);
    tp_buffer_write_uleb(out, section->run_count);
    tp_buffer_write_uleb(out, section->observed_instruction_count);
    tp_buffer_write_uleb(out, section->estimated_instruction_count);
    tp_buffer_write_uleb(out, section->error_instruction_count);
    write_sites(out, section);
    if (section->object_count)
        qsort(section->objects, section->object_count, sizeof *section->objects, compare_objects);
    tp_buffer_write_uleb(out, section->object_count);
    for (uint32_t i = 0; i < section->object_count; i++)
        write_object(out, &section->objects[i]);
    write_function_lists(out, section);
    return tp_buffer_get_span(out);
}

static struct tp_recorded_frame read_frame(struct tp_cursor *in, const struct guid_table *table)
{
    uint64_t index = tp_cursor_read_bounded(in, table->count);
    uint32_t line = (uint32_t)tp_cursor_read_bounded(in, TP_MAX_LINE_OFFSET + 1);
    uint32_t discriminator = (uint32_t)tp_cursor_read_bounded(in, UINT64_C(1) << 32);
    return (struct tp_recorded_frame){in->failed ? 0 : table->guids[index],
                                      tp_key(line, discriminator)};
}

static struct tp_recorded_site read_site(struct tp_arena *arena, struct tp_cursor *in,
                                         const struct guid_table *table,
                                         const struct tp_recorded_site *previous)
{
    struct tp_recorded_site site = {.frames = previous->frames};
    site.frame_count = (uint32_t)tp_cursor_read_bounded(in, TP_MAX_SITE_FRAMES + 1);
    uint64_t shared_count =
        tp_cursor_read_bounded(in, TP_MIN(site.frame_count, previous->frame_count) + 1);
    if (shared_count < site.frame_count) {
        struct tp_recorded_frame *frames =
            TP_NEW(arena, struct tp_recorded_frame, site.frame_count);
        for (uint32_t i = 0; i < site.frame_count; i++)
            frames[i] = i < shared_count ? previous->frames[i] : read_frame(in, table);
        site.frames = frames;
    }
    site.caller_frame_count = (uint32_t)tp_cursor_read_bounded(in, site.frame_count);
    site.kind = (enum tp_recorded_site_kind)tp_cursor_read_bounded(in, TP_RECORDED_SITE_KIND_COUNT);
    site.value = tp_cursor_read_uleb(in);
    site.count = tp_cursor_read_uleb(in);
    return site;
}

/* In version 1, the kinds after TP_RECORDED_MEMORY_SIZE had other meanings, and are skipped. */
static void read_sites(struct tp_cursor *in, uint64_t version, struct tp_recording_section *section)
{
    struct guid_table table = {.count = tp_cursor_read_count(in, GUID_BYTES)};
    table.guids = TP_NEW(section->arena, uint64_t, table.count);
    for (size_t i = 0; i < table.count; i++)
        table.guids[i] = tp_cursor_read_fixed(in, GUID_BYTES);
    struct tp_recorded_site previous = {};
    for (size_t count = tp_cursor_read_count(in, SITE_MIN_BYTES); count && !in->failed; count--) {
        struct tp_recorded_site site = read_site(section->arena, in, &table, &previous);
        in->failed |= compare_sites(&previous, &site) >= 0;
        previous = site;
        if (version > 1 || site.kind <= TP_RECORDED_MEMORY_SIZE)
            *TP_PUSH(section->arena, section->sites, section->site_count) = site;
    }
}

static struct tp_recorded_object read_object(struct tp_arena *arena, struct tp_cursor *in)
{
    struct tp_recorded_object object = {.name = tp_cursor_read_span(in)};
    object.build_id = tp_cursor_read_span(in);
    struct tp_machine_edge edge = {};
    for (size_t count = tp_cursor_read_count(in, EDGE_MIN_BYTES); count && !in->failed; count--) {
        edge.kind =
            (enum tp_machine_edge_kind)tp_cursor_read_bounded(in, TP_MACHINE_EDGE_KIND_COUNT);
        edge.source += tp_cursor_read_uleb(in);
        uint64_t zigzag = tp_cursor_read_uleb(in);
        edge.target = edge.source + (zigzag >> 1 ^ -(zigzag & 1));
        edge.count = tp_cursor_read_uleb(in);
        *TP_PUSH(arena, object.edges, object.edge_count) = edge;
    }
    return object;
}

enum tp_status tp_recording_section_decode(struct tp_arena *arena, struct tp_input input,
                                           struct tp_recording_section *section,
                                           struct tp_error *err)
{
    struct tp_cursor in = tp_cursor_create(input.name, input.bytes);
    uint64_t version = tp_cursor_read_uleb(&in);
    if (!in.failed && version != SECTION_VERSION && version != 1)
        return tp_fail(err, TP_UNSUPPORTED,
                       "%s: the recording section has version %" PRIu64 ", expected %" PRIu64
                       "; use the thinprof that wrote it, or record the profile again",
                       input.name, version, SECTION_VERSION);
    *section = (struct tp_recording_section){.arena = arena};
    section->method =
        (enum tp_recording_method)tp_cursor_read_bounded(&in, TP_RECORDING_METHOD_COUNT);
    section->run_count = tp_cursor_read_uleb(&in);
    section->observed_instruction_count = tp_cursor_read_uleb(&in);
    section->estimated_instruction_count =
        version > 1 ? tp_cursor_read_uleb(&in) : section->observed_instruction_count;
    section->error_instruction_count = version > 1 ? tp_cursor_read_uleb(&in) : 0;
    read_sites(&in, version, section);
    for (size_t count = tp_cursor_read_count(&in, OBJECT_MIN_BYTES); count && !in.failed; count--) {
        struct tp_recorded_object object = read_object(arena, &in);
        *TP_PUSH(arena, section->objects, section->object_count) = object;
    }
    bool has_functions = tp_cursor_get_remaining(&in) > 0;
    for (uint32_t i = 0; has_functions && i < section->object_count; i++)
        section->objects[i].functions = tp_recorded_functions_read(arena, &in);
    if (in.failed || tp_cursor_get_remaining(&in))
        return tp_fail(err, TP_CORRUPT,
                       "%s: the recording section is corrupt or truncated at its byte %zu; copy or "
                       "record the profile again",
                       input.name, in.pos);
    return TP_OK;
}
