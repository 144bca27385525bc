/* Records in the summary which hot contexts count inference has read. A context that no module of a
 * program reads is lost, which no single stage can know, so the report works that out. */
#ifndef TP_SUMMARY_ANNOTATE_CONTEXT_USAGE_H
#define TP_SUMMARY_ANNOTATE_CONTEXT_USAGE_H

#include "summary/annotate/body_samples.h"

/* Adds the hot contexts of each frame to the `context_usage` of the frame's function. It makes no
 * new query of the profile. */
void tp_context_usage_record(const struct tp_body_samples *samples);

#endif
