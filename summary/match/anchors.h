/* Anchors are pairs of items whose label is unique on both sides. They tell the aligner where to
 * search, and do not constrain its result. */
#ifndef TP_SUMMARY_MATCH_ANCHORS_H
#define TP_SUMMARY_MATCH_ANCHORS_H

#include "summary/match/sequence.h"

struct tp_anchors {
    uint32_t count;
    const struct tp_aligned_pair *pairs; /* by ascending `current`; allocated in the arena */
};

struct tp_anchors tp_anchors_find_all(struct tp_arena *arena, struct tp_sequence current,
                                      struct tp_sequence profiled);

/* Returns the longest subsequence of the anchors that also ascends on the profiled side. */
struct tp_anchors tp_anchors_find_ordered(struct tp_arena *arena, struct tp_sequence current,
                                          struct tp_sequence profiled);

#endif
