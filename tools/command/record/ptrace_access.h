/* Attaching with ptrace, and where that is not possible: settings that forbid it, and system calls
 * that would behave differently in a tracee. */
#ifndef TP_TOOLS_COMMAND_RECORD_PTRACE_ACCESS_H
#define TP_TOOLS_COMMAND_RECORD_PTRACE_ACCESS_H

#include "io/base/error.h"
#include "tools/command/record/system_call.h"

/* Attaches to a thread and to the threads that it creates, without stopping it. Returns 0 or an
 * errno value. */
int tp_ptrace_seize(pid_t tid, bool follows_children);

/* Makes an attached thread stop. */
void tp_ptrace_interrupt(pid_t tid);

/* Fails, and names the cause, if this process may not trace `pid`. It does not attach. */
enum tp_status tp_ptrace_check_access(pid_t pid, struct tp_error *err);

/* The error for a PTRACE_SEIZE of `pid` that failed with `error_number`. */
enum tp_status tp_ptrace_fail_attach(pid_t pid, int error_number, struct tp_error *err);

/* For a thread at the entry of `call`, returns 0 or the thread whose process must be detached
 * first: itself, if it executes a set-user-ID file or invites a tracer, or the one that it attaches
 * to. */
pid_t tp_ptrace_find_conflict(pid_t tid, const struct tp_system_call *call);

#endif
