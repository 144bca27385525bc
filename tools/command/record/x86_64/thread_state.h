/* Reads a stopped thread's registers with ptrace. */
#ifndef TP_TOOLS_COMMAND_RECORD_X86_64_THREAD_STATE_H
#define TP_TOOLS_COMMAND_RECORD_X86_64_THREAD_STATE_H

#include "tools/command/record/x86_64/guest_state.h"

#include <sys/types.h>

enum tp_thread_state {
    TP_THREAD_IN_USER_CODE,
    TP_THREAD_IN_SYSTEM_CALL, /* that was interrupted, and restarts unless a signal is handled */
    TP_THREAD_UNREADABLE,     /* it has exited, or is not in 64-bit mode */
};

/* Whether this program was built for x86-64, and the system has enabled XSAVE. */
bool tp_processor_is_supported(void);

/* Fills the registers of `guest`, and sets its `target` to the instruction pointer. */
enum tp_thread_state tp_thread_read_state(pid_t tid, struct tp_guest_state *guest);

#endif
