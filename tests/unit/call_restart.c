/* Stops a real child in a blocking call, in the state that only a race reaches otherwise: the
 * kernel has rewound it to restart the call, and it stops again before it enters the call. */
#include "tools/command/record/call_restart.h"
#include "tests/support/unit.h"
#include "tools/command/record/procfs.h"
#include "tools/command/record/ptrace_access.h"

#ifdef __x86_64__

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SYSCALL_INSTRUCTION_BYTES = 2,
    PIPE_BYTES = 4096
};

static constexpr int64_t SECOND = 1'000'000'000;

static char data[2 * PIPE_BYTES];

/* Each child exits with the errno of a call that fails, and otherwise with 0 if its result is
 * right.
 */
static int wait_for_signal(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    return sigtimedwait(&signals, nullptr, &(struct timespec){.tv_sec = 100}) < 0 ? errno : 1;
}

static int open_unread_pipe(void)
{
    int ends[2] = {-1, -1};
    if (pipe(ends) == 0)
        fcntl(ends[1], F_SETPIPE_SZ, PIPE_BYTES);
    return ends[1];
}

static int write_beyond_capacity(void)
{
    return write(open_unread_pipe(), data, sizeof data) != PIPE_BYTES;
}

static int write_to_full_pipe(void)
{
    int fd = open_unread_pipe();
    return write(fd, data, PIPE_BYTES) < 0 || write(fd, data, 2) < 0;
}

static pid_t interrupt_child(int (*run_child)(void), uint64_t call_number)
{
    pid_t child = fork();
    if (child == 0)
        _exit(run_child());
    struct tp_system_call call = {};
    while (!tp_procfs_read_blocked_call(child, &call) || call.number != call_number)
        usleep(1000);
    assert_int_equal(tp_ptrace_seize(child, false), 0);
    tp_ptrace_interrupt(child);
    assert_int_equal(waitpid(child, nullptr, 0), child);
    return child;
}

/* Does what the kernel does for a restart code. */
static void rewind_child(pid_t child)
{
    struct user_regs_struct registers;
    assert_int_equal(ptrace(PTRACE_GETREGS, child, nullptr, &registers), 0);
    assert_true(tp_call_result_is_restart_code((int64_t)registers.rax));
    registers.rax = registers.orig_rax;
    registers.rip -= SYSCALL_INSTRUCTION_BYTES;
    assert_int_equal(ptrace(PTRACE_SETREGS, child, nullptr, &registers), 0);
}

static void assert_exit_status(pid_t child, int expected_status)
{
    int status;
    assert_int_equal(ptrace(PTRACE_DETACH, child, nullptr, nullptr), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, W_EXITCODE(expected_status, 0));
}

static void rewound_wait_times_out(struct tp_arena *)
{
    pid_t child = interrupt_child(wait_for_signal, SYS_rt_sigtimedwait);
    struct tp_call_restart restart = {.entry_ns = SECOND};
    tp_call_restart_resume(&restart, child, 2 * SECOND);
    rewind_child(child);
    tp_call_restart_resume(&restart, child, restart.deadline_ns);
    assert_exit_status(child, EAGAIN);
}

static void rewound_wait_is_cancelled(struct tp_arena *)
{
    pid_t child = interrupt_child(wait_for_signal, SYS_rt_sigtimedwait);
    struct tp_call_restart restart = {};
    tp_call_restart_resume(&restart, child, SECOND);
    rewind_child(child);
    tp_call_restart_cancel(&restart, child);
    assert_exit_status(child, EINTR);
}

static void rewound_transfer_keeps_its_count(struct tp_arena *)
{
    pid_t child = interrupt_child(write_beyond_capacity, SYS_write);
    struct tp_call_restart restart = {};
    tp_call_restart_resume(&restart, child, SECOND);
    rewind_child(child);
    tp_call_restart_cancel(&restart, child);
    assert_exit_status(child, 0);
}

static void call_number_is_no_partial_result(struct tp_arena *)
{
    pid_t child = interrupt_child(write_to_full_pipe, SYS_write);
    struct tp_call_restart restart = {};
    rewind_child(child);
    tp_call_restart_resume(&restart, child, SECOND);
    kill(child, SIGKILL);
    assert_int_equal(waitpid(child, nullptr, 0), child);
    assert_false(restart.is_pending);
    assert_int_equal(restart.partial.result, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(rewound_wait_times_out),
        UNIT(rewound_wait_is_cancelled),
        UNIT(rewound_transfer_keeps_its_count),
        UNIT(call_number_is_no_partial_result),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

#else

int main(void)
{
}

#endif
