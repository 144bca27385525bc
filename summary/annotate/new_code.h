/* Tells the blocks that a stale profile has counted from those that were added to the source. */
#ifndef TP_SUMMARY_ANNOTATE_NEW_CODE_H
#define TP_SUMMARY_ANNOTATE_NEW_CODE_H

#include "summary/annotate/body_samples.h"
#include "summary/infer/infer.h"

/* Returns an enum tp_code_age per block, in the samples' arena, or NULL if no frame is stale. `set`
 * must have all of the body's observations. */
const uint8_t *tp_new_code_classify_blocks(const struct tp_body_samples *samples,
                                           const struct tp_observation_set *set);

#endif
