/* Follows the changes to a module's source since it was profiled: moved locations, renamed
 * functions and rewritten functions. */
#ifndef TP_SUMMARY_MATCH_STALE_MATCHER_H
#define TP_SUMMARY_MATCH_STALE_MATCHER_H

#include "summary/run/run.h"

/* Revises the matches that tp_name_binding_bind_definitions() has set. */
void tp_stale_matcher_run(struct tp_run *run);

#endif
