/* Keeps LLVM's own inliner to a budget. It runs after a stage, and inlines a callee of several
 * hundred instructions at every hot call, however barely hot, and without any limit on the sum. */
#ifndef TP_SUMMARY_ANNOTATE_HOT_CALL_LIMIT_H
#define TP_SUMMARY_ANNOTATE_HOT_CALL_LIMIT_H

#include "summary/annotate/instances.h"

/* Adds to `edits`, which has an item per instance. The hot calls with the fewest executions per
 * instruction get a count just below the hot threshold. If the module has imported far more than it
 * will inline, the other imported bodies are discarded. The additions are allocated in `arena`. */
void tp_hot_calls_limit(struct tp_run *run, struct tp_arena *arena,
                        struct tp_instance_list instances, struct tp_edits *edits);

#endif
