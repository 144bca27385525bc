/* The order in which a module's functions inline their hot contexts. */
#ifndef TP_SUMMARY_ANNOTATE_TOP_DOWN_ORDER_H
#define TP_SUMMARY_ANNOTATE_TOP_DOWN_ORDER_H

#include "summary/run/run.h"

/* The defined functions with a usable match, allocated in `arena`. Except in cycles, each precedes
 * the callees of its hot contexts. A callee is therefore inlined before it has grown, and has
 * received its refused contexts before it is planned. */
uint32_t *tp_top_down_order_compute(struct tp_run *run, struct tp_arena *arena,
                                    uint32_t *function_count);

#endif
