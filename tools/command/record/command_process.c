/* A signal does not say whether it was sent to the recorder or to its whole process group, as by a
 * terminal or `kill %1`. The sentinel tells: it is an idle child in the same group, with all
 * signals blocked. Linux signals a group's newest members first, so a signal for the group is
 * pending in the sentinel by the time that the recorder asks. */
#include "tools/command/record/command_process.h"

#include "tools/command/launcher/process.h"
#include "tools/command/record/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* As a shell gives them. */
enum {
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127
};

sigset_t tp_signals_block_asynchronous(sigset_t *previous_mask)
{
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&signals, faults[i]);
    pthread_sigmask(SIG_BLOCK, &signals, previous_mask);
    return signals;
}

static sigset_t make_signal_set(int signal_number)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, signal_number);
    return signals;
}

/* Takes the signal's default action, even if it was blocked or ignored. */
static void raise_default(int signal_number)
{
    sigset_t signals = make_signal_set(signal_number);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void tp_signals_terminate_by(int signal_number)
{
    fflush(nullptr);
    prctl(PR_SET_DUMPABLE, 0);
    raise_default(signal_number);
    _exit(TP_SIGNAL_STATUS_BASE + signal_number); /* process 1 cannot be killed from within */
}

[[noreturn]] static void run_sentinel(int fd)
{
    dup2(fd, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (int signal_number; read(STDIN_FILENO, &signal_number, sizeof signal_number) > 0;) {
        sigset_t signals = make_signal_set(signal_number);
        bool was_pending = sigtimedwait(&signals, nullptr, &(struct timespec){}) > 0;
        send(STDIN_FILENO, &was_pending, sizeof was_pending, MSG_NOSIGNAL);
    }
    _exit(0);
}

static bool was_sent_to_group(const struct tp_command_process *process, int signal_number)
{
    /* After a SIGSTOP for the group, a SIGCONT for the recorder alone leaves the sentinel stopped.
     */
    struct tp_thread_stat stat;
    bool is_stopped = tp_procfs_read_stat(process->sentinel_pid, &stat) && stat.state == 'T';
    if (is_stopped)
        kill(process->sentinel_pid, SIGCONT);
    bool was_pending = false;
    return send(process->sentinel_fd, &signal_number, sizeof signal_number, MSG_NOSIGNAL) > 0 &&
           read(process->sentinel_fd, &was_pending, sizeof was_pending) > 0 && was_pending &&
           !(is_stopped && signal_number == SIGCONT);
}

[[noreturn]] static void run_command(int gate_fd, const struct tp_args *command)
{
    char byte;
    if (read(gate_fd, &byte, 1) != 1)
        _exit(STATUS_NOT_EXECUTABLE);
    execvp(command->items[0], (char *const *)command->items);
    int error_number = errno;
    fprintf(stderr, "thinprof: error: cannot run '%s': %s\n", command->items[0],
            strerror(error_number));
    _exit(error_number == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

/* Returns as fork() does. Each side gets its end of a connection in `*fd`. */
static pid_t fork_connected(int *fd)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    pid_t pid = fork();
    close(ends[pid != 0]);
    *fd = ends[pid == 0];
    return pid;
}

static void close_connections(void *resource)
{
    const struct tp_command_process *process = resource;
    shutdown(process->gate_fd, SHUT_RDWR);
    close(process->gate_fd);
    close(process->sentinel_fd);
    if (process->sentinel_pid > 0)
        waitpid(process->sentinel_pid, nullptr, 0);
}

enum tp_status tp_command_process_start(struct tp_arena *arena, const struct tp_args *command,
                                        struct tp_command_process **process, struct tp_error *err)
{
    struct tp_args arguments = {.arena = arena};
    tp_args_extend(&arguments, command);
    tp_args_add(&arguments, nullptr);
    struct tp_command_process *child = *process = TP_NEW(arena, struct tp_command_process, 1);
    child->gate_fd = child->sentinel_fd = -1;
    tp_arena_defer(arena, close_connections, child);

    sigset_t original_mask;
    tp_signals_block_asynchronous(&original_mask);
    sighandler_t original_child_handler = signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* polls find a daemon only among our descendants */
    child->pid = fork_connected(&child->gate_fd);
    if (child->pid == 0) {
        signal(SIGCHLD, original_child_handler);
        pthread_sigmask(SIG_SETMASK, &original_mask, nullptr);
        run_command(child->gate_fd, &arguments);
    }
    child->sentinel_pid = child->pid < 0 ? -1 : fork_connected(&child->sentinel_fd);
    if (child->sentinel_pid == 0)
        run_sentinel(child->sentinel_fd);
    if (child->sentinel_pid < 0)
        return tp_fail(err, TP_IO, "cannot start '%s': %s; check the limit on processes",
                       command->items[0], strerror(errno));
    return TP_OK;
}

void tp_command_process_release(struct tp_command_process *process)
{
    send(process->gate_fd, "", 1, MSG_NOSIGNAL);
}

static bool is_job_control_signal(int signal_number)
{
    return signal_number == SIGTSTP || signal_number == SIGTTIN || signal_number == SIGTTOU;
}

static bool is_foreground_job(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (terminal < 0)
        return false;
    bool is_foreground = tcgetpgrp(terminal) == getpgrp();
    close(terminal);
    return is_foreground;
}

/* A shell waits for the recorder to stop. Whoever stops only the command will continue only the
 * command, so that stop is not mirrored. */
static void mirror_stop(struct tp_command_process *process)
{
    int stop_signal = process->stop_signal;
    if (stop_signal == 0 || !(process->is_stop_requested ||
                              (is_job_control_signal(stop_signal) && is_foreground_job())))
        return;
    process->is_stop_requested = false;
    process->stop_signal = 0;
    raise_default(stop_signal);
}

void tp_command_process_relay_signal(struct tp_command_process *process, const siginfo_t *signal)
{
    int signal_number = signal->si_signo;
    if (signal_number == SIGCHLD || process->has_exited)
        return;
    bool is_group_signal = was_sent_to_group(process, signal_number);
    /* These are the command's message to its parent, and the recorder's own SIGPIPE. */
    bool is_internal =
        signal->si_code <= 0 && (signal->si_pid == process->pid || signal->si_pid == getpid());
    if (!is_internal && !(is_group_signal && getpgid(process->pid) == getpgrp())) {
        if (signal->si_code == SI_QUEUE)
            sigqueue(process->pid, signal_number, signal->si_value);
        else
            kill(process->pid, signal_number);
    }
    if (is_job_control_signal(signal_number) || signal_number == SIGCONT)
        process->is_stop_requested = signal_number != SIGCONT;
    if (signal_number == SIGCONT)
        process->stop_signal = 0;
    mirror_stop(process);
}

void tp_command_process_update(struct tp_command_process *process, const siginfo_t *event)
{
    if (event->si_pid != process->pid || process->has_exited)
        return;
    int status = event->si_status;
    process->stop_signal = 0;
    if (event->si_code == CLD_STOPPED)
        process->stop_signal = status;
    else if (event->si_code == CLD_TRAPPED && status >> 8 == PTRACE_EVENT_STOP)
        process->stop_signal = (status & 0xff) == SIGTRAP ? 0 : status & 0xff;
    else if (event->si_code == CLD_EXITED)
        process->exit_code = status;
    else if (event->si_code == CLD_KILLED || event->si_code == CLD_DUMPED)
        process->exit_signal = status;
    process->has_exited = event->si_code == CLD_EXITED || process->exit_signal != 0;
    mirror_stop(process);
}

void tp_command_process_wait(struct tp_command_process *process)
{
    sigset_t signals = tp_signals_block_asynchronous(nullptr);
    while (!process->has_exited) {
        siginfo_t event = {};
        if (waitid(P_PID, (id_t)process->pid, &event, WEXITED | WSTOPPED | WNOHANG) != 0)
            return;
        if (event.si_pid != 0)
            tp_command_process_update(process, &event);
        else if (sigwaitinfo(&signals, &event) > 0)
            tp_command_process_relay_signal(process, &event);
    }
}
