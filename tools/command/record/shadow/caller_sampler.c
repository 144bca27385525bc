#include "tools/command/record/shadow/caller_sampler.h"

#include "tools/command/record/shadow/params.h"

static_assert(TP_CALL_STACK_SIZE == UINT8_MAX + 1);

void tp_caller_sampler_reset_stack(struct tp_caller_sampler *sampler)
{
    sampler->depth = 0;
    sampler->previous_index = TP_EXTERNAL_INDEX;
}

static void push_call(struct tp_caller_sampler *sampler, uint32_t block_index)
{
    sampler->call_stack[++sampler->top] = block_index;
    sampler->depth += sampler->depth < TP_CALL_STACK_SIZE;
}

/* Exceptions and longjmp() leave calls without returning from them, so several may be popped. */
static void pop_calls(struct tp_caller_sampler *sampler, const struct tp_code_cache *cache,
                      const struct tp_code_block *return_block)
{
    while (sampler->depth) {
        const struct tp_code_block *caller = &cache->blocks[sampler->call_stack[sampler->top--]];
        sampler->depth--;
        if (caller->module_index == return_block->module_index &&
            caller->end_offset == return_block->offset)
            return;
    }
}

static void add_sample(struct tp_pair_counts *samples, struct tp_pair_count sample)
{
    if (samples->pair_count >= TP_SHADOW_PARAMS.max_caller_pair_count)
        sample.second = TP_EXTERNAL_INDEX;
    tp_pair_counts_add(samples, sample);
}

static uint32_t get_caller_site(const struct tp_caller_sampler *sampler,
                                const struct tp_code_cache *cache,
                                const struct tp_code_block *block)
{
    const struct tp_code_block *caller =
        &cache->blocks[sampler->depth ? sampler->call_stack[sampler->top] : TP_EXTERNAL_INDEX];
    return caller->module_index == block->module_index ? caller->site_index : TP_EXTERNAL_INDEX;
}

static void sample_block(struct tp_caller_sampler *sampler, const struct tp_code_cache *cache,
                         uint32_t index, uint64_t weight)
{
    const struct tp_code_block *previous = &cache->blocks[sampler->previous_index];
    const struct tp_code_block *block = &cache->blocks[index];
    if (previous->exit == TP_EXIT_CALL)
        push_call(sampler, sampler->previous_index);
    else if (previous->exit == TP_EXIT_RETURN)
        pop_calls(sampler, cache, block);
    sampler->previous_index = index;
    if (!(block->flags & TP_BLOCK_RECORDABLE))
        return;
    uint32_t caller_site = get_caller_site(sampler, cache, block);
    add_sample(&sampler->blocks, (struct tp_pair_count){index, caller_site, weight});
    if (previous->target_index == index && previous->exit != TP_EXIT_CALL)
        add_sample(&sampler->jumps,
                   (struct tp_pair_count){previous->site_index, caller_site, weight});
}

void tp_caller_sampler_add_chunk(struct tp_caller_sampler *sampler,
                                 const struct tp_code_cache *cache, const uint32_t *words,
                                 size_t word_count, uint64_t weight)
{
    for (size_t i = 0; i < word_count; i += 1U + cache->blocks[words[i]].payload_word_count)
        sample_block(sampler, cache, words[i], weight);
}
