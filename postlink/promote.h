/* Indirect-call promotion: gives the hot targets of an indirect call guarded direct calls. */
#ifndef TP_POSTLINK_PROMOTE_H
#define TP_POSTLINK_PROMOTE_H

#include "summary/run/run.h"

/* Promotes calls and inlines hot contexts across modules, in one traversal, since each exposes more
 * candidates for the other. Sets every function's decisions. */
void tp_postlink_promote_and_inline(struct tp_run *run);

#endif
