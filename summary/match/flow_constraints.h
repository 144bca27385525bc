/* Relations between the counts of nearby locations that the control flow implies for every input.
 * Exceptions and calls that do not return are assumed to be rare. */
#ifndef TP_SUMMARY_MATCH_FLOW_CONSTRAINTS_H
#define TP_SUMMARY_MATCH_FLOW_CONSTRAINTS_H

#include "summary/match/ir_locations.h"

enum {
    TP_FLOW_WINDOW_SIZE = 32, /* the bits of a mask; bit 0 is the nearest preceding location */
    TP_FLOW_MAX_SUMS = 3,
};

/* A location's count is that of any location in `left_mask`, plus or minus that of any location in
 * `right_mask`. */
struct tp_flow_sum {
    uint32_t left_mask, right_mask;
    bool is_difference;
};

/* The constraints on one location. */
struct tp_flow_constraints {
    uint32_t equal_mask;       /* locations that run equally often */
    uint32_t upper_bound_mask; /* locations that run at least as often */
    uint32_t lower_bound_mask; /* locations that run at most as often */
    bool is_in_loop;           /* it may run more often than the function is entered */
    bool runs_once_per_entry;
    uint8_t sum_count;
    struct tp_flow_sum sums[TP_FLOW_MAX_SUMS];
};

/* Returns one element per location, allocated in `arena`. Takes nearly linear time. */
const struct tp_flow_constraints *tp_flow_constraints_compute(struct tp_arena *arena,
                                                              const struct tp_ir_locations *ir);

#endif
