/* An instance follows its children, and consists of these ULEB128 fields:
 *
 *     header:    flags, location, name, total, [head or entry count], [checksum], [attributes]
 *     children:  [count, bytes per entry, each child's distance back from this instance]
 *     lines:     count, (location, samples)...
 *     targets:   [count, (location, name, samples)...], for the calls and then for the vtables
 *     location:  line * 2 + has discriminator, [discriminator]
 *
 * The flags say which of the bracketed fields are present. The distances have a fixed width, so
 * that a child can be found by binary search. */
#include "io/profile/packed_samples.h"

#include <limits.h>

enum instance_flag {
    HAS_HEAD = 1 << 0,
    HAS_CHECKSUM = 1 << 1,
    HAS_ATTRIBUTES = 1 << 2,
    HAS_CHILDREN = 1 << 3,
    HAS_CALLS = 1 << 4,
    HAS_VTABLES = 1 << 5,
    IS_METADATA = 1 << 6,
};

static inline void write_location(struct tp_buffer *out, uint64_t location)
{
    uint32_t discriminator = tp_location_get_discriminator(location);
    tp_buffer_write_uleb(out, (uint64_t)tp_location_get_line(location) << 1 | (discriminator != 0));
    if (discriminator)
        tp_buffer_write_uleb(out, discriminator);
}

static void write_header(struct tp_buffer *out, const struct tp_instance_header *header,
                         unsigned flags)
{
    tp_buffer_write_uleb(out, flags | (header->head ? HAS_HEAD : 0U) |
                                  (header->checksum ? HAS_CHECKSUM : 0U) |
                                  (header->attributes ? HAS_ATTRIBUTES : 0U) |
                                  (header->is_metadata ? IS_METADATA : 0U));
    write_location(out, header->location);
    tp_buffer_write_uleb(out, header->name);
    tp_buffer_write_uleb(out, header->total);
    tp_buffer_write_uleb(out, header->head ? header->head : header->entry_count);
    if (header->checksum)
        tp_buffer_write_uleb(out, header->checksum);
    if (header->attributes)
        tp_buffer_write_uleb(out, header->attributes);
}

static void write_child_table(struct tp_buffer *out, uint64_t parent_offset,
                              const struct tp_instance_ref *children, uint32_t count)
{
    uint64_t max_distance = 0;
    for (uint32_t i = 0; i < count; i++)
        max_distance = TP_MAX(max_distance, parent_offset - children[i].offset);
    size_t entry_bytes = 1;
    while (max_distance >>= CHAR_BIT)
        entry_bytes++;
    tp_buffer_write_uleb(out, count);
    tp_buffer_write_uleb(out, entry_bytes);
    for (uint32_t i = 0; i < count; i++)
        tp_buffer_write_fixed(out, parent_offset - children[i].offset, entry_bytes);
}

static void write_targets(struct tp_buffer *out, const struct tp_target_count *targets,
                          uint32_t count)
{
    if (count)
        tp_buffer_write_uleb(out, count);
    for (uint32_t i = 0; i < count; i++) {
        write_location(out, targets[i].location);
        tp_buffer_write_uleb(out, targets[i].name);
        tp_buffer_write_uleb(out, targets[i].count);
    }
}

uint64_t tp_packed_instance_encode(struct tp_buffer *out, const struct tp_instance_header *header,
                                   const struct tp_sample_arrays *samples,
                                   const struct tp_instance_ref *children, uint32_t child_count)
{
    uint64_t offset = out->size;
    write_header(out, header,
                 (child_count ? HAS_CHILDREN : 0U) | (samples->call_count ? HAS_CALLS : 0U) |
                     (samples->vtable_count ? HAS_VTABLES : 0U));
    if (child_count)
        write_child_table(out, offset, children, child_count);
    tp_buffer_write_uleb(out, samples->line_count);
    for (uint32_t i = 0; i < samples->line_count; i++) {
        write_location(out, samples->lines[i].location);
        tp_buffer_write_uleb(out, samples->lines[i].count);
    }
    write_targets(out, samples->calls, samples->call_count);
    write_targets(out, samples->vtables, samples->vtable_count);
    return offset;
}

static inline uint64_t read_uleb(const uint8_t **position)
{
    uint64_t value = *(*position)++;
    if (value < 0x80)
        return value;
    value &= 0x7f;
    for (unsigned shift = 7;; shift += 7) {
        uint8_t byte = *(*position)++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
}

static inline uint64_t read_location(const uint8_t **position)
{
    uint64_t line_and_flag = read_uleb(position);
    return tp_key((uint32_t)(line_and_flag >> 1),
                  line_and_flag & 1 ? (uint32_t)read_uleb(position) : 0);
}

static struct tp_packed_instance decode_instance(const uint8_t *start, uint64_t offset)
{
    const uint8_t *position = start;
    uint8_t flags = *position++;
    uint64_t location = read_location(&position);
    uint32_t name = (uint32_t)read_uleb(&position);
    uint64_t total = read_uleb(&position);
    uint64_t entry_count = read_uleb(&position);
    uint64_t checksum = flags & HAS_CHECKSUM ? read_uleb(&position) : 0;
    uint16_t attributes = flags & HAS_ATTRIBUTES ? (uint16_t)read_uleb(&position) : 0;
    uint32_t child_count = flags & HAS_CHILDREN ? (uint32_t)read_uleb(&position) : 0;
    uint8_t child_entry_bytes = flags & HAS_CHILDREN ? *position++ : 0;
    return (struct tp_packed_instance){.header = {.location = location,
                                                  .total = total,
                                                  .head = flags & HAS_HEAD ? entry_count : 0,
                                                  .checksum = checksum,
                                                  .entry_count = entry_count,
                                                  .name = name,
                                                  .attributes = attributes,
                                                  .is_metadata = flags & IS_METADATA},
                                       .offset = offset,
                                       .child_count = child_count,
                                       .flags = flags,
                                       .child_entry_bytes = child_entry_bytes,
                                       .start = start,
                                       .child_table = position};
}

struct tp_packed_instance tp_packed_samples_get_instance(const struct tp_packed_samples *samples,
                                                         uint64_t offset)
{
    return decode_instance((const uint8_t *)samples->bytes->data + offset, offset);
}

struct tp_packed_instance tp_packed_samples_get_root(const struct tp_packed_samples *samples)
{
    return tp_packed_samples_get_instance(samples, samples->root_offset);
}

void tp_packed_samples_free(struct tp_packed_samples *samples)
{
    tp_arena_free(samples->bytes->arena);
    samples->bytes = nullptr;
}

static inline uint64_t get_child_distance(const struct tp_packed_instance *parent, uint32_t index)
{
    const uint8_t *entry = parent->child_table + (size_t)index * parent->child_entry_bytes;
    uint64_t distance = 0;
    for (size_t i = parent->child_entry_bytes; i--;)
        distance = distance << CHAR_BIT | entry[i];
    return distance;
}

struct tp_packed_instance tp_packed_instance_get_child(const struct tp_packed_instance *parent,
                                                       uint32_t index)
{
    uint64_t distance = get_child_distance(parent, index);
    return decode_instance(parent->start - distance, parent->offset - distance);
}

uint64_t tp_packed_instance_get_child_location(const struct tp_packed_instance *parent,
                                               uint32_t index)
{
    const uint8_t *position =
        parent->start - get_child_distance(parent, index) + sizeof parent->flags;
    return read_location(&position);
}

uint32_t tp_packed_instance_find_child(const struct tp_packed_instance *parent, uint64_t location,
                                       uint32_t name)
{

    for (uint32_t low = 0, high = parent->child_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        uint64_t child_location = tp_packed_instance_get_child_location(parent, middle);
        int order = TP_COMPARE(child_location, location);
        if (order == 0) {
            uint32_t child_name = tp_packed_instance_get_child(parent, middle).header.name;
            order = TP_COMPARE(child_name, name);
        }
        if (order == 0)
            return middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return TP_NONE;
}

struct tp_line_iterator tp_packed_instance_iterate_lines(const struct tp_packed_instance *instance)
{
    const uint8_t *position =
        instance->child_table + (size_t)instance->child_count * instance->child_entry_bytes;
    uint32_t count = (uint32_t)read_uleb(&position);
    return (struct tp_line_iterator){.position = position, .remaining_count = count};
}

static inline struct tp_body_sample read_line(const uint8_t **position)
{
    uint64_t location = read_location(position);
    return (struct tp_body_sample){location, read_uleb(position)};
}

bool tp_line_iterator_advance(struct tp_line_iterator *iterator)
{
    if (!iterator->remaining_count)
        return false;
    const uint8_t *position = iterator->position;
    iterator->line = read_line(&position);
    iterator->position = position;
    iterator->remaining_count--;
    return true;
}

/* Returns the position after the targets. */
static const uint8_t *push_targets(const uint8_t *position, struct tp_buffer *targets)
{
    for (uint64_t count = read_uleb(&position); count; count--) {
        struct tp_target_count target = {.location = read_location(&position)};
        target.name = (uint32_t)read_uleb(&position);
        target.count = read_uleb(&position);
        tp_sample_stack_push_target(targets, target);
    }
    return position;
}

void tp_packed_instance_push_samples(const struct tp_packed_instance *instance,
                                     struct tp_sample_stack *stack)
{
    struct tp_line_iterator lines = tp_packed_instance_iterate_lines(instance);
    const uint8_t *position = lines.position;
    for (uint32_t i = 0; i < lines.remaining_count; i++)
        tp_sample_stack_push_line(stack, read_line(&position));
    if (instance->flags & HAS_CALLS)
        position = push_targets(position, stack->calls);
    if (instance->flags & HAS_VTABLES)
        push_targets(position, stack->vtables);
}
