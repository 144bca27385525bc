/* Keeps trip counts correct in the next profile of the program.
 *
 * That profile will have each line's hottest copy, so a loop whose four iterations were peeled
 * would seem to have one. llvm-profgen multiplies a count by the duplication factor in its
 * discriminator, so each peeled iteration gets its number as that factor. The last iteration that
 * usually runs then counts for the earlier ones too, even if the workload has changed. */
#ifndef TP_POSTLINK_DUPLICATION_FACTORS_H
#define TP_POSTLINK_DUPLICATION_FACTORS_H

#include "summary/infer/flow_rounding.h"
#include "summary/infer/trip_count.h"

/* Returns a factor per block, with 0 for none, allocated in `arena`; or NULL if no loop is peeled.
 */
const uint8_t *tp_duplication_factors_compute(struct tp_arena *arena, struct tp_arena *scratch,
                                              const struct tp_flow *flow,
                                              const struct tp_loops *loops,
                                              const struct tp_loop_tests *loop_tests);

#endif
