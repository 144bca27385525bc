#include "io/base/clock.h"

#include <time.h>

int64_t tp_clock_get_monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

int64_t tp_clock_get_monotonic_ms(void)
{
    return tp_clock_get_monotonic_ns() / 1'000'000;
}
