/* Attributes executions to the call through which their function was entered.
 *
 * That needs a call stack and a hash lookup for each block, so it is done for a sample of the
 * trace. The samples give each caller's share of a block or branch, which is then applied to the
 * exact count. Executions whose call preceded the sample count toward no caller. */
#ifndef TP_TOOLS_COMMAND_RECORD_SHADOW_CALLER_SAMPLER_H
#define TP_TOOLS_COMMAND_RECORD_SHADOW_CALLER_SAMPLER_H

#include "tools/command/record/shadow/code_cache.h"
#include "tools/command/record/shadow/pair_counts.h"

enum {
    TP_CALL_STACK_SIZE = 256
};

struct tp_caller_sampler {
    /* By block, or by the site of a taken direct jump; and by the caller's site, which is
     * TP_EXTERNAL_INDEX if it is unknown or in another object. */
    struct tp_pair_counts blocks, jumps;
    uint32_t previous_index;
    /* The innermost `depth` calling blocks, in a ring buffer. */
    uint32_t depth;
    uint8_t top;
    uint32_t call_stack[TP_CALL_STACK_SIZE];
};

/* Forgets the call stack, at a gap in the trace. */
void tp_caller_sampler_reset_stack(struct tp_caller_sampler *sampler);

/* Takes the next `word_count` sampled words, which are whole and valid records. */
void tp_caller_sampler_add_chunk(struct tp_caller_sampler *sampler,
                                 const struct tp_code_cache *cache, const uint32_t *words,
                                 size_t word_count, uint64_t weight);

#endif
