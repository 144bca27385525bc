/* The first stage, which runs in each compile. */
#ifndef TP_PRELINK_PRELINK_H
#define TP_PRELINK_PRELINK_H

#include "summary/run/run.h"

/* Matches, inlines, chooses imports, annotates and checks hints, replacing the summary's results.
 * Fails only if memory runs out or the index is corrupt. */
enum tp_status tp_prelink_run(struct tp_run *run, struct tp_error *err);

#endif
