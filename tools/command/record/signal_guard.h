/* Keeps an ignored signal from interrupting the threads beside an attached one.
 *
 * Linux discards an ignored signal, such as SIGCHLD, only if the thread that it is addressed to has
 * no tracer. If that thread is in a ptrace stop, a signal for the process wakes a sibling instead,
 * whose call may then return EINTR or a partial transfer. Only the main thread and threads with
 * children are addressed like that. While such a thread, the guard's owner, is counted, its
 * siblings are attached in TP_TRACE_GUARDED mode, so that call_restart.h hides their wake-ups too.
 */
#ifndef TP_TOOLS_COMMAND_RECORD_SIGNAL_GUARD_H
#define TP_TOOLS_COMMAND_RECORD_SIGNAL_GUARD_H

#include "tools/command/record/tracer.h"

/* Whether --overhead allows for the guard of a window in `thread` now. */
bool tp_signal_guard_is_affordable(const struct tp_tracer *tracer, struct tp_traced_thread *thread);

/* Attaches to the siblings of `thread` if it can own a guard, without stopping them. Call it before
 * `thread` is interrupted, and tp_signal_guard_interrupt() before any thread is resumed. */
void tp_signal_guard_attach(struct tp_tracer *tracer, struct tp_traced_thread *thread);

/* Interrupts the threads that tp_signal_guard_attach() has attached. */
void tp_signal_guard_interrupt(struct tp_traced_process *process);

/* Does both, for a `thread` that is already stopped. */
void tp_signal_guard_extend(struct tp_tracer *tracer, struct tp_traced_thread *thread);

/* Call at a thread's entry into a system call, which may give it a child or end it. Returns whether
 * the thread must be detached at once. */
bool tp_signal_guard_enter_call(struct tp_tracer *tracer, struct tp_traced_thread *thread);

/* Call at every stop, before it is handled. */
void tp_signal_guard_enter_stop(struct tp_traced_thread *thread);

/* For a stopped thread that needs no counting, returns whether it must stay attached for a sibling,
 * and then puts it in TP_TRACE_GUARDED mode. */
bool tp_signal_guard_retain(struct tp_tracer *tracer, struct tp_traced_thread *thread);

/* Call after a stop or an exit. If the guard has no owner left, its threads are made to detach. */
void tp_signal_guard_update(struct tp_traced_process *process);

#endif
