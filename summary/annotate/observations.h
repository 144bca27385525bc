/* Turns a body's samples into weighted observations of its blocks, for the flow solver. */
#ifndef TP_SUMMARY_ANNOTATE_OBSERVATIONS_H
#define TP_SUMMARY_ANNOTATE_OBSERVATIONS_H

#include "summary/annotate/body_samples.h"
#include "summary/annotate/ir_model.h"

/* `graph` and `loops` are those of the samples' body. The first observation is always the entry
 * count. The result is allocated in the samples' arena. */
struct tp_observation_set tp_observations_collect(struct tp_body_samples *samples,
                                                  const struct tp_flow_graph *graph,
                                                  const struct tp_loops *loops,
                                                  const struct tp_ir_model *model);

#endif
