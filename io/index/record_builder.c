/* A node of a record is a target instance plus a list of contexts, either of which may be absent.
 * The contexts' lines are added to the target's. Each of their children is either passed on to the
 * matching child of the target, or becomes a call. A node is encoded before its children are
 * summed, so only one node is unpacked at a time. */
#include "io/index/record_builder.h"

#include "io/index/record.h"
#include "io/index/recorded_sites.h"
#include "io/index/retained_records.h"

#include <stdlib.h>

struct record_builder {
    const struct tp_index_builder *index;
    struct tp_record_encoder encoder;
    struct tp_sample_stack samples;
    struct tp_buffer *values; /* of struct tp_recorded_value, for the current node */
    struct tp_arena *scratch; /* reset after each record */
    struct tp_name_table_builder *callers;
    bool adds_callers; /* whether the current record belongs in `callers` */
};

struct node {
    struct tp_packed_instance target; /* zeroed if there is none */
    struct tp_context_list contexts;
    bool has_target, is_root, should_inline;
    /* For each child of `target`, the contexts' children to add to it. NULL if there are none. */
    struct tp_context_list *child_contexts;
    struct tp_instance_header sum;
    struct tp_sample_range range;
};

struct child_order {
    uint64_t guid;
    uint32_t index;
};

static struct tp_packed_instance pop_context(const struct record_builder *builder,
                                             struct tp_context_list *contexts)
{
    const struct tp_index_builder *index = builder->index;
    uint64_t offset = tp_context_list_pop(contexts, index->context_links);
    struct tp_context_list remainder = *contexts;
    if (remainder.head) { /* a function's contexts are spread over the whole profile */
        __builtin_prefetch(index->samples.bytes->data +
                           tp_context_list_pop(&remainder, index->context_links));
        __builtin_prefetch(index->context_links->data + remainder.head);
    }
    return tp_packed_samples_get_instance(&index->samples, offset);
}

/* Prefers the target's checksum, and otherwise that of the context with the largest total. */
static uint64_t choose_checksum(const struct record_builder *builder, const struct node *node)
{
    if (node->target.header.checksum || !builder->index->samples.has_checksums)
        return node->target.header.checksum;
    uint64_t checksum = 0, total = 0;
    for (struct tp_context_list contexts = node->contexts; contexts.head;) {
        struct tp_instance_header context = pop_context(builder, &contexts).header;
        if (context.checksum &&
            (context.total > total || (context.total == total && context.checksum > checksum))) {
            checksum = context.checksum;
            total = context.total;
        }
    }
    return checksum;
}

/* Iterates over the locations at which an instance has children but no line. */
struct call_line_iterator {
    const struct tp_packed_instance *instance;
    struct tp_line_iterator lines;
    bool has_line; /* `lines.line` is valid */
    uint32_t next_child;
    struct tp_body_sample line; /* the location, and the sum of those children's entry counts */
};

static struct call_line_iterator iterate_call_lines(const struct tp_packed_instance *instance)
{
    struct call_line_iterator iterator = {.instance = instance,
                                          .lines = tp_packed_instance_iterate_lines(instance)};
    iterator.has_line = tp_line_iterator_advance(&iterator.lines);
    return iterator;
}

/* Sums the children at the next location that has any. */
static void sum_next_children(struct call_line_iterator *iterator)
{
    const struct tp_packed_instance *instance = iterator->instance;
    iterator->line = (struct tp_body_sample){.location = TP_NO_LOCATION};
    for (; iterator->next_child < instance->child_count; iterator->next_child++) {
        struct tp_instance_header child =
            tp_packed_instance_get_child(instance, iterator->next_child).header;
        if (child.location > iterator->line.location)
            return;
        iterator->line.location = child.location;
        iterator->line.count = tp_count_add(iterator->line.count, child.entry_count);
    }
}

static bool advance_call_line(struct call_line_iterator *iterator)
{
    while (iterator->next_child < iterator->instance->child_count) {
        sum_next_children(iterator);
        while (iterator->has_line && iterator->lines.line.location < iterator->line.location)
            iterator->has_line = tp_line_iterator_advance(&iterator->lines);
        if (!iterator->has_line || iterator->lines.line.location != iterator->line.location)
            return true;
    }
    return false;
}

static void add_child_context(const struct record_builder *builder, struct node *node,
                              uint32_t child_index, uint64_t context_offset)
{
    if (!node->child_contexts)
        node->child_contexts =
            TP_NEW(builder->scratch, struct tp_context_list, node->target.child_count);
    tp_context_list_push(&node->child_contexts[child_index], builder->index->context_links,
                         context_offset);
}

/* Passes on each child of `context`, or adds it as a call. Returns the context's total without the
 * bodies of those calls. */
static uint64_t distribute_children(struct record_builder *builder, struct node *node,
                                    const struct tp_packed_instance *context)
{
    uint64_t total = context->header.total;
    for (uint32_t i = 0; i < context->child_count; i++) {
        struct tp_packed_instance child = tp_packed_instance_get_child(context, i);
        const struct tp_instance_header *header = &child.header;
        uint32_t index = tp_index_builder_find_merge_target(builder->index, &node->target, header);
        if (index != TP_NONE) {
            add_child_context(builder, node, index, child.offset);
            continue;
        }
        tp_sample_stack_push_target(
            builder->samples.calls,
            (struct tp_target_count){header->location, header->entry_count, header->name});
        total = tp_count_subtract(total, tp_count_subtract(header->total, header->entry_count));
    }
    return TP_MAX(total, context->header.total > 0);
}

static void add_counts(struct tp_instance_header *sum, const struct tp_instance_header *header)
{
    sum->name = header->name;
    sum->total = tp_count_add(sum->total, header->total);
    sum->head = tp_count_add(sum->head, header->head);
    sum->entry_count = tp_count_add(sum->entry_count, header->entry_count);
}

static void push_instance(struct record_builder *builder, const struct tp_packed_instance *instance)
{
    tp_packed_instance_push_samples(instance, &builder->samples);
    tp_recorded_sites_push_values(builder->index->recorded_sites, instance, builder->values);
}

/* A location that has only children gets a line, so that the sum covers the same executions at
 * every location. */
static void add_context(struct record_builder *builder, struct node *node,
                        struct tp_packed_instance context)
{
    tp_sample_stack_compact(&builder->samples, &node->range);
    push_instance(builder, &context);
    if (context.child_count) {
        for (struct call_line_iterator calls = iterate_call_lines(&context);
             advance_call_line(&calls);)
            tp_sample_stack_push_line(&builder->samples, calls.line);
        context.header.total = distribute_children(builder, node, &context);
    }
    add_counts(&node->sum, &context.header);
}

/* The target keeps its children, so their entry counts go only to lines that a context added. */
static void add_target_call_lines(struct record_builder *builder, struct node *node)
{
    struct tp_sample_arrays sum = tp_sample_stack_normalize(&builder->samples, &node->range);
    for (struct call_line_iterator calls = iterate_call_lines(&node->target);
         sum.line_count && advance_call_line(&calls);) {
        struct tp_body_sample *line =
            tp_body_samples_find(sum.lines, sum.line_count, calls.line.location);
        if (line)
            line->count = tp_count_add(line->count, calls.line.count);
    }
}

/* Sets `node->sum`, and returns the summed samples, which stay on the stack. */
static struct tp_sample_arrays sum_node(struct record_builder *builder, struct node *node)
{
    node->range = tp_sample_stack_begin_range(&builder->samples);
    builder->values->size = 0;
    node->sum.checksum = choose_checksum(builder, node);
    for (struct tp_context_list contexts = node->contexts; contexts.head;) {
        struct tp_packed_instance context = pop_context(builder, &contexts);
        if (tp_checksums_are_compatible(node->sum.checksum, context.header.checksum))
            add_context(builder, node, context);
    }
    if (node->has_target) {
        if (node->contexts.head)
            add_target_call_lines(builder, node);
        push_instance(builder, &node->target);
        add_counts(&node->sum, &node->target.header);
    }
    return tp_sample_stack_normalize(&builder->samples, &node->range);
}

static void add_callers(const struct record_builder *builder, const struct node *node,
                        const struct tp_sample_arrays *samples)
{
    const struct tp_function_ids ids = builder->index->function_ids;
    for (uint32_t i = 0; i < samples->call_count; i++)
        tp_name_table_add(builder->callers,
                          tp_function_ids_get(ids, samples->calls[i].name).canonical_guid,
                          node->sum.name);
    for (uint32_t i = 0; i < node->target.child_count; i++) {
        uint32_t callee = tp_packed_instance_get_child(&node->target, i).header.name;
        tp_name_table_add(builder->callers, tp_function_ids_get(ids, callee).canonical_guid,
                          node->sum.name);
    }
}

static void write_node(struct record_builder *builder, struct node node);

static void write_child(struct record_builder *builder, const struct node *parent, uint32_t index)
{
    struct node child = {.target = tp_packed_instance_get_child(&parent->target, index),
                         .has_target = true};
    if (parent->child_contexts)
        child.contexts = parent->child_contexts[index];
    child.should_inline = (parent->is_root || parent->should_inline) &&
                          tp_index_builder_should_inline(builder->index, &child.target.header);
    tp_record_encode_child_location(&builder->encoder, child.target.header.location);
    write_node(builder, child);
}

static int compare_by_guid(const void *left, const void *right)
{
    const struct child_order *a = left, *b = right;
    return TP_COMPARE(a->guid, b->guid);
}

/* Writes the children from `first` up to `end`, which share a location, in the order of GUIDs. */
static void write_call_site(struct record_builder *builder, const struct node *parent,
                            uint32_t first, uint32_t end)
{
    if (end - first == 1) {
        write_child(builder, parent, first);
        return;
    }
    struct child_order *order = TP_NEW(builder->scratch, struct child_order, end - first);
    for (uint32_t i = first; i < end; i++) {
        uint32_t name = tp_packed_instance_get_child(&parent->target, i).header.name;
        order[i - first] =
            (struct child_order){tp_function_ids_get(builder->index->function_ids, name).guid, i};
    }
    qsort(order, end - first, sizeof *order, compare_by_guid);
    for (uint32_t i = 0; i < end - first; i++)
        write_child(builder, parent, order[i].index);
}

static void write_children(struct record_builder *builder, const struct node *parent)
{
    uint32_t first = 0, count = parent->target.child_count;
    uint64_t previous_location = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t location = tp_packed_instance_get_child_location(&parent->target, i);
        if (i > first && location != previous_location) {
            write_call_site(builder, parent, first, i);
            first = i;
        }
        previous_location = location;
    }
    if (count)
        write_call_site(builder, parent, first, count);
}

static void write_node(struct record_builder *builder, struct node node)
{
    struct tp_sample_arrays samples = sum_node(builder, &node);
    struct tp_recorded_value *values = (struct tp_recorded_value *)builder->values->data;
    uint32_t value_count =
        tp_recorded_values_normalize(values, builder->values->size / sizeof *values);
    const struct tp_node header = {
        .function = tp_function_ids_get(builder->index->function_ids, node.sum.name),
        .total = node.sum.total,
        .entry_count = node.sum.entry_count,
        .checksum = node.sum.checksum,
        .has_head_samples = node.sum.head > node.sum.entry_count / 2,
        .should_inline = node.should_inline,
        .child_count = node.target.child_count,
        .value_count = value_count,
        .values = values};
    tp_record_encode_node(&builder->encoder, &header, &samples);
    if (node.is_root && builder->adds_callers)
        add_callers(builder, &node, &samples);
    tp_sample_stack_pop_range(&builder->samples, &node.range);
    write_children(builder, &node);
}

static void write_record(struct record_builder *builder, const struct tp_packed_instance *root,
                         uint32_t name)
{
    const struct tp_index_builder *index = builder->index;
    const struct tp_function_contexts *contexts = &index->contexts[name];
    const uint32_t top_level_index = tp_index_builder_get_top_level(index, name);
    const bool has_top_level = top_level_index != TP_NONE;
    const struct tp_record header = {.function = tp_function_ids_get(index->function_ids, name),
                                     .name = index->profile->names[name].text,
                                     .self_samples = index->self_samples[name]};
    bool has_base_profile = has_top_level || contexts->merged.head;
    bool has_inlined_profile = contexts->inlined.head;
    tp_record_encode_header(&builder->encoder, &header, has_base_profile, has_inlined_profile);
    builder->adds_callers = index->self_samples[name] >= TP_MIN_RENAME_CANDIDATE_SAMPLES;

    struct node base_profile = {
        .contexts = contexts->merged, .has_target = has_top_level, .is_root = true};
    if (has_top_level)
        base_profile.target = tp_packed_instance_get_child(root, top_level_index);
    if (has_base_profile)
        write_node(builder, base_profile);
    if (has_inlined_profile)
        write_node(builder, (struct node){.contexts = contexts->inlined, .is_root = true});
}

void tp_index_builder_write_records(struct tp_index_builder *index, struct tp_table_writer *writer,
                                    struct tp_name_table_builder *callers)
{
    struct tp_arena *state_arena = index->context_links->arena;
    struct record_builder builder = {
        .index = index,
        .encoder = {writer->out, index->function_ids, tp_buffer_new(state_arena)},
        .samples = tp_sample_stack_create(state_arena),
        .values = tp_buffer_new(state_arena),
        .scratch = tp_arena_new_child(state_arena),
        .callers = callers};
    const struct tp_packed_instance root = tp_packed_samples_get_root(&index->samples);
    const size_t shared_link_bytes = index->context_links->size;
    for (uint32_t name = 0; name < index->profile->name_count; name++) {
        const uint64_t guid = index->profile->names[name].guid;
        const struct tp_span *retained = tp_retained_records_find(index->retained, guid);
        index->has_record[name] &= !retained || retained->size;
        if (!index->has_record[name])
            continue;
        size_t start = writer->out->size;
        write_record(&builder, &root, name); /* which also lists the function's callees */
        if (retained) {
            writer->out->size = start;
            tp_buffer_write_bytes(writer->out, retained->data, retained->size);
        }
        tp_table_add(writer, TP_ENTRY_RECORD, guid);
        if (tp_index_builder_get_top_level(index, name) == TP_NONE)
            tp_table_add(writer, TP_ENTRY_INLINED_ONLY, guid);
        index->context_links->size = shared_link_bytes; /* drops the `child_contexts` lists */
        tp_arena_reset(builder.scratch);
    }
    tp_packed_samples_free(&index->samples);
    tp_arena_free(state_arena);
    index->self_samples = nullptr;
    index->top_level_numbers = nullptr;
    index->contexts = nullptr;
    index->context_links = nullptr;
}
