#include "tools/command/record/call_calibration.h"

#include "tools/command/record/shadow/params.h"
#include "tools/command/record/window_scheduler.h"

#include <math.h>

/* Calls are frequent if a thread makes at least this many in the time of a window. */
static constexpr double MIN_CALLS_PER_WINDOW = 0.5;

/* If a smaller share of the windows contain a call, the calls come in bursts that say little about
 * the other code, and the correction fades. */
static constexpr double MIN_OBSERVING_SHARE = 0.2;

/* The error changes with the code and the machine's load, so each window counts less than the next.
 */
static constexpr double SUM_DECAY = 63.0 / 64;

/* After this many windows with a call, half of the correction is applied. */
static constexpr double PRIOR_WINDOW_COUNT = 2;

static double get_correction(const struct tp_call_calibration *calibration)
{
    double observing_count = calibration->observing_window_count;
    if (observing_count == 0)
        return 1;
    double confidence = observing_count / (observing_count + PRIOR_WINDOW_COUNT) *
                        fmin(observing_count / calibration->window_count / MIN_OBSERVING_SHARE, 1);
    double correction =
        pow(calibration->actual_call_count / calibration->estimated_call_count, confidence);
    return fmin(fmax(correction, 1 / TP_SHADOW_PARAMS.max_correction),
                TP_SHADOW_PARAMS.max_correction);
}

double tp_call_calibration_start_window(struct tp_call_calibration *calibration,
                                        struct tp_call_sample *sample, double weight,
                                        uint64_t call_count, int64_t run_ns)
{
    *sample = (struct tp_call_sample){};
    if ((double)call_count * (double)tp_scheduler_params.window_ns <=
        MIN_CALLS_PER_WINDOW * (double)run_ns)
        return weight;
    double correction = get_correction(calibration);
    calibration->actual_call_count =
        calibration->actual_call_count * SUM_DECAY + (double)call_count;
    calibration->estimated_call_count *= SUM_DECAY;
    calibration->window_count = calibration->window_count * SUM_DECAY + 1;
    calibration->observing_window_count *= SUM_DECAY;
    sample->weight = weight;
    return weight * correction;
}

void tp_call_calibration_add_call(struct tp_call_calibration *calibration,
                                  struct tp_call_sample *sample, unsigned call_count)
{
    if (sample->weight == 0 || call_count == 0)
        return;
    calibration->estimated_call_count += sample->weight * call_count;
    calibration->observing_window_count += !sample->has_call;
    sample->has_call = true;
}
