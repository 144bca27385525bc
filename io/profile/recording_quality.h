/* Rates a traced profile. Its counts estimate real executions, so their size says nothing about
 * their precision; the recording section has the sampling error instead. */
#ifndef TP_IO_PROFILE_RECORDING_QUALITY_H
#define TP_IO_PROFILE_RECORDING_QUALITY_H

#include "io/profile/recording_section.h"

struct tp_recording_quality {
    const char *rating; /* "good", "fair" or "low" */
    const char *advice; /* NULL if the rating is "good" */
    /* The largest standard error of the share of any part of the execution; 0 if it is exact. */
    double error_percent;
};

/* Requires the method TP_RECORDING_TRACE. The strings are static. */
struct tp_recording_quality tp_recording_get_quality(const struct tp_recording_section *section);

#endif
