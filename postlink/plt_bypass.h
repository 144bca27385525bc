/* Chooses the blocks whose calls of library functions go through the GOT instead of the PLT. */
#ifndef TP_POSTLINK_PLT_BYPASS_H
#define TP_POSTLINK_PLT_BYPASS_H

#include "summary/annotate/count_inference.h"

/* Returns a flag for each block, which lives as long as `arena`, or NULL if none is set. */
const bool *tp_plt_bypass_select_blocks(struct tp_run *run, struct tp_arena *arena,
                                        const struct tp_inference *inference);

#endif
