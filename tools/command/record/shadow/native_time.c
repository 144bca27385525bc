#include "tools/command/record/shadow/native_time.h"

#include "tools/command/record/shadow/params.h"

#include <math.h>

static double get_correction(const struct tp_time_calibration *calibration)
{
    double correction = (calibration->actual_ns + TP_SHADOW_PARAMS.calibration_prior_ns) /
                        (calibration->uncorrected_ns + TP_SHADOW_PARAMS.calibration_prior_ns);
    return fmin(fmax(correction, 1 / TP_SHADOW_PARAMS.max_correction),
                TP_SHADOW_PARAMS.max_correction);
}

/* Native time per unit of time in translated code. */
static double get_time_ratio(const struct tp_time_calibration *calibration, uint64_t guest_ns,
                             const struct tp_trace_totals *totals)
{
    double overhead_ns = (double)totals->block_count * TP_SHADOW_PARAMS.block_overhead_ns +
                         (double)totals->lookup_count * TP_SHADOW_PARAMS.lookup_overhead_ns;
    double overhead_share = overhead_ns / (double)TP_MAX(guest_ns, 1U);
    return (1 - fmin(overhead_share, TP_SHADOW_PARAMS.max_overhead_share)) *
           get_correction(calibration);
}

uint64_t tp_native_time_estimate(const struct tp_time_calibration *calibration, uint64_t guest_ns,
                                 const struct tp_trace_totals *totals)
{
    return tp_count_round((double)guest_ns * get_time_ratio(calibration, guest_ns, totals));
}

uint64_t tp_native_time_get_deadline(const struct tp_time_calibration *calibration,
                                     uint64_t guest_ns, const struct tp_trace_totals *totals,
                                     uint64_t limit_ns)
{
    return tp_count_round((double)limit_ns / get_time_ratio(calibration, guest_ns, totals));
}

void tp_native_time_calibrate(struct tp_time_calibration *calibration, uint64_t estimated_ns,
                              uint64_t actual_ns)
{
    calibration->uncorrected_ns += (double)estimated_ns / get_correction(calibration);
    calibration->actual_ns += (double)actual_ns;
}
