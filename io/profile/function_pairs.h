/* Pairs the top-level instances of two profiles, and unpacks one pair at a time. Both whole
 * profiles would take five to ten times their size. */
#ifndef TP_IO_PROFILE_FUNCTION_PAIRS_H
#define TP_IO_PROFILE_FUNCTION_PAIRS_H

#include "io/profile/profile.h"

/* Names and frames are those of the new profile. */
struct tp_function_pair {
    uint32_t location, name;
    uint32_t old_index, new_index; /* among the roots' children; one may be TP_NONE */
};

/* It lives as long as the new profile, and belongs to one thread. */
struct tp_function_pairs {
    struct tp_packed_samples old_samples, new_samples;
    const uint32_t *names; /* the new index of each old name */
    uint32_t count;
    struct tp_function_pair *items; /* by location and name */
    struct tp_arena *tree_arena;
    struct tp_sample_stack stack;
};

/* One of the trees may be NULL. */
struct tp_tree_pair {
    const struct tp_function_samples *old_version, *new_version;
};

/* Adds the old profile's names and frames to the new one. Both must be packed, and their samples
 * must outlive the result. A NULL `old_version` has no instances. */
struct tp_function_pairs tp_function_pairs_create(const struct tp_profile *old_version,
                                                  struct tp_profile *new_version);

/* The trees are valid until the next call, and their arrays may be modified. */
struct tp_tree_pair tp_function_pairs_unpack(struct tp_function_pairs *pairs, uint32_t index);

#endif
