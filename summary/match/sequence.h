/* The two sides of an alignment: the locations of the current source, and of the profiled one. */
#ifndef TP_SUMMARY_MATCH_SEQUENCE_H
#define TP_SUMMARY_MATCH_SEQUENCE_H

#include "io/base/arena.h"

#include <stdint.h>

struct tp_sequence_item {
    uint64_t location;
    uint64_t label; /* suggests a pair at any distance if each side has it once; 0 for none */
};

struct tp_sequence {
    uint32_t count;
    const struct tp_sequence_item *items; /* by ascending location */
};

/* Indexes of one item on each side. */
struct tp_aligned_pair {
    uint32_t current, profiled;
};

#endif
