/* A bounds-checked reader, through which all untrusted bytes are decoded. Failure is sticky: after
 * the first invalid read, every read returns zero and `pos` stays at the offset of that read. */
#ifndef TP_IO_BASE_CURSOR_H
#define TP_IO_BASE_CURSOR_H

#include "io/base/span.h"

#include <stdint.h>

struct tp_cursor {
    const char *name; /* of the file, for messages */
    const uint8_t *data;
    size_t size, pos;
    bool failed;
};

static inline struct tp_cursor tp_cursor_create(const char *name, struct tp_span bytes)
{
    struct tp_cursor in = {name, (const uint8_t *)bytes.data, bytes.size, 0, false};
    return in;
}

static inline size_t tp_cursor_get_remaining(const struct tp_cursor *in)
{
    return in->failed ? 0 : in->size - in->pos;
}

/* The slow path of tp_cursor_read_uleb(). */
uint64_t tp_cursor_read_multibyte_uleb(struct tp_cursor *in);

static inline uint64_t tp_cursor_read_uleb(struct tp_cursor *in)
{
    if (tp_cursor_get_remaining(in) && in->data[in->pos] < 0x80)
        return in->data[in->pos++];
    return tp_cursor_read_multibyte_uleb(in);
}

/* A ULEB128 value that must be below `limit`. */
uint64_t tp_cursor_read_bounded(struct tp_cursor *in, uint64_t limit);

/* A ULEB128 count of items of at least `item_bytes` each, which must fit in the remaining bytes. */
size_t tp_cursor_read_count(struct tp_cursor *in, size_t item_bytes);

/* A little-endian integer of 1 to 8 bytes. */
uint64_t tp_cursor_read_fixed(struct tp_cursor *in, size_t size_bytes);

/* These borrow from the cursor's data: `size_bytes` bytes, or a ULEB128 length and its bytes. */
struct tp_span tp_cursor_read_bytes(struct tp_cursor *in, uint64_t size_bytes);
struct tp_span tp_cursor_read_span(struct tp_cursor *in);

#endif
