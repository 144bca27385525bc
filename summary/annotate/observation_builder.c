/* Copies arrive in block order, and are sorted by observation at the end. */
#include "summary/annotate/observation_builder.h"

#include "summary/annotate/params.h"

/* How many earlier observations are searched for a duplicate. It keeps the time linear. */
constexpr uint32_t DUPLICATE_LOOKBACK = 6;

struct tp_observation_builder tp_observation_builder_create(struct tp_arena *arena,
                                                            const struct tp_body *body)
{
    size_t capacity = (3 * (size_t)body->nsites) + body->nblocks + 1;
    struct tp_observation_builder builder = {.arena = arena,
                                             .index_by_key = {.arena = arena},
                                             .observations =
                                                 TP_NEW(arena, struct tp_observation, capacity),
                                             .last_blocks = TP_NEW(arena, uint32_t, capacity),
                                             .copies = TP_NEW(arena, struct tp_code_copy, capacity),
                                             .copy_owners = TP_NEW(arena, uint32_t, capacity)};
    tp_map_reserve(&builder.index_by_key, body->nsites);
    return builder;
}

uint32_t tp_observation_builder_add(struct tp_observation_builder *builder,
                                    struct tp_observation observation)
{
    builder->last_blocks[builder->observation_count] = TP_NONE;
    builder->observations[builder->observation_count] = observation;
    return builder->observation_count++;
}

void tp_observation_builder_add_moved_copies(struct tp_observation_builder *builder, uint32_t index,
                                             uint32_t block, const struct tp_code_copy *copies,
                                             uint32_t copy_count)
{
    if (builder->last_blocks[index] == block)
        return;
    builder->last_blocks[index] = block;
    for (uint32_t i = 0; i < copy_count; i++) {
        builder->copy_owners[builder->copy_count] = index;
        builder->copies[builder->copy_count++] = copies[i];
    }
}

static struct tp_code_copy *get_last_copy(struct tp_observation_builder *builder, uint32_t index)
{
    uint32_t copy = builder->copy_count - 1;
    while (builder->copy_owners[copy] != index)
        copy--;
    return &builder->copies[copy];
}

bool tp_observation_builder_add_copy(struct tp_observation_builder *builder, uint32_t index,
                                     uint32_t block, uint32_t factor)
{
    if (index == TP_NO_OBSERVATION)
        return false;
    if (builder->last_blocks[index] == block && builder->observations[index].is_sum)
        get_last_copy(builder, index)->factor++;
    tp_observation_builder_add_moved_copies(
        builder, index, block, &(struct tp_code_copy){block, TP_NONE, TP_MAX(factor, 1)}, 1);
    return true;
}

double *tp_observation_builder_combine_flows(const struct tp_observation_builder *builder,
                                             const double *block_flows)
{
    double *totals = TP_NEW(builder->arena, double, builder->observation_count);
    for (uint32_t copy = 0; copy < builder->copy_count; copy++) {
        uint32_t index = builder->copy_owners[copy];
        double flow = block_flows[builder->copies[copy].block];
        totals[index] = builder->observations[index].is_sum ? flow + totals[index]
                                                            : TP_MAX(totals[index], flow);
    }
    return totals;
}

/* Merges `observation` into a recent one with the same count and the same single `copy`. Returns
 * false if there is none. */
static bool merge_duplicate(struct tp_observation_set *set,
                            const struct tp_observation *observation, struct tp_code_copy copy)
{
    for (uint32_t i = set->observation_count;
         i-- > 1 && set->observation_count - i <= DUPLICATE_LOOKBACK;) {
        struct tp_observation *earlier = &set->observations[i];
        if (earlier->copy_count != 1 || earlier->count != observation->count ||
            set->copies[earlier->first_copy].block != copy.block ||
            set->copies[earlier->first_copy].factor != copy.factor)
            continue;
        earlier->weight =
            TP_MAX(earlier->weight, observation->weight) +
            (tp_annotate_params.duplicate_factor * TP_MIN(earlier->weight, observation->weight));
        earlier->relative_error = TP_MIN(earlier->relative_error, observation->relative_error);
        if (observation->kind == TP_OBSERVATION_PINNED)
            earlier->kind = TP_OBSERVATION_PINNED;
        return true;
    }
    return false;
}

struct tp_observation_set tp_observation_builder_finish(struct tp_observation_builder *builder)
{
    struct tp_groups groups = tp_groups_build(builder->arena, builder->copy_owners,
                                              builder->copy_count, builder->observation_count);
    struct tp_observation_set set = {
        .observations = builder->observations,
        .copies = TP_NEW(builder->arena, struct tp_code_copy, builder->copy_count)};
    for (uint32_t i = 0; i < builder->observation_count; i++) {
        struct tp_observation observation = builder->observations[i];
        const uint32_t *copy_indexes = groups.items + groups.offsets[i];
        observation.first_copy = set.copy_count;
        observation.copy_count = groups.offsets[i + 1] - groups.offsets[i];
        if (observation.copy_count == 1 &&
            merge_duplicate(&set, &observation, builder->copies[copy_indexes[0]]))
            continue;
        for (uint32_t c = 0; c < observation.copy_count; c++)
            set.copies[set.copy_count++] = builder->copies[copy_indexes[c]];
        set.observations[set.observation_count++] = observation;
    }
    return set;
}
