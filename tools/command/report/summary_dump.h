/* Prints every field of a summary as text, for debugging. The format is not stable. */
#ifndef TP_TOOLS_COMMAND_REPORT_SUMMARY_DUMP_H
#define TP_TOOLS_COMMAND_REPORT_SUMMARY_DUMP_H

#include "summary/model/summary.h"

#include <stdio.h>

/* Prints the whole summary, or only its function `symbol` unless that is NULL. Returns the number
 * of functions printed. Leaves nothing in `arena`. */
size_t tp_summary_dump(struct tp_arena *arena, FILE *out, const struct tp_summary *summary,
                       const char *symbol);

#endif
