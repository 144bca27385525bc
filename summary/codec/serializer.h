/* Serialization of a summary's fields into columns of similar values, which compress well.
 *
 * One description of each structure serves both directions. It passes every field through
 * TP_SERIALIZE_FIELD(), which appends it to a column when writing, and assigns it when reading. To
 * store a new field, add one such line under a test of `version`, raise TP_SUMMARY_VERSION if the
 * current one has been released, and describe the field in docs/internals/summary-format.md.
 *
 * After a failure every number reads as 0. Code that uses one as an index checks `error` first. */
#ifndef TP_SUMMARY_CODEC_SERIALIZER_H
#define TP_SUMMARY_CODEC_SERIALIZER_H

#include "io/base/buffer.h"
#include "io/base/cursor.h"
#include "io/base/map.h"
#include "summary/model/summary.h"

enum tp_column {
    TP_COLUMN_MISC,
    TP_COLUMN_NAME,
    TP_COLUMN_FUNCTION,
    TP_COLUMN_SIZE,
    TP_COLUMN_HASH,
    TP_COLUMN_MATCH,
    TP_COLUMN_DECISION,
    TP_COLUMN_FRAME,
    TP_COLUMN_CALLEE,
    TP_COLUMN_BLOCK,
    TP_COLUMN_TARGET,
    TP_COLUMN_WEIGHT,
    TP_COLUMN_SITE,
    TP_COLUMN_LINE,
    TP_COLUMN_DISCRIMINATOR,
    TP_COLUMN_OPCODE_HASH,
    TP_COLUMN_ORIGIN,
    TP_COLUMN_SPLIT,
    TP_COLUMN_EXECUTION_COUNT,
    TP_COLUMN_TOTAL
};

struct tp_serializer {
    bool reading;
    uint32_t version;         /* of the format; TP_SUMMARY_VERSION when writing */
    struct tp_arena *arena;   /* when reading: owns the summary */
    struct tp_arena *scratch; /* reset after each function */
    struct tp_summary *summary;
    struct tp_buffer *out[TP_COLUMN_TOTAL];
    struct tp_cursor in[TP_COLUMN_TOTAL];
    const char *error; /* when reading: the first rule that the input violates */
};

/* Records `rule` as violated. When reading, the input is corrupt; when writing, an assertion fails.
 */
void tp_serializer_set_error(struct tp_serializer *serializer, const char *rule);

static inline bool tp_serializer_require(struct tp_serializer *serializer, bool condition,
                                         const char *rule)
{
    if (!condition)
        tp_serializer_set_error(serializer, rule);
    return !serializer->error;
}

static inline uint64_t tp_serialize_number(struct tp_serializer *serializer, enum tp_column column,
                                           uint64_t value)
{
    if (serializer->reading) {
        value = tp_cursor_read_uleb(&serializer->in[column]);
        return tp_serializer_require(serializer, !serializer->in[column].failed,
                                     "a column is truncated")
                   ? value
                   : 0;
    }
    struct tp_buffer *out = serializer->out[column];
    if (value < 0x80 && out->size < out->capacity)
        out->data[out->size++] = (char)value;
    else
        tp_buffer_write_uleb(out, value);
    return value;
}

static inline uint64_t tp_serialize_bounded(struct tp_serializer *serializer, enum tp_column column,
                                            uint64_t value, uint64_t limit)
{
    value = tp_serialize_number(serializer, column, value);
    return tp_serializer_require(serializer, value < limit, "a value is out of range") ? value : 0;
}

/* Serializes `value` as a zigzag-encoded difference from `base`. */
static inline uint64_t tp_serialize_delta(struct tp_serializer *serializer, enum tp_column column,
                                          uint64_t value, uint64_t base)
{
    uint64_t delta = value - base;
    delta = tp_serialize_number(serializer, column, delta << 1 ^ (0 - (delta >> 63)));
    return base + (delta >> 1 ^ (0 - (delta & 1)));
}

/* A little-endian integer, for values whose bits are all equally likely. */
uint64_t tp_serialize_fixed(struct tp_serializer *serializer, enum tp_column column, uint64_t value,
                            size_t size_bytes);

static inline uint8_t tp_serialize_byte(struct tp_serializer *serializer, enum tp_column column,
                                        uint8_t value)
{
    struct tp_cursor *in = &serializer->in[column];
    struct tp_buffer *out = serializer->out[column];
    if (serializer->reading && tp_cursor_get_remaining(in))
        return in->data[in->pos++];
    if (serializer->reading || out->size == out->capacity)
        return (uint8_t)tp_serialize_fixed(serializer, column, value, 1);
    out->data[out->size++] = (char)value;
    return value;
}

/* Serializes a 64-bit hash, in one byte if it is 0 or equals `predicted`. */
uint64_t tp_serialize_hash(struct tp_serializer *serializer, uint64_t hash, uint64_t predicted);

/* Serializes an execution count, which may be TP_UNKNOWN or TP_PROMOTED. */
uint64_t tp_serialize_count(struct tp_serializer *serializer, uint64_t count);

uint64_t tp_serialize_location(struct tp_serializer *serializer, enum tp_column column,
                               uint64_t location);
uint32_t tp_serialize_function_index(struct tp_serializer *serializer, uint32_t function);
void tp_serialize_string(struct tp_serializer *serializer, struct tp_span *string);

/* Serializes the length of a list whose items each take at least one byte of `item_column`. */
uint32_t tp_serialize_length(struct tp_serializer *serializer, uint32_t length,
                             enum tp_column item_column);

/* Evaluates `value`, and assigns it when reading; the summary being written is never changed. */
#define TP_ASSIGN_IF_READING(serializer, field, value)                                             \
    ((serializer)->reading ? (void)((field) = (typeof(field))(value)) : (void)(value))

#define TP_SERIALIZE_FIELD(serializer, column, field, limit)                                       \
    TP_ASSIGN_IF_READING(serializer, field, tp_serialize_bounded(serializer, column, field, limit))

/* When reading, allocates `count` items. */
#define TP_ALLOCATE_IF_READING(serializer, items, count)                                           \
    ((serializer)->reading                                                                         \
         ? (void)((items) = TP_NEW((serializer)->arena, typeof(*(items)), count))                  \
         : (void)0)

/* Serializes a list's length, and when reading allocates its items. */
#define TP_SERIALIZE_LIST(serializer, items, count, column)                                        \
    (TP_ASSIGN_IF_READING(serializer, count, tp_serialize_length(serializer, count, column)),      \
     TP_ALLOCATE_IF_READING(serializer, items, count))

#define TP_UINT32_LIMIT ((uint64_t)1 << 32)

/* The description of each structure, outermost first. */
void tp_serialize_summary(struct tp_serializer *serializer);
void tp_serialize_body(struct tp_serializer *serializer, struct tp_body *body, uint32_t function);
void tp_serialize_counts(struct tp_serializer *serializer, struct tp_counts *counts,
                         const struct tp_body *body);
void tp_serialize_value_profiles(struct tp_serializer *serializer,
                                 struct tp_value_profile_entry *values, uint32_t value_count,
                                 const struct tp_body *body);

/* Decodes the uncompressed columns of a summary in format `version`. The fuzz target calls it too.
 */
enum tp_status tp_columns_decode(struct tp_arena *arena, const char *name, uint32_t version,
                                 struct tp_span columns, struct tp_summary **summary,
                                 struct tp_error *err);

#endif
