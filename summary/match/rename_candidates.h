/* Searches for the former names of functions that have no record. */
#ifndef TP_SUMMARY_MATCH_RENAME_CANDIDATES_H
#define TP_SUMMARY_MATCH_RENAME_CANDIDATES_H

#include "summary/match/stale_state.h"

/* Updates the match and the state of each function that gets a record, and returns whether there
 * was one. The functions that already have a stale record must have been aligned. */
bool tp_rename_candidates_search(struct tp_stale_state *state);

#endif
