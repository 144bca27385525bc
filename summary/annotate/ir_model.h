/* How the IR that a stage annotates differs from the profiled binary. That depends on how much of
 * the optimiser has run, so each stage provides its own model. */
#ifndef TP_SUMMARY_ANNOTATE_IR_MODEL_H
#define TP_SUMMARY_ANNOTATE_IR_MODEL_H

#include "summary/infer/infer.h"

/* The edges to which loop rotation will copy a loop header's code. */
struct tp_loop_rotation {
    uint32_t copy_count; /* 0 for a block that is not rotated */
    struct tp_code_copy copies[2];
};

struct tp_ir_model {
    /* For loops that the optimiser has yet to rotate: an item per block. May be NULL. */
    const struct tp_loop_rotation *(*find_rotations)(struct tp_arena *arena,
                                                     const struct tp_flow_graph *graph,
                                                     const struct tp_loops *loops);
    /* For loops that it has already rotated or peeled. May be NULL. */
    struct tp_loop_tests (*find_loop_tests)(struct tp_arena *arena,
                                            const struct tp_flow_graph *graph,
                                            const struct tp_loops *loops);
    /* In instructions. Inlining a smaller callee may have left no samples with its name. Above 0,
     * it requires the initial body of every definition. */
    uint32_t min_visible_callee_size;
};

#endif
