#include "tools/command/record/tracee.h"

#include "io/base/clock.h"
#include "tools/command/record/ptrace_access.h"
#include "tools/command/record/segment_runner.h"
#include "tools/command/record/signal_guard.h"

#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
    EVENT_SHIFT = 8
};

/* How long a process is left to another tracer; LeakSanitizer attaches within milliseconds. */
static constexpr int64_t EXCLUSION_NS = 1'000'000'000;

/* A thread in uninterruptible sleep does not stop; a forced detach gives up after this long. */
static constexpr int64_t STOP_TIMEOUT_NS = 1'000'000'000;
static constexpr useconds_t STOP_POLL_US = 50;

/* The CPU time that a thread needs to leave one stop and enter the next. */
static constexpr int64_t MAX_STOP_RUN_NS = 25'000;

static void send_request(enum __ptrace_request request, pid_t tid, long data)
{
    /* ESRCH means that SIGKILL has ended the stop; the exit is reported next. */
    ptrace(request, tid, nullptr, data);
}

static void forget_attachment(struct tp_traced_thread *thread)
{
    thread->mode = TP_TRACE_DETACHED;
    thread->is_in_call = false;
    thread->restart = (struct tp_call_restart){};
    thread->calibration.estimated_ns = 0;
    thread->requested_ns = 0;
    thread->window.limit_ns = 0;
    thread->sleep = (struct tp_sleep){};
}

int tp_tracee_attach(struct tp_tracer *tracer, struct tp_traced_thread *thread,
                     enum tp_trace_mode mode)
{
    /* A detached thread that calls execve() replaces a guarded main thread without any report. */
    if (thread->mode == TP_TRACE_GUARDED &&
        tp_procfs_read_field(thread->tid, "status", "TracerPid:", 10) == 0)
        forget_attachment(thread);
    tp_signal_guard_attach(tracer, thread);
    int error_number = thread->mode == TP_TRACE_DETACHED
                           ? tp_ptrace_seize(thread->tid, mode == TP_TRACE_EXACT)
                           : 0;
    if (error_number == 0) {
        tp_signal_guard_attach(tracer, thread); /* it may have created a thread meanwhile */
        tp_ptrace_interrupt(thread->tid);
        if (thread->mode != TP_TRACE_EXACT) {
            thread->mode = mode;
            thread->coverage.kind = TP_COVERAGE_UNTIL_CALL;
        }
    }
    tp_signal_guard_interrupt(thread->process);
    return error_number;
}

static void detach_thread(struct tp_traced_thread *thread, int signal_number)
{
    enum tp_trace_mode mode = thread->mode;
    forget_attachment(thread);
    /* A thread that SIGKILL has woken cannot be detached, and stays until its exit is reported. */
    if (ptrace(PTRACE_DETACH, thread->tid, nullptr, (long)signal_number) != 0)
        thread->mode = mode;
}

static bool should_stay_attached(struct tp_tracer *tracer, struct tp_traced_thread *thread)
{
    return tp_call_restart_needs_tracer(&thread->restart) ||
           tp_thread_should_count(tracer, thread) || tp_signal_guard_retain(tracer, thread);
}

/* Detaching marks a signal as pending, which would interrupt a call that is about to start. So this
 * is for stops outside a system call only. */
static void resume_or_detach(struct tp_tracer *tracer, struct tp_traced_thread *thread,
                             int signal_number)
{
    if (should_stay_attached(tracer, thread)) {
        send_request(PTRACE_SYSCALL, thread->tid, signal_number);
        return;
    }
    if (thread->mode != TP_TRACE_GUARDED)
        thread->detached_run_ns = tp_procfs_read_times(thread->tid).run_ns;
    detach_thread(thread, signal_number);
    tracer->needs_polls = true;
}

static void run_segment_if_due(struct tp_tracer *tracer, struct tp_traced_thread *thread)
{
    if (thread->coverage.kind == TP_COVERAGE_NONE && !thread->restart.is_pending &&
        tp_thread_should_count(tracer, thread))
        tp_thread_run_segment(tracer, thread);
}

/* Returns the stop's status, or 0 if the thread has exited or does not stop. An exit is left for
 * the event loop. */
static int wait_for_stop(pid_t tid)
{
    for (int64_t end_ns = tp_clock_get_monotonic_ns() + STOP_TIMEOUT_NS;
         tp_clock_get_monotonic_ns() < end_ns; usleep(STOP_POLL_US)) {
        siginfo_t event = {};
        struct tp_thread_stat stat;
        if (waitid(P_PID, (id_t)tid, &event, WSTOPPED | WNOHANG) != 0 || event.si_pid != 0)
            return event.si_status;
        if (!tp_procfs_read_stat(tid, &stat) || stat.state == 'Z')
            break;
    }
    return 0;
}

static bool is_signal_delivery(int status)
{
    return status >> EVENT_SHIFT == 0 && status != SYSTEM_CALL_STOP;
}

/* Passes through other stops until the thread is on the kernel's signal path. */
static void force_detach(struct tp_traced_thread *thread)
{
    int status;
    tp_ptrace_interrupt(thread->tid);
    while ((status = wait_for_stop(thread->tid)) != 0 && !is_signal_delivery(status) &&
           status >> EVENT_SHIFT != PTRACE_EVENT_STOP) {
        tp_ptrace_interrupt(thread->tid);
        send_request(PTRACE_CONT, thread->tid, 0);
    }
    if (status == 0)
        return;
    struct tp_call_restart *restart = &thread->restart;
    restart->is_final = false;
    if (restart->partial.result == 0)
        tp_call_restart_resume(restart, thread->tid, tp_clock_get_monotonic_ns());
    if (restart->partial.result > 0)
        tp_call_restart_cancel(restart, thread->tid);
    detach_thread(thread, is_signal_delivery(status) ? status : 0);
}

void tp_tracee_detach_process(struct tp_traced_process *process)
{
    struct tp_traced_thread *thread;
    LIST_FOREACH(thread, &process->threads, in_process)
    if (thread->mode != TP_TRACE_DETACHED)
        force_detach(thread);
}

/* Detaches from the process of `conflicting_tid` before `thread` enters its call. These calls do
 * not fail with EINTR, so `thread` may be detached at the entry. */
static void resolve_conflict(struct tp_tracer *tracer, struct tp_traced_thread *thread,
                             pid_t conflicting_tid)
{
    struct tp_traced_thread *target = tp_process_table_find_thread(tracer->table, conflicting_tid);
    enum tp_trace_mode mode = thread->mode;
    thread->mode = TP_TRACE_DETACHED; /* it is stopped already, so force_detach() must skip it */
    if (target) {
        tp_tracee_detach_process(target->process);
        target->process->excluded_until_ns = tp_clock_get_monotonic_ns() + EXCLUSION_NS;
        tracer->statistics.conflict_count++;
        tracer->needs_polls = true;
    }
    thread->mode = mode;
    if (target && target->process == thread->process)
        detach_thread(thread, 0);
    else
        send_request(PTRACE_SYSCALL, thread->tid, 0);
}

static void handle_call_entry(struct tp_tracer *tracer, struct tp_traced_thread *thread,
                              const struct __ptrace_syscall_info *info)
{
    thread->is_in_call = true;
    thread->call.number = tp_system_call_is_native(info->arch) ? info->entry.nr : UINT64_MAX;
    memcpy(thread->call.arguments, info->entry.args, sizeof thread->call.arguments);
    if (!thread->restart.is_pending)
        tp_thread_complete_segment(thread);
    tp_call_restart_enter(&thread->restart, tp_clock_get_monotonic_ns());
    pid_t conflicting_tid = tp_ptrace_find_conflict(thread->tid, &thread->call);
    if (conflicting_tid != 0) {
        resolve_conflict(tracer, thread, conflicting_tid);
    } else if (tp_signal_guard_enter_call(tracer, thread)) {
        detach_thread(thread, 0);
        tracer->needs_polls = true;
    } else {
        send_request(PTRACE_SYSCALL, thread->tid, 0);
    }
}

static void handle_call_exit(struct tp_tracer *tracer, struct tp_traced_thread *thread,
                             const struct __ptrace_syscall_info *info)
{
    struct tp_system_call *call = &thread->call;
    thread->is_in_call = false;
    call->result = info->exit.rval;
    if (!tp_system_call_is_native(info->arch)) {
        detach_thread(thread, 0);
        tracer->needs_polls = true;
        return;
    }
    if (tp_system_call_may_change_code(call->number, call->arguments))
        tp_shadow_invalidate_mappings(thread->process->shadow);
    if (call->number == SYS_rt_sigreturn)
        thread->coverage = thread->coverage_before_signal;
    if (tp_call_restart_exit(&thread->restart, thread->tid, call)) {
        tp_ptrace_interrupt(thread->tid);
        send_request(PTRACE_SYSCALL, thread->tid, 0);
        return;
    }
    if (!tp_call_result_is_restart_code(call->result))
        run_segment_if_due(tracer, thread);
    resume_or_detach(tracer, thread, 0);
}

static void handle_call_stop(struct tp_tracer *tracer, struct tp_traced_thread *thread)
{
    struct __ptrace_syscall_info info = {};
    ptrace(PTRACE_GET_SYSCALL_INFO, thread->tid, sizeof info, &info);
    if (info.op == PTRACE_SYSCALL_INFO_ENTRY)
        handle_call_entry(tracer, thread, &info);
    else if (info.op == PTRACE_SYSCALL_INFO_EXIT)
        handle_call_exit(tracer, thread, &info);
    else
        send_request(PTRACE_SYSCALL, thread->tid, 0);
}

/* A handler's instructions before its first system call are not counted. */
static void handle_signal_delivery(struct tp_tracer *tracer, struct tp_traced_thread *thread,
                                   int signal_number)
{
    if (tp_procfs_is_signal_ignored(thread->tid, signal_number)) {
        tp_call_restart_resume(&thread->restart, thread->tid, tp_clock_get_monotonic_ns());
    } else {
        tp_call_restart_cancel(&thread->restart, thread->tid);
        thread->coverage_before_signal = thread->coverage;
        thread->calibration.estimated_ns = 0;
    }
    resume_or_detach(tracer, thread, signal_number);
}

static void handle_group_stop(struct tp_tracer *tracer, struct tp_traced_thread *thread)
{
    tp_call_restart_cancel(&thread->restart, thread->tid);
    if (should_stay_attached(tracer, thread))
        send_request(PTRACE_LISTEN, thread->tid, 0);
    else
        resume_or_detach(tracer, thread, 0);
}

/* A window that would start in the kernel represents kernel time, and is dropped. But a thread that
 * has not run since it was detached is in the kernel only because the recorder left it there. */
static bool should_start_window(const struct tp_traced_thread *thread)
{
    return tp_thread_was_in_user_mode(thread->tid) ||
           (!thread->restart.is_pending &&
            tp_procfs_read_times(thread->tid).run_ns - thread->detached_run_ns < MAX_STOP_RUN_NS);
}

static void handle_interrupt(struct tp_tracer *tracer, struct tp_traced_thread *thread,
                             int64_t requested_ns)
{
    tp_call_restart_resume(&thread->restart, thread->tid, tp_clock_get_monotonic_ns());
    if (requested_ns != 0) /* it may have created a thread or a child just before it stopped */
        tp_signal_guard_extend(tracer, thread);
    if (requested_ns != 0 && !tracer->is_finishing && should_start_window(thread))
        tp_thread_start_window(tracer, thread, requested_ns);
    else
        run_segment_if_due(tracer, thread);
    resume_or_detach(tracer, thread, 0);
}

/* The thread that calls execve() takes over the leader's tid, and all other threads are gone. */
static struct tp_traced_thread *handle_exec(struct tp_tracer *tracer, pid_t pid)
{
    unsigned long former_tid = 0;
    ptrace(PTRACE_GETEVENTMSG, pid, nullptr, &former_tid);
    struct tp_traced_thread *former =
        tp_process_table_find_thread(tracer->table, (pid_t)former_tid);
    if (!former)
        return nullptr;
    struct tp_traced_process *process = former->process;
    enum tp_trace_mode mode = former->mode;
    tp_process_table_remove_thread(former);
    tp_process_table_reset_image(tracer->table, process);
    struct tp_traced_thread *thread = tp_process_table_add_thread(tracer->table, process, pid);
    thread->mode = mode;
    thread->is_in_call = true;
    thread->call.number = SYS_execve;
    if (pid == tracer->launcher_pid)
        tracer->launcher_pid = 0;
    return thread;
}

/* An unknown tracee is the child of an attached thread. It may stop before its parent does. */
static struct tp_traced_thread *find_or_add_tracee(struct tp_tracer *tracer, pid_t tid)
{
    struct tp_traced_thread *thread = tp_process_table_find_thread(tracer->table, tid);
    if (thread && thread->mode != TP_TRACE_DETACHED)
        return thread;
    pid_t pid = (pid_t)tp_procfs_read_field(tid, "status", "Tgid:", 10);
    struct tp_traced_process *process = tp_process_table_add_process(tracer->table, pid);
    if (!process)
        return nullptr;
    thread = tp_process_table_add_thread(tracer->table, process, tid);
    thread->mode = TP_TRACE_EXACT;
    return thread;
}

static void dispatch_stop(struct tp_tracer *tracer, struct tp_traced_thread *thread, int status)
{
    /* Any other stop consumes the interrupt that was to start a window. */
    int64_t requested_ns = thread->requested_ns;
    thread->requested_ns = 0;
    if (status == SYSTEM_CALL_STOP)
        handle_call_stop(tracer, thread);
    else if (is_signal_delivery(status))
        handle_signal_delivery(tracer, thread, status);
    else if (status == (PTRACE_EVENT_STOP << EVENT_SHIFT | SIGTRAP))
        handle_interrupt(tracer, thread, requested_ns);
    else if (status >> EVENT_SHIFT == PTRACE_EVENT_STOP)
        handle_group_stop(tracer, thread);
    else {
        thread->process->is_multithreaded |= status >> EVENT_SHIFT == PTRACE_EVENT_CLONE;
        send_request(PTRACE_SYSCALL, thread->tid, 0);
    }
}

enum tp_cost_kind tp_tracee_handle_stop(struct tp_tracer *tracer, pid_t tid, int status)
{
    int64_t start_ns = tp_clock_get_monotonic_ns();
    struct tp_traced_thread *thread = status >> EVENT_SHIFT == PTRACE_EVENT_EXEC
                                          ? handle_exec(tracer, tid)
                                          : find_or_add_tracee(tracer, tid);
    if (!thread) {
        send_request(PTRACE_DETACH, tid, is_signal_delivery(status) ? status : 0);
        tracer->needs_polls = true;
        return TP_COST_SUPERVISION;
    }
    enum tp_cost_kind kind = tp_thread_get_cost_kind(tracer, thread);
    bool is_in_stratum = tracer->needs_polls; /* time before the first poll is no exposure */
    thread->share.voluntary_switch_count++;
    tp_signal_guard_enter_stop(thread);
    dispatch_stop(tracer, thread, status);
    tp_signal_guard_update(thread->process);
    if (thread->restart.deadline_ns != 0 && thread->restart.deadline_ns < tracer->deadline_ns)
        tracer->deadline_ns = thread->restart.deadline_ns;
    if (is_in_stratum)
        thread->carried_exposure_ns -= tp_clock_get_monotonic_ns() - start_ns;
    return kind;
}

void tp_tracee_handle_exit(struct tp_tracer *tracer, pid_t tid)
{
    struct tp_traced_thread *thread = tp_process_table_find_thread(tracer->table, tid);
    if (!thread)
        return;
    struct tp_traced_process *process = thread->process;
    if (tid == process->pid) {
        tp_process_table_remove_process(tracer->table, process);
        return;
    }
    tp_process_table_remove_thread(thread);
    tp_signal_guard_update(process);
}

void tp_tracee_expire_deadlines(struct tp_tracer *tracer, int64_t now_ns)
{
    tracer->deadline_ns = INT64_MAX;
    struct tp_traced_process *process;
    struct tp_traced_thread *thread;
    TAILQ_FOREACH(process, &tracer->table->processes, in_table)
    LIST_FOREACH(thread, &process->threads, in_process)
    {
        int64_t deadline_ns = thread->restart.deadline_ns;
        if (deadline_ns != 0 && deadline_ns <= now_ns)
            tp_ptrace_interrupt(thread->tid);
        else if (deadline_ns != 0 && deadline_ns < tracer->deadline_ns)
            tracer->deadline_ns = deadline_ns;
    }
}
