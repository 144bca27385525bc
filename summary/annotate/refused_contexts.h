/* The hot contexts that this run could not inline, by callee. Their samples belong to the callee's
 * out-of-line instance. The set lives in the run's arena, and tp_run_begin() empties it. */
#ifndef TP_SUMMARY_ANNOTATE_REFUSED_CONTEXTS_H
#define TP_SUMMARY_ANNOTATE_REFUSED_CONTEXTS_H

#include "summary/run/run.h"

struct tp_node_list {
    uint32_t count;
    const struct tp_node **nodes;
};

/* Adds `context` to the list of the record `guid`. Adding it again has no effect. */
void tp_refused_contexts_add(struct tp_run *run, uint64_t guid, const struct tp_node *context);

/* The list is valid until the next tp_refused_contexts_add(). */
struct tp_node_list tp_refused_contexts_get(const struct tp_run *run, uint64_t guid);

bool tp_refused_contexts_contains(const struct tp_run *run, const struct tp_node *context);

#endif
