/* Merging a block's tail saves a few bytes, and costs a taken jump in each of its executions. That
 * pays in cold code, which is most of a program, and not in hot code. */
#include "postlink/tail_merging.h"

uint64_t tp_tail_merging_get_min_count(struct tp_run *run, const struct tp_inference *inference)
{
    uint64_t hot_count = TP_MAX(tp_lookup_get_thresholds(run->lookup)->hot, 1);
    for (uint32_t block = 0; block < inference->instance->body->nblocks; block++)
        if (inference->counts->blocks[block] >= hot_count)
            return hot_count;
    return 0;
}
