/* The working state that the stale matcher and the search for renamed functions share. */
#ifndef TP_SUMMARY_MATCH_STALE_STATE_H
#define TP_SUMMARY_MATCH_STALE_STATE_H

#include "summary/match/alignment_result.h"
#include "summary/run/run.h"

struct tp_function_match_state {
    struct tp_function_alignment *alignment; /* with its record; NULL if none was needed */
    uint32_t mismatch_count;                 /* of the record, before any location is mapped */
    bool renamed;                            /* it was assigned the record of another name */
};

struct tp_stale_state {
    struct tp_arena *arena; /* for data that the summary does not keep */
    struct tp_run *run;
    uint32_t function_count;
    struct tp_function_match_state *functions; /* indexed as in the summary */
    bool has_proven_change;                    /* the module's source has certainly changed */
    bool has_likely_change; /* or at least some function has moved locations or a new name */
};

#endif
