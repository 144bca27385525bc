/* Copies packed instances, summing those that have the same location and name.
 *
 * This one operation removes duplicates, applies metadata, masks discriminators and renames
 * functions. It works from the top down and reads each instance once, however many are summed. Of
 * different checksums, a sum keeps the first. A merger belongs to one thread. */
#ifndef TP_IO_PROFILE_SAMPLE_MERGER_H
#define TP_IO_PROFILE_SAMPLE_MERGER_H

#include "io/profile/sample_packer.h"

struct tp_merger {
    const struct tp_packed_samples *source;
    struct tp_packer packer;
    struct tp_buffer *pending; /* of struct tp_instance_ref */
    /* These two transform everything inside an added instance, but not its own location or name. */
    uint64_t location_mask; /* all ones by default */
    const uint32_t *names;  /* the new index of each name; NULL by default, which keeps them */
};

/* `source` must outlive the merger. `arena` is as for tp_packer_create(). */
struct tp_merger tp_merger_create(struct tp_arena *arena, const struct tp_packed_samples *source);

/* Queues an instance of `source`, under the location and name in `ref`. */
void tp_merger_add_instance(struct tp_merger *merger, struct tp_instance_ref ref);

/* Writes the sums of the queued instances as children of the packer's current instance. */
void tp_merger_flush(struct tp_merger *merger);

/* Flushes, and ends the merger's life. */
struct tp_packed_samples tp_merger_finish(struct tp_merger *merger);

/* Replaces `*samples` with a copy that has no duplicates or metadata, and in which all locations
 * below the top level are masked with `location_mask`. Does nothing if the copy would be equal. */
void tp_packed_samples_normalize(struct tp_arena *arena, struct tp_packed_samples *samples,
                                 uint64_t location_mask);

#endif
