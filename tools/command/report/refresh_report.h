/* The report that `thinprof refresh` prints. */
#ifndef TP_TOOLS_COMMAND_REPORT_REFRESH_REPORT_H
#define TP_TOOLS_COMMAND_REPORT_REFRESH_REPORT_H

#include "tools/command/report/refresh_pipeline.h"

#include <stdio.h>

/* Prints an overview and the largest changes, or with `lists_all` every change. Sorts
 * the outcome's changes. The caller checks `out` for errors. */
void tp_refresh_report_print(FILE *out, struct tp_refresh_outcome *outcome, bool lists_all);

#endif
