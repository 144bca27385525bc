/* Gives a stage the match of any function. Postlink recovers prelink's matches from the match
 * metadata, and replaces those that were made with a different profile, or whose record
 * belongs to a function in another module. */
#ifndef TP_SUMMARY_MATCH_MATCH_RESOLVER_H
#define TP_SUMMARY_MATCH_MATCH_RESOLVER_H

#include "summary/model/match_result.h"

struct tp_arena;
struct tp_record;
struct tp_run;

/* Postlink must call this after tp_run_begin(), before it resolves any match. If the link's profile
 * has other records for the module than the compile's had, this runs tp_match_module() on a copy of
 * the module's prelink summary. */
void tp_match_prepare_postlink(struct tp_run *run);

/* Returns the match of `function_index`; never NULL. Unless tp_match_module() has set it, the first
 * call takes it from the match metadata, from tp_match_prepare_postlink() or from the name, and
 * stores it in the function. This aligns nothing. The result lives as long as `run->arena`. */
const struct tp_match *tp_match_resolve(struct tp_run *run, uint32_t function_index);

/* Returns `match` with the digest and samples of `record`, which has the same locations. */
const struct tp_match *tp_match_rebind(struct tp_arena *arena, const struct tp_match *match,
                                       const struct tp_record *record);

/* Whether prelink annotated some code in `function_index` with samples that no longer apply. */
bool tp_match_is_outdated(struct tp_run *run, uint32_t function_index);

#endif
