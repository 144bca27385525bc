#include "tools/plugin/interface/stage_payload.h"

#include "io/base/container.h"
#include "io/base/hash.h"

#include <inttypes.h>

static const struct tp_container_format format = {.magic = "\x89TPparc", .version = 1};

enum profile_state {
    PROFILE_NONE,
    PROFILE_PRESENT,
    PROFILE_MISSING,
    PROFILE_STATE_COUNT
};

void tp_profile_dependencies_encode(struct tp_buffer *out,
                                    const struct tp_profile_dependencies *dependencies)
{
    tp_buffer_write_span(out, dependencies->profile_queries);
    tp_buffer_write_span(out, dependencies->baseline_queries);
    tp_buffer_write_span(out, dependencies->layout_queries);
    tp_buffer_write_fixed(out, dependencies->results_digest, 8);
}

struct tp_profile_dependencies tp_profile_dependencies_decode(struct tp_cursor *in)
{
    struct tp_profile_dependencies dependencies;
    dependencies.profile_queries = tp_cursor_read_span(in);
    dependencies.baseline_queries = tp_cursor_read_span(in);
    dependencies.layout_queries = tp_cursor_read_span(in);
    dependencies.results_digest = tp_cursor_read_fixed(in, 8);
    return dependencies;
}

struct tp_span tp_stage_payload_encode(struct tp_arena *arena,
                                       const struct tp_stage_payload *payload)
{
    struct tp_buffer *out = tp_container_begin(arena, &format);
    tp_buffer_write_span(out, payload->prelink);
    tp_buffer_write_span(out, payload->postlink);
    tp_profile_dependencies_encode(out, &payload->dependencies);
    tp_buffer_write_uleb(out, payload->lacks_profile ? PROFILE_MISSING
                              : payload->has_profile ? PROFILE_PRESENT
                                                     : PROFILE_NONE);
    tp_buffer_write_uleb(out, payload->sample_count);
    return tp_container_finish(out);
}

bool tp_stage_payload_decode(struct tp_cursor *in, struct tp_stage_payload *payload)
{
    size_t header_offset = in->pos;
    if (!tp_container_read_header(in, &format))
        return false;
    payload->prelink = tp_cursor_read_span(in);
    payload->postlink = tp_cursor_read_span(in);
    payload->dependencies = tp_profile_dependencies_decode(in);
    uint64_t profile_state = tp_cursor_read_bounded(in, PROFILE_STATE_COUNT);
    payload->has_profile = profile_state == PROFILE_PRESENT;
    payload->lacks_profile = profile_state == PROFILE_MISSING;
    payload->sample_count = tp_cursor_read_uleb(in);
    return tp_container_read_checksum(in, header_offset);
}

bool tp_stage_payload_find_next(struct tp_cursor *in, struct tp_stage_payload *payload)
{
    while (tp_cursor_get_remaining(in)) {
        const uint8_t *candidate = memmem(in->data + in->pos, tp_cursor_get_remaining(in),
                                          format.magic, strlen(format.magic));
        if (!candidate)
            break;
        struct tp_cursor candidate_cursor = *in;
        candidate_cursor.pos = (size_t)(candidate - in->data);
        in->pos = candidate_cursor.pos + 1;
        if (tp_stage_payload_decode(&candidate_cursor, payload)) {
            *in = candidate_cursor;
            return true;
        }
    }
    return false;
}

const char *tp_stage_payload_get_path(struct tp_arena *arena, const char *directory,
                                      struct tp_span module_id)
{
    return tp_arena_printf(arena, "%s/%016" PRIx64 ".payload", directory,
                           tp_hash_bytes(0, module_id));
}
