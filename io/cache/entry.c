#include "io/cache/entry.h"

#include "io/base/container.h"

#include <zstd.h>

constexpr int COMPRESSION_LEVEL = 1;

/* An entry begins with "TPC1": its version is the ASCII digit. */
static const struct tp_container_format entry_format = {
    .magic = "TPC", .version = '1', .description = "cache entry", .remedy = "remove it"};

struct tp_span tp_cache_entry_encode(struct tp_arena *arena, struct tp_digest key,
                                     struct tp_span value)
{
    struct tp_buffer *out = tp_container_begin(arena, &entry_format);
    tp_buffer_write_bytes(out, key.bytes, sizeof key.bytes);
    size_t capacity = ZSTD_compressBound(value.size);
    size_t frame_bytes = ZSTD_compress(tp_buffer_reserve(out, capacity), capacity, value.data,
                                       value.size, COMPRESSION_LEVEL);
    if (ZSTD_isError(frame_bytes))
        tp_arena_raise_no_memory(arena);
    out->size += frame_bytes;
    return tp_container_finish(out);
}

static bool decompress_value(struct tp_arena *arena, struct tp_span frame, struct tp_span *value)
{
    unsigned long long size_bytes = ZSTD_getFrameContentSize(frame.data, frame.size);
    if (size_bytes > TP_CACHE_VALUE_MAX_BYTES)
        return false;
    char *bytes = TP_NEW(arena, char, size_bytes);
    *value = (struct tp_span){bytes, size_bytes};
    return ZSTD_decompress(bytes, size_bytes, frame.data, frame.size) == size_bytes;
}

bool tp_cache_entry_decode(struct tp_arena *arena, struct tp_digest key, struct tp_span entry,
                           struct tp_span *value)
{
    struct tp_container container;
    struct tp_error ignored;
    if (tp_container_open(&entry_format, "entry", entry, &container, &ignored) != TP_OK)
        return false;
    struct tp_cursor *in = &container.payload;
    struct tp_span stored_key = tp_cursor_read_bytes(in, sizeof key.bytes);
    return tp_span_equals(stored_key, tp_digest_get_span(&key)) &&
           decompress_value(arena, tp_cursor_read_bytes(in, tp_cursor_get_remaining(in)), value);
}
