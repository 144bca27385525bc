/* Matches the functions that never went through prelink, such as those that rustc compiled. */
#ifndef TP_POSTLINK_UNPREPARED_H
#define TP_POSTLINK_UNPREPARED_H

#include "summary/run/run.h"

/* Sets the match of every definition with TP_FUNCTION_UNPREPARED, and lifts its body. Call it after
 * tp_match_prepare_postlink(). Does nothing if the module has no such function. */
void tp_unprepared_match_functions(struct tp_run *run);

#endif
