/* Arithmetic on sample counts, which saturate and never wrap. */
#ifndef TP_IO_BASE_COUNT_H
#define TP_IO_BASE_COUNT_H

#include <stdint.h>

/* A 32-bit index that refers to nothing. */
#define TP_NONE UINT32_MAX

/* For qsort(): -1, 0 or 1. */
#define TP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define TP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TP_MAX(a, b) ((a) > (b) ? (a) : (b))

static inline uint64_t tp_count_add(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t tp_count_subtract(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

/* The nearest count; 0 for a negative number or NaN. */
static inline uint64_t tp_count_round(double value)
{
    if (value >= 0x1p64)
        return UINT64_MAX;
    return value >= 0.5 ? (uint64_t)(value + 0.5) : 0;
}

#endif
