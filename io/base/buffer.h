/* A growable byte array for encoders, the counterpart of cursor.h. It fails as an arena does. */
#ifndef TP_IO_BASE_BUFFER_H
#define TP_IO_BASE_BUFFER_H

#include "io/base/arena.h"
#include "io/base/span.h"

#include <endian.h>
#include <stdint.h>

struct tp_buffer {
    struct tp_arena *arena;
    char *data;
    size_t size, capacity;
};

/* An empty buffer, which lives as long as `arena`. */
struct tp_buffer *tp_buffer_new(struct tp_arena *arena);

/* The slow path of tp_buffer_reserve(). */
void tp_buffer_grow(struct tp_buffer *out, size_t size_bytes);

/* Ensures capacity for `size_bytes` more and returns their address. The caller updates `size`. */
static inline char *tp_buffer_reserve(struct tp_buffer *out, size_t size_bytes)
{
    if (size_bytes >= out->capacity - out->size)
        tp_buffer_grow(out, size_bytes);
    return out->data + out->size;
}

static inline void tp_buffer_write_bytes(struct tp_buffer *out, const void *bytes,
                                         size_t size_bytes)
{
    if (size_bytes)
        memcpy(tp_buffer_reserve(out, size_bytes), bytes, size_bytes);
    out->size += size_bytes;
}

static inline void tp_buffer_write_uleb(struct tp_buffer *out, uint64_t value)
{
    const size_t max_bytes = 10;
    char *next = tp_buffer_reserve(out, max_bytes);
    for (; value >= 0x80; value >>= 7)
        *next++ = (char)(value | 0x80);
    *next++ = (char)value;
    out->size = (size_t)(next - out->data);
}

/* A little-endian integer of 1 to 8 bytes. */
static inline void tp_buffer_write_fixed(struct tp_buffer *out, uint64_t value, size_t size_bytes)
{
    value = htole64(value);
    tp_buffer_write_bytes(out, &value, size_bytes);
}

/* A ULEB128 length and the bytes. */
void tp_buffer_write_span(struct tp_buffer *out, struct tp_span span);

/* Valid until the buffer next grows. */
static inline struct tp_span tp_buffer_get_span(const struct tp_buffer *out)
{
    struct tp_span span = {out->data, out->size};
    return span;
}

#endif
