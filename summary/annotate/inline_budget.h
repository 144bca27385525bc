/* How much inlining may grow a module, so that no profile multiplies a build's time or size. */
#ifndef TP_SUMMARY_ANNOTATE_INLINE_BUDGET_H
#define TP_SUMMARY_ANNOTATE_INLINE_BUDGET_H

#include "summary/run/run.h"

/* The instructions that a stage may add, if the functions with samples have `sampled_size`. */
uint64_t tp_inline_budget_compute(struct tp_run *run, uint64_t sampled_size);

#endif
