/* Checks an alignment of pseudo-probes against the whole control flow graph, which finds conflicts
 * that a comparison of nearby counts cannot. */
#ifndef TP_SUMMARY_MATCH_FLOW_RESIDUALS_H
#define TP_SUMMARY_MATCH_FLOW_RESIDUALS_H

#include "summary/match/alignment_result.h"
#include "summary/match/probe_insertion.h"

/* `partners` pairs the items of `alignment->ir` with those of `alignment->profile`. Returns, per IR
 * item, the tp_count_get_excess_level() between its partner's count and the flow that best explains
 * all counts, or 0 if it has no partner. The result is allocated in `arena`. */
const uint8_t *tp_flow_residuals_compute(struct tp_arena *arena,
                                         const struct tp_function_alignment *alignment,
                                         const struct tp_probe_insertion_model *insertion_model,
                                         const uint32_t *partners);

#endif
