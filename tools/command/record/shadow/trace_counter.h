/* Turns the trace of executed blocks into counts. Two consecutive blocks give the outcome of the
 * first one's branch, so translated code needs no counters of its own. */
#ifndef TP_TOOLS_COMMAND_RECORD_SHADOW_TRACE_COUNTER_H
#define TP_TOOLS_COMMAND_RECORD_SHADOW_TRACE_COUNTER_H

#include "tools/command/record/shadow/branch_predictor.h"
#include "tools/command/record/shadow/caller_sampler.h"

/* Counts are weighted, in fixed point. This is one execution with weight 1. */
#define TP_UNIT_WEIGHT 1024

/* What ran in a segment, without weighting. */
struct tp_trace_totals {
    uint64_t recordable_instruction_count;
    uint64_t block_count, lookup_count, pause_count;
    uint64_t store_block_count; /* of blocks that write memory */
};

struct tp_trace_counter {
    struct tp_code_cache *cache; /* has the counts of blocks and of direct branches */
    struct tp_pair_counts edges; /* of indirect branches: by site and target block */
    struct tp_pair_counts sizes; /* by site and size in bytes */
    struct tp_caller_sampler callers;
    struct tp_branch_predictor *predictor;
    uint64_t word_count; /* seen so far, sampled or not */
    uint64_t weight;
    uint32_t previous_index; /* the last block, which is counted together with its successor */
    uint32_t plt_site_index; /* of the last branch into a PLT */
    struct tp_trace_totals totals;
};

/* The counter lives in the cache's arena. */
struct tp_trace_counter *tp_trace_counter_new(struct tp_code_cache *cache);

void tp_trace_counter_start_segment(struct tp_trace_counter *counter, double weight);

/* Counts the segment's next records. Returns false if they are corrupt. */
bool tp_trace_counter_add(struct tp_trace_counter *counter, const uint32_t *words,
                          size_t word_count);

void tp_trace_counter_end_segment(struct tp_trace_counter *counter);

#endif
