#include "tools/command/report/rebuild_model.h"

#include <math.h>

/* In standard deviations of a difference. The new count has a mean error of about this much itself,
 * which holding the old one does not add. */
constexpr double NOISE_ALLOWANCE = 0.5;

/* Code that has stopped running misweights no executions, but stays optimised for speed and not for
 * size. So at least this fraction of a decrease counts. */
constexpr double MIN_DECREASE_FACTOR = 0.1;

struct tp_rebuild_model tp_rebuild_model_create(struct tp_arena *arena)
{
    return (struct tp_rebuild_model){.arena = arena, .change_by_key.arena = arena};
}

/* Without noise, this is new_count * (1 - smaller count / larger count). */
double tp_rebuild_model_measure_difference(const struct tp_rebuild_model *model, double old_count,
                                           double new_count)
{
    double noise = NOISE_ALLOWANCE * sqrt((old_count + new_count) / model->samples_per_count);
    double difference = fmax(fabs(old_count - new_count) - noise, 0);
    return new_count < old_count ? difference * fmax(new_count / old_count, MIN_DECREASE_FACTOR)
                                 : difference;
}

void tp_rebuild_model_add_error(struct tp_rebuild_model *model, uint64_t key, double error)
{
    uint32_t *index = tp_map_get_or_insert(&model->change_by_key, key);
    if (*index == TP_NONE) {
        *index = model->change_count;
        *TP_PUSH(model->arena, model->changes, model->change_count) =
            (struct tp_profile_change){.key = key};
    }
    model->changes[*index].error += error;
}

const struct tp_profile_change *tp_rebuild_model_get_change(const struct tp_rebuild_model *model,
                                                            uint64_t key)
{
    uint32_t index = tp_map_get(&model->change_by_key, key);
    return index == TP_NONE ? nullptr : &model->changes[index];
}

void tp_rebuild_job_add_change(const struct tp_rebuild_model *model, struct tp_rebuild_job *job,
                               struct tp_map *seen_changes, uint64_t key)
{
    uint32_t index = tp_map_get(&model->change_by_key, key);
    if (index == TP_NONE || tp_map_get(seen_changes, index) != TP_NONE)
        return;
    *tp_map_get_or_insert(seen_changes, index) = index;
    *TP_PUSH(model->arena, job->change_indexes, job->change_count) = index;
}
