/* The distinct locations of all instances of a profile record, in source order. One location map
 * serves all instances, so this is the side of the profile that a function is aligned with. */
#ifndef TP_SUMMARY_MATCH_PROFILE_LOCATIONS_H
#define TP_SUMMARY_MATCH_PROFILE_LOCATIONS_H

#include "summary/model/summary.h"

struct tp_profile_location {
    uint64_t location;
    uint64_t count;        /* executions, including those that only an inlined callee shows */
    uint64_t self_samples; /* the location's own samples */
    uint32_t callee_count;
    const struct tp_function_id *callees; /* called or inlined here; may contain duplicates */
};

struct tp_profile_locations {
    uint32_t count;
    const struct tp_profile_location *items; /* by ascending location */
    bool has_prologue;                       /* the function may have run out of line */
    uint64_t entry_count;
    uint64_t checksum; /* of the pseudo-probes, or 0 */
};

/* The result lives as long as `arena`. */
struct tp_profile_locations tp_profile_locations_collect(struct tp_arena *arena,
                                                         const struct tp_record *record);

/* Returns NULL if the record has nothing at `location`. */
const struct tp_profile_location *tp_profile_locations_find(struct tp_profile_locations locations,
                                                            uint64_t location);

/* Whether `item` has exactly one distinct callee. */
bool tp_profile_location_has_one_callee(const struct tp_profile_location *item);

#endif
