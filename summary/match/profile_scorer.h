/* Aligns a function with a profile record when the profiled code is unknown. */
#ifndef TP_SUMMARY_MATCH_PROFILE_SCORER_H
#define TP_SUMMARY_MATCH_PROFILE_SCORER_H

#include "summary/match/alignment_result.h"
#include "summary/run/run.h"

/* Fills in the results of `alignment`. Nothing in them refers to `scratch`. */
void tp_profile_scorer_align(struct tp_arena *scratch, struct tp_run *run,
                             struct tp_function_alignment *alignment);

#endif
