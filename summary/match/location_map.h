/* Maps a function's current locations to those of the profiled build. A location without a mapping
 * of its own is shifted by as many lines as the preceding mapping. That keeps maps short, and
 * covers locations that only later snapshots of the function have. */
#ifndef TP_SUMMARY_MATCH_LOCATION_MAP_H
#define TP_SUMMARY_MATCH_LOCATION_MAP_H

#include "io/base/arena.h"
#include "summary/model/match_result.h"

/* Returns where the profile has the code that is now at `location`. Does not modify `match`. */
struct tp_location_mapping tp_match_map_location(const struct tp_match *match, uint64_t location);

/* Appends `mapping` unless the earlier mappings imply it. Locations must be added in ascending
 * order. `arena` must be the one that holds `match->mappings`. */
void tp_match_add_mapping(struct tp_arena *arena, struct tp_match *match,
                          struct tp_location_mapping mapping);

/* Returns `location` with discriminator 0. */
static inline uint64_t tp_location_strip_discriminator(uint64_t location)
{
    return tp_key(tp_location_get_line(location), 0);
}

#endif
