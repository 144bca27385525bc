/* Reads the state of other processes' threads from /proc, which neither stops nor wakes them.
 * A thread can exit at any moment, so every function tolerates a missing one. Any thread may call
 * these functions. */
#ifndef TP_TOOLS_COMMAND_RECORD_PROCFS_H
#define TP_TOOLS_COMMAND_RECORD_PROCFS_H

#include "tools/command/record/system_call.h"

struct tp_thread_stat {
    char state; /* R is running or runnable, and Z has exited */
    uint32_t thread_count;
    uint32_t processor; /* on which it ran last */
    uint64_t page_fault_count;
    uint64_t virtual_size_bytes;
    uint64_t image_id; /* a hash of the code and stack addresses, which execve() changes */
};

struct tp_thread_times {
    int64_t run_ns;  /* exact if the thread is stopped, and otherwise up to one timer tick old */
    int64_t wait_ns; /* runnable, but without a processor */
};

struct tp_sleep {
    int64_t start_ns; /* on the monotonic clock; never too early */
    uint64_t voluntary_switch_count;
};

bool tp_procfs_read_stat(pid_t tid, struct tp_thread_stat *stat);

/* Both are 0 if they cannot be read. */
struct tp_thread_times tp_procfs_read_times(pid_t tid);

/* Reads the system call in which the thread is blocked. Returns false if there is none. */
bool tp_procfs_read_blocked_call(pid_t tid, struct tp_system_call *call);

/* Reads since when a blocked thread has been asleep. The caller moves to that thread's processor
 * for a moment. Returns false if it may not, or if the kernel has no /proc/PID/sched. */
bool tp_procfs_read_sleep(pid_t tid, struct tp_sleep *sleep);

/* The number of reads and writes that the thread has made, or 0 if the kernel does not count them.
 */
uint64_t tp_procfs_read_transfer_count(pid_t tid);

/* Returns the number after `key` in the file /proc/TID/NAME, or 0. `key` includes the colon. */
uint64_t tp_procfs_read_field(pid_t tid, const char *name, const char *key, int base);

bool tp_procfs_has_children(pid_t tid);

/* Calls `visit` for each child process of the thread. */
void tp_procfs_visit_children(pid_t tid, void (*visit)(void *context, pid_t child), void *context);

/* Whether delivering `signal_number` to the thread would have no effect. */
bool tp_procfs_is_signal_ignored(pid_t tid, int signal_number);

#endif
