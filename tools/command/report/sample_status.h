/* Gives every sample of a record exactly one status, and each loss a remedy that fits its cause.
 * JSON calls a sample status a "fate". Each `coverage` must be finalized. Strings are static. */
#ifndef TP_TOOLS_COMMAND_REPORT_SAMPLE_STATUS_H
#define TP_TOOLS_COMMAND_REPORT_SAMPLE_STATUS_H

#include "tools/command/report/sample_coverage.h"

/* JSON lists them in this order, so a new enumerator goes last. */
enum tp_sample_status {
    TP_SAMPLES_APPLIED,
    TP_SAMPLES_RECOVERED,
    TP_SAMPLES_UNPLACED, /* this and all later ones are losses */
    TP_SAMPLES_STALE,
    TP_SAMPLES_NO_DEBUG_INFO,
    TP_SAMPLES_AMBIGUOUS,
    TP_SAMPLES_EXCLUDED,
    TP_SAMPLES_ABSENT,
    TP_SAMPLES_LOST_CONTEXT,
    TP_SAMPLES_NAME_MISMATCH,
    TP_SAMPLE_STATUS_COUNT
};

/* They add up to the record's `self_samples`. */
struct tp_sample_split {
    uint64_t samples[TP_SAMPLE_STATUS_COUNT];
};

struct tp_sample_split tp_coverage_split_samples(const struct tp_sample_coverage *coverage,
                                                 uint32_t record_index);

static inline uint64_t tp_sample_split_get_used(const struct tp_sample_split *split)
{
    return split->samples[TP_SAMPLES_APPLIED] + split->samples[TP_SAMPLES_RECOVERED];
}

/* Returns the status of the used samples, or if there are none, that of the largest loss. */
enum tp_sample_status tp_sample_split_get_main_status(const struct tp_sample_split *split);

const char *tp_sample_status_get_name(enum tp_sample_status status);
const char *tp_sample_status_get_label(enum tp_sample_status status);

/* Returns the remedy for a loss of `status` in the record, or in general if `record_index` is
 * TP_NONE. */
const char *tp_coverage_get_remedy(const struct tp_sample_coverage *coverage,
                                   enum tp_sample_status status, uint32_t record_index);

#endif
