/* Keeps LLVM from vectorising or unrolling short loops, which branch weights alone do not. */
#ifndef TP_POSTLINK_LOOP_METADATA_H
#define TP_POSTLINK_LOOP_METADATA_H

#include "summary/infer/flow_rounding.h"

/* Returns a set of enum tp_loop_option per block, allocated in `arena`, or NULL if no loop is
 * short.
 */
const uint8_t *tp_loop_metadata_compute(struct tp_arena *arena, const struct tp_loops *loops,
                                        const struct tp_flow *flow);

#endif
