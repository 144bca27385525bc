#include "io/profile/function_pairs.h"

#include <stdlib.h>

static const uint32_t *import_names(struct tp_profile *profile,
                                    const struct tp_profile *old_version)
{
    uint32_t *names = TP_NEW(profile->arena, uint32_t, old_version->name_count);
    for (uint32_t i = 0; i < old_version->name_count; i++)
        names[i] = old_version->flags.md5_names
                       ? tp_profile_intern_guid(profile, old_version->names[i].guid)
                       : tp_profile_intern_name(profile, old_version->names[i].text);
    return names;
}

static const uint32_t *import_frames(struct tp_profile *profile,
                                     const struct tp_profile *old_version, const uint32_t *names)
{
    uint32_t *frames = TP_NEW(profile->arena, uint32_t, old_version->frame_count);
    for (uint32_t i = 1; i < old_version->frame_count; i++) {
        const struct tp_context_frame *frame = &old_version->frames[i];
        frames[i] = tp_profile_intern_frame(profile, frames[frame->caller], names[frame->name],
                                            frame->location);
    }
    return frames;
}

static int compare_pairs(const void *left, const void *right)
{
    const struct tp_function_pair *a = left, *b = right;
    return TP_COMPARE_LOCATION_AND_NAME(a, b);
}

/* Requires the new instances, in their order. `items` must have capacity for the old ones too. */
static void add_old_instances(struct tp_function_pairs *pairs, const uint32_t *frames)
{
    struct tp_packed_instance root = tp_packed_samples_get_root(&pairs->old_samples);
    uint32_t new_count = pairs->count;
    for (uint32_t i = 0; i < root.child_count; i++) {
        struct tp_instance_header header = tp_packed_instance_get_child(&root, i).header;
        struct tp_function_pair pair = {frames[header.location], pairs->names[header.name], i,
                                        TP_NONE};
        struct tp_function_pair *match =
            bsearch(&pair, pairs->items, new_count, sizeof pair, compare_pairs);
        if (match)
            match->old_index = i;
        else
            pairs->items[pairs->count++] = pair;
    }
    qsort(pairs->items, pairs->count, sizeof *pairs->items, compare_pairs);
}

struct tp_function_pairs tp_function_pairs_create(const struct tp_profile *old_version,
                                                  struct tp_profile *new_version)
{
    struct tp_arena *arena = new_version->arena;
    struct tp_packed_instance root = tp_packed_samples_get_root(&new_version->packed_samples);
    size_t old_count =
        old_version ? tp_packed_samples_get_root(&old_version->packed_samples).child_count : 0;
    struct tp_function_pairs pairs = {
        .new_samples = new_version->packed_samples,
        .count = root.child_count,
        .items = TP_NEW(arena, struct tp_function_pair, root.child_count + old_count),
        .tree_arena = tp_arena_new_child(arena),
        .stack = tp_sample_stack_create(arena)};
    for (uint32_t i = 0; i < root.child_count; i++) {
        struct tp_instance_header header = tp_packed_instance_get_child(&root, i).header;
        pairs.items[i] =
            (struct tp_function_pair){(uint32_t)header.location, header.name, TP_NONE, i};
    }
    if (!old_version)
        return pairs;
    pairs.old_samples = old_version->packed_samples;
    pairs.names = import_names(new_version, old_version);
    add_old_instances(&pairs, import_frames(new_version, old_version, pairs.names));
    new_version->has_vtables |= old_version->has_vtables;
    return pairs;
}

static struct tp_function_samples *unpack_tree(struct tp_function_pairs *pairs,
                                               const struct tp_packed_samples *samples,
                                               uint32_t index)
{
    if (index == TP_NONE)
        return nullptr;
    struct tp_packed_instance root = tp_packed_samples_get_root(samples);
    struct tp_function_samples tree = tp_function_samples_unpack_instance(
        pairs->tree_arena, &pairs->stack, tp_packed_instance_get_child(&root, index));
    return TP_COPY(pairs->tree_arena, struct tp_function_samples, &tree, 1);
}

struct tp_tree_pair tp_function_pairs_unpack(struct tp_function_pairs *pairs, uint32_t index)
{
    const struct tp_function_pair *pair = &pairs->items[index];
    tp_arena_reset(pairs->tree_arena);
    struct tp_function_samples *old_tree = unpack_tree(pairs, &pairs->old_samples, pair->old_index);
    if (old_tree) {
        old_tree->location = pair->location;
        old_tree->name = pair->name;
        tp_function_samples_rename(old_tree, pairs->names);
    }
    return (struct tp_tree_pair){old_tree,
                                 unpack_tree(pairs, &pairs->new_samples, pair->new_index)};
}
