/* A sparse table of counts, keyed by two 32-bit values. Initialize it as `{.indexes.arena =
 * arena}`. */
#ifndef TP_TOOLS_COMMAND_RECORD_SHADOW_PAIR_COUNTS_H
#define TP_TOOLS_COMMAND_RECORD_SHADOW_PAIR_COUNTS_H

#include "io/base/map.h"

struct tp_pair_count {
    uint32_t first, second;
    uint64_t count;
};

struct tp_pair_counts {
    uint32_t pair_count;
    struct tp_pair_count *pairs; /* in order of insertion */
    struct tp_map indexes;
};

static inline void tp_pair_counts_add(struct tp_pair_counts *counts, struct tp_pair_count pair)
{
    /* The map folds the halves of a key, so similar values must differ in more than their sum. */
    uint64_t key = ((uint64_t)pair.first << 32 | pair.second) * 0x9e3779b97f4a7c15;
    uint32_t *index = tp_map_get_or_insert(&counts->indexes, key);
    if (*index != TP_NONE) {
        counts->pairs[*index].count += pair.count;
        return;
    }
    *index = counts->pair_count;
    *TP_PUSH(counts->indexes.arena, counts->pairs, counts->pair_count) = pair;
}

#endif
