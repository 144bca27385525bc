/* Checks the programmer's branch hints against the counts. Only prelink can, since later stages do
 * not know which weights came from a hint, nor where it is in the source. */
#ifndef TP_PRELINK_HINTS_H
#define TP_PRELINK_HINTS_H

#include "summary/run/run.h"

/* Sets the summary's contradicted hints, and warns once about each. Requires the counts. */
void tp_hints_check_branches(struct tp_run *run);

#endif
