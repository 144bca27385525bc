/* Attaches to threads, handles their ptrace stops, and detaches when they need no more counting.
 * Signals and group stops pass through unchanged. */
#ifndef TP_TOOLS_COMMAND_RECORD_TRACEE_H
#define TP_TOOLS_COMMAND_RECORD_TRACEE_H

#include "tools/command/record/tracer.h"

/* Interrupts a thread, to count it. One that is not counted yet is attached, and gets `mode`.
 * Returns 0 or an errno value. */
int tp_tracee_attach(struct tp_tracer *tracer, struct tp_traced_thread *thread,
                     enum tp_trace_mode mode);

/* Handles a stop, whose `status` is waitid()'s `si_status`, and resumes the thread. Returns the
 * budget to charge. */
enum tp_cost_kind tp_tracee_handle_stop(struct tp_tracer *tracer, pid_t tid, int status);

void tp_tracee_handle_exit(struct tp_tracer *tracer, pid_t tid);

/* Interrupts the threads whose restarted call has timed out, and updates `tracer->deadline_ns`. */
void tp_tracee_expire_deadlines(struct tp_tracer *tracer, int64_t now_ns);

/* Detaches from the process at once. A blocked call is restarted with its whole timeout, and a
 * partial transfer stays partial. */
void tp_tracee_detach_process(struct tp_traced_process *process);

#endif
