/* Attributes each sample to one record. A context that should be inlined keeps its samples. Any
 * other is merged into its callee's base profile, and also remains in its parent as evidence of how
 * often the call ran.
 *
 * Suppose `main` has a cold context of `f`, which has a context of `g`. The lines of that `f` are
 * added to the base profile of `f`. If that base profile inlines `g` at the same location, the
 * context of `g` is added to that child. Otherwise it becomes a call from `f`, and is merged into
 * the base profile of `g`. This file decides where each context goes; record_builder.c sums them.
 */
#include "io/index/builder.h"

static bool is_duplicated(const struct tp_instance_header *context)
{
    return context->attributes & TP_ATTRIBUTE_DUPLICATED;
}

bool tp_index_builder_should_inline(const struct tp_index_builder *builder,
                                    const struct tp_instance_header *context)
{
    if (builder->profile->flags.preinlined)
        return context->attributes & TP_ATTRIBUTE_SHOULD_INLINE;
    return context->total >= builder->thresholds.hot;
}

uint32_t tp_index_builder_find_merge_target(const struct tp_index_builder *builder,
                                            const struct tp_packed_instance *target,
                                            const struct tp_instance_header *child)
{
    uint32_t index = is_duplicated(child)
                         ? TP_NONE
                         : tp_packed_instance_find_child(target, child->location, child->name);
    if (index == TP_NONE)
        return TP_NONE;
    struct tp_instance_header match = tp_packed_instance_get_child(target, index).header;
    return tp_index_builder_should_inline(builder, &match) &&
                   tp_checksums_are_compatible(match.checksum, child->checksum)
               ? index
               : TP_NONE;
}

struct attributor {
    struct tp_index_builder *builder;
    struct tp_packed_instance root;
};

static void add_self_samples(struct tp_index_builder *builder,
                             const struct tp_packed_instance *instance)
{
    uint64_t *self_samples = &builder->self_samples[instance->header.name];
    builder->has_record[instance->header.name] = true;
    struct tp_line_iterator lines = tp_packed_instance_iterate_lines(instance);
    while (tp_line_iterator_advance(&lines))
        *self_samples = tp_count_add(*self_samples, lines.line.count);
}

/* `context` is not inlined, and its parent is merged into `parent_target`. Returns the instance
 * into which `context` is merged. An instance without children stands for none, here and below. */
static struct tp_packed_instance merge_context(const struct attributor *attributor,
                                               const struct tp_packed_instance *context,
                                               const struct tp_packed_instance *parent_target)
{
    struct tp_index_builder *builder = attributor->builder;
    uint32_t index = tp_index_builder_find_merge_target(builder, parent_target, &context->header);
    if (index != TP_NONE)
        return tp_packed_instance_get_child(parent_target, index);

    uint32_t callee = context->header.name;
    tp_context_list_push(&builder->contexts[callee].merged, builder->context_links,
                         context->offset);
    index = context->child_count ? tp_index_builder_get_top_level(builder, callee) : TP_NONE;
    if (index == TP_NONE)
        return (struct tp_packed_instance){};
    struct tp_packed_instance top_level = tp_packed_instance_get_child(&attributor->root, index);
    return tp_checksums_are_compatible(top_level.header.checksum, context->header.checksum)
               ? top_level
               : (struct tp_packed_instance){};
}

/* Attributes `instance`, which is merged into `target`, and everything that is inlined in it. */
static void attribute_instance(const struct attributor *attributor,
                               const struct tp_packed_instance *instance,
                               const struct tp_packed_instance *target, bool may_inline_children)
{
    struct tp_index_builder *builder = attributor->builder;
    add_self_samples(builder, instance);
    for (uint32_t i = 0; i < instance->child_count; i++) {
        struct tp_packed_instance child = tp_packed_instance_get_child(instance, i);
        if (is_duplicated(&child.header))
            continue;
        struct tp_packed_instance child_target = {};
        bool should_inline =
            may_inline_children && tp_index_builder_should_inline(builder, &child.header);
        if (should_inline)
            tp_context_list_push(&builder->contexts[child.header.name].inlined,
                                 builder->context_links, child.offset);
        else
            child_target = merge_context(attributor, &child, target);
        attribute_instance(attributor, &child, &child_target, should_inline);
    }
}

void tp_index_builder_attribute_samples(struct tp_index_builder *builder)
{
    const struct tp_profile *profile = builder->profile;
    struct tp_arena *state_arena = tp_arena_new_child(profile->arena);
    builder->has_record = TP_NEW(profile->arena, bool, profile->name_count);
    builder->self_samples = TP_NEW(state_arena, uint64_t, profile->name_count);
    builder->top_level_numbers = TP_NEW(state_arena, uint32_t, profile->name_count);
    builder->contexts = TP_NEW(state_arena, struct tp_function_contexts, profile->name_count);
    builder->context_links = tp_buffer_new(state_arena);

    const struct attributor attributor = {builder, tp_packed_samples_get_root(&builder->samples)};
    for (uint32_t i = 0; i < attributor.root.child_count; i++) {
        uint32_t name = tp_packed_instance_get_child(&attributor.root, i).header.name;
        builder->top_level_numbers[name] = i + 1;
        builder->has_record[name] = true;
    }
    for (uint32_t i = 0; i < attributor.root.child_count; i++) {
        struct tp_packed_instance function = tp_packed_instance_get_child(&attributor.root, i);
        bool is_clone = builder->representatives[function.header.name] != function.header.name;
        if (!is_clone)
            attribute_instance(&attributor, &function, &(struct tp_packed_instance){}, true);
    }
}
