#include "tools/command/record/supervisor.h"

#include "io/base/clock.h"
#include "tools/command/launcher/debug_log.h"
#include "tools/command/record/poller.h"
#include "tools/command/record/ptrace_access.h"
#include "tools/command/record/tracee.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static constexpr int64_t SECOND_NS = 1'000'000'000;

/* What a stop costs its thread besides the time for which the tracer is busy: two wake-ups of an
 * idle virtual processor. */
static constexpr int64_t STOP_LATENCY_NS = 50'000;

/* How long the end of a recording waits for restarted calls to complete. */
static constexpr int64_t FINISH_TIMEOUT_NS = SECOND_NS;
static constexpr int64_t FINISH_POLL_NS = 1'000'000;

static constexpr int64_t FIRST_PROGRESS_NS = 2 * SECOND_NS;
static constexpr int64_t MAX_PROGRESS_INTERVAL_NS = 60 * SECOND_NS;

struct supervisor {
    struct tp_arena *arena;
    struct tp_supervision *supervision;
    struct tp_tracer tracer;
    sigset_t signals;
    bool is_polling, is_interrupted, has_released_command;
    bool has_window_backlog; /* the last event was a window's, so more of those may be pending */
    int64_t start_ns, progress_ns;
    int64_t charged_cpu_ns, charged_wall_ns; /* the clocks at the last charge or wake-up */
    enum tp_status status;
    struct tp_error *err;
};

static int64_t get_min_time(int64_t a_ns, int64_t b_ns)
{
    return a_ns < b_ns ? a_ns : b_ns;
}

static int64_t get_cpu_ns(const struct supervisor *supervisor)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * SECOND_NS + time.tv_nsec + supervisor->tracer.shadow_cpu_ns;
}

/* A training run's budget is CPU time. --overhead limits the delay of the program, which is longer
 * if the recorder has to wait for a processor. A poll holds no thread, but may displace one. */
static void charge_cost(struct supervisor *supervisor, enum tp_cost_kind kind)
{
    int64_t cpu_ns = get_cpu_ns(supervisor), wall_ns = tp_clock_get_monotonic_ns();
    int64_t cost_ns = cpu_ns - supervisor->charged_cpu_ns;
    int64_t delay_ns = wall_ns - supervisor->charged_wall_ns;
    supervisor->tracer.statistics.cost_ns += cost_ns;
    if (supervisor->supervision->overhead_percent > 0 && kind != TP_COST_POLL)
        cost_ns = (delay_ns > cost_ns ? delay_ns : cost_ns) + STOP_LATENCY_NS;
    tp_scheduler_add_cost(&supervisor->tracer.scheduler, kind, cost_ns);
    supervisor->has_window_backlog = kind == TP_COST_WINDOW;
    supervisor->charged_cpu_ns = cpu_ns;
    supervisor->charged_wall_ns = wall_ns;
}

/* Returns false if no event was pending. */
static bool handle_next_event(struct supervisor *supervisor)
{
    siginfo_t event = {};
    supervisor->has_window_backlog = false;
    if (waitid(P_ALL, 0, &event, WEXITED | WSTOPPED | WCONTINUED | WNOHANG) != 0 || !event.si_pid)
        return false;
    if (event.si_code == CLD_TRAPPED)
        charge_cost(supervisor,
                    tp_tracee_handle_stop(&supervisor->tracer, event.si_pid, event.si_status));
    else if (event.si_code != CLD_STOPPED && event.si_code != CLD_CONTINUED)
        tp_tracee_handle_exit(&supervisor->tracer, event.si_pid);
    if (supervisor->supervision->command)
        tp_command_process_update(supervisor->supervision->command, &event);
    return true;
}

/* For how long the tracer has waited for a processor so far. Only --overhead is charged for it. */
static int64_t read_wait_ns(const struct supervisor *supervisor)
{
    return supervisor->supervision->overhead_percent > 0 ? tp_procfs_read_times(gettid()).wait_ns
                                                         : 0;
}

/* A thread is held from its stop, which wakes the tracer, and not only once the tracer runs. */
static void wait_for_signal(struct supervisor *supervisor, int64_t end_ns)
{
    int64_t timeout_ns = end_ns - get_min_time(end_ns, tp_clock_get_monotonic_ns());
    int64_t previous_wait_ns = timeout_ns > 0 ? read_wait_ns(supervisor) : 0;
    siginfo_t signal;
    int signal_number =
        sigtimedwait(&supervisor->signals, &signal,
                     &(struct timespec){timeout_ns / SECOND_NS, timeout_ns % SECOND_NS});
    if (timeout_ns > 0)
        supervisor->charged_wall_ns = tp_clock_get_monotonic_ns();
    if (timeout_ns > 0 && signal_number == SIGCHLD)
        supervisor->charged_wall_ns -= read_wait_ns(supervisor) - previous_wait_ns;
    if (signal_number > 0 && supervisor->supervision->command)
        tp_command_process_relay_signal(supervisor->supervision->command, &signal);
    else if (signal_number == SIGHUP || signal_number == SIGINT || signal_number == SIGTERM)
        supervisor->is_interrupted = true;
}

/* Handles one event, or waits for one until `end_ns`. */
static void run_iteration(struct supervisor *supervisor, int64_t end_ns)
{
    struct tp_tracer *tracer = &supervisor->tracer;
    int64_t now_ns = tp_clock_get_monotonic_ns();
    if (now_ns >= tracer->deadline_ns)
        tp_tracee_expire_deadlines(tracer, now_ns);
    /* Signals are read between events too, or a busy program would keep them waiting. */
    wait_for_signal(supervisor,
                    handle_next_event(supervisor) ? 0 : get_min_time(end_ns, tracer->deadline_ns));
}

/* Returns the time of the next poll. There are none until some thread runs uncounted. Stopped
 * threads go first, or frequent polls of many threads would keep them waiting. */
static int64_t poll_if_due(struct supervisor *supervisor)
{
    struct tp_tracer *tracer = &supervisor->tracer;
    if (!tracer->needs_polls)
        return INT64_MAX;
    if (!supervisor->is_polling)
        tp_scheduler_resume_polling(&tracer->scheduler, tp_clock_get_monotonic_ns());
    supervisor->is_polling = true;
    if (!supervisor->has_window_backlog &&
        tp_clock_get_monotonic_ns() >= tracer->scheduler.poll_time_ns) {
        uint32_t running_count = tp_poller_run(tracer, supervisor->supervision->command);
        charge_cost(supervisor, TP_COST_POLL);
        tp_scheduler_finish_poll(&tracer->scheduler, supervisor->charged_wall_ns, running_count);
    }
    return tracer->scheduler.poll_time_ns;
}

/* Returns the time of the next report. */
static int64_t report_progress_if_due(struct supervisor *supervisor)
{
    if (!supervisor->supervision->report_progress)
        return INT64_MAX;
    int64_t elapsed_ns = tp_clock_get_monotonic_ns() - supervisor->start_ns;
    if (elapsed_ns >= supervisor->progress_ns) {
        supervisor->supervision->report_progress(&supervisor->tracer.statistics, elapsed_ns);
        supervisor->progress_ns = elapsed_ns + get_min_time(elapsed_ns, MAX_PROGRESS_INTERVAL_NS);
    }
    return supervisor->start_ns + supervisor->progress_ns;
}

static void run_event_loop(struct supervisor *supervisor)
{
    const struct tp_command_process *command = supervisor->supervision->command;
    int64_t end_ns = supervisor->tracer.end_ns - FINISH_TIMEOUT_NS;
    while (command ? !command->has_exited
                   : !supervisor->is_interrupted && tp_clock_get_monotonic_ns() < end_ns &&
                         !TAILQ_EMPTY(&supervisor->tracer.table->processes)) {
        int64_t next_ns = get_min_time(poll_if_due(supervisor), report_progress_if_due(supervisor));
        run_iteration(supervisor, get_min_time(next_ns, end_ns));
    }
}

/* A thread that is asleep in its own call can stay attached until the tracer's thread ends. One
 * that is awake may be about to return EINTR. */
static bool must_detach(const struct tp_traced_thread *thread)
{
    struct tp_thread_stat stat;
    if (thread->mode == TP_TRACE_DETACHED || !tp_procfs_read_stat(thread->tid, &stat) ||
        stat.state == 'Z')
        return false;
    return !thread->is_in_call || tp_call_restart_needs_tracer(&thread->restart) ||
           stat.state == 'R' || stat.state == 't';
}

/* Returns whether the process has a thread that must be detached. */
static bool interrupt_running_threads(const struct tp_traced_process *process)
{
    bool has_such_thread = false;
    const struct tp_traced_thread *thread;
    LIST_FOREACH(thread, &process->threads, in_process)
    {
        if (!must_detach(thread))
            continue;
        has_such_thread = true;
        if (!thread->is_in_call && !thread->restart.is_pending)
            tp_ptrace_interrupt(thread->tid);
    }
    return has_such_thread;
}

/* Leaves the processes that outlive the recording in a state that needs no tracer. */
static void detach_survivors(struct supervisor *supervisor)
{
    struct tp_tracer *tracer = &supervisor->tracer;
    struct tp_traced_process *process;
    tracer->is_finishing = true;
    int64_t end_ns = tp_clock_get_monotonic_ns() + FINISH_TIMEOUT_NS;
    for (bool is_waiting = true; is_waiting && tp_clock_get_monotonic_ns() < end_ns;) {
        while (tp_clock_get_monotonic_ns() < end_ns && handle_next_event(supervisor))
            continue;
        is_waiting = false;
        TAILQ_FOREACH(process, &tracer->table->processes, in_table)
        is_waiting |= interrupt_running_threads(process);
        if (is_waiting)
            run_iteration(supervisor, tp_clock_get_monotonic_ns() + FINISH_POLL_NS);
    }
    TAILQ_FOREACH(process, &tracer->table->processes, in_table)
    if (interrupt_running_threads(process))
        tp_tracee_detach_process(process);
}

static enum tp_status attach_command(struct tp_tracer *tracer, struct tp_traced_process *process,
                                     struct tp_error *err)
{
    int error_number = tp_tracee_attach(
        tracer, tp_process_table_add_thread(tracer->table, process, process->pid), TP_TRACE_EXACT);
    if (error_number != 0)
        return tp_ptrace_fail_attach(process->pid, error_number, err);
    tracer->launcher_pid = process->pid;
    tracer->needs_polls = false;
    return TP_OK;
}

static enum tp_status start_command(struct supervisor *supervisor,
                                    struct tp_traced_process *process, struct tp_error *err)
{
    enum tp_status status = supervisor->tracer.scheduler.exact_budget_ns > 0
                                ? attach_command(&supervisor->tracer, process, err)
                                : tp_ptrace_check_access(process->pid, err);
    if (status)
        return status;
    tp_command_process_release(supervisor->supervision->command);
    supervisor->has_released_command = true;
    return TP_OK;
}

static enum tp_status start_tracer(struct supervisor *supervisor, struct tp_arena *arena,
                                   struct tp_error *err)
{
    const struct tp_supervision *supervision = supervisor->supervision;
    struct tp_tracer *tracer = &supervisor->tracer;
    struct tp_shadow_engine *engine;
    enum tp_status status = tp_shadow_engine_new(arena, nullptr, supervision->objects,
                                                 supervision->counts, &engine, err);
    if (status)
        return status;
    supervisor->charged_cpu_ns = get_cpu_ns(supervisor);
    supervisor->start_ns = supervisor->charged_wall_ns = tp_clock_get_monotonic_ns();
    *tracer = (struct tp_tracer){
        .table = tp_process_table_new(arena, engine),
        .scheduler =
            tp_scheduler_create(supervision->overhead_percent, supervision->exact_budget_ns,
                                (uint64_t)supervisor->start_ns, supervisor->start_ns),
        .needs_polls = true,
        .deadline_ns = INT64_MAX,
        .end_ns = supervision->command
                      ? INT64_MAX
                      : supervisor->start_ns + supervision->duration_ns + FINISH_TIMEOUT_NS};
    pid_t pid = supervision->command ? supervision->command->pid : supervision->pid;
    struct tp_traced_process *process = tp_process_table_add_process(tracer->table, pid);
    if (!process)
        return tp_fail(err, TP_NOT_FOUND, "cannot open /proc/%d; check that /proc is mounted", pid);
    return supervision->command ? start_command(supervisor, process, err) : TP_OK;
}

static enum tp_status supervise(void *context, struct tp_error *err)
{
    struct supervisor *supervisor = context;
    enum tp_status status = start_tracer(supervisor, supervisor->arena, err);
    if (status)
        return status;
    run_event_loop(supervisor);
    detach_survivors(supervisor);
    return TP_OK;
}

/* This follows the end of the tracer's thread, so that no thread stays attached meanwhile. */
static void collect_counts(struct supervisor *supervisor)
{
    tp_process_table_clear(supervisor->tracer.table);
    const int64_t *cost_ns = supervisor->tracer.scheduler.cost_ns;
    tp_debug_log("record: costs in ms: exact %.1f, supervision %.1f, polls %.1f, windows %.1f",
                 (double)cost_ns[TP_COST_EXACT] / 1e6, (double)cost_ns[TP_COST_SUPERVISION] / 1e6,
                 (double)cost_ns[TP_COST_POLL] / 1e6, (double)cost_ns[TP_COST_WINDOW] / 1e6);
}

static void *run_tracer_thread(void *context)
{
    struct supervisor *supervisor = context;
    prctl(PR_SET_TIMERSLACK, 1); /* with slack, polls would coincide with the program's timers */
    supervisor->status = tp_arena_guard(supervisor->arena, supervise, supervisor, supervisor->err);
    return nullptr;
}

/* The table holds a descriptor for each process. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

enum tp_status tp_supervisor_run(struct tp_arena *arena, struct tp_supervision *supervision,
                                 struct tp_error *err)
{
    struct supervisor supervisor = {.arena = tp_arena_new_child(arena),
                                    .supervision = supervision,
                                    .signals = tp_signals_block_asynchronous(nullptr),
                                    .progress_ns = FIRST_PROGRESS_NS,
                                    .err = err};
    raise_descriptor_limit();
    pthread_t thread;
    int error_number = pthread_create(&thread, nullptr, run_tracer_thread, &supervisor);
    if (error_number != 0)
        return tp_fail(err, TP_IO, "cannot create a thread: %s; check the limit on processes",
                       strerror(error_number));
    pthread_join(thread, nullptr);
    if (supervisor.has_released_command)
        tp_command_process_wait(supervision->command);
    if (!supervisor.status)
        collect_counts(&supervisor);
    tp_arena_free(supervisor.arena);
    supervision->statistics = supervisor.tracer.statistics;
    return supervisor.status;
}
