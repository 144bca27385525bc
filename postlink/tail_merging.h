/* Chooses the blocks whose tails the code generator must not merge. */
#ifndef TP_POSTLINK_TAIL_MERGING_H
#define TP_POSTLINK_TAIL_MERGING_H

#include "summary/annotate/count_inference.h"

/* Returns the `min_unmerged_count` of the function's edits, or 0 if no block reaches it. */
uint64_t tp_tail_merging_get_min_count(struct tp_run *run, const struct tp_inference *inference);

#endif
