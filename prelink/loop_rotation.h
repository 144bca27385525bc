/* Where a loop's exit test was in the profiled binary.
 *
 * Prelink sees loops that test in the header. Loop rotation copies that test to the preheader and
 * to the latch, so its count is that of the hotter copy, and not their sum. */
#ifndef TP_PRELINK_LOOP_ROTATION_H
#define TP_PRELINK_LOOP_ROTATION_H

#include "summary/annotate/ir_model.h"

/* Returns an item per block, allocated in `arena`. */
const struct tp_loop_rotation *tp_loop_rotations_find(struct tp_arena *arena,
                                                      const struct tp_flow_graph *graph,
                                                      const struct tp_loops *loops);

#endif
