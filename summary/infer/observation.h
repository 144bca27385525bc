/* The input of flow inference: profile counts, each attached to the blocks that hold a copy of the
 * code that was counted. */
#ifndef TP_SUMMARY_INFER_OBSERVATION_H
#define TP_SUMMARY_INFER_OBSERVATION_H

#include "summary/infer/new_code_propagation.h"
#include "summary/infer/trip_count.h"

/* One copy of the code that an observation counts. */
struct tp_code_copy {
    uint32_t block;
    uint32_t edge;   /* TP_NONE, or the outgoing edge of `block` on which the copy lies */
    uint32_t factor; /* the duplication factor: counts per execution of the block */
};

/* What an observation was taken from, which tells whether a transformation of the profiled build
 * may have distorted it. */
enum tp_observation_kind : uint8_t {
    TP_OBSERVATION_PINNED,  /* code that stays in its block, such as a call, store or probe */
    TP_OBSERVATION_MOVABLE, /* code that may have been hoisted or sunk, or an inexact source */
};

struct tp_observation {
    double count;
    double relative_error;           /* the expected error beyond that of sampling, as a fraction */
    double weight;                   /* factor on its cost; 1 for an ordinary observation */
    uint32_t first_copy, copy_count; /* a range of the set's `copies`; never empty */
    enum tp_observation_kind kind;
    bool may_undercount; /* `count` is far more often too low than too high */
    bool is_upper_bound; /* `count` says only that the code ran no more often */
    bool is_sum;         /* `count` is the sum over the copies, and not their maximum */
};

struct tp_observation_set {
    uint32_t observation_count, copy_count;
    struct tp_observation *observations;
    struct tp_code_copy *copies;
    const enum tp_code_age *ages;    /* per block; NULL if no code is newer than the profile */
    struct tp_loop_tests loop_tests; /* empty if no loop has been rotated or peeled */
    bool use_previous_weights;       /* the IR's branch weights are priors; hints always are */
};

#endif
