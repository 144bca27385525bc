/* Estimates the time that a thread needs for what its shadow has executed. */
#ifndef TP_TOOLS_COMMAND_RECORD_SHADOW_NATIVE_TIME_H
#define TP_TOOLS_COMMAND_RECORD_SHADOW_NATIVE_TIME_H

#include "tools/command/record/shadow/trace_counter.h"

/* Measurements of one address space, against which estimates are corrected. Initially zero. */
struct tp_time_calibration {
    double uncorrected_ns, actual_ns;
};

/* `guest_ns` is the time in translated code of a segment that has executed `totals`. */
uint64_t tp_native_time_estimate(const struct tp_time_calibration *calibration, uint64_t guest_ns,
                                 const struct tp_trace_totals *totals);

/* The `guest_ns` at which that segment is expected to reach a native time of `limit_ns`. */
uint64_t tp_native_time_get_deadline(const struct tp_time_calibration *calibration,
                                     uint64_t guest_ns, const struct tp_trace_totals *totals,
                                     uint64_t limit_ns);

void tp_native_time_calibrate(struct tp_time_calibration *calibration, uint64_t estimated_ns,
                              uint64_t actual_ns);

#endif
