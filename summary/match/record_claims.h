/* Rates the evidence that a record belongs to the function that was matched with it.
 *
 * A compile cannot see whether another module has a function with a better claim: the hot original
 * of which this function is a cold copy, or a static function of the same name. So it records the
 * strength of each claim, and the link compares them; see summary/match/claim_markers.h. */
#ifndef TP_SUMMARY_MATCH_RECORD_CLAIMS_H
#define TP_SUMMARY_MATCH_RECORD_CLAIMS_H

#include "summary/run/run.h"

/* Sets the claim of every usable match of a definition, after tp_stale_matcher_run(). Also restores
 * a match that seemed stale only because its record includes a same-named function's samples. */
void tp_record_claims_rate(struct tp_run *run);

#endif
