/* The clock for timeouts and durations. */
#ifndef TP_IO_BASE_CLOCK_H
#define TP_IO_BASE_CLOCK_H

#include <stdint.h>

/* Milliseconds since an unspecified moment. Setting the system's time does not affect it. */
int64_t tp_clock_get_monotonic_ms(void);

/* The same clock, in nanoseconds. */
int64_t tp_clock_get_monotonic_ns(void);

#endif
