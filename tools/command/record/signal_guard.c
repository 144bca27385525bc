#include "tools/command/record/signal_guard.h"

#include "io/base/clock.h"
#include "tools/command/launcher/debug_log.h"
#include "tools/command/record/blocking_call.h"
#include "tools/command/record/ptrace_access.h"
#include "tools/command/record/segment_runner.h"

#include <inttypes.h>
#include <sys/syscall.h>

/* Every call of a guarded thread costs two stops. So if siblings are busy while the owner has been
 * in a call for this long, which is what a window typically costs, the owner's window ends. */
static constexpr int64_t MAX_OWNER_CALL_NS = 2'000'000;

/* Up to this time after its entry, an owner's wait is restarted with its whole timeout, which lets
 * it be detached. That delays it no more than a window does. */
static constexpr int64_t MAX_TIMEOUT_EXTENSION_NS = 10'000'000;

/* What --overhead is charged for an idle sibling, which stops three times. */
static constexpr int64_t SIBLING_COST_NS = 250'000;

/* A thread's last stops are guarded only for the siblings that are still attached. So threads
 * detach in descending order of how likely they are to be sent an ignored signal. */
enum detach_priority {
    PRIORITY_NONE,
    PRIORITY_MAIN_THREAD,
    PRIORITY_PARENT_THREAD /* SIGCHLD */
};

static enum detach_priority get_detach_priority(const struct tp_traced_thread *thread)
{
    if (thread->tid == thread->process->pid)
        return PRIORITY_MAIN_THREAD;
    return thread->has_children ? PRIORITY_PARENT_THREAD : PRIORITY_NONE;
}

static bool is_signal_target(const struct tp_traced_thread *thread)
{
    return get_detach_priority(thread) != PRIORITY_NONE;
}

/* An attached thread reveals its children by its system calls, and any other only through /proc. */
static bool detect_signal_target(struct tp_traced_thread *thread)
{
    if (!is_signal_target(thread))
        thread->has_children = tp_procfs_has_children(thread->tid);
    return is_signal_target(thread);
}

static bool is_asleep_in_call(const struct tp_traced_thread *thread)
{
    struct tp_thread_stat stat;
    return thread->is_in_call && tp_procfs_read_stat(thread->tid, &stat) && stat.state == 'S';
}

static bool is_owner(const struct tp_traced_thread *thread)
{
    return (thread->mode == TP_TRACE_EXACT || thread->mode == TP_TRACE_SAMPLED) &&
           is_signal_target(thread);
}

/* Returns an owner other than `excluded`, or NULL. */
static struct tp_traced_thread *find_owner(const struct tp_traced_process *process,
                                           const struct tp_traced_thread *excluded)
{
    struct tp_traced_thread *thread;
    LIST_FOREACH(thread, &process->threads, in_process)
    if (thread != excluded && is_owner(thread))
        break;
    return thread;
}

/* A wait with a timeout keeps its deadline only if its entry is known and the tracer outlives it.
 */
static bool can_restart_call(const struct tp_tracer *tracer, pid_t tid,
                             const struct tp_system_call *call, struct tp_sleep *sleep)
{
    if (!tp_blocking_call_can_restart(call))
        return false;
    int64_t timeout_ns = tp_blocking_call_get_timeout(tid, call).duration_ns;
    return timeout_ns < 0 ||
           (tp_procfs_read_sleep(tid, sleep) && sleep->start_ns + timeout_ns < tracer->end_ns);
}

/* Returns whether the thread was attached. */
static bool attach_sibling(struct tp_tracer *tracer, struct tp_traced_process *process, pid_t tid)
{
    struct tp_traced_thread *thread = tp_process_table_find_thread(tracer->table, tid);
    if (thread && thread->mode != TP_TRACE_DETACHED)
        return false;
    struct tp_system_call call = {};
    struct tp_sleep sleep = {};
    if ((tp_procfs_read_blocked_call(tid, &call) &&
         !can_restart_call(tracer, tid, &call, &sleep)) ||
        tp_ptrace_seize(tid, false) != 0) {
        tp_debug_log("record: thread %d is not guarded; it may be in system call %" PRIu64, tid,
                     call.number);
        return false;
    }
    if (!thread || thread->process != process)
        thread = tp_process_table_add_thread(tracer->table, process, tid);
    thread->mode = TP_TRACE_GUARDED;
    thread->coverage.kind = TP_COVERAGE_UNTIL_CALL;
    thread->sleep = sleep;
    thread->needs_interrupt = true;
    detect_signal_target(thread);
    process->has_guard = true;
    return true;
}

bool tp_signal_guard_is_affordable(const struct tp_tracer *tracer, struct tp_traced_thread *thread)
{
    return !detect_signal_target(thread) ||
           SIBLING_COST_NS * thread->process->last_stat.thread_count <
               tp_scheduler_get_allowance_ns(&tracer->scheduler, tp_clock_get_monotonic_ns());
}

/* A thread that is not attached yet may create another, so the list is read until it is stable. */
void tp_signal_guard_attach(struct tp_tracer *tracer, struct tp_traced_thread *thread)
{
    struct tp_traced_process *process = thread->process;
    for (bool has_changed = detect_signal_target(thread); has_changed;) {
        has_changed = false;
        rewinddir(process->task_directory);
        for (pid_t tid; (tid = tp_process_read_next_tid(process)) != 0;)
            has_changed |= tid != thread->tid && attach_sibling(tracer, process, tid);
    }
}

void tp_signal_guard_interrupt(struct tp_traced_process *process)
{
    struct tp_traced_thread *thread;
    LIST_FOREACH(thread, &process->threads, in_process)
    {
        if (thread->needs_interrupt)
            tp_ptrace_interrupt(thread->tid);
        thread->needs_interrupt = false;
    }
}

void tp_signal_guard_extend(struct tp_tracer *tracer, struct tp_traced_thread *thread)
{
    tp_signal_guard_attach(tracer, thread);
    tp_signal_guard_interrupt(thread->process);
}

static bool can_detach_at_interrupt(const struct tp_traced_thread *thread)
{
    return !tp_call_restart_needs_tracer(&thread->restart) &&
           (!thread->is_in_call ||
            (tp_blocking_call_can_restart(&thread->call) &&
             tp_blocking_call_get_timeout(thread->tid, &thread->call).duration_ns < 0));
}

/* A thread that is not interrupted here detaches at the end of its call. */
static void release_thread(const struct tp_traced_thread *thread)
{
    if (thread->mode == TP_TRACE_GUARDED && can_detach_at_interrupt(thread))
        tp_ptrace_interrupt(thread->tid);
}

/* Returns the highest priority among the guarded threads that can detach soon. */
static enum detach_priority get_pending_priority(const struct tp_traced_process *process)
{
    enum detach_priority highest = PRIORITY_NONE;
    const struct tp_traced_thread *thread;
    LIST_FOREACH(thread, &process->threads, in_process)
    if (thread->mode == TP_TRACE_GUARDED && get_detach_priority(thread) > highest &&
        (can_detach_at_interrupt(thread) || !is_asleep_in_call(thread)))
        highest = get_detach_priority(thread);
    return highest;
}

bool tp_signal_guard_enter_call(struct tp_tracer *tracer, struct tp_traced_thread *thread)
{
    if (!thread->process->has_guard) /* this stop has consumed any earlier interrupt */
        release_thread(thread);
    if (!is_signal_target(thread) && tp_system_call_creates_task(thread->call.number)) {
        thread->has_children = true;
        if (is_owner(thread))
            tp_signal_guard_extend(tracer, thread);
    }
    /* A main thread that exits alone remains the address of signals, and never stops again. */
    return thread->call.number == SYS_exit && thread->tid == thread->process->pid;
}

/* A thread that has slept again since it was inspected is in a call that has just begun. */
void tp_signal_guard_enter_stop(struct tp_traced_thread *thread)
{
    if (thread->sleep.start_ns != 0 &&
        tp_procfs_read_field(thread->tid, "status", "voluntary_ctxt_switches:", 10) <=
            thread->sleep.voluntary_switch_count + 1)
        thread->restart.entry_ns = thread->sleep.start_ns;
    thread->sleep = (struct tp_sleep){};
}

/* On a loaded machine, an owner may be in a short call and only wait for a processor. */
static bool should_expire(const struct tp_tracer *tracer, const struct tp_traced_thread *owner,
                          int64_t call_ns)
{
    bool is_due = owner->mode == TP_TRACE_EXACT
                      ? !tp_thread_should_count(tracer, owner)
                      : call_ns > MAX_OWNER_CALL_NS && owner->restart.entry_ns != 0;
    return is_due && (!owner->is_in_call || is_asleep_in_call(owner));
}

/* Makes an owner detach. If an interrupt would show in its call, it only gives up the guard. */
static void expire_owner(const struct tp_tracer *tracer, struct tp_traced_thread *owner)
{
    int64_t call_ns = owner->is_in_call ? tp_clock_get_monotonic_ns() - owner->restart.entry_ns : 0;
    if (!should_expire(tracer, owner, call_ns))
        return;
    owner->mode = TP_TRACE_SAMPLED;
    owner->window.limit_ns = 0;
    if (owner->is_in_call &&
        (!tp_blocking_call_can_restart(&owner->call) ||
         (call_ns > MAX_TIMEOUT_EXTENSION_NS &&
          tp_blocking_call_get_timeout(owner->tid, &owner->call).duration_ns >= 0))) {
        owner->mode = TP_TRACE_GUARDED;
        return;
    }
    owner->restart.entry_ns = owner->restart.deadline_ns = 0; /* it also expires only once */
    tp_ptrace_interrupt(owner->tid);
}

bool tp_signal_guard_retain(struct tp_tracer *tracer, struct tp_traced_thread *thread)
{
    struct tp_traced_thread *owner = find_owner(thread->process, thread);
    if (!owner && get_detach_priority(thread) >= get_pending_priority(thread->process))
        return false;
    thread->mode = TP_TRACE_GUARDED;
    thread->window.limit_ns = 0;
    thread->process->has_guard = tracer->needs_polls = true;
    if (owner)
        expire_owner(tracer, owner);
    return true;
}

void tp_signal_guard_update(struct tp_traced_process *process)
{
    if (!process->has_guard || find_owner(process, nullptr))
        return;
    enum detach_priority pending_priority = get_pending_priority(process);
    process->has_guard = pending_priority != PRIORITY_NONE;
    struct tp_traced_thread *thread;
    LIST_FOREACH(thread, &process->threads, in_process)
    if (get_detach_priority(thread) >= pending_priority)
        release_thread(thread);
}
