/* A new call's count is the flow through those of its callee's locations that run once per call. */
#include "summary/annotate/new_call_sites.h"

#include "io/base/hash.h"
#include "summary/annotate/observation_builder.h"
#include "summary/annotate/params.h"

/* Per frame: its function's base profile scaled to one call, if it is inlined at a new call.
 * Returns NULL if no frame is. */
static const struct tp_frame_samples *find_new_calls(const struct tp_body_samples *samples)
{
    const struct tp_body *body = samples->body;
    struct tp_frame_samples *per_call = nullptr;
    for (uint32_t i = 1; i < body->nframes; i++) {
        const struct tp_frame *frame = &body->frames[i];
        const struct tp_frame_samples *caller = &samples->frames[frame->parent];
        if (!caller->source_count || frame->call_location == TP_NO_LOCATION ||
            tp_frame_samples_covers_location(caller, frame->call_location))
            continue;
        struct tp_frame_samples callee =
            tp_frame_samples_scale_base_profile(samples->run, samples->arena, frame->function, 1);
        if (!callee.source_count)
            continue;
        if (!per_call)
            per_call = TP_NEW(samples->arena, struct tp_frame_samples, body->nframes);
        per_call[i] = callee;
    }
    return per_call;
}

static bool runs_once_per_call(const struct tp_frame_samples *per_call, uint64_t location)
{
    double tolerance = tp_annotate_params.once_per_call_tolerance;
    double count = 0;
    return tp_frame_samples_get_count(per_call, location, &count) && count > 1 - tolerance &&
           count < 1 + tolerance;
}

/* Per frame. The inferred flow may bypass some locations that every call runs, so the hottest one
 * gives the count. */
static const double *estimate_call_counts(const struct tp_body_samples *samples,
                                          const struct tp_frame_samples *per_call,
                                          const double *block_flows)
{
    const struct tp_body *body = samples->body;
    struct tp_observation_builder locations = tp_observation_builder_create(samples->arena, body);
    uint32_t *location_frames = TP_NEW(samples->arena, uint32_t, body->nsites);
    for (uint32_t b = 0; b < body->nblocks; b++) {
        for (uint32_t s = body->blocks[b].first_site; s < body->blocks[b + 1].first_site; s++) {
            const struct tp_site *site = &body->sites[s];
            if (!runs_once_per_call(&per_call[site->frame], site->key))
                continue;
            uint32_t *index =
                tp_map_get_or_insert(&locations.index_by_key, tp_hash_add(site->key, site->frame));
            if (*index == TP_NONE)
                *index = tp_observation_builder_add(
                    &locations,
                    (struct tp_observation){.is_sum = samples->run->summary->uses_probes});
            location_frames[*index] = site->frame;
            tp_observation_builder_add_copy(&locations, *index, b, 1);
        }
    }
    const double *flows = tp_observation_builder_combine_flows(&locations, block_flows);
    double *call_counts = TP_NEW(samples->arena, double, body->nframes);
    for (uint32_t i = 0; i < locations.observation_count; i++)
        call_counts[location_frames[i]] = TP_MAX(call_counts[location_frames[i]], flows[i]);
    return call_counts;
}

bool tp_new_call_sites_add_samples(struct tp_body_samples *samples, const double *block_flows)
{
    const struct tp_frame_samples *per_call = find_new_calls(samples);
    if (!per_call)
        return false;
    const double *call_counts = estimate_call_counts(samples, per_call, block_flows);
    const struct tp_body *body = samples->body;
    struct tp_frame_samples *frames =
        TP_COPY(samples->arena, struct tp_frame_samples, samples->frames, body->nframes);
    bool is_changed = false;
    for (uint32_t i = 1; i < body->nframes; i++) {
        const struct tp_frame *frame = &body->frames[i];
        if (call_counts[i] >= 1) {
            frames[i] = tp_frame_samples_scale_base_profile(samples->run, samples->arena,
                                                            frame->function, call_counts[i]);
            is_changed = true;
        } else if (frames[frame->parent].source_count &&
                   !samples->frames[frame->parent].source_count) {
            frames[i] =
                tp_frame_samples_get_inlined(samples->run, samples->arena, &frames[frame->parent],
                                             frame->call_location, frame->function);
        }
    }
    if (is_changed) {
        samples->frames = frames;
        samples->merged = nullptr;
    }
    return is_changed;
}
