/* The system call registers of a thread in a ptrace stop. Only its tracer may call these functions.
 * The implementation depends on the processor, and is in x86_64/. */
#ifndef TP_TOOLS_COMMAND_RECORD_SYSTEM_CALL_H
#define TP_TOOLS_COMMAND_RECORD_SYSTEM_CALL_H

#include <stdint.h>
#include <sys/types.h>

struct tp_system_call {
    uint64_t number;
    uint64_t arguments[6];
    int64_t result; /* a negated errno on failure */
};

/* Whether PTRACE_GET_SYSCALL_INFO's `arch` is the one whose numbers <sys/syscall.h> defines. */
bool tp_system_call_is_native(uint32_t arch);

/* Whether the call with this number creates a thread or a process. */
bool tp_system_call_creates_task(uint64_t number);

/* Reads the call that the thread is returning from. Returns false if it did not stop in one, or if
 * the kernel has already rewound it to enter the call again. */
bool tp_system_call_read(pid_t tid, struct tp_system_call *call);

/* Replaces the call that the thread is returning from, also if it has been rewound since. */
void tp_system_call_write(pid_t tid, const struct tp_system_call *call);

/* Whether an interrupted thread was executing user code, as opposed to a system call or the
 * kernel's handler of a page fault. */
bool tp_thread_was_in_user_mode(pid_t tid);

#endif
