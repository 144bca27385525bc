/* The state that the parts of the tracer share: tracee.c handles ptrace stops, segment_runner.c
 * counts, poller.c starts windows, and supervisor.c has the event loop. It belongs to one thread.
 *
 * A thread is attached only while it or a sibling is being counted, and an attached thread stops at
 * every system call. A detached thread costs nothing and behaves as if there were no recorder. */
#ifndef TP_TOOLS_COMMAND_RECORD_TRACER_H
#define TP_TOOLS_COMMAND_RECORD_TRACER_H

#include "tools/command/record/process_table.h"

struct tp_trace_statistics {
    uint64_t window_count;       /* that ran recordable code */
    uint64_t lost_segment_count; /* TP_SEGMENT_LOST */
    uint64_t denied_count;       /* of attempts to attach */
    uint64_t conflict_count;     /* of set-user-ID programs and other tracers that were given way */
    /* Estimated instructions in recordable code: counted exactly, and represented by windows. */
    double exact_instruction_count, sampled_instruction_count;
    /* Of an estimate of half of them: a quarter of the sum of each window's estimate squared. */
    double instruction_variance;
    bool has_uncounted_time; /* a poll has found recordable code that no exact segment covered */
    int64_t cost_ns;
};

struct tp_tracer {
    struct tp_process_table *table;
    struct tp_scheduler scheduler;
    struct tp_trace_statistics statistics;
    pid_t launcher_pid;    /* the command's process until its first execve(), or 0 */
    bool needs_polls;      /* some thread may be running uncounted */
    bool is_finishing;     /* every thread is detached as soon as that is safe */
    int64_t deadline_ns;   /* no restarted call has an earlier one; INT64_MAX if there is none */
    int64_t end_ns;        /* until when restarted calls can complete; INT64_MAX for a command */
    int64_t shadow_cpu_ns; /* of all segments */
};

#endif
