/* Prelink's inlining policy. It inlines within the module and promotes nothing. For the rest, it
 * lists the functions that postlink will inline or promote, so that the thin link imports them. */
#ifndef TP_PRELINK_IMPORTS_H
#define TP_PRELINK_IMPORTS_H

#include "summary/run/run.h"

/* Sets each function's decisions and imports. Requires the initial body of every definition. */
void tp_prelink_inline_contexts(struct tp_run *run);

#endif
