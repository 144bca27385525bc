#include "tools/command/record/shadow/trace_counter.h"

#include "io/base/hash.h"
#include "tools/command/record/shadow/params.h"

#include <string.h>

enum {
    SIZE_PRECISION_BITS = 3 /* of a size that is not exact */
};

struct tp_trace_counter *tp_trace_counter_new(struct tp_code_cache *cache)
{
    struct tp_trace_counter *counter = TP_NEW(cache->arena, struct tp_trace_counter, 1);
    counter->cache = cache;
    counter->predictor = tp_branch_predictor_new(cache->arena);
    counter->edges.indexes.arena = counter->sizes.indexes.arena = cache->arena;
    counter->callers.blocks.indexes.arena = counter->callers.jumps.indexes.arena = cache->arena;
    return counter;
}

void tp_trace_counter_start_segment(struct tp_trace_counter *counter, double weight)
{
    counter->weight = tp_count_round(weight * TP_UNIT_WEIGHT);
    counter->previous_index = counter->plt_site_index = TP_EXTERNAL_INDEX;
    counter->totals = (struct tp_trace_totals){};
    tp_caller_sampler_reset_stack(&counter->callers);
}

/* Free of branches, which would be as unpredictable as the guest's. */
static void count_condition(struct tp_branch_site *site, bool condition, uint64_t weight)
{
    site->true_count += weight & -(uint64_t)condition;
}

/* A branch in the PLT is attributed to the branch into the PLT. */
static uint32_t get_source_site(const struct tp_trace_counter *counter,
                                const struct tp_code_block *block)
{
    if (block->flags & TP_BLOCK_PLT)
        return counter->plt_site_index;
    return block->flags & TP_BLOCK_RECORDABLE ? block->site_index : TP_EXTERNAL_INDEX;
}

/* With lazy binding, the first call leaves the PLT for the dynamic linker, so it is external. */
static void count_indirect_edge(struct tp_trace_counter *counter,
                                const struct tp_code_block *previous, uint32_t index)
{
    uint8_t flags = counter->cache->blocks[index].flags;
    if (flags & TP_BLOCK_PLT)
        return;
    uint32_t site_index = get_source_site(counter, previous);
    uint32_t target_index = flags & TP_BLOCK_RECORDABLE ? index : TP_EXTERNAL_INDEX;
    if (site_index != TP_EXTERNAL_INDEX || target_index != TP_EXTERNAL_INDEX)
        tp_pair_counts_add(&counter->edges,
                           (struct tp_pair_count){site_index, target_index, counter->weight});
}

/* Large sizes are rounded down, which bounds the number of values for each site. */
static uint32_t round_size(uint64_t size_bytes)
{
    uint32_t size = (uint32_t)TP_MIN(size_bytes, UINT32_MAX);
    if (size <= TP_SHADOW_PARAMS.max_exact_size_bytes)
        return size;
    int shift = 32 - __builtin_clz(size) - SIZE_PRECISION_BITS;
    return TP_MAX(size >> shift << shift, TP_SHADOW_PARAMS.max_exact_size_bytes + 1);
}

static void count_payload(struct tp_trace_counter *counter, const struct tp_code_block *block,
                          const uint32_t *payload)
{
    struct tp_code_cache *cache = counter->cache;
    for (uint32_t i = 0; i < block->move_count; i++) {
        struct tp_branch_site *site =
            &cache->sites[cache->move_site_indexes[block->first_move + i]];
        bool condition = ((const uint8_t *)payload)[i] & 1;
        count_condition(site, condition, counter->weight);
        site->move_count += counter->weight;
    }
    if (block->flags & TP_BLOCK_HAS_SIZE) {
        uint64_t size_bytes;
        memcpy(&size_bytes, payload + block->payload_word_count - 2, sizeof size_bytes);
        tp_pair_counts_add(&counter->sizes,
                           (struct tp_pair_count){get_source_site(counter, block),
                                                  round_size(size_bytes), counter->weight});
    }
}

static void add_to_totals(struct tp_trace_totals *totals, uint64_t packed_totals)
{
    static_assert(TP_SHADOW_PARAMS.chunk_words < TP_PACKED_COUNT_LIMIT);
    constexpr uint64_t limit = TP_PACKED_COUNT_LIMIT;
    totals->block_count += packed_totals / TP_PACKED_BLOCK % limit;
    totals->lookup_count += packed_totals / TP_PACKED_LOOKUP % limit;
    totals->store_block_count += packed_totals / TP_PACKED_STORE_BLOCK % limit;
    totals->recordable_instruction_count += packed_totals / TP_PACKED_INSTRUCTION;
}

/* The rare part of a record. Returns the record's end, or NULL if that is past `end`. */
[[gnu::noinline]] static const uint32_t *count_details(struct tp_trace_counter *counter,
                                                       const struct tp_code_block *previous,
                                                       const uint32_t *record, const uint32_t *end)
{
    const struct tp_code_block *block = &counter->cache->blocks[*record];
    if (previous->flags & TP_BLOCK_INDIRECT)
        count_indirect_edge(counter, previous, *record);
    if (block->flags & TP_BLOCK_PLT)
        counter->plt_site_index = get_source_site(counter, previous);
    if (block->payload_word_count >= end - record)
        return nullptr;
    count_payload(counter, block, record + 1);
    counter->totals.pause_count += (block->flags & TP_BLOCK_PAUSES) != 0;
    return record + 1 + block->payload_word_count;
}

/* Counts the records that start before `chunk_end`. Returns their end, or NULL if one is corrupt.
 *
 * Most of the recorder's time is spent in this loop. Where speculative store bypass is disabled, as
 * in many virtual machines, a load waits for the addresses of all earlier stores. So each iteration
 * stores only to addresses that the one before has computed. */
static const uint32_t *count_chunk(struct tp_trace_counter *counter, const uint32_t *word,
                                   const uint32_t *chunk_end, const uint32_t *end)
{
    struct tp_code_block *blocks = counter->cache->blocks;
    struct tp_branch_site *sites = counter->cache->sites;
    const uint32_t block_count = counter->cache->block_count;
    const uint64_t weight = counter->weight;
    struct tp_code_block *previous = &blocks[counter->previous_index];
    struct tp_branch_site *site = &sites[previous->site_index];
    uint64_t packed_totals = 0;
    while (word < chunk_end) {
        uint32_t index = *word;
        if (index >= block_count)
            return nullptr;
        struct tp_code_block *block = &blocks[index];
        struct tp_branch_site *next_site = &sites[block->site_index];
        packed_totals += block->packed_totals;
        bool has_details =
            (previous->flags & TP_BLOCK_INDIRECT) | (block->flags & TP_BLOCK_DETAILS);
        count_condition(site, previous->target_index == index, weight);
        previous->count += weight;
        if (!has_details)
            word++;
        else if (!(word = count_details(counter, previous, word, end)))
            return nullptr;
        previous = block;
        site = next_site;
    }
    counter->previous_index = (uint32_t)(previous - blocks);
    add_to_totals(&counter->totals, packed_totals);
    return word;
}

/* The number of chunks that the next one stands for; 0 if it is not sampled. The choice is
 * pseudo-random, so that it cannot coincide with a period of the program. */
static uint32_t get_sampling_period(const struct tp_trace_counter *counter)
{
    uint64_t chunk_index = counter->word_count / TP_SHADOW_PARAMS.chunk_words;
    if (chunk_index < TP_SHADOW_PARAMS.initial_chunk_count)
        return 1;
    uint32_t period = TP_SHADOW_PARAMS.chunk_period;
    return tp_hash_add(0, chunk_index) % period == 0 ? period : 0;
}

static void sample_chunk(struct tp_trace_counter *counter, const uint32_t *words, size_t word_count)
{
    uint32_t period = get_sampling_period(counter);
    counter->word_count += word_count;
    if (!period) {
        tp_caller_sampler_reset_stack(&counter->callers);
        return;
    }
    uint64_t weight = counter->weight * period;
    tp_caller_sampler_add_chunk(&counter->callers, counter->cache, words, word_count, weight);
    tp_branch_predictor_add_chunk(counter->predictor, counter->cache, words, word_count, weight);
}

bool tp_trace_counter_add(struct tp_trace_counter *counter, const uint32_t *words,
                          size_t word_count)
{
    for (const uint32_t *end = words + word_count; words < end;) {
        size_t chunk_words = TP_MIN((size_t)(end - words), TP_SHADOW_PARAMS.chunk_words);
        const uint32_t *next = count_chunk(counter, words, words + chunk_words, end);
        if (!next)
            return false;
        sample_chunk(counter, words, (size_t)(next - words));
        words = next;
    }
    return true;
}

void tp_trace_counter_end_segment(struct tp_trace_counter *counter)
{
    counter->cache->blocks[counter->previous_index].count += counter->weight;
}
