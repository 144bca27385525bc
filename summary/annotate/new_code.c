/* Code is new if its function's match has no profiled location for it, or for a call in its inline
 * stack. */
#include "summary/annotate/new_code.h"

static bool is_stale(const struct tp_frame_samples *frame)
{
    return frame->source_count && frame->match->mapping_count;
}

static bool is_new_location(const struct tp_frame_samples *frame, uint64_t location)
{
    return is_stale(frame) && location != TP_NO_LOCATION &&
           !tp_frame_samples_covers_location(frame, location);
}

static bool has_stale_frame(const struct tp_body_samples *samples)
{
    for (uint32_t i = 0; i < samples->body->nframes; i++)
        if (is_stale(&samples->frames[i]))
            return true;
    return false;
}

static const bool *find_new_frames(const struct tp_body_samples *samples)
{
    bool *is_new = TP_NEW(samples->arena, bool, samples->body->nframes);
    for (uint32_t i = 1; i < samples->body->nframes; i++) {
        const struct tp_frame *frame = &samples->body->frames[i];
        is_new[i] = is_new[frame->parent] ||
                    is_new_location(&samples->frames[frame->parent], frame->call_location);
    }
    return is_new;
}

const uint8_t *tp_new_code_classify_blocks(const struct tp_body_samples *samples,
                                           const struct tp_observation_set *set)
{
    if (!has_stale_frame(samples))
        return nullptr;
    const struct tp_body *body = samples->body;
    const bool *is_new_frame = find_new_frames(samples);
    uint8_t *ages = TP_NEW(samples->arena, uint8_t, body->nblocks);
    for (uint32_t b = 0; b < body->nblocks; b++) {
        for (uint32_t s = body->blocks[b].first_site; s < body->blocks[b + 1].first_site; s++) {
            const struct tp_site *site = &body->sites[s];
            if (is_new_frame[site->frame] ||
                is_new_location(&samples->frames[site->frame], site->key))
                ages[b] = TP_CODE_AGE_NEW;
        }
    }
    /* Copy 0 belongs to the entry count, which says nothing about the entry block's code. */
    for (uint32_t c = 1; c < set->copy_count; c++)
        ages[set->copies[c].block] = TP_CODE_AGE_PROFILED;
    return ages;
}
