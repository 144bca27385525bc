#include "tools/command/record/poller.h"

#include "io/base/clock.h"
#include "tools/command/record/segment_runner.h"
#include "tools/command/record/signal_guard.h"
#include "tools/command/record/tracee.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

struct poll_state {
    struct tp_tracer *tracer;
    int64_t now_ns;
    uint32_t running_count;
};

static void add_child(void *context, pid_t pid)
{
    tp_process_table_add_process(context, pid);
}

/* Returns the time that a running thread stands for. While it is in a window it cannot start
 * another, so its exposure is carried to a later poll. */
static int64_t take_exposure(const struct poll_state *poll, struct tp_traced_thread *thread)
{
    int64_t exposure_ns = poll->tracer->scheduler.poll_stratum_ns + thread->carried_exposure_ns;
    bool is_in_window = thread->mode == TP_TRACE_SAMPLED || thread->requested_ns != 0;
    thread->carried_exposure_ns = is_in_window || exposure_ns < 0 ? exposure_ns : 0;
    return thread->carried_exposure_ns == 0 ? exposure_ns : 0;
}

/* A stratum that a thread does not stand for still contains the time for which it was held. */
static void skip_exposure(const struct poll_state *poll, struct tp_traced_thread *thread)
{
    if (thread->carried_exposure_ns >= 0)
        return;
    int64_t remainder_ns = thread->carried_exposure_ns + poll->tracer->scheduler.poll_stratum_ns;
    thread->carried_exposure_ns = remainder_ns < 0 ? remainder_ns : 0;
}

/* This follows the inspection of all threads, since a guard stops some and wakes others. */
static void request_windows(struct tp_tracer *tracer, const struct tp_traced_process *process)
{
    struct tp_traced_thread *thread;
    LIST_FOREACH(thread, &process->threads, in_process)
    {
        if (thread->selected_ns != 0 && tp_signal_guard_is_affordable(tracer, thread)) {
            int error_number = tp_tracee_attach(tracer, thread, TP_TRACE_SAMPLED);
            tracer->statistics.denied_count += error_number == EPERM;
            thread->requested_ns = error_number == 0 ? thread->selected_ns : 0;
        }
        thread->selected_ns = 0;
    }
}

static void poll_thread(struct poll_state *poll, struct tp_traced_process *process, pid_t tid)
{
    struct tp_tracer *tracer = poll->tracer;
    struct tp_traced_thread *thread = tp_process_table_find_thread(tracer->table, tid);
    if (thread && thread->process != process)
        thread = nullptr;
    tp_procfs_visit_children(tid, add_child, tracer->table);
    struct tp_thread_stat stat;
    double fraction = thread ? tp_thread_get_uncovered_fraction(thread, poll->now_ns) : 1;
    if (fraction == 0 || !tp_procfs_read_stat(tid, &stat) || stat.state != 'R' ||
        poll->now_ns < process->excluded_until_ns ||
        !tp_process_check_recordable(tracer, process, &stat)) {
        if (thread)
            skip_exposure(poll, thread);
        return;
    }
    if (!thread)
        thread = tp_process_table_add_thread(tracer->table, process, tid);
    poll->running_count++;
    tracer->statistics.has_uncounted_time = true;
    int64_t exposure_ns = take_exposure(poll, thread);
    thread->share.exposure_ns += exposure_ns;
    thread->selected_ns =
        tp_scheduler_select_thread(&tracer->scheduler, (int64_t)(fraction * (double)exposure_ns));
}

/* Only an attached thread reports its exit. Returns whether one is attached. */
static bool remove_exited_threads(struct tp_traced_process *process)
{
    bool has_attached_thread = false;
    for (struct tp_traced_thread *thread = LIST_FIRST(&process->threads), *next; thread;
         thread = next) {
        next = LIST_NEXT(thread, in_process);
        if (thread->mode != TP_TRACE_DETACHED)
            has_attached_thread = true;
        else if (tgkill(process->pid, thread->tid, 0) != 0 && errno == ESRCH)
            tp_process_table_remove_thread(thread);
    }
    return has_attached_thread;
}

/* Returns false if the process is gone. */
static bool poll_process(struct poll_state *poll, struct tp_traced_process *process)
{
    bool has_thread = false;
    rewinddir(process->task_directory);
    for (pid_t tid; (tid = tp_process_read_next_tid(process)) != 0; has_thread = true)
        poll_thread(poll, process, tid);
    request_windows(poll->tracer, process);
    return remove_exited_threads(process) || has_thread;
}

uint32_t tp_poller_run(struct tp_tracer *tracer, bool includes_orphans)
{
    struct poll_state poll = {.tracer = tracer, .now_ns = tp_clock_get_monotonic_ns()};
    struct tp_process_table *table = tracer->table;
    /* The main thread is the parent of the command and of orphans; shadows belong to this one. */
    if (includes_orphans)
        tp_procfs_visit_children(getpid(), add_child, table);
    for (struct tp_traced_process *process = TAILQ_FIRST(&table->processes), *next; process;
         process = next) {
        bool is_alive = poll_process(&poll, process);
        next = TAILQ_NEXT(process, in_table);
        if (!is_alive)
            tp_process_table_remove_process(table, process);
    }
    return poll.running_count;
}
