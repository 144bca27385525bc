/* Chooses the sizes for which a call to a memory function gets code of its own. */
#ifndef TP_POSTLINK_SIZE_CASES_H
#define TP_POSTLINK_SIZE_CASES_H

#include "summary/run/value_edits.h"

enum {
    /* Two accesses of this size take four 16-byte registers. For longer code, the call is cheap. */
    TP_MAX_ACCESS_BYTES = 32,
    TP_MAX_CASE_BYTES = 2 * TP_MAX_ACCESS_BYTES
};

struct tp_size_histogram {
    double counts[TP_MAX_CASE_BYTES + 1]; /* by size in bytes */
    double total_count;                   /* including larger sizes */
};

/* Each case has at least `min_count` calls. Without `allows_ranges`, it has a single size. */
struct tp_size_cases tp_size_cases_choose(struct tp_size_histogram histogram, double min_count,
                                          bool allows_ranges);

#endif
