/* Groups the copies of each profiled location into one observation.
 *
 * The optimiser duplicates code, so one count describes several blocks: either their sum or the
 * hottest. A caller visits the blocks in order, and adds each site to its location's observation.
 * Everything is allocated in the builder's arena. */
#ifndef TP_SUMMARY_ANNOTATE_OBSERVATION_BUILDER_H
#define TP_SUMMARY_ANNOTATE_OBSERVATION_BUILDER_H

#include "io/base/map.h"
#include "summary/infer/infer.h"

/* The index of a location that has been looked up, and has no count. */
constexpr uint32_t TP_NO_OBSERVATION = TP_NONE - 1;

struct tp_observation_builder {
    struct tp_arena *arena;
    struct tp_map index_by_key; /* for callers, by a hash of what is counted */
    uint32_t observation_count, copy_count;
    struct tp_observation *observations;
    uint32_t *last_blocks; /* per observation: the block of its latest copy */
    struct tp_code_copy *copies;
    uint32_t *copy_owners; /* per copy: its observation */
};

/* The capacity is three observations and copies per site of `body`, and one per block. */
struct tp_observation_builder tp_observation_builder_create(struct tp_arena *arena,
                                                            const struct tp_body *body);

/* Returns the index of the new observation, which has no copies yet. */
uint32_t tp_observation_builder_add(struct tp_observation_builder *builder,
                                    struct tp_observation observation);

/* Adds `block`, each execution of which counts `factor` times. If the block was added already, a
 * sum counts it once more. Returns false and adds nothing if `index` is TP_NO_OBSERVATION. */
bool tp_observation_builder_add_copy(struct tp_observation_builder *builder, uint32_t index,
                                     uint32_t block, uint32_t factor);

/* Adds `copies` in place of `block`, unless that block was added already. */
void tp_observation_builder_add_moved_copies(struct tp_observation_builder *builder, uint32_t index,
                                             uint32_t block, const struct tp_code_copy *copies,
                                             uint32_t copy_count);

/* Per observation: the sum or the maximum of `block_flows` over its copies, without factors. */
double *tp_observation_builder_combine_flows(const struct tp_observation_builder *builder,
                                             const double *block_flows);

/* Sorts the copies by observation, and merges observations that repeat one count of one block. The
 * first observation stays first and is not merged. The builder cannot be used afterwards. */
struct tp_observation_set tp_observation_builder_finish(struct tp_observation_builder *builder);

#endif
