/* Finds samples for a callee that is inlined at a call which is newer than the profile.
 *
 * Such a call has no count, so the callee's base profile cannot be scaled to it. But that profile
 * still describes the callee's branches, whose earlier weights the optimiser may have dropped. So a
 * first inference estimates the call count, and a second one uses the base profile at that scale.
 */
#ifndef TP_SUMMARY_ANNOTATE_NEW_CALL_SITES_H
#define TP_SUMMARY_ANNOTATE_NEW_CALL_SITES_H

#include "summary/annotate/body_samples.h"

/* Adds samples for the callees of the new calls that run according to `block_flows`. Returns false
 * if there are none. Otherwise `samples->frames` is a new array in the samples' arena. */
bool tp_new_call_sites_add_samples(struct tp_body_samples *samples, const double *block_flows);

#endif
