/* The parts of a function instance, shared by the packed and the unpacked form of a profile.
 *
 * An instance is a function's out-of-line body, or one inlined copy of it. Names are indices in the
 * profile's name table. An array is normalized if it is sorted by location and then by name, and
 * contains each such pair once. */
#ifndef TP_IO_PROFILE_SAMPLE_TYPES_H
#define TP_IO_PROFILE_SAMPLE_TYPES_H

#include "io/base/count.h"
#include "io/profile/profile_types.h"

/* From LLVM's ContextAttributeMask. Other bits are preserved, but not interpreted. */
enum tp_attribute {
    TP_ATTRIBUTE_SHOULD_INLINE = 2,
    TP_ATTRIBUTE_DUPLICATED = 4, /* the samples are also in the callee's top-level instance */
};

struct tp_body_sample {
    uint64_t location, count;
};

/* A call target or a vtable. Every call target's location also has a tp_body_sample. */
struct tp_target_count {
    uint64_t location, count;
    uint32_t name;
};

/* The order of normalized targets and children. */
#define TP_COMPARE_LOCATION_AND_NAME(a, b)                                                         \
    ((a)->location != (b)->location ? TP_COMPARE((a)->location, (b)->location)                     \
                                    : TP_COMPARE((a)->name, (b)->name))

/* How many of `count` normalized targets, from index `first` on, are at `location`. */
static inline uint32_t tp_targets_count_at_location(const struct tp_target_count *targets,
                                                    uint32_t count, uint32_t first,
                                                    uint64_t location)
{
    uint32_t end = first;
    while (end < count && targets[end].location == location)
        end++;
    return end - first;
}

/* Searches `count` normalized lines. Returns NULL if none is at `location`. */
static inline struct tp_body_sample *tp_body_samples_find(struct tp_body_sample *lines,
                                                          uint32_t count, uint64_t location)
{
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (lines[middle].location < location)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && lines[low].location == location ? &lines[low] : nullptr;
}

#endif
