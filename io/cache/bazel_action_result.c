#include "io/cache/bazel_action_result.h"

#include "io/base/buffer.h"
#include "io/base/cursor.h"

/* Protocol buffers' wire types, and field numbers from build.bazel.remote.execution.v2. */
enum {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_LENGTH_DELIMITED = 2,
    WIRE_FIXED32 = 5,

    RESULT_OUTPUT_FILES = 2,
    FILE_PATH = 1,
    FILE_DIGEST = 2,
    DIGEST_HASH = 1,
    DIGEST_SIZE = 2,

    HASH_DIGITS = 64
};

static void write_bytes_field(struct tp_buffer *out, unsigned field_number, struct tp_span value)
{
    tp_buffer_write_uleb(out, field_number << 3 | WIRE_LENGTH_DELIMITED);
    tp_buffer_write_span(out, value);
}

struct tp_span tp_action_result_encode(struct tp_arena *arena, const char *hash,
                                       uint64_t size_bytes)
{
    struct tp_buffer *digest = tp_buffer_new(arena);
    write_bytes_field(digest, DIGEST_HASH, tp_span_from_string(hash));
    tp_buffer_write_uleb(digest, DIGEST_SIZE << 3 | WIRE_VARINT);
    tp_buffer_write_uleb(digest, size_bytes);

    struct tp_buffer *file = tp_buffer_new(arena);
    write_bytes_field(file, FILE_PATH, tp_span_from_string("entry"));
    write_bytes_field(file, FILE_DIGEST, tp_buffer_get_span(digest));

    struct tp_buffer *result = tp_buffer_new(arena);
    write_bytes_field(result, RESULT_OUTPUT_FILES, tp_buffer_get_span(file));
    return tp_buffer_get_span(result);
}

/* Returns the first length-delimited field with this number, or an empty span. */
static struct tp_span find_bytes_field(struct tp_span message, unsigned field_number)
{
    struct tp_cursor in = tp_cursor_create("action", message);
    while (tp_cursor_get_remaining(&in)) {
        uint64_t tag = tp_cursor_read_uleb(&in), wire_type = tag & 7;
        if (tag == (field_number << 3 | WIRE_LENGTH_DELIMITED))
            return tp_cursor_read_span(&in);
        if (wire_type == WIRE_LENGTH_DELIMITED)
            tp_cursor_read_span(&in);
        else if (wire_type == WIRE_VARINT)
            tp_cursor_read_uleb(&in);
        else if (wire_type == WIRE_FIXED64 || wire_type == WIRE_FIXED32)
            tp_cursor_read_bytes(&in, wire_type == WIRE_FIXED64 ? 8 : 4);
        else
            break;
    }
    return (struct tp_span){};
}

bool tp_action_result_decode(struct tp_span message, struct tp_span *hash)
{
    struct tp_span file = find_bytes_field(message, RESULT_OUTPUT_FILES);
    *hash = find_bytes_field(find_bytes_field(file, FILE_DIGEST), DIGEST_HASH);
    for (size_t i = 0; i < hash->size; i++)
        if (!hash->data[i] || !strchr("0123456789abcdef", hash->data[i]))
            return false;
    return hash->size == HASH_DIGITS;
}
