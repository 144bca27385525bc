/* An unpacked, mutable tree of instances, like LLVM's FunctionSamples. `refresh` and the writers
 * use this form for one function at a time. All of a tree's arrays are normalized (see
 * sample_types.h). */
#ifndef TP_IO_PROFILE_FUNCTION_SAMPLES_H
#define TP_IO_PROFILE_FUNCTION_SAMPLES_H

#include "io/profile/packed_samples.h"

struct tp_function_samples {
    uint64_t
        location; /* in the parent; for a top-level instance, the index of its caller's frame */
    uint64_t total, head, checksum;
    uint32_t name;
    uint16_t attributes; /* enum tp_attribute */
    uint32_t line_count, call_count, vtable_count, child_count;
    struct tp_body_sample *lines;
    struct tp_target_count *calls, *vtables;
    struct tp_function_samples *children;
};

/* Returns the root of `samples`, which must not need a merge. It lives as long as `arena`. */
struct tp_function_samples tp_function_samples_unpack(struct tp_arena *arena,
                                                      const struct tp_packed_samples *samples);

/* The same for one instance. `stack` is working space, which ends as it began. */
struct tp_function_samples tp_function_samples_unpack_instance(struct tp_arena *arena,
                                                               struct tp_sample_stack *stack,
                                                               struct tp_packed_instance instance);

/* The inverse of tp_function_samples_unpack(). `arena` is as for tp_packer_create(). */
struct tp_packed_samples tp_function_samples_pack(struct tp_arena *arena,
                                                  const struct tp_function_samples *root);

/* Adds `tree` as a child of the packer's current instance. */
struct tp_packer;
void tp_function_samples_add_to_packer(struct tp_packer *packer,
                                       const struct tp_function_samples *tree);

/* Replaces each name below `tree` with `names[name]`, and sorts the arrays again. Different names
 * must stay different. */
void tp_function_samples_rename(struct tp_function_samples *tree, const uint32_t *names);

/* These return NULL if there is no such item. */
struct tp_body_sample *tp_function_samples_find_line(const struct tp_function_samples *tree,
                                                     uint64_t location);
struct tp_function_samples *tp_function_samples_find_child(const struct tp_function_samples *tree,
                                                           uint64_t location, uint32_t name);

/* Iterates over the children of two trees in parallel. Initialize it as `{.parents = {a, b}}`. */
struct tp_child_pair_iterator {
    const struct tp_function_samples *parents[2];
    /* These have the same location and name. One is NULL if its parent has no such child. */
    const struct tp_function_samples *children[2];
    uint32_t next[2];
};

/* Moves to the next pair, or to the first. Returns false after the last. */
bool tp_child_pair_iterator_advance(struct tp_child_pair_iterator *iterator);

#endif
