/* LLVM's order of names and calling contexts. Both writers use it, which makes their output
 * independent of the order of the input. */
#ifndef TP_IO_PROFILE_CANONICAL_ORDER_H
#define TP_IO_PROFILE_CANONICAL_ORDER_H

#include "io/profile/profile.h"

/* A top-level instance, and its `index` among the children of the packed root. */
struct tp_function_key {
    uint64_t total;
    uint32_t caller_frame, name, index;
};

/* Gives a writer the top-level instances, unpacking one at a time. */
struct tp_function_list {
    uint32_t count;
    struct tp_function_key *keys;     /* by caller frame and name; the writer may sort them */
    struct tp_packed_samples samples; /* with the names' former indices */
    const uint32_t *name_ranks;
    struct tp_arena *arena, *function_arena;
    struct tp_sample_stack stack;
};

/* Drops the unused names and renumbers the others in LLVM's order, which is then also the order of
 * every tree's arrays. No two trees may share an array. Nothing may be interned afterwards. The
 * list takes over the profile's `packed_samples`, if it has them, and lives as long as the profile.
 */
struct tp_function_list tp_profile_sort_functions(struct tp_profile *profile);

/* The instance of `keys[position]`. It is in `function_arena`, which the next call resets. */
struct tp_function_samples tp_function_list_unpack(struct tp_function_list *list,
                                                   uint32_t position);

/* Releases the list before the profile is released. */
void tp_function_list_free(struct tp_function_list *list);

/* Compares the calling contexts of two top-level instances as LLVM does. Requires sorted names. */
int tp_profile_compare_contexts(const struct tp_profile *profile, const struct tp_function_key *a,
                                const struct tp_function_key *b);

/* Stores the frames of a top-level instance's context, outermost first, and returns their number.
 * The last frame is the instance itself, at location 0. */
uint32_t tp_profile_get_context(const struct tp_profile *profile,
                                const struct tp_function_key *function,
                                struct tp_context_frame frames[TP_MAX_DEPTH]);

#endif
