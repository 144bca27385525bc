/* The alignment of one function with one profile record: where the record has each of the
 * function's locations, and how well the two fit. A scorer fills in the results. */
#ifndef TP_SUMMARY_MATCH_ALIGNMENT_RESULT_H
#define TP_SUMMARY_MATCH_ALIGNMENT_RESULT_H

#include "summary/match/baseline.h"
#include "summary/match/baseline_query.h"
#include "summary/match/profile_locations.h"

struct tp_function_alignment {
    uint32_t function_index;
    const struct tp_record *record;
    const struct tp_baseline_entry *baseline_entry; /* the code that was profiled, or NULL */
    struct tp_ir_locations ir;
    struct tp_profile_locations profile;

    /* Results. */
    uint64_t *profiled_locations;   /* per item of `ir`; TP_NO_LOCATION for new code */
    uint32_t evidence_count;        /* paired locations; a call of the same callee counts twice */
    int64_t score_margin;           /* over the identity alignment; 0 with a baseline entry */
    uint32_t callee_mismatch_count; /* paired calls whose callees differ, perhaps only in name */
    uint8_t confidence_percent;
    uint8_t confidence_if_renamed_percent; /* if those callees turn out to have been renamed */
};

/* Returns `score` as a percentage of `ideal_score`, which unchanged code would get. */
static inline uint8_t tp_confidence_compute_percent(int64_t score, int64_t ideal_score)
{
    if (score >= ideal_score)
        return 100;
    return (uint8_t)(score <= 0 ? 0 : 100 * score / ideal_score);
}

#endif
