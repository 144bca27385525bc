/* Estimates how often a processor would mispredict each conditional branch, and each conditional
 * move if it were a branch.
 *
 * It simulates a small TAGE predictor (Seznec and Michaud, 2006) on the sampled chunks of the
 * trace. Processors have longer histories, so the estimate is too high for very long patterns. */
#ifndef TP_TOOLS_COMMAND_RECORD_SHADOW_BRANCH_PREDICTOR_H
#define TP_TOOLS_COMMAND_RECORD_SHADOW_BRANCH_PREDICTOR_H

#include "tools/command/record/shadow/code_cache.h"

struct tp_branch_predictor;

/* The predictor lives as long as `arena`. */
struct tp_branch_predictor *tp_branch_predictor_new(struct tp_arena *arena);

/* Adds `weight` to the `prediction_counts` of a site for each of its executions in `words`, which
 * are whole and valid records. */
void tp_branch_predictor_add_chunk(struct tp_branch_predictor *predictor,
                                   struct tp_code_cache *cache, const uint32_t *words,
                                   size_t word_count, uint64_t weight);

#endif
