/* Runs the segments of a stopped thread with the right weight and limit, and keeps track of what
 * they have covered, so that no instruction is counted twice. */
#ifndef TP_TOOLS_COMMAND_RECORD_SEGMENT_RUNNER_H
#define TP_TOOLS_COMMAND_RECORD_SEGMENT_RUNNER_H

#include "tools/command/record/tracer.h"

/* The budget that the thread's stops are charged to. */
enum tp_cost_kind tp_thread_get_cost_kind(const struct tp_tracer *tracer,
                                          const struct tp_traced_thread *thread);

/* Whether the thread's window or the exact budget has time left. */
bool tp_thread_should_count(const struct tp_tracer *tracer, const struct tp_traced_thread *thread);

/* Counts from the end of a system call, in the thread's mode. */
void tp_thread_run_segment(struct tp_tracer *tracer, struct tp_traced_thread *thread);

/* Starts a window that represents `represented_ns`, in a thread that was interrupted in user mode.
 */
void tp_thread_start_window(struct tp_tracer *tracer, struct tp_traced_thread *thread,
                            int64_t represented_ns);

/* Call at the entry of a system call, which ends the segment that the thread was executing. */
void tp_thread_complete_segment(struct tp_traced_thread *thread);

/* Returns the fraction of a running thread's exposure that windows must represent: 0 if a segment
 * has counted what it is executing now, and 1 if none has. */
double tp_thread_get_uncovered_fraction(const struct tp_traced_thread *thread, int64_t now_ns);

/* Whether the process has recordable code. `stat` is current, and reveals execve() and dlopen() by
 * a process that was not attached. */
bool tp_process_check_recordable(struct tp_tracer *tracer, struct tp_traced_process *process,
                                 const struct tp_thread_stat *stat);

#endif
