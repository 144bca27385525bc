/* Tuning values of shadow execution. Times were measured on a virtual AMD EPYC (Zen 3) core. */
#ifndef TP_TOOLS_COMMAND_RECORD_SHADOW_PARAMS_H
#define TP_TOOLS_COMMAND_RECORD_SHADOW_PARAMS_H

#include <stdint.h>

struct tp_shadow_params {
    /* Translation. A message exchange costs as much as translating about this many blocks. */
    uint32_t batch_block_count;

    /* Copied memory. The limit bounds a segment's memory use and the time to fetch it. */
    uint32_t max_page_count;
    uint32_t fault_cost_pages; /* a fault costs as much as refreshing this many pages */
    /* After this many faults in one page group and segment, a quarter or all of it is fetched. */
    uint32_t quarter_group_fault_count, whole_group_fault_count;
    uint32_t max_reuse_factor; /* the most that is spent on refreshes, per cost of fetching */

    /* Native time. An interval in translated code, between two faults or messages, takes up to
     * `cold_start_ns` longer than it would in a running thread. */
    uint64_t cold_start_ns;
    uint64_t min_interval_ns; /* a page that faults here is a cache miss for the thread */
    uint64_t initial_ns_per_word;
    uint64_t max_ns_per_word; /* a slower interval, as in a `rep movsb`, predicts no other */
    /* What translated code needs beyond the original, and the largest share that this may be. They
     * are fitted to duktape, cmark, objdump and nlohmann/json, which run 2.4 to 3.5 times as long.
     */
    double block_overhead_ns, lookup_overhead_ns, max_overhead_share;
    /* tp_shadow_calibrate() starts from a correction of 1 with this much evidence. */
    double calibration_prior_ns, max_correction;
    uint64_t min_timer_ns, max_timer_ns;

    /* A segment is spinning once one block in this many executes `pause`, this often. */
    uint32_t spin_blocks_per_pause, spin_pause_count;
    int hang_timeout_ms; /* between two messages, which may include reading from disk */

    /* Callers and predictions are sampled: in the first chunks of the trace, and then in one chunk
     * per period. */
    uint32_t chunk_words, initial_chunk_count, chunk_period;
    uint32_t max_caller_pair_count;
    uint32_t max_exact_size_bytes; /* no larger size is worth specializing a call for */
};

static constexpr struct tp_shadow_params TP_SHADOW_PARAMS = {
    .batch_block_count = 32,
    .max_page_count = 65536,
    .fault_cost_pages = 5,
    .quarter_group_fault_count = 4,
    .whole_group_fault_count = 6,
    .max_reuse_factor = 16,
    .cold_start_ns = 50000,
    .min_interval_ns = 200,
    .initial_ns_per_word = 2,
    .max_ns_per_word = 100,
    .block_overhead_ns = 0.5,
    .lookup_overhead_ns = 6,
    .max_overhead_share = 0.62,
    .calibration_prior_ns = 20e6,
    .max_correction = 4,
    .min_timer_ns = 30000,
    .max_timer_ns = 2000000,
    .spin_blocks_per_pause = 32,
    .spin_pause_count = 4096,
    .hang_timeout_ms = 10000,
    .chunk_words = 16000,
    .initial_chunk_count = 128,
    .chunk_period = 32,
    .max_caller_pair_count = 1 << 19,
    .max_exact_size_bytes = 256,
};

#endif
