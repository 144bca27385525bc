#include "io/profile/recording_refresh.h"

#include "io/profile/recording_section.h"

#include <math.h>

/* A window may lie in one loop, whose lines then rise and fall together. Between two recordings of
 * lua, the noisiest lines and functions vary as if each window gave about 25 samples. This value
 * allows for programs with smaller loops and longer phases. */
constexpr double SAMPLES_PER_WINDOW = 8;

static bool decode_section(struct tp_arena *arena, struct tp_span bytes,
                           struct tp_recording_section *section)
{
    struct tp_error ignored;
    return bytes.size && tp_recording_section_decode(arena, (struct tp_input){"", bytes}, section,
                                                     &ignored) == TP_OK;
}

static uint64_t scale_count(uint64_t count, double scale)
{
    return TP_MAX(tp_count_round((double)count * scale), 1);
}

/* A site with a caller has locations of two top-level functions. If either is updated, its old
 * locations may have moved. */
static bool is_kept(const struct tp_map *kept_guids, const struct tp_recorded_site *site)
{
    return tp_map_get(kept_guids, site->frames[0].guid) != TP_NONE &&
           tp_map_get(kept_guids, site->frames[site->caller_frame_count].guid) != TP_NONE;
}

static void scale_object(struct tp_recorded_object *object, double scale)
{
    for (uint32_t i = 0; i < object->edge_count; i++)
        object->edges[i].count = scale_count(object->edges[i].count, scale);
    for (uint32_t i = 0; i < object->functions.count; i++) {
        struct tp_recorded_function *function = &object->functions.items[i];
        for (uint32_t k = 0; k < function->item_count; k++)
            function->items[k].count = scale_count(function->items[k].count, scale);
    }
}

static void scale_section(struct tp_recording_section *section, double scale)
{
    for (uint32_t i = 0; i < section->site_count; i++)
        section->sites[i].count = scale_count(section->sites[i].count, scale);
    for (uint32_t i = 0; i < section->object_count; i++)
        scale_object(&section->objects[i], scale);
}

static void restore_kept_sites(struct tp_recording_section *section,
                               const struct tp_recording_section *old,
                               const struct tp_map *kept_guids)
{
    const struct tp_recorded_site *new_sites = section->sites;
    uint32_t new_count = section->site_count;
    section->sites = nullptr;
    section->site_count = 0;
    for (uint32_t i = 0; i < new_count; i++)
        if (!is_kept(kept_guids, &new_sites[i]))
            *TP_PUSH(section->arena, section->sites, section->site_count) = new_sites[i];
    for (uint32_t i = 0; i < old->site_count; i++)
        if (is_kept(kept_guids, &old->sites[i]))
            *TP_PUSH(section->arena, section->sites, section->site_count) = old->sites[i];
}

struct tp_span tp_recording_section_refresh(struct tp_arena *arena, struct tp_span old_bytes,
                                            struct tp_span new_bytes,
                                            const struct tp_map *kept_guids, double scale)
{
    struct tp_recording_section old, section;
    bool has_old = decode_section(arena, old_bytes, &old);
    if (!decode_section(arena, new_bytes, &section)) {
        if (new_bytes.size || !has_old)
            return new_bytes;
        section = (struct tp_recording_section){.arena = arena, .method = old.method};
    }
    scale_section(&section, scale);
    if (has_old)
        restore_kept_sites(&section, &old, kept_guids);
    return new_bytes.size || section.site_count ? tp_recording_section_encode(&section) : new_bytes;
}

double tp_recording_section_estimate_samples(struct tp_arena *arena, struct tp_span bytes)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_recording_section section;
    bool is_valid = decode_section(scratch, bytes, &section);
    tp_arena_free(scratch);
    if (!is_valid || !section.error_instruction_count || !section.estimated_instruction_count)
        return INFINITY;
    /* With n windows, half of the instructions have the standard error 1 / (2 sqrt(n)) of all. */
    double root =
        (double)section.estimated_instruction_count / (2 * (double)section.error_instruction_count);
    return SAMPLES_PER_WINDOW * root * root;
}
