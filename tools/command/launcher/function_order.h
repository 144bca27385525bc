/* Orders the functions of a recording, so that the hot ones share few pages and a callee follows
 * its most frequent caller. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_FUNCTION_ORDER_H
#define TP_TOOLS_COMMAND_LAUNCHER_FUNCTION_ORDER_H

#include "tools/plugin/interface/layout_index.h"

/* Returns the text for lld's --symbol-ordering-file, which lives as long as `arena`. `entries` must
 * descend by executed bytes. */
struct tp_span tp_function_order_compute(struct tp_arena *arena,
                                         const struct tp_layout_entry *entries, uint32_t count);

#endif
