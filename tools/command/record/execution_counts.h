/* What a recording knows before symbolisation: execution counts by machine address, for each ELF
 * object. Tracing and hardware records both produce it.
 *
 * Addresses are the virtual addresses of the ELF file, so all processes and load addresses add up.
 * Counts estimate the executions of the whole run. They are fractional, because a traced interval
 * stands for the untraced time around it. A recording belongs to one thread, and lives as long as
 * its arena. */
#ifndef TP_TOOLS_COMMAND_RECORD_EXECUTION_COUNTS_H
#define TP_TOOLS_COMMAND_RECORD_EXECUTION_COUNTS_H

#include "io/base/map.h"

/* Stands for an address in another object, or in generated code. */
#define TP_EXTERNAL_ADDRESS UINT64_MAX

enum tp_event_kind {
    /* The instructions from `address` to the one that starts at `operand` ran in sequence. Ranges
     * may overlap; an instruction's count is the sum over those that contain it. */
    TP_EVENT_RANGE,
    /* The jump or taken conditional branch at `address` went to `operand`. */
    TP_EVENT_JUMP,
    /* The call at `address` went to `operand`. */
    TP_EVENT_CALL,
    /* The call or tail call at `address` reached a memory function, such as memcpy, with size
     * `operand`. */
    TP_EVENT_MEMORY_SIZE,
    /* The conditional move at `address` tested a comparison with the enum tp_relation `operand`. */
    TP_EVENT_MOVE_RELATION,
    /* The simulated prediction of the conditional move or branch at `address` was correct
     * (`operand` 0) or wrong (1). These counts are sampled. */
    TP_EVENT_MOVE_PREDICTION,
    TP_EVENT_BRANCH_PREDICTION,
    TP_EVENT_KIND_COUNT
};

struct tp_event {
    enum tp_event_kind kind;
    uint64_t address, operand;
    /* 0, or the call instruction through which the function of `address` was entered. An event with
     * a caller is part of the same event without one, which is always recorded too. */
    uint64_t caller;
    double count;
};

struct tp_object_counts {
    const char *path; /* at which the recorder can open the file */
    uint32_t event_count;
    struct tp_event *events; /* in no particular order; no two differ only in `count` */
    struct tp_map event_indexes;
};

struct tp_execution_counts {
    struct tp_arena *arena;
    uint32_t object_count;
    struct tp_object_counts **objects;
    /* Instructions that were really observed in the objects, before weighting. */
    uint64_t observed_instruction_count;
    /* Only of tracing: the weighted instructions, and the sampling variance of half of them. */
    double estimated_instruction_count, instruction_variance;
};

/* Returns the counts of the object at `path`, which are created empty on first use. */
struct tp_object_counts *tp_execution_counts_get_object(struct tp_execution_counts *counts,
                                                        const char *path);

/* Adds `event.count` to the object's event with the same other fields. */
void tp_object_counts_add(struct tp_object_counts *object, struct tp_event event);

#endif
