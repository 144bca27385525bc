/* Hides the wake-ups that ptrace causes from a thread's blocking system calls.
 *
 * PTRACE_INTERRUPT wakes a blocked thread as a signal does, and so does an ignored signal, which
 * only a tracee receives. The kernel restarts most calls exactly, but some return EINTR or a
 * partial transfer. Such a call is restarted here: a timeout keeps its original deadline, and a
 * transfer continues until it is complete. If a signal with an effect arrives first, the program
 * gets the result that this signal would have caused.
 *
 * A restart needs the kernel's signal path, so it is set up in a signal-delivery stop or an
 * interrupt stop, never in a system call stop. Only the tracer may call these functions. */
#ifndef TP_TOOLS_COMMAND_RECORD_CALL_RESTART_H
#define TP_TOOLS_COMMAND_RECORD_CALL_RESTART_H

#include "tools/command/record/system_call.h"

/* Initialize one with zeros. */
struct tp_call_restart {
    int64_t entry_ns; /* of the original call; 0 if the tracer did not see it */
    /* If not 0, the tracer must interrupt the thread at this time, to end the restarted call. */
    int64_t deadline_ns;
    bool is_pending; /* the registers are set up, and the call has not been entered again */
    bool is_final;   /* a signal with an effect has determined the result */
    /* While is_pending, the call that will be entered. The registers no longer show it reliably. */
    struct tp_system_call pending;
    /* If its result is positive, the original call, whose remainder is being transferred. */
    struct tp_system_call partial;
};

/* Call at every system call entry stop. */
void tp_call_restart_enter(struct tp_call_restart *restart, int64_t now_ns);

/* Call at every exit stop. If it returns true, cause an interrupt stop with PTRACE_INTERRUPT. */
bool tp_call_restart_exit(struct tp_call_restart *restart, pid_t tid,
                          const struct tp_system_call *call);

/* Call at an interrupt stop, and at the delivery of an ignored signal. */
void tp_call_restart_resume(struct tp_call_restart *restart, pid_t tid, int64_t now_ns);

/* Call at a group stop, and at the delivery of a signal that is not ignored. */
void tp_call_restart_cancel(struct tp_call_restart *restart, pid_t tid);

/* Whether the call ends correctly only if the thread stays attached. */
bool tp_call_restart_needs_tracer(const struct tp_call_restart *restart);

/* Whether `result` is one of the kernel's internal codes for a call that it may restart. */
bool tp_call_result_is_restart_code(int64_t result);

#endif
