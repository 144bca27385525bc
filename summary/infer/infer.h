/* Flow inference: finds the block and edge counts that best explain a function's samples. It takes
 * the place of LLVM's weight propagation and of profi (SampleProfileInference.h).
 *
 * Observations are noisy and sometimes simply wrong, so each has a robust cost that grows only
 * logarithmically once it is far from the flow. Each branch also has a weak prior, from its
 * previous weights or static heuristics, which decides whatever no observation does and keeps every
 * edge positive. flow_solver.c minimises the total cost. Only +, -, *, / and sqrt are used, so the
 * result is the same on every machine. */
#ifndef TP_SUMMARY_INFER_INFER_H
#define TP_SUMMARY_INFER_INFER_H

#include "summary/infer/flow_rounding.h"
#include "summary/infer/observation.h"

/* Returns a flow whose entry count is at least 1. Takes near-linear time. The result and all
 * temporary data live in `arena`. */
struct tp_flow tp_flow_infer(struct tp_arena *arena, const struct tp_flow_graph *graph,
                             const struct tp_loops *loops,
                             const struct tp_observation_set *observation_set);

#endif
