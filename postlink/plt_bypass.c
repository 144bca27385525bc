/* A call through the GOT saves the PLT's jump in each execution. It costs a byte at each call of
 * that function in the module, and a symbol lookup when the program starts, so it pays in hot code.
 */
#include "postlink/plt_bypass.h"

const bool *tp_plt_bypass_select_blocks(struct tp_run *run, struct tp_arena *arena,
                                        const struct tp_inference *inference)
{
    uint64_t hot_count = TP_MAX(tp_lookup_get_thresholds(run->lookup)->hot, 1);
    uint32_t block_count = inference->instance->body->nblocks;
    bool *is_selected = nullptr;
    for (uint32_t block = 0; block < block_count; block++) {
        if (inference->counts->blocks[block] < hot_count)
            continue;
        if (!is_selected)
            is_selected = TP_NEW(arena, bool, block_count);
        is_selected[block] = true;
    }
    return is_selected;
}
