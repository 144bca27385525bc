#include "io/profile/canonical_order.h"

#include <stdlib.h>

static void mark_used_names(struct tp_sample_stack *stack,
                            const struct tp_packed_instance *instance, bool *is_used)
{
    is_used[instance->header.name] = true;
    struct tp_sample_range range = tp_sample_stack_begin_range(stack);
    tp_packed_instance_push_samples(instance, stack);
    struct tp_sample_arrays samples = tp_sample_stack_get_arrays(stack, &range);
    for (uint32_t i = 0; i < samples.call_count; i++)
        is_used[samples.calls[i].name] = true;
    for (uint32_t i = 0; i < samples.vtable_count; i++)
        is_used[samples.vtables[i].name] = true;
    tp_sample_stack_pop_range(stack, &range);
    for (uint32_t i = 0; i < instance->child_count; i++) {
        struct tp_packed_instance child = tp_packed_instance_get_child(instance, i);
        mark_used_names(stack, &child, is_used);
    }
}

static int compare_names(const void *a, const void *b, void *context)
{
    const struct tp_name *names = context;
    const struct tp_name *x = &names[*(const uint32_t *)a], *y = &names[*(const uint32_t *)b];
    int order = memcmp(x->text.data, y->text.data, TP_MIN(x->text.size, y->text.size));
    order = order ? order : TP_COMPARE(x->text.size, y->text.size);
    return order ? order : TP_COMPARE(x->guid, y->guid);
}

/* Returns the indices of the used names, in their new order. */
static uint32_t *sort_used_names(const struct tp_profile *profile, struct tp_function_list *list,
                                 struct tp_arena *scratch, uint32_t *count)
{
    bool *is_used = TP_NEW(scratch, bool, profile->name_count);
    struct tp_packed_instance root = tp_packed_samples_get_root(&list->samples);
    for (uint32_t i = 0; i < root.child_count; i++) {
        struct tp_packed_instance function = tp_packed_instance_get_child(&root, i);
        mark_used_names(&list->stack, &function, is_used);
        for (uint64_t frame = function.header.location; frame;
             frame = profile->frames[frame].caller)
            is_used[profile->frames[frame].name] = true;
    }
    uint32_t *order = TP_NEW(scratch, uint32_t, profile->name_count);
    for (uint32_t name = 0; name < profile->name_count; name++)
        if (is_used[name])
            order[(*count)++] = name;
    qsort_r(order, *count, sizeof *order, compare_names, profile->names);
    return order;
}

/* Returns each name's new index, in the list's arena. */
static const uint32_t *sort_names(struct tp_profile *profile, struct tp_function_list *list)
{
    struct tp_arena *scratch = tp_arena_new_child(list->arena);
    uint32_t count = 0;
    const uint32_t *order = sort_used_names(profile, list, scratch, &count);
    uint32_t *ranks = TP_NEW(list->arena, uint32_t, profile->name_count);
    const struct tp_name *names =
        TP_COPY(scratch, struct tp_name, profile->names, profile->name_count);
    for (uint32_t rank = 0; rank < count; rank++) {
        ranks[order[rank]] = rank;
        profile->names[rank] = names[order[rank]];
    }
    profile->name_count = count;
    for (uint32_t i = 1; i < profile->frame_count; i++)
        profile->frames[i].name = ranks[profile->frames[i].name];
    tp_function_samples_rename(&profile->root, ranks);
    tp_arena_free(scratch);
    return ranks;
}

static int compare_keys(const void *left, const void *right)
{
    const struct tp_function_key *a = left, *b = right;
    return a->caller_frame != b->caller_frame ? TP_COMPARE(a->caller_frame, b->caller_frame)
                                              : TP_COMPARE(a->name, b->name);
}

struct tp_function_list tp_profile_sort_functions(struct tp_profile *profile)
{
    tp_profile_finish_interning(profile);
    struct tp_arena *arena = tp_arena_new_child(profile->arena);
    struct tp_function_list list = {.samples = profile->packed_samples,
                                    .arena = arena,
                                    .function_arena = tp_arena_new_child(arena),
                                    .stack = tp_sample_stack_create(arena)};
    profile->packed_samples.bytes = nullptr;
    if (!list.samples.bytes)
        list.samples = tp_function_samples_pack(profile->arena, &profile->root);
    list.name_ranks = sort_names(profile, &list);
    struct tp_packed_instance root = tp_packed_samples_get_root(&list.samples);
    list.count = root.child_count;
    list.keys = TP_NEW(arena, struct tp_function_key, list.count);
    for (uint32_t i = 0; i < list.count; i++) {
        struct tp_instance_header header = tp_packed_instance_get_child(&root, i).header;
        list.keys[i] = (struct tp_function_key){header.total, (uint32_t)header.location,
                                                list.name_ranks[header.name], i};
    }
    qsort(list.keys, list.count, sizeof *list.keys, compare_keys);
    return list;
}

struct tp_function_samples tp_function_list_unpack(struct tp_function_list *list, uint32_t position)
{
    tp_arena_reset(list->function_arena);
    struct tp_packed_instance root = tp_packed_samples_get_root(&list->samples);
    struct tp_function_samples tree = tp_function_samples_unpack_instance(
        list->function_arena, &list->stack,
        tp_packed_instance_get_child(&root, list->keys[position].index));
    tree.name = list->keys[position].name;
    tp_function_samples_rename(&tree, list->name_ranks);
    return tree;
}

void tp_function_list_free(struct tp_function_list *list)
{
    tp_packed_samples_free(&list->samples);
    tp_arena_free(list->arena);
}

uint32_t tp_profile_get_context(const struct tp_profile *profile,
                                const struct tp_function_key *function,
                                struct tp_context_frame frames[TP_MAX_DEPTH])
{
    uint32_t depth = profile->frames[function->caller_frame].depth;
    frames[depth] =
        (struct tp_context_frame){.name = function->name, .caller = function->caller_frame};
    for (uint32_t i = depth; i; i--)
        frames[i - 1] = profile->frames[frames[i].caller];
    return depth + 1;
}

int tp_profile_compare_contexts(const struct tp_profile *profile, const struct tp_function_key *a,
                                const struct tp_function_key *b)
{
    if (a->caller_frame == b->caller_frame)
        return TP_COMPARE(a->name, b->name);
    struct tp_context_frame x[TP_MAX_DEPTH], y[TP_MAX_DEPTH];
    uint32_t x_count = tp_profile_get_context(profile, a, x),
             y_count = tp_profile_get_context(profile, b, y);
    for (uint32_t i = 0; i < x_count && i < y_count; i++) {
        if (x[i].name != y[i].name)
            return TP_COMPARE(x[i].name, y[i].name);
        if (x[i].location != y[i].location)
            return TP_COMPARE(x[i].location, y[i].location);
    }
    return TP_COMPARE(x_count, y_count);
}
