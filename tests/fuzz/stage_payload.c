/* Decodes stage payloads, job archives and manifests, both from the raw input and with a valid
 * header and checksum around it. */
#include "io/base/hash.h"
#include "tests/support/fuzzing.h"
#include "tools/command/backend/job_archive.h"
#include "tools/command/launcher/manifest.h"

#include <assert.h>

/* Copies the 8-byte header from `valid_container`. */
static struct tp_span wrap_in_container(struct tp_arena *arena, struct tp_span valid_container,
                                        struct tp_span input)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    tp_buffer_write_bytes(out, valid_container.data, 8);
    tp_buffer_write_bytes(out, input.data, input.size);
    tp_buffer_write_fixed(out, tp_hash_bytes(0, tp_buffer_get_span(out)), 8);
    return tp_buffer_get_span(out);
}

static void fuzz_decoders(struct tp_arena *arena, struct tp_span input, struct tp_error *err)
{
    struct tp_manifest_entries entries = tp_manifest_decode(input);
    assert(tp_manifest_decode(tp_manifest_encode(arena, &entries)).count == entries.count);

    struct tp_stage_payload payload = {};
    struct tp_cursor in = tp_cursor_create(
        "input", wrap_in_container(arena, tp_stage_payload_encode(arena, &payload), input));
    while (tp_stage_payload_find_next(&in, &payload)) {
        struct tp_cursor reencoded =
            tp_cursor_create("reencoded", tp_stage_payload_encode(arena, &payload));
        assert(tp_stage_payload_decode(&reencoded, &payload));
    }

    struct tp_job_archive archive = {.arena = arena};
    tp_job_archive_decode("input", wrap_in_container(arena, tp_job_archive_encode(&archive), input),
                          1, &archive, err);
    tp_job_archive_decode("input", input, 1, &archive, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, fuzz_decoders);
}
