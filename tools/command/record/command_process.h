/* The recorded command, as a child for which the recorder stands in: signals that are sent to the
 * recorder reach the command once, and its stops and its termination are mirrored.
 *
 * The command inherits the recorder's original signal mask, dispositions, descriptors and limits.
 * The recorder itself blocks all asynchronous signals from tp_command_process_start() on. A process
 * has at most one of these at a time. */
#ifndef TP_TOOLS_COMMAND_RECORD_COMMAND_PROCESS_H
#define TP_TOOLS_COMMAND_RECORD_COMMAND_PROCESS_H

#include "tools/command/launcher/args.h"

#include <signal.h>

struct tp_command_process {
    pid_t pid;
    int gate_fd;        /* the command waits on this socket before execve() */
    pid_t sentinel_pid; /* see command_process.c */
    int sentinel_fd;
    bool is_stop_requested; /* the recorder has received a job control signal */
    int stop_signal;        /* by which the command is stopped, or 0 */
    bool has_exited;
    int exit_code, exit_signal; /* one of them is 0 */
};

/* Blocks all signals that a fault does not cause, and returns their set. */
sigset_t tp_signals_block_asynchronous(sigset_t *previous_mask);

/* Forks the command, which waits for tp_command_process_release(). If `arena` is released before
 * that, the command exits without having run. Call it while the process has one thread. */
enum tp_status tp_command_process_start(struct tp_arena *arena, const struct tp_args *command,
                                        struct tp_command_process **process, struct tp_error *err);

void tp_command_process_release(struct tp_command_process *process);

/* Passes on a signal that the recorder has received, unless the command has received it too. */
void tp_command_process_relay_signal(struct tp_command_process *process, const siginfo_t *signal);

/* Takes note of a result of waitid(), for any process. */
void tp_command_process_update(struct tp_command_process *process, const siginfo_t *event);

/* Relays signals until the command has exited. It does not handle ptrace stops. */
void tp_command_process_wait(struct tp_command_process *process);

/* Terminates this process by `signal_number`, without a core dump. */
[[noreturn]] void tp_signals_terminate_by(int signal_number);

#endif
