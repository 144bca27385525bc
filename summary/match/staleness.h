/* Measures how much of a record the current function contradicts. This runs for every sampled
 * function in every compile, and is the only check of a fresh module, so it neither sorts nor
 * aligns. */
#ifndef TP_SUMMARY_MATCH_STALENESS_H
#define TP_SUMMARY_MATCH_STALENESS_H

#include "summary/match/profile_locations.h"
#include "summary/run/run.h"

struct tp_staleness {
    uint32_t mismatch_count; /* profile locations that have no code, or lack their call */
    double applied_fraction; /* of the samples, those at locations that have code */
};

/* The function must have a match, whose mappings are applied, and an initial snapshot. */
struct tp_staleness tp_staleness_measure(struct tp_arena *scratch, struct tp_run *run,
                                         uint32_t function_index,
                                         struct tp_profile_locations profile);

#endif
