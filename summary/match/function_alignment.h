/* Aligns one function with one record: through the baseline if that has the profiled code, and
 * otherwise through the record alone. */
#ifndef TP_SUMMARY_MATCH_FUNCTION_ALIGNMENT_H
#define TP_SUMMARY_MATCH_FUNCTION_ALIGNMENT_H

#include "summary/match/alignment_result.h"
#include "summary/match/baseline_query.h"
#include "summary/run/run.h"

/* The function must have an initial snapshot. `baseline_entry` may be NULL, and is ignored if
 * `record` was not sampled from its code. The result lives as long as `arena`. */
struct tp_function_alignment *
tp_function_alignment_compute(struct tp_arena *arena, struct tp_run *run, uint32_t function_index,
                              const struct tp_record *record,
                              const struct tp_baseline_entry *baseline_entry);

/* Returns the baseline entry for `name` that best fits `function_index`. Returns NULL if there is
 * none, or if the run has no baseline. */
const struct tp_baseline_entry *
tp_function_alignment_find_entry(struct tp_run *run, uint32_t function_index, struct tp_span name);

#endif
