/* The second stage, which runs wherever the pipeline generates code. Both functions fail only if
 * memory runs out or the index is corrupt. */
#ifndef TP_POSTLINK_POSTLINK_H
#define TP_POSTLINK_POSTLINK_H

#include "summary/run/run.h"

/* After importing: promotes, inlines and annotates, replacing the summary's results. */
enum tp_status tp_postlink_run(struct tp_run *run, struct tp_error *err);

/* Just before code generation, on the same run: annotates again, since the optimiser drops and
 * distorts weights. */
enum tp_status tp_postlink_repair(struct tp_run *run, struct tp_error *err);

#endif
