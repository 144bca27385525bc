/* Follows a body's inline stacks through the profile's contexts. */
#include "summary/annotate/body_samples.h"

struct tp_frame_samples *tp_frame_samples_expand_frames(struct tp_run *run, struct tp_arena *arena,
                                                        const struct tp_body *body,
                                                        struct tp_frame_samples outermost)
{
    struct tp_frame_samples *frames = TP_NEW(arena, struct tp_frame_samples, body->nframes);
    frames[0] = outermost;
    for (uint32_t i = 1; i < body->nframes; i++) {
        const struct tp_frame *frame = &body->frames[i];
        frames[i] = tp_frame_samples_get_inlined(run, arena, &frames[frame->parent],
                                                 frame->call_location, frame->function);
    }
    return frames;
}

const struct tp_merged_samples *tp_body_samples_get_merged(struct tp_body_samples *samples)
{
    if (!samples->merged)
        samples->merged =
            tp_merged_samples_collect(samples->run, samples->arena, samples->body, samples->frames);
    return samples->merged;
}

static double find_max_site_count(const struct tp_body_samples *samples, uint32_t block_index)
{
    const struct tp_block *block = &samples->body->blocks[block_index];
    double max_count = 0, count = 0;
    for (uint32_t s = block->first_site; s < block[1].first_site; s++) {
        const struct tp_site *site = &samples->body->sites[s];
        if (tp_frame_samples_get_count(&samples->frames[site->frame], site->key, &count))
            max_count = TP_MAX(max_count, count);
    }
    return max_count;
}

double tp_body_samples_estimate_merged_call(struct tp_body_samples *samples, uint32_t block,
                                            uint32_t site)
{
    double merged_count = 0;
    if (!tp_merged_samples_get_call_count(tp_body_samples_get_merged(samples),
                                          samples->body->sites[site].callee, /*is_large=*/true,
                                          &merged_count))
        return 0;
    return merged_count > 0 ? TP_MIN(merged_count, find_max_site_count(samples, block)) : 0;
}
