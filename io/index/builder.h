/* The state of a profile that is being indexed, and the steps that change it, in order.
 *
 * The samples stay packed throughout. Beyond them, the builder needs a few bytes per inlined
 * context and a fixed amount per name, and unpacks one instance at a time. It allocates from the
 * profile's arena. */
#ifndef TP_IO_INDEX_BUILDER_H
#define TP_IO_INDEX_BUILDER_H

#include "io/index/context_list.h"
#include "io/index/function_ids.h"
#include "io/profile/profile.h"

/* The inlined instances of one name. */
struct tp_function_contexts {
    struct tp_context_list merged;  /* those that are merged into the base profile */
    struct tp_context_list inlined; /* those that should be inlined */
};

struct tp_index_builder {
    struct tp_profile *profile;
    struct tp_packed_samples samples;
    struct tp_thresholds thresholds;
    uint64_t location_mask; /* the bits of a location that `samples` have kept */
    const struct tp_recorded_sites *recorded_sites; /* NULL without a recording section */
    const struct tp_retained_records *retained;

    /* These have one item per name. A name's representative is the name under which the samples of
     * its source function are stored, most often itself. A top-level instance under any other name
     * is a clone, whose samples are also in its representative's instance. */
    struct tp_function_ids function_ids;
    uint32_t *representatives;
    bool *has_record;

    /* These are in the arena of `context_links`, so that they can be freed early. The arrays also
     * have one item per name. */
    uint64_t *self_samples;
    uint32_t *top_level_numbers; /* 1 plus the index among the root's children, or 0 */
    struct tp_function_contexts *contexts;
    struct tp_buffer *context_links;
};

/* Converts any profile to nested instances with base discriminators, and one top-level instance per
 * source function. Takes over `samples`. */
struct tp_index_builder tp_index_builder_create(struct tp_profile *profile,
                                                struct tp_packed_samples samples);

/* Replaces the calling contexts of a context-sensitive profile with nested instances. */
void tp_profile_nest_contexts(const struct tp_profile *profile, struct tp_packed_samples *samples);

/* Fills in `has_record` and the fields after it. */
void tp_index_builder_attribute_samples(struct tp_index_builder *builder);

/* The index of the name's top-level instance among the root's children, or TP_NONE. */
static inline uint32_t tp_index_builder_get_top_level(const struct tp_index_builder *builder,
                                                      uint32_t name)
{
    return builder->top_level_numbers[name] ? builder->top_level_numbers[name] - 1 : TP_NONE;
}

/* Whether `context` should be inlined, given that its parent is top-level or should be inlined. */
bool tp_index_builder_should_inline(const struct tp_index_builder *builder,
                                    const struct tp_instance_header *context);

/* A context is being merged into `target`. Returns the index of the child of `target` into which
 * the context's `child` is merged, or TP_NONE if `child` becomes a call. */
uint32_t tp_index_builder_find_merge_target(const struct tp_index_builder *builder,
                                            const struct tp_packed_instance *target,
                                            const struct tp_instance_header *child);

/* Probe counts can be summed only if they are of the same control-flow graph. 0 matches any. */
static inline bool tp_checksums_are_compatible(uint64_t a, uint64_t b)
{
    return a == b || !a || !b;
}

#endif
