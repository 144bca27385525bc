/* The values that `thinprof record` observed at a location, summed over a frame's sources. The
 * location TP_NO_LOCATION stands for line 0, which merged instructions have. */
#ifndef TP_SUMMARY_ANNOTATE_RECORDED_VALUES_H
#define TP_SUMMARY_ANNOTATE_RECORDED_VALUES_H

#include "summary/annotate/frame_samples.h"

/* Sets `counts[value]` for each value of `kind` below `value_limit`. Returns the total count of
 * that kind, including larger values. */
double tp_frame_samples_count_values(const struct tp_frame_samples *samples, uint64_t location,
                                     enum tp_recorded_site_kind kind, double *counts,
                                     uint32_t value_limit);

/* Whether any source has values at `location`. */
bool tp_frame_samples_has_values(const struct tp_frame_samples *samples, uint64_t location);

#endif
