#include "io/index/record.h"

#include "io/base/hash.h"

#include "io/base/cursor.h"

#include <stdlib.h>

constexpr size_t GUID_BYTES = 8;
constexpr size_t SAMPLE_MIN_BYTES = 2;
constexpr size_t VALUE_MIN_BYTES = 5;
constexpr size_t NODE_MIN_BYTES = 14;

/* Each _LIMIT exceeds every valid combination of the flags before it. */
enum {
    HAS_CANONICAL_GUID = 1, /* among the flags of a record, a node or a target */
    TARGET_FLAG_LIMIT = 2,
    RECORD_HAS_BASE_PROFILE = 2,
    RECORD_HAS_INLINED_PROFILE = 4,
    RECORD_FLAG_LIMIT = 8,
    NODE_SHOULD_INLINE = 2,
    NODE_HAS_HEAD_SAMPLES = 4,
    NODE_HAS_CHECKSUM = 8,
    NODE_HAS_VALUES = 16,
    NODE_FLAG_LIMIT = 32,
    SAMPLE_HAS_DISCRIMINATOR = 1,
    SAMPLE_HAS_TARGETS = 2,
    SAMPLE_FLAG_BITS = 2,
};

static void encode_function_id(struct tp_buffer *out, struct tp_function_id id, unsigned flags)
{
    bool has_canonical_guid = id.canonical_guid != id.guid;
    tp_buffer_write_uleb(out, flags | (has_canonical_guid ? HAS_CANONICAL_GUID : 0U));
    tp_buffer_write_fixed(out, id.guid, GUID_BYTES);
    if (has_canonical_guid)
        tp_buffer_write_fixed(out, id.canonical_guid, GUID_BYTES);
}

static int compare_by_count_and_guid(const void *left, const void *right)
{
    const struct tp_target *a = left, *b = right;
    return a->count != b->count ? TP_COMPARE(b->count, a->count)
                                : TP_COMPARE(a->callee.guid, b->callee.guid);
}

static void encode_targets(const struct tp_record_encoder *encoder,
                           const struct tp_target_count *calls, size_t count)
{
    struct tp_target *targets =
        (struct tp_target *)tp_buffer_reserve(encoder->sort_space, count * sizeof *targets);
    for (size_t i = 0; i < count; i++)
        targets[i] = (struct tp_target){tp_function_ids_get(encoder->function_ids, calls[i].name),
                                        calls[i].count};
    if (count > 1)
        qsort(targets, count, sizeof *targets, compare_by_count_and_guid);
    for (; count > TP_MAX_TARGETS; count--) {
        struct tp_target *last = &targets[TP_MAX_TARGETS - 1];
        *last = (struct tp_target){.count = tp_count_add(last->count, targets[count - 1].count)};
    }
    tp_buffer_write_uleb(encoder->out, count);
    for (size_t i = 0; i < count; i++) {
        encode_function_id(encoder->out, targets[i].callee, 0);
        tp_buffer_write_uleb(encoder->out, targets[i].count);
    }
}

static void encode_samples(const struct tp_record_encoder *encoder,
                           const struct tp_sample_arrays *samples)
{
    struct tp_buffer *out = encoder->out;
    tp_buffer_write_uleb(out, samples->line_count);
    for (uint32_t i = 0, first_call = 0, previous_line = 0; i < samples->line_count; i++) {
        uint64_t location = samples->lines[i].location;
        uint32_t line = tp_location_get_line(location);
        uint32_t discriminator = tp_location_get_discriminator(location);
        uint32_t call_count =
            tp_targets_count_at_location(samples->calls, samples->call_count, first_call, location);
        tp_buffer_write_uleb(out, (line - previous_line) << SAMPLE_FLAG_BITS |
                                      (call_count ? SAMPLE_HAS_TARGETS : 0) |
                                      (discriminator ? SAMPLE_HAS_DISCRIMINATOR : 0));
        if (discriminator)
            tp_buffer_write_uleb(out, discriminator);
        tp_buffer_write_uleb(out, samples->lines[i].count);
        if (call_count)
            encode_targets(encoder, &samples->calls[first_call], call_count);
        previous_line = line;
        first_call += call_count;
    }
}

static void encode_location(struct tp_buffer *out, uint64_t location)
{
    tp_buffer_write_uleb(out, tp_location_get_line(location));
    tp_buffer_write_uleb(out, tp_location_get_discriminator(location));
}

static void encode_values(struct tp_buffer *out, const struct tp_node *node)
{
    tp_buffer_write_uleb(out, node->value_count);
    for (uint32_t i = 0; i < node->value_count; i++) {
        encode_location(out, node->values[i].location);
        tp_buffer_write_uleb(out, node->values[i].kind);
        tp_buffer_write_uleb(out, node->values[i].value);
        tp_buffer_write_uleb(out, node->values[i].count);
    }
}

void tp_record_encode_header(const struct tp_record_encoder *encoder,
                             const struct tp_record *record, bool has_base_profile,
                             bool has_inlined_profile)
{
    encode_function_id(encoder->out, record->function,
                       (has_base_profile ? RECORD_HAS_BASE_PROFILE : 0U) |
                           (has_inlined_profile ? RECORD_HAS_INLINED_PROFILE : 0U));
    tp_buffer_write_span(encoder->out, record->name);
    tp_buffer_write_uleb(encoder->out, record->self_samples);
}

void tp_record_encode_node(const struct tp_record_encoder *encoder, const struct tp_node *node,
                           const struct tp_sample_arrays *samples)
{
    struct tp_buffer *out = encoder->out;
    encode_function_id(out, node->function,
                       (node->should_inline ? NODE_SHOULD_INLINE : 0U) |
                           (node->has_head_samples ? NODE_HAS_HEAD_SAMPLES : 0U) |
                           (node->checksum ? NODE_HAS_CHECKSUM : 0U) |
                           (node->value_count ? NODE_HAS_VALUES : 0U));
    tp_buffer_write_uleb(out, node->total);
    tp_buffer_write_uleb(out, node->entry_count);
    if (node->checksum)
        tp_buffer_write_uleb(out, node->checksum);
    encode_samples(encoder, samples);
    if (node->value_count)
        encode_values(out, node);
    tp_buffer_write_uleb(out, node->child_count);
}

void tp_record_encode_child_location(const struct tp_record_encoder *encoder, uint64_t location)
{
    encode_location(encoder->out, location);
}

/* Returns the flags, which must be below `flag_limit`. */
static uint64_t decode_function_id(struct tp_cursor *in, struct tp_function_id *id,
                                   uint64_t flag_limit)
{
    uint64_t flags = tp_cursor_read_bounded(in, flag_limit);
    id->guid = tp_cursor_read_fixed(in, GUID_BYTES);
    id->canonical_guid =
        flags & HAS_CANONICAL_GUID ? tp_cursor_read_fixed(in, GUID_BYTES) : id->guid;
    return flags;
}

static uint64_t decode_location(struct tp_cursor *in, uint64_t line, bool has_discriminator)
{
    in->failed |= line > TP_MAX_LINE_OFFSET;
    uint64_t discriminator = has_discriminator ? tp_cursor_read_bounded(in, UINT64_C(1) << 32) : 0;
    return tp_key((uint32_t)line, (uint32_t)discriminator);
}

static void decode_targets(struct tp_arena *arena, struct tp_cursor *in, struct tp_sample *sample)
{
    sample->target_count = (uint32_t)tp_cursor_read_bounded(in, TP_MAX_TARGETS + 1);
    struct tp_target *targets = TP_NEW(arena, struct tp_target, sample->target_count);
    for (uint32_t i = 0; i < sample->target_count; i++) {
        decode_function_id(in, &targets[i].callee, TARGET_FLAG_LIMIT);
        targets[i].count = tp_cursor_read_uleb(in);
    }
    sample->targets = targets;
}

static void decode_samples(struct tp_arena *arena, struct tp_cursor *in, struct tp_node *node)
{
    node->sample_count = (uint32_t)tp_cursor_read_count(in, SAMPLE_MIN_BYTES);
    struct tp_sample *samples = TP_NEW(arena, struct tp_sample, node->sample_count);
    uint64_t line = 0;
    for (uint32_t i = 0; i < node->sample_count && !in->failed; i++) {
        uint64_t delta_and_flags = tp_cursor_read_uleb(in);
        line += delta_and_flags >> SAMPLE_FLAG_BITS;
        samples[i].location = decode_location(in, line, delta_and_flags & SAMPLE_HAS_DISCRIMINATOR);
        samples[i].count = tp_cursor_read_uleb(in);
        if (delta_and_flags & SAMPLE_HAS_TARGETS)
            decode_targets(arena, in, &samples[i]);
        in->failed |= i && samples[i].location <= samples[i - 1].location;
    }
    node->samples = samples;
}

static void decode_values(struct tp_arena *arena, struct tp_cursor *in, struct tp_node *node)
{
    node->value_count = (uint32_t)tp_cursor_read_count(in, VALUE_MIN_BYTES);
    struct tp_recorded_value *values = TP_NEW(arena, struct tp_recorded_value, node->value_count);
    for (uint32_t i = 0; i < node->value_count && !in->failed; i++) {
        values[i].location = decode_location(in, tp_cursor_read_uleb(in), true);
        values[i].kind =
            (enum tp_recorded_site_kind)tp_cursor_read_bounded(in, TP_RECORDED_SITE_KIND_COUNT);
        values[i].value = tp_cursor_read_uleb(in);
        values[i].count = tp_cursor_read_uleb(in);
        in->failed |= i && values[i].location < values[i - 1].location;
    }
    node->values = values;
}

/* `reserved_bytes` of the remaining input belong to children that enclosing nodes have announced.
 * Counting them keeps nested counts from allocating for the same bytes repeatedly. */
static void decode_node(struct tp_arena *arena, struct tp_cursor *in, struct tp_node *node,
                        size_t depth, size_t reserved_bytes)
{
    uint64_t flags = decode_function_id(in, &node->function, NODE_FLAG_LIMIT);
    node->should_inline = flags & NODE_SHOULD_INLINE;
    if (node->should_inline || depth == 1)
        node->context_id = (uint32_t)tp_hash_add(tp_hash_add(node->context_id, node->location),
                                                 node->function.guid);
    node->has_head_samples = flags & NODE_HAS_HEAD_SAMPLES;
    node->total = tp_cursor_read_uleb(in);
    node->entry_count = tp_cursor_read_uleb(in);
    node->checksum = flags & NODE_HAS_CHECKSUM ? tp_cursor_read_uleb(in) : 0;
    decode_samples(arena, in, node);
    if (flags & NODE_HAS_VALUES)
        decode_values(arena, in, node);
    size_t child_count = tp_cursor_read_count(in, NODE_MIN_BYTES);
    reserved_bytes += child_count * NODE_MIN_BYTES;
    in->failed |= reserved_bytes > tp_cursor_get_remaining(in) || depth > TP_MAX_DEPTH;
    node->child_count = in->failed ? 0 : (uint32_t)child_count;
    struct tp_node *children = TP_NEW(arena, struct tp_node, node->child_count);
    for (uint32_t i = 0; i < node->child_count && !in->failed; i++) {
        children[i].location = decode_location(in, tp_cursor_read_uleb(in), true);
        in->failed |= i && children[i].location < children[i - 1].location;
        reserved_bytes -= NODE_MIN_BYTES;
        children[i].context_id = node->context_id; /* the seed of its own */
        decode_node(arena, in, &children[i], depth + 1, reserved_bytes);
    }
    node->children = children;
}

static const struct tp_node *decode_root(struct tp_arena *arena, struct tp_cursor *in,
                                         bool is_inlined_profile)
{
    struct tp_node *node = TP_NEW(arena, struct tp_node, 1);
    node->is_inlined_profile = is_inlined_profile;
    decode_node(arena, in, node, 1, 0);
    return node;
}

bool tp_record_decode(struct tp_arena *arena, struct tp_span bytes, struct tp_record *record)
{
    struct tp_cursor in = tp_cursor_create("record", bytes);
    uint64_t flags = decode_function_id(&in, &record->function, RECORD_FLAG_LIMIT);
    record->name = tp_cursor_read_span(&in);
    record->self_samples = tp_cursor_read_uleb(&in);
    if (!arena)
        return !in.failed;
    record->base_profile =
        flags & RECORD_HAS_BASE_PROFILE ? decode_root(arena, &in, false) : nullptr;
    record->inlined_profile =
        flags & RECORD_HAS_INLINED_PROFILE ? decode_root(arena, &in, true) : nullptr;
    return !in.failed && !tp_cursor_get_remaining(&in);
}
