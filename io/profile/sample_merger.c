/* `pending` is a stack. Each level of the recursion pushes the children of the instances that it is
 * summing, sorts them, and sums each run of equal ones in turn. */
#include "io/profile/sample_merger.h"

#include "io/base/pages.h"

struct tp_merger tp_merger_create(struct tp_arena *arena, const struct tp_packed_samples *source)
{
    struct tp_merger merger = {
        .source = source, .packer = tp_packer_create(arena), .location_mask = UINT64_MAX};
    merger.pending = tp_buffer_new(merger.packer.scratch);
    return merger;
}

void tp_merger_add_instance(struct tp_merger *merger, struct tp_instance_ref ref)
{
    tp_buffer_write_bytes(merger->pending, &ref, sizeof ref);
}

static size_t count_pending(const struct tp_merger *merger)
{
    return merger->pending->size / sizeof(struct tp_instance_ref);
}

/* The pointer is valid until an instance is added. */
static struct tp_instance_ref *get_pending(const struct tp_merger *merger, size_t index)
{
    return (struct tp_instance_ref *)merger->pending->data + index;
}

static uint32_t map_name(const struct tp_merger *merger, uint32_t name)
{
    return merger->names ? merger->names[name] : name;
}

static void transform_targets(const struct tp_merger *merger, struct tp_target_count *targets,
                              uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        targets[i].location &= merger->location_mask;
        targets[i].name = map_name(merger, targets[i].name);
    }
}

static void add_samples(struct tp_merger *merger, const struct tp_packed_instance *instance)
{
    struct tp_sample_stack *stack = &merger->packer.samples;
    struct tp_sample_range range = tp_sample_stack_begin_range(stack);
    tp_packed_instance_push_samples(instance, stack);
    struct tp_sample_arrays added = tp_sample_stack_get_arrays(stack, &range);
    for (uint32_t i = 0; i < added.line_count; i++)
        added.lines[i].location &= merger->location_mask;
    transform_targets(merger, added.calls, added.call_count);
    transform_targets(merger, added.vtables, added.vtable_count);
}

/* Adds an instance to the packer's current one, and queues its children. */
static void add_to_current(struct tp_merger *merger, struct tp_instance_ref ref)
{
    struct tp_packed_instance instance = tp_packed_samples_get_instance(merger->source, ref.offset);
    struct tp_open_instance *sum = tp_packer_get_current(&merger->packer);
    sum->header.total = tp_count_add(sum->header.total, instance.header.total);
    sum->header.head = tp_count_add(sum->header.head, ref.ignores_head ? 0 : instance.header.head);
    sum->header.checksum = sum->header.checksum ? sum->header.checksum : instance.header.checksum;
    sum->header.attributes |= instance.header.attributes;
    tp_sample_stack_compact(&merger->packer.samples, &sum->range);
    add_samples(merger, &instance);
    for (uint32_t i = 0; i < instance.child_count; i++) {
        struct tp_packed_instance child = tp_packed_instance_get_child(&instance, i);
        child.header.location &= merger->location_mask;
        child.header.name = map_name(merger, child.header.name);
        tp_merger_add_instance(merger, tp_packed_instance_get_ref(&child));
    }
}

/* A sorted list of instances is the children of `parent`, or if that is NULL, part of `pending`. */
static struct tp_instance_ref get_ref(const struct tp_merger *merger,
                                      const struct tp_packed_instance *parent, size_t index)
{
    if (!parent)
        return *get_pending(merger, index);
    struct tp_packed_instance child = tp_packed_instance_get_child(parent, (uint32_t)index);
    return tp_packed_instance_get_ref(&child);
}

static bool has_only_metadata(const struct tp_merger *merger,
                              const struct tp_packed_instance *parent, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        if (!tp_packed_samples_get_instance(merger->source, get_ref(merger, parent, i).offset)
                 .header.is_metadata)
            return false;
    return true;
}

static void merge_pending(struct tp_merger *merger, size_t first);

/* Writes the sum of the instances from `first` up to `end`. */
static void merge_run(struct tp_merger *merger, const struct tp_packed_instance *parent,
                      size_t first, size_t end)
{
    if (merger->source->needs_merge && has_only_metadata(merger, parent, first, end))
        return;
    const struct tp_instance_ref ref = get_ref(merger, parent, first);
    tp_packer_open_instance(
        &merger->packer, &(struct tp_instance_header){.location = ref.location, .name = ref.name});
    size_t first_child = count_pending(merger);
    for (size_t i = first; i < end; i++)
        add_to_current(merger, get_ref(merger, parent, i));
    merge_pending(merger, first_child);
    tp_packer_close_instance(&merger->packer);
}

static void merge_runs(struct tp_merger *merger, const struct tp_packed_instance *parent,
                       size_t first, size_t end)
{
    for (size_t run_start = first, run_end = first; run_start < end; run_start = run_end) {
        const struct tp_instance_ref ref = get_ref(merger, parent, run_start);
        while (++run_end < end) {
            const struct tp_instance_ref next = get_ref(merger, parent, run_end);
            if (TP_COMPARE_LOCATION_AND_NAME(&ref, &next) != 0)
                break;
        }
        merge_run(merger, parent, run_start, run_end);
    }
}

/* Merges the pending instances from index `first` on, and removes them. */
static void merge_pending(struct tp_merger *merger, size_t first)
{
    size_t end = count_pending(merger);
    if (first == end)
        return;
    tp_sample_stack_sort_refs(&merger->packer.samples, get_pending(merger, first), end - first);
    merge_runs(merger, nullptr, first, end);
    merger->pending->size = first * sizeof(struct tp_instance_ref);
    tp_pages_discard(get_pending(merger, first), (end - first) * sizeof(struct tp_instance_ref));
}

void tp_merger_flush(struct tp_merger *merger)
{
    merge_pending(merger, 0);
}

struct tp_packed_samples tp_merger_finish(struct tp_merger *merger)
{
    tp_merger_flush(merger);
    return tp_packer_finish(&merger->packer);
}

void tp_packed_samples_normalize(struct tp_arena *arena, struct tp_packed_samples *samples,
                                 uint64_t location_mask)
{
    if (!samples->needs_merge && location_mask == UINT64_MAX)
        return;
    struct tp_merger merger = tp_merger_create(arena, samples);
    merger.location_mask = location_mask;
    struct tp_packed_instance root = tp_packed_samples_get_root(samples);
    merge_runs(&merger, &root, 0, root.child_count);
    struct tp_packed_samples merged = tp_merger_finish(&merger);
    tp_packed_samples_free(samples);
    *samples = merged;
}
