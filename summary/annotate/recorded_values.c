#include "summary/annotate/recorded_values.h"

/* Line 0 has a negative offset, so its values are the last. */
static const struct tp_recorded_value *find_line_zero_values(const struct tp_node *node,
                                                             uint32_t *value_count)
{
    const struct tp_recorded_value *values = node->values + node->value_count;
    for (; values > node->values && tp_location_has_negative_offset(values[-1].location); values--)
        ++*value_count;
    return values;
}

static const struct tp_recorded_value *find_values(const struct tp_frame_samples *samples,
                                                   uint32_t source, uint64_t location,
                                                   uint32_t *value_count)
{
    const struct tp_node *node = samples->sources[source].node;
    *value_count = 0;
    if (!node->value_count)
        return nullptr;
    if (location == TP_NO_LOCATION)
        return find_line_zero_values(node, value_count);
    return tp_node_find_values(
        node, tp_frame_samples_map_location(samples, location).profiled_location, value_count);
}

double tp_frame_samples_count_values(const struct tp_frame_samples *samples, uint64_t location,
                                     enum tp_recorded_site_kind kind, double *counts,
                                     uint32_t value_limit)
{
    double total_count = 0;
    memset(counts, 0, value_limit * sizeof *counts);
    for (uint32_t s = 0; s < samples->source_count; s++) {
        uint32_t value_count = 0;
        const struct tp_recorded_value *values = find_values(samples, s, location, &value_count);
        for (uint32_t i = 0; i < value_count; i++) {
            if (values[i].kind != kind)
                continue;
            double count = (double)values[i].count * samples->sources[s].scale;
            total_count += count;
            if (values[i].value < value_limit)
                counts[values[i].value] += count;
        }
    }
    return total_count;
}

bool tp_frame_samples_has_values(const struct tp_frame_samples *samples, uint64_t location)
{
    uint32_t value_count = 0;
    for (uint32_t s = 0; s < samples->source_count && !value_count; s++)
        find_values(samples, s, location, &value_count);
    return value_count > 0;
}
