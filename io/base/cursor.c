#include "io/base/cursor.h"

#include <endian.h>

static uint64_t fail_at_offset(struct tp_cursor *in, size_t pos)
{
    in->failed = true;
    in->pos = pos;
    return 0;
}

uint64_t tp_cursor_read_multibyte_uleb(struct tp_cursor *in)
{
    size_t start = in->pos;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && tp_cursor_get_remaining(in); shift += 7) {
        uint64_t byte = in->data[in->pos++];
        if (shift == 63 && byte > 1)
            break;
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return fail_at_offset(in, start);
}

uint64_t tp_cursor_read_bounded(struct tp_cursor *in, uint64_t limit)
{
    size_t start = in->pos;
    uint64_t value = tp_cursor_read_uleb(in);
    return value < limit ? value : fail_at_offset(in, start);
}

size_t tp_cursor_read_count(struct tp_cursor *in, size_t item_bytes)
{
    size_t start = in->pos;
    uint64_t count = tp_cursor_read_uleb(in);
    return count <= tp_cursor_get_remaining(in) / item_bytes ? count : fail_at_offset(in, start);
}

struct tp_span tp_cursor_read_bytes(struct tp_cursor *in, uint64_t size_bytes)
{
    if (size_bytes > tp_cursor_get_remaining(in))
        in->failed = true;
    if (in->failed || size_bytes == 0)
        return (struct tp_span){"", 0};
    in->pos += size_bytes;
    return (struct tp_span){(const char *)in->data + in->pos - size_bytes, size_bytes};
}

uint64_t tp_cursor_read_fixed(struct tp_cursor *in, size_t size_bytes)
{
    struct tp_span bytes = tp_cursor_read_bytes(in, size_bytes);
    uint64_t value = 0;
    if (bytes.size == sizeof value)
        memcpy(&value, bytes.data, sizeof value); /* one load */
    else
        memcpy(&value, bytes.data, bytes.size);
    return le64toh(value);
}

struct tp_span tp_cursor_read_span(struct tp_cursor *in)
{
    return tp_cursor_read_bytes(in, tp_cursor_read_uleb(in));
}
