/* Queries on one node or record of the profile, at the profile's own locations. Results point into
 * the node. All functions are pure. */
#ifndef TP_SUMMARY_ANNOTATE_PROFILE_NODES_H
#define TP_SUMMARY_ANNOTATE_PROFILE_NODES_H

#include "io/index/samples.h"

/* Returns NULL if `node` has no count at `location`. */
const struct tp_sample *tp_node_find_sample(const struct tp_node *node, uint64_t location);

/* The contexts that are inlined at `location`. They are adjacent in the node's children. */
const struct tp_node *tp_node_find_children(const struct tp_node *node, uint64_t location,
                                            uint32_t *child_count);

/* The recorded values at `location`, of all kinds. They are adjacent in the node's values. */
const struct tp_recorded_value *tp_node_find_values(const struct tp_node *node, uint64_t location,
                                                    uint32_t *value_count);

/* The calls to `callee` among the call targets at `location`. */
double tp_node_count_calls(const struct tp_node *node, uint64_t location,
                           struct tp_function_id callee);

/* `node` may be NULL. */
static inline bool tp_node_has_samples(const struct tp_node *node)
{
    return node && (node->total > 0 || node->entry_count > 0);
}

static inline bool tp_function_id_matches(struct tp_function_id left, struct tp_function_id right)
{
    return left.guid == right.guid || left.canonical_guid == right.canonical_guid;
}

/* What must show that a function ran out of line. */
enum tp_call_evidence {
    TP_CALL_EVIDENCE_HEAD_SAMPLES, /* calls to it were sampled */
    TP_CALL_EVIDENCE_BODY_SAMPLES, /* its base profile has any samples */
};

/* Whether the function has `evidence` and no hot inlined context, which suggests that the profiled
 * build never inlined it. `record` may be NULL. */
bool tp_record_is_always_called(const struct tp_record *record, enum tp_call_evidence evidence);

#endif
