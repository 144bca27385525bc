#include "summary/match/location_map.h"

/* Returns the last mapping at or before `location`, or NULL. */
static const struct tp_location_mapping *find_preceding_mapping(const struct tp_match *match,
                                                                uint64_t location)
{
    uint32_t low = 0, high = location == TP_NO_LOCATION ? 0 : match->mapping_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (match->mappings[middle].location <= location)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &match->mappings[low - 1] : nullptr;
}

struct tp_location_mapping tp_match_map_location(const struct tp_match *match, uint64_t location)
{
    const struct tp_location_mapping *preceding = find_preceding_mapping(match, location);
    if (!preceding)
        return (struct tp_location_mapping){location, location, 0};
    if (preceding->location == location)
        return *preceding;
    if (preceding->profiled_location == TP_NO_LOCATION)
        return (struct tp_location_mapping){location, TP_NO_LOCATION, 0};
    uint32_t line = tp_location_get_line(preceding->profiled_location) +
                    (tp_location_get_line(location) - tp_location_get_line(preceding->location));
    return (struct tp_location_mapping){location,
                                        tp_key(line, tp_location_get_discriminator(location)), 0};
}

void tp_match_add_mapping(struct tp_arena *arena, struct tp_match *match,
                          struct tp_location_mapping mapping)
{
    if (mapping.profiled_callee_guid ||
        tp_match_map_location(match, mapping.location).profiled_location !=
            mapping.profiled_location)
        *TP_PUSH(arena, match->mappings, match->mapping_count) = mapping;
}
