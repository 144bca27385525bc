#include "tests/support/indexes.h"

#include "io/base/hash.h"
#include "tests/support/unit.h"

#include <inttypes.h>

struct tp_span unit_index_bytes(struct tp_arena *arena, struct tp_span profile,
                                const char *remapping)
{
    struct tp_input rules = {"test.map", tp_span_from_string(remapping ? remapping : "")};
    struct tp_span bytes = {};
    struct tp_error err;
    if (tp_index_build(arena, (struct tp_input){"test.prof", profile}, remapping ? &rules : nullptr,
                       &bytes, &err) != TP_OK)
        fail_msg("%s", err.message);
    return bytes;
}

struct tp_lookup *unit_lookup_over(struct tp_arena *arena, struct tp_span index)
{
    const struct tp_index *opened = nullptr;
    struct tp_error err;
    assert_int_equal(
        tp_index_open_memory(arena, (struct tp_input){"test.tpi", index}, &opened, &err), TP_OK);
    return tp_lookup_new(arena, opened);
}

struct tp_lookup *unit_lookup(struct tp_arena *arena, const char *profile, const char *remapping)
{
    return unit_lookup_over(arena,
                            unit_index_bytes(arena, tp_span_from_string(profile), remapping));
}

const struct tp_record *unit_record(struct tp_lookup *lookup, const char *name)
{
    return tp_lookup_get_record(
        lookup, tp_lookup_resolve_name(lookup, tp_span_from_string(name)).function_id.guid);
}

static int find_letter_name(struct tp_function_id function_id)
{
    for (const char *letter = "abcdefghijklmnopqrstuvwxyz"; *letter; letter++)
        if (tp_guid_compute((struct tp_span){letter, 1}) == function_id.canonical_guid)
            return *letter;
    return '?';
}

static const char *format_location(struct tp_arena *arena, uint64_t location)
{
    return tp_location_get_discriminator(location)
               ? tp_arena_printf(arena, "%u.%u", tp_location_get_line(location),
                                 tp_location_get_discriminator(location))
               : tp_arena_printf(arena, "%u", tp_location_get_line(location));
}

const char *unit_node_text(struct tp_arena *arena, const struct tp_node *node)
{
    if (!node)
        return "-";
    const char *text =
        tp_arena_printf(arena, "%c%s entry%c%" PRIu64 " {", find_letter_name(node->function),
                        node->should_inline ? " inline" : "", node->has_head_samples ? '=' : '~',
                        node->entry_count);
    for (uint32_t i = 0; i < node->sample_count; i++) {
        const struct tp_sample *sample = &node->samples[i];
        text = tp_arena_printf(arena, "%s%s%s:%" PRIu64, text, i ? " " : "",
                               format_location(arena, sample->location), sample->count);
        for (uint32_t k = 0; k < sample->target_count; k++)
            text = tp_arena_printf(arena, "%s >%c:%" PRIu64, text,
                                   find_letter_name(sample->targets[k].callee),
                                   sample->targets[k].count);
    }
    for (uint32_t i = 0; i < node->child_count; i++)
        text = tp_arena_printf(arena, "%s | %s: %s", text,
                               format_location(arena, node->children[i].location),
                               unit_node_text(arena, &node->children[i]));
    return tp_arena_printf(arena, "%s}", text);
}
