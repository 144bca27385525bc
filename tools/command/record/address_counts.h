/* The execution count of each byte of code, as a step function that is summed from ranges. */
#ifndef TP_TOOLS_COMMAND_RECORD_ADDRESS_COUNTS_H
#define TP_TOOLS_COMMAND_RECORD_ADDRESS_COUNTS_H

#include "tools/command/record/execution_counts.h"
#include "tools/command/record/object_file.h"

/* The bytes from `start` up to `end` ran `count` times, which is positive. */
struct tp_counted_interval {
    uint64_t start, end;
    double count;
};

struct tp_address_counts {
    uint32_t interval_count;
    struct tp_counted_interval *intervals; /* disjoint and ascending */
};

struct tp_interval_totals {
    double max_count, byte_executions;
};

/* Sums the ranges among `events`. The result lives as long as `arena`. */
struct tp_address_counts tp_address_counts_create(struct tp_arena *arena,
                                                  const struct tp_object_file *file,
                                                  const struct tp_event *events,
                                                  size_t event_count);

/* Whether any byte from `start` up to `end` ran. */
bool tp_address_counts_has_any(const struct tp_address_counts *counts, uint64_t start,
                               uint64_t end);

struct tp_interval_totals tp_address_counts_get_totals(const struct tp_address_counts *counts,
                                                       uint64_t start, uint64_t end);

/* The count of the instruction at `address`. */
double tp_address_counts_get(const struct tp_address_counts *counts, uint64_t address);

#endif
