/* Finds the samples of hot contexts that reached no weights: no module inlined the context, and no
 * out-of-line copy of its function received it. */
#ifndef TP_TOOLS_COMMAND_REPORT_CONTEXT_COVERAGE_H
#define TP_TOOLS_COMMAND_REPORT_CONTEXT_COVERAGE_H

#include "tools/command/report/sample_coverage.h"

/* Adds the contexts that one summary of the task's module used. `is_estimate` says that a real
 * build could use others. Tasks may call this concurrently. */
void tp_coverage_collect_contexts(struct tp_sample_coverage *coverage, struct tp_module_task *task,
                                  const struct tp_summary *summary, bool is_estimate);

/* Sets each record's `lost_context_samples`. `coverage` must be finalized with `index`. Fails if
 * the index is corrupt. */
enum tp_status tp_coverage_find_lost_contexts(struct tp_sample_coverage *coverage,
                                              const struct tp_index *index, struct tp_error *err);

#endif
