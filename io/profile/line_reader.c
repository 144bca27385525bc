#include "io/profile/line_reader.h"

#include <iconv.h>
#include <stdint.h>

static const char byte_order_mark[] = "\xef\xbb\xbf";

/* Returns `bytes` unchanged unless they are UTF-16 with a byte-order mark. */
static struct tp_span decode_utf16(struct tp_arena *arena, struct tp_span bytes)
{
    if (bytes.size < 2 ||
        (memcmp(bytes.data, "\xff\xfe", 2) != 0 && memcmp(bytes.data, "\xfe\xff", 2) != 0))
        return bytes;
    size_t capacity = bytes.size / 2 * 3, output_remaining = capacity, input_remaining = bytes.size;
    char *text = TP_NEW(arena, char, capacity), *out = text, *in = (char *)bytes.data;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return bytes;
    iconv(converter, &in, &input_remaining, &out, &output_remaining);
    iconv_close(converter);
    return input_remaining ? bytes : (struct tp_span){text, capacity - output_remaining};
}

static const char *skip_byte_order_mark(const char *start, const char *end)
{
    return end - start >= 3 && memcmp(start, byte_order_mark, 3) == 0 ? start + 3 : start;
}

struct tp_span tp_text_file_decode(struct tp_arena *arena, struct tp_span bytes)
{
    bytes = bytes.size ? decode_utf16(arena, bytes) : tp_span_from_string("");
    const char *end = bytes.data + bytes.size, *start = skip_byte_order_mark(bytes.data, end);
    return (struct tp_span){start, (size_t)(end - start)};
}

struct tp_line_reader tp_line_reader_create(struct tp_arena *arena, struct tp_span bytes)
{
    bytes = tp_text_file_decode(arena, bytes);
    bool has_newline = memchr(bytes.data, '\n', bytes.size) != nullptr;
    return (struct tp_line_reader){bytes.data, bytes.data + bytes.size, has_newline ? '\n' : '\r',
                                   0};
}

bool tp_line_reader_read_line(struct tp_line_reader *reader, struct tp_span *line)
{
    while (reader->position < reader->end) {
        const char *start = reader->position;
        const char *end = memchr(start, reader->terminator, (size_t)(reader->end - start));
        reader->position = end ? end + 1 : reader->end;
        reader->line_number++;
        end = end ? end : reader->end;
        start =
            skip_byte_order_mark(start, end); /* on any line, because files may be concatenated */
        while (end > start && tp_char_is_blank(end[-1]))
            end--;
        const char *first = start;
        while (first < end && tp_char_is_blank(*first))
            first++;
        if (first < end && *first != '#') {
            *line = (struct tp_span){start, (size_t)(end - start)};
            return true;
        }
    }
    return false;
}
