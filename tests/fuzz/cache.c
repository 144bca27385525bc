/* The cache's parsers: an entry, a zstd frame in a valid entry, an ActionResult, a size and a
 * location.
 */
#include "io/base/buffer.h"
#include "io/base/hash.h"
#include "io/cache/bazel_action_result.h"
#include "io/cache/entry.h"
#include "io/cache/settings.h"
#include "tests/support/fuzzing.h"

#include <assert.h>

static void decode_input(struct tp_arena *arena, struct tp_span input, struct tp_error *err)
{
    struct tp_digest key = {{}};
    struct tp_span value;
    tp_action_result_decode(input, &value);
    tp_cache_entry_decode(arena, key, input, &value);

    struct tp_buffer *container = tp_buffer_new(arena);
    tp_buffer_write_bytes(container, "TPC1", 4);
    tp_buffer_write_bytes(container, key.bytes, sizeof key.bytes);
    tp_buffer_write_bytes(container, input.data, input.size);
    tp_buffer_write_fixed(container, tp_hash_bytes(0, tp_buffer_get_span(container)), 8);
    tp_cache_entry_decode(arena, key, tp_buffer_get_span(container), &value);

    assert(tp_cache_entry_decode(arena, key, tp_cache_entry_encode(arena, key, input), &value));
    assert(tp_span_equals(value, input));

    const char *text = tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(input));
    struct tp_cache_settings settings;
    tp_cache_parse_size("size", text, &settings.limit_bytes, err);
    tp_cache_settings_read(arena, text, &settings, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, decode_input);
}
