/* Aligns a function with the baseline entry of the code that was profiled. */
#ifndef TP_SUMMARY_MATCH_BASELINE_SCORER_H
#define TP_SUMMARY_MATCH_BASELINE_SCORER_H

#include "summary/match/alignment_result.h"
#include "summary/run/run.h"

/* Requires `alignment->baseline_entry`. Fills in the results of `alignment`, and the hashes of its
 * IR locations. Nothing in them refers to `scratch`. */
void tp_baseline_scorer_align(struct tp_arena *scratch, struct tp_run *run,
                              struct tp_function_alignment *alignment);

#endif
