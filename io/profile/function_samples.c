#include "io/profile/function_samples.h"

#include "io/profile/sample_packer.h"

#include <stdlib.h>

static void unpack_samples(struct tp_arena *arena, struct tp_sample_stack *stack,
                           const struct tp_packed_instance *instance,
                           struct tp_function_samples *tree)
{
    struct tp_sample_range range = tp_sample_stack_begin_range(stack);
    tp_packed_instance_push_samples(instance, stack);
    struct tp_sample_arrays samples = tp_sample_stack_get_arrays(stack, &range);
    tree->line_count = samples.line_count;
    tree->call_count = samples.call_count;
    tree->vtable_count = samples.vtable_count;
    tree->lines = TP_COPY(arena, struct tp_body_sample, samples.lines, samples.line_count);
    tree->calls = TP_COPY(arena, struct tp_target_count, samples.calls, samples.call_count);
    tree->vtables = TP_COPY(arena, struct tp_target_count, samples.vtables, samples.vtable_count);
    tp_sample_stack_pop_range(stack, &range);
}

struct tp_function_samples tp_function_samples_unpack_instance(struct tp_arena *arena,
                                                               struct tp_sample_stack *stack,
                                                               struct tp_packed_instance instance)
{
    struct tp_function_samples tree = {
        .location = instance.header.location,
        .total = instance.header.total,
        .head = instance.header.head,
        .checksum = instance.header.checksum,
        .name = instance.header.name,
        .attributes = instance.header.attributes,
        .child_count = instance.child_count,
        .children = TP_NEW(arena, struct tp_function_samples, instance.child_count)};
    unpack_samples(arena, stack, &instance, &tree);
    for (uint32_t i = 0; i < instance.child_count; i++)
        tree.children[i] = tp_function_samples_unpack_instance(
            arena, stack, tp_packed_instance_get_child(&instance, i));
    return tree;
}

struct tp_function_samples tp_function_samples_unpack(struct tp_arena *arena,
                                                      const struct tp_packed_samples *samples)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_sample_stack stack = tp_sample_stack_create(scratch);
    struct tp_function_samples root =
        tp_function_samples_unpack_instance(arena, &stack, tp_packed_samples_get_root(samples));
    tp_arena_free(scratch);
    return root;
}

void tp_function_samples_add_to_packer(struct tp_packer *packer,
                                       const struct tp_function_samples *tree)
{
    tp_packer_open_instance(packer, &(struct tp_instance_header){.location = tree->location,
                                                                 .total = tree->total,
                                                                 .head = tree->head,
                                                                 .checksum = tree->checksum,
                                                                 .name = tree->name,
                                                                 .attributes = tree->attributes});
    struct tp_sample_stack *stack = &packer->samples;
    tp_buffer_write_bytes(stack->lines, tree->lines, tree->line_count * sizeof *tree->lines);
    tp_buffer_write_bytes(stack->calls, tree->calls, tree->call_count * sizeof *tree->calls);
    tp_buffer_write_bytes(stack->vtables, tree->vtables,
                          tree->vtable_count * sizeof *tree->vtables);
    for (uint32_t i = 0; i < tree->child_count; i++)
        tp_function_samples_add_to_packer(packer, &tree->children[i]);
    tp_packer_close_instance(packer);
}

struct tp_packed_samples tp_function_samples_pack(struct tp_arena *arena,
                                                  const struct tp_function_samples *root)
{
    struct tp_packer packer = tp_packer_create(arena);
    for (uint32_t i = 0; i < root->child_count; i++)
        tp_function_samples_add_to_packer(&packer, &root->children[i]);
    return tp_packer_finish(&packer);
}

static int compare_targets(const void *left, const void *right)
{
    const struct tp_target_count *a = left, *b = right;
    return TP_COMPARE_LOCATION_AND_NAME(a, b);
}

static int compare_trees(const void *left, const void *right)
{
    const struct tp_function_samples *a = left, *b = right;
    return TP_COMPARE_LOCATION_AND_NAME(a, b);
}

static void rename_targets(struct tp_target_count *targets, uint32_t count, const uint32_t *names)
{
    bool is_sorted = true;
    for (uint32_t i = 0; i < count; i++) {
        targets[i].name = names[targets[i].name];
        is_sorted &= i == 0 || compare_targets(&targets[i - 1], &targets[i]) < 0;
    }
    if (!is_sorted)
        qsort(targets, count, sizeof *targets, compare_targets);
}

void tp_function_samples_rename(struct tp_function_samples *tree, const uint32_t *names)
{
    rename_targets(tree->calls, tree->call_count, names);
    rename_targets(tree->vtables, tree->vtable_count, names);
    bool is_sorted = true;
    for (uint32_t i = 0; i < tree->child_count; i++) {
        struct tp_function_samples *child = &tree->children[i];
        child->name = names[child->name];
        tp_function_samples_rename(child, names);
        is_sorted &= i == 0 || compare_trees(child - 1, child) < 0;
    }
    if (!is_sorted)
        qsort(tree->children, tree->child_count, sizeof *tree->children, compare_trees);
}

struct tp_body_sample *tp_function_samples_find_line(const struct tp_function_samples *tree,
                                                     uint64_t location)
{
    return tp_body_samples_find(tree->lines, tree->line_count, location);
}

struct tp_function_samples *tp_function_samples_find_child(const struct tp_function_samples *tree,
                                                           uint64_t location, uint32_t name)
{
    if (!tree->child_count)
        return nullptr;
    const struct tp_function_samples requested = {.location = location, .name = name};
    return bsearch(&requested, tree->children, tree->child_count, sizeof requested, compare_trees);
}

bool tp_child_pair_iterator_advance(struct tp_child_pair_iterator *iterator)
{
    const struct tp_function_samples **children = iterator->children;
    for (size_t side = 0; side < 2; side++) {
        const struct tp_function_samples *parent = iterator->parents[side];
        uint32_t index = iterator->next[side];
        children[side] = index < parent->child_count ? &parent->children[index] : nullptr;
    }
    int order = children[0] && children[1] ? compare_trees(children[0], children[1]) : 0;
    if (order)
        children[order < 0] = nullptr;
    iterator->next[0] += children[0] != nullptr;
    iterator->next[1] += children[1] != nullptr;
    return children[0] || children[1];
}
