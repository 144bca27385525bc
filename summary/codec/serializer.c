/* The primitive values that every part of a summary is serialized with. */
#include "summary/codec/serializer.h"

#include <assert.h>

enum hash_form {
    HASH_PREDICTED,
    HASH_ZERO,
    HASH_STORED,
    HASH_FORM_COUNT
};

void tp_serializer_set_error(struct tp_serializer *serializer, const char *rule)
{
    assert(serializer->reading && "the summary violates an invariant");
    if (!serializer->error)
        serializer->error = rule;
}

uint64_t tp_serialize_fixed(struct tp_serializer *serializer, enum tp_column column, uint64_t value,
                            size_t size_bytes)
{
    if (!serializer->reading) {
        tp_buffer_write_fixed(serializer->out[column], value, size_bytes);
        return value;
    }
    value = tp_cursor_read_fixed(&serializer->in[column], size_bytes);
    return tp_serializer_require(serializer, !serializer->in[column].failed,
                                 "a column is truncated")
               ? value
               : 0;
}

uint64_t tp_serialize_hash(struct tp_serializer *serializer, uint64_t hash, uint64_t predicted)
{
    uint64_t form = hash == predicted ? HASH_PREDICTED : hash == 0 ? HASH_ZERO : HASH_STORED;
    form = tp_serialize_bounded(serializer, TP_COLUMN_MATCH, form, HASH_FORM_COUNT);
    if (form == HASH_STORED)
        return tp_serialize_fixed(serializer, TP_COLUMN_HASH, hash, sizeof hash);
    return form == HASH_PREDICTED ? predicted : 0;
}

uint64_t tp_serialize_count(struct tp_serializer *serializer, uint64_t count)
{
    return tp_serialize_number(serializer, TP_COLUMN_EXECUTION_COUNT, count + 1) - 1;
}

uint64_t tp_serialize_location(struct tp_serializer *serializer, enum tp_column column,
                               uint64_t location)
{
    /* Adding 1 to the line offset and the discriminator turns TP_NO_LOCATION into two zeros. */
    uint64_t line = tp_serialize_bounded(serializer, column, tp_location_get_line(location) + 1,
                                         TP_UINT32_LIMIT);
    uint64_t discriminator =
        tp_serialize_bounded(serializer, TP_COLUMN_DISCRIMINATOR,
                             tp_location_get_discriminator(location) + 1, TP_UINT32_LIMIT);
    return tp_key((uint32_t)line - 1, (uint32_t)discriminator - 1);
}

uint32_t tp_serialize_function_index(struct tp_serializer *serializer, uint32_t function)
{
    return (uint32_t)tp_serialize_bounded(serializer, TP_COLUMN_CALLEE, function,
                                          serializer->summary->function_count);
}

void tp_serialize_string(struct tp_serializer *serializer, struct tp_span *string)
{
    if (!serializer->reading) {
        tp_buffer_write_span(serializer->out[TP_COLUMN_NAME], *string);
        return;
    }
    *string = tp_cursor_read_span(&serializer->in[TP_COLUMN_NAME]);
    tp_serializer_require(serializer, !serializer->in[TP_COLUMN_NAME].failed,
                          "a name is truncated");
}

uint32_t tp_serialize_length(struct tp_serializer *serializer, uint32_t length,
                             enum tp_column item_column)
{
    uint64_t limit =
        serializer->reading ? tp_cursor_get_remaining(&serializer->in[item_column]) + 1 : TP_NONE;
    return (uint32_t)tp_serialize_bounded(serializer, TP_COLUMN_SIZE, length, limit);
}
