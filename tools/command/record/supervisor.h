/* The tracer's event loop: it records a command until that exits, or a running process for a time.
 *
 * It runs in a thread of its own, because the end of a tracer's thread is the only way to detach
 * from a blocked tracee without waking it. */
#ifndef TP_TOOLS_COMMAND_RECORD_SUPERVISOR_H
#define TP_TOOLS_COMMAND_RECORD_SUPERVISOR_H

#include "tools/command/record/command_process.h"
#include "tools/command/record/tracer.h"

struct tp_supervision {
    /* A command that has been started and not released. If it is NULL, `pid` is recorded until
     * `duration_ns` has passed, it has exited, or SIGHUP, SIGINT or SIGTERM arrives. */
    struct tp_command_process *command;
    pid_t pid;
    int64_t duration_ns;
    double overhead_percent; /* 0 for a training run */
    int64_t exact_budget_ns;
    struct tp_object_set *objects;
    struct tp_execution_counts *counts;
    /* If not NULL, this is called at growing intervals. */
    void (*report_progress)(const struct tp_trace_statistics *statistics, int64_t elapsed_ns);

    struct tp_trace_statistics statistics; /* the result */
};

/* Requires asynchronous signals to be blocked. A command that was released has exited by the time
 * that this returns, even on failure. */
enum tp_status tp_supervisor_run(struct tp_arena *arena, struct tp_supervision *supervision,
                                 struct tp_error *err);

#endif
