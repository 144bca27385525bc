/* The weights that a host writes for a function's edits and decisions. The host supplies facts
 * about the IR, and these functions do the arithmetic. They allocate nothing and cannot fail. */
#ifndef TP_SUMMARY_RUN_EDIT_WEIGHTS_H
#define TP_SUMMARY_RUN_EDIT_WEIGHTS_H

#include "summary/run/host.h"

struct tp_call_weights {
    uint32_t count; /* of `weights`; 0 if the call's weights are to be removed */
    uint32_t weights[2];
};

/* The weights of the call at `site` of `block`, which gets no value profile. `is_invoke` says that
 * the call is the block's terminator. */
struct tp_call_weights tp_edits_get_call_weights(const struct tp_edits *edits, uint32_t block,
                                                 uint32_t site, bool is_invoke);

/* Fills `weights`, which has one entry per block, with each block's weight as the header of an
 * irreducible loop. `is_back_edge` says of each edge whether its target dominates its source. */
void tp_edits_get_header_weights(const struct tp_edits *edits, const bool *is_back_edge,
                                 uint64_t *weights);

/* The weights of the branch that guards a promoted call: to the direct call, then to the indirect
 * one. */
void tp_decision_get_guard_weights(const struct tp_decision *decision, uint32_t weights[2]);

#endif
