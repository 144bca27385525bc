/* Corrects the weights of windows in code that makes many system calls.
 *
 * A weight depends on the estimated native time of its window, and that estimate is worst for the
 * short, cold segments between frequent calls. But Linux counts a thread's reads and writes
 * exactly. So where those are frequent, weights are scaled by the ratio of the real count to the
 * one that the windows have estimated. This makes no system calls; a calibration belongs to one
 * thread. */
#ifndef TP_TOOLS_COMMAND_RECORD_CALL_CALIBRATION_H
#define TP_TOOLS_COMMAND_RECORD_CALL_CALIBRATION_H

#include <stdint.h>

/* Moving sums over the calibrating windows of one process. Initialize one with zeros. */
struct tp_call_calibration {
    double actual_call_count, estimated_call_count;
    double window_count, observing_window_count; /* the latter have contained a call */
};

/* The part of one window. Initialize one with zeros. */
struct tp_call_sample {
    double weight; /* before the correction; 0 if the window does not calibrate */
    bool has_call;
};

/* Starts a window of `weight` in a thread that has made `call_count` reads and writes in the
 * `run_ns` since its previous window. Returns the corrected weight. */
double tp_call_calibration_start_window(struct tp_call_calibration *calibration,
                                        struct tp_call_sample *sample, double weight,
                                        uint64_t call_count, int64_t run_ns);

/* Adds a system call in the window that counts as `call_count` reads and writes, which may be 0. */
void tp_call_calibration_add_call(struct tp_call_calibration *calibration,
                                  struct tp_call_sample *sample, unsigned call_count);

#endif
