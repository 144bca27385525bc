/* A profile's tree of instances, packed into about as many bytes as a binary profile takes.
 *
 * Unpacked, an instance takes five to ten times its size on disk, so the readers produce this form
 * and the index is built from it, one instance at a time. Packed samples are immutable: each
 * transformation writes a new copy (see sample_merger.h). The encoding exists only in memory, so it
 * is decoded without checks. */
#ifndef TP_IO_PROFILE_PACKED_SAMPLES_H
#define TP_IO_PROFILE_PACKED_SAMPLES_H

#include "io/profile/sample_stack.h"

struct tp_instance_header {
    uint64_t
        location; /* in the parent; for a top-level instance, the index of its caller's frame */
    uint64_t total, head, checksum;
    uint64_t entry_count; /* LLVM's FunctionSamples::getHeadSamplesEstimate(); set by the packer */
    uint32_t name;
    uint16_t attributes; /* enum tp_attribute */
    /* It only carries `checksum` and `attributes` for a sibling with the same location and name. */
    bool is_metadata;
};

struct tp_packed_samples {
    struct tp_buffer *bytes;     /* in an arena of its own */
    uint64_t root_offset;        /* the root's children are the top-level instances */
    uint32_t discriminator_bits; /* the bitwise OR of all lines' discriminators */
    bool has_checksums;
    bool needs_merge; /* some siblings are duplicates, or are metadata */
};

/* Text and raw binary cannot store the flag for flow-sensitive discriminators, but only those
 * exceed the largest base discriminator of the ordinary encoding. */
static inline bool tp_packed_samples_has_fs_discriminators(const struct tp_packed_samples *samples)
{
    constexpr uint32_t MAX_BASE_DISCRIMINATOR = 0xfff;
    return samples->discriminator_bits > MAX_BASE_DISCRIMINATOR;
}

/* A decoded header. It is valid as long as the packed samples are. Its lines and targets are
 * normalized, and its children are sorted by location and name. */
struct tp_packed_instance {
    struct tp_instance_header header;
    uint64_t offset; /* identifies the instance */
    uint32_t child_count;
    uint8_t flags, child_entry_bytes;
    const uint8_t *start, *child_table;
};

struct tp_line_iterator {
    struct tp_body_sample line; /* set by tp_line_iterator_advance() */
    const uint8_t *position;
    uint32_t remaining_count;
};

/* Appends an instance to `out` and returns its offset. `children` must already be in `out`. */
uint64_t tp_packed_instance_encode(struct tp_buffer *out, const struct tp_instance_header *header,
                                   const struct tp_sample_arrays *samples,
                                   const struct tp_instance_ref *children, uint32_t child_count);

struct tp_packed_instance tp_packed_samples_get_instance(const struct tp_packed_samples *samples,
                                                         uint64_t offset);
struct tp_packed_instance tp_packed_samples_get_root(const struct tp_packed_samples *samples);

/* Releases the bytes before the arena that they were created under is released. */
void tp_packed_samples_free(struct tp_packed_samples *samples);

struct tp_packed_instance tp_packed_instance_get_child(const struct tp_packed_instance *parent,
                                                       uint32_t index);

/* Faster than decoding the child's whole header. */
uint64_t tp_packed_instance_get_child_location(const struct tp_packed_instance *parent,
                                               uint32_t index);

/* Returns the child's index, or TP_NONE. */
uint32_t tp_packed_instance_find_child(const struct tp_packed_instance *parent, uint64_t location,
                                       uint32_t name);

/* A reference to `instance` under its own location and name. */
static inline struct tp_instance_ref
tp_packed_instance_get_ref(const struct tp_packed_instance *instance)
{
    return tp_instance_ref_create(instance->header.location, instance->header.name,
                                  instance->offset);
}

/* Pushes the instance's lines, calls and vtables, but not its children's. */
void tp_packed_instance_push_samples(const struct tp_packed_instance *instance,
                                     struct tp_sample_stack *stack);

struct tp_line_iterator tp_packed_instance_iterate_lines(const struct tp_packed_instance *instance);

/* Moves to the next line, or to the first. Returns false after the last. */
bool tp_line_iterator_advance(struct tp_line_iterator *iterator);

#endif
