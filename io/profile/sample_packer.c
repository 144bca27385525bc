#include "io/profile/sample_packer.h"

struct tp_packer tp_packer_create(struct tp_arena *arena)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_packer packer = {.scratch = scratch,
                               .output.bytes = tp_buffer_new(tp_arena_new_child(arena)),
                               .samples = tp_sample_stack_create(scratch),
                               .children = tp_buffer_new(scratch),
                               .open_instances = tp_buffer_new(scratch)};
    tp_buffer_reserve(packer.children, 1); /* so that an empty array is not a null pointer */
    tp_packer_open_instance(&packer, &(struct tp_instance_header){});
    return packer;
}

struct tp_instance_ref *tp_packer_get_children(const struct tp_packer *packer, uint32_t *count)
{
    size_t start = tp_packer_get_current(packer)->children_start;
    *count = (uint32_t)((packer->children->size - start) / sizeof(struct tp_instance_ref));
    return (struct tp_instance_ref *)(packer->children->data + start);
}

void tp_packer_open_instance(struct tp_packer *packer, const struct tp_instance_header *header)
{
    const struct tp_open_instance instance = {
        *header, tp_sample_stack_begin_range(&packer->samples), packer->children->size};
    tp_buffer_write_bytes(packer->open_instances, &instance, sizeof instance);
}

/* The count at the lowest location, as in LLVM's FunctionSamples::getHeadSamplesEstimate(). */
static uint64_t estimate_entry_count(const struct tp_packed_samples *output,
                                     const struct tp_sample_arrays *samples,
                                     const struct tp_instance_ref *children, uint32_t child_count)
{
    if (samples->line_count && (!child_count || samples->lines->location < children->location))
        return samples->lines->count;
    uint64_t count = 0;
    for (uint32_t i = 0; i < child_count && children[i].location == children->location; i++)
        count = tp_count_add(
            count, tp_packed_samples_get_instance(output, children[i].offset).header.entry_count);
    return count;
}

/* Packs the current instance, removes it from the stacks, and returns a reference to it. */
static struct tp_instance_ref pack_current(struct tp_packer *packer)
{
    struct tp_packed_samples *output = &packer->output;
    struct tp_open_instance *instance = tp_packer_get_current(packer);
    struct tp_instance_header *header = &instance->header;
    struct tp_sample_arrays samples = tp_sample_stack_normalize(&packer->samples, &instance->range);
    uint32_t child_count = 0;
    struct tp_instance_ref *children = tp_packer_get_children(packer, &child_count);
    tp_sample_stack_sort_refs(&packer->samples, children, child_count);

    output->has_checksums |= header->checksum != 0;
    output->needs_merge |= header->is_metadata;
    for (uint32_t i = 1; i < child_count; i++)
        output->needs_merge |= TP_COMPARE_LOCATION_AND_NAME(&children[i - 1], &children[i]) == 0;
    for (uint32_t i = 0; i < samples.line_count; i++)
        output->discriminator_bits |= tp_location_get_discriminator(samples.lines[i].location);
    uint64_t estimate = estimate_entry_count(output, &samples, children, child_count);
    header->entry_count = estimate ? estimate : header->total > 0;

    uint64_t offset =
        tp_packed_instance_encode(output->bytes, header, &samples, children, child_count);
    tp_sample_stack_pop_range(&packer->samples, &instance->range);
    packer->children->size = instance->children_start;
    packer->open_instances->size -= sizeof *instance;
    return tp_instance_ref_create(header->location, header->name, offset);
}

void tp_packer_close_instance(struct tp_packer *packer)
{
    struct tp_instance_ref ref = pack_current(packer);
    tp_buffer_write_bytes(packer->children, &ref, sizeof ref);
}

struct tp_packed_samples tp_packer_finish(struct tp_packer *packer)
{
    while (tp_packer_get_depth(packer))
        tp_packer_close_instance(packer);
    packer->output.root_offset = pack_current(packer).offset;
    tp_arena_free(packer->scratch);
    return packer->output;
}
