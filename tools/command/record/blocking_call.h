/* What Linux's blocking system calls do when a signal wakes them, for those that the kernel does
 * not restart exactly: which have a timeout, and which return a partial transfer. These functions
 * only read the tracee. */
#ifndef TP_TOOLS_COMMAND_RECORD_BLOCKING_CALL_H
#define TP_TOOLS_COMMAND_RECORD_BLOCKING_CALL_H

#include "tools/command/record/system_call.h"

struct tp_call_timeout {
    int64_t duration_ns; /* negative if the call has no timeout */
    int64_t result;      /* of the call, when the timeout expires */
};

struct tp_call_timeout tp_blocking_call_get_timeout(pid_t tid, const struct tp_system_call *call);

/* Whether call_restart.h can hide a wake-up from `call`. */
bool tp_blocking_call_can_restart(const struct tp_system_call *call);

/* If `call` requested more than `transferred_bytes`, returns true and a call that transfers the
 * next contiguous part. It returns false for calls whose result may be short by contract. */
bool tp_blocking_call_get_remainder(pid_t tid, const struct tp_system_call *call,
                                    uint64_t transferred_bytes, struct tp_system_call *remainder);

/* Whether only a signal or a timeout explains that a call with a remainder stopped early: its
 * descriptor is blocking, is a stream, and has no error. */
bool tp_blocking_call_would_have_waited(pid_t tid, const struct tp_system_call *call);

#endif
