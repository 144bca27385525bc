/* Builds packed samples from a depth-first sequence of instances.
 *
 * Open an instance, push its lines and targets on `samples` in any order, open and close its
 * children, and close it. Duplicate lines and targets are summed. Duplicate children are kept, and
 * set the result's `needs_merge`. A packer belongs to one thread. */
#ifndef TP_IO_PROFILE_SAMPLE_PACKER_H
#define TP_IO_PROFILE_SAMPLE_PACKER_H

#include "io/profile/packed_samples.h"

struct tp_open_instance {
    struct tp_instance_header header;
    struct tp_sample_range range;
    size_t children_start; /* a byte offset in the packer's `children` */
};

struct tp_packer {
    struct tp_arena *scratch; /* released by tp_packer_finish() */
    struct tp_packed_samples output;
    struct tp_sample_stack samples;
    struct tp_buffer *children;       /* of struct tp_instance_ref: the closed children */
    struct tp_buffer *open_instances; /* of struct tp_open_instance, from the root down */
};

/* Creates a packer with an open root. Its output lives as long as `arena`, unless freed earlier. */
struct tp_packer tp_packer_create(struct tp_arena *arena);

/* The number of open instances, not counting the root. */
static inline size_t tp_packer_get_depth(const struct tp_packer *packer)
{
    return packer->open_instances->size / sizeof(struct tp_open_instance) - 1;
}

/* The innermost open instance. The pointer is valid until another is opened. */
static inline struct tp_open_instance *tp_packer_get_current(const struct tp_packer *packer)
{
    return (struct tp_open_instance *)packer->open_instances->data + tp_packer_get_depth(packer);
}

/* The children that the current instance has so far. Valid until the next one is closed. */
struct tp_instance_ref *tp_packer_get_children(const struct tp_packer *packer, uint32_t *count);

/* Opens a child of the current instance. `header->entry_count` is ignored. */
void tp_packer_open_instance(struct tp_packer *packer, const struct tp_instance_header *header);
void tp_packer_close_instance(struct tp_packer *packer);

/* Closes all open instances, and ends the packer's life. */
struct tp_packed_samples tp_packer_finish(struct tp_packer *packer);

#endif
