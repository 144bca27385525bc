/* Visits the sources of every frame, and those of its fallback samples. */
#include "summary/annotate/context_usage.h"

#include "io/base/hash.h"
#include "io/base/map.h"

static void add_context(struct tp_run *run, uint32_t function_index, uint32_t context_id)
{
    struct tp_context_usage *usage = &run->summary->functions[function_index]->context_usage;
    uint32_t *slot =
        tp_map_get_or_insert(run->used_contexts, tp_hash_add(function_index, context_id));
    if (*slot == TP_NONE)
        *TP_PUSH(run->arena, usage->context_ids, usage->context_count) = context_id;
    *slot = 0;
}

static void record_frame(struct tp_run *run, uint32_t function_index,
                         const struct tp_frame_samples *frame)
{
    for (uint32_t i = 0; i < frame->source_count; i++) {
        const struct tp_node *node = frame->sources[i].node;
        if (node->should_inline)
            add_context(run, function_index, node->context_id);
        else if (node->is_inlined_profile)
            run->summary->functions[function_index]->context_usage.uses_all = true;
    }
}

void tp_context_usage_record(const struct tp_body_samples *samples)
{
    for (uint32_t frame = 0; frame < samples->body->nframes; frame++) {
        uint32_t function_index = samples->body->frames[frame].function;
        record_frame(samples->run, function_index, &samples->frames[frame]);
        if (samples->merged)
            record_frame(samples->run, function_index,
                         &tp_merged_samples_get_fallback(samples->merged, frame)->samples);
    }
}
