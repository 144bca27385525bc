#include "tools/command/record/segment_runner.h"

#include "io/base/clock.h"
#include "io/base/count.h"

#include <math.h>
#include <sys/syscall.h>

/* Entering and leaving the kernel takes about this much user time, so a window in a loop of system
 * calls ends too. */
static constexpr int64_t MIN_SEGMENT_NS = 300;

/* The run time of a running thread is up to one timer tick old, so it cannot delimit less. */
static constexpr int64_t MIN_RUN_TIME_COVERAGE_NS = 10'000'000;

/* On a loaded machine, the estimate of a long segment's time can be over three times too high. So
 * that time is still sampled at this fraction of the rate, or the code after it could go unseen. */
static constexpr double ESTIMATED_COVERAGE_FRACTION = 0.125;

/* A segment calibrates if its stops and page faults take less than a tenth of its time. */
static constexpr int64_t MIN_CALIBRATION_NS = 500'000;
static constexpr int64_t PAGE_FAULT_NS = 1500;

/* The share of a processor that a thread gets is averaged over about this much runnable time. */
static constexpr double SHARE_HORIZON_NS = 50'000'000;

/* Until it has been measured, exact counting is assumed to cost 10 times the native time. */
static constexpr double PRIOR_NATIVE_NS = 5'000'000;
static constexpr double PRIOR_COST_NS = 10 * PRIOR_NATIVE_NS;

static bool has_recordable_code(const struct tp_tracer *tracer,
                                const struct tp_traced_process *process)
{
    return process->pid != tracer->launcher_pid && tp_shadow_has_recordable_code(process->shadow);
}

bool tp_process_check_recordable(struct tp_tracer *tracer, struct tp_traced_process *process,
                                 const struct tp_thread_stat *stat)
{
    const struct tp_thread_stat *last = &process->last_stat;
    if (last->image_id != 0 && last->image_id != stat->image_id)
        tp_process_table_reset_image(tracer->table, process);
    else if (last->virtual_size_bytes != stat->virtual_size_bytes &&
             !has_recordable_code(tracer, process))
        tp_shadow_invalidate_mappings(process->shadow);
    process->last_stat = *stat;
    process->is_multithreaded |= stat->thread_count > 1;
    return has_recordable_code(tracer, process);
}

enum tp_cost_kind tp_thread_get_cost_kind(const struct tp_tracer *tracer,
                                          const struct tp_traced_thread *thread)
{
    if (thread->mode != TP_TRACE_EXACT || thread->requested_ns != 0)
        return TP_COST_WINDOW;
    return has_recordable_code(tracer, thread->process) ? TP_COST_EXACT : TP_COST_SUPERVISION;
}

static int64_t get_allowance_ns(const struct tp_tracer *tracer)
{
    return tp_scheduler_get_allowance_ns(&tracer->scheduler, tp_clock_get_monotonic_ns());
}

bool tp_thread_should_count(const struct tp_tracer *tracer, const struct tp_traced_thread *thread)
{
    if (tracer->is_finishing)
        return false;
    if (thread->mode != TP_TRACE_EXACT)
        return thread->window.limit_ns > 0 && get_allowance_ns(tracer) > 0;
    return tp_scheduler_get_remaining_budget_ns(&tracer->scheduler,
                                                tp_thread_get_cost_kind(tracer, thread)) > 0;
}

static struct tp_segment_result
run_shadow(struct tp_tracer *tracer, const struct tp_traced_thread *thread, struct tp_window window)
{
    struct tp_segment_result result = tp_shadow_run_segment(
        thread->process->shadow,
        (struct tp_segment_request){thread->tid, window.weight, (uint64_t)window.limit_ns,
                                    (uint64_t)get_allowance_ns(tracer)});
    tracer->shadow_cpu_ns += (int64_t)result.cost_ns;
    tracer->statistics.lost_segment_count += result.end == TP_SEGMENT_LOST;
    return result;
}

static void start_calibration(struct tp_traced_thread *thread, int64_t estimated_ns,
                              bool is_partial)
{
    struct tp_thread_stat stat;
    if (estimated_ns >= MIN_CALIBRATION_NS && tp_procfs_read_stat(thread->tid, &stat))
        thread->calibration =
            (struct tp_calibration){estimated_ns, tp_procfs_read_times(thread->tid).run_ns,
                                    stat.page_fault_count, is_partial};
}

/* What a call adds to tp_procfs_read_transfer_count(). */
static unsigned get_transfer_count(uint64_t number)
{
    switch (number) {
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
        return 1;
    case SYS_sendfile:
    case SYS_copy_file_range:
        return 2;
    default:
        return 0;
    }
}

void tp_thread_complete_segment(struct tp_traced_thread *thread)
{
    if (thread->window.limit_ns > 0)
        tp_call_calibration_add_call(&thread->process->call_calibration, &thread->call_sample,
                                     get_transfer_count(thread->call.number));
    thread->window.limit_ns -= thread->window.segment_ns;
    thread->window.segment_ns = 0;
    struct tp_calibration calibration = thread->calibration;
    struct tp_thread_stat stat;
    thread->calibration.estimated_ns = 0;
    thread->coverage = (struct tp_coverage){TP_COVERAGE_NONE};
    if (calibration.estimated_ns == 0 || !tp_procfs_read_stat(thread->tid, &stat))
        return;
    int64_t run_ns = tp_procfs_read_times(thread->tid).run_ns - calibration.start_run_ns;
    int64_t fault_ns =
        (int64_t)(stat.page_fault_count - calibration.start_page_fault_count) * PAGE_FAULT_NS;
    if (fault_ns < run_ns / 10 && (!calibration.is_partial || run_ns < calibration.estimated_ns))
        tp_shadow_calibrate(thread->process->shadow, (uint64_t)calibration.estimated_ns,
                            (uint64_t)(run_ns - fault_ns));
}

static int64_t get_exact_limit_ns(const struct tp_tracer *tracer,
                                  const struct tp_traced_thread *thread)
{
    struct tp_thread_stat stat;
    if (thread->process->is_multithreaded && tp_procfs_read_stat(thread->tid, &stat) &&
        stat.thread_count > 1)
        return tp_scheduler_params.concurrent_segment_ns;
    const struct tp_scheduler *scheduler = &tracer->scheduler;
    double slowdown = ((double)scheduler->cost_ns[TP_COST_EXACT] + PRIOR_COST_NS) /
                      ((double)scheduler->exact_native_ns + PRIOR_NATIVE_NS);
    return (int64_t)((double)tp_scheduler_get_remaining_budget_ns(scheduler, TP_COST_EXACT) /
                     fmin(slowdown, PRIOR_COST_NS / PRIOR_NATIVE_NS));
}

/* After a segment that ends before a system call, windows sample the time up to that call. */
static void run_exact_segment(struct tp_tracer *tracer, struct tp_traced_thread *thread)
{
    struct tp_segment_result result =
        run_shadow(tracer, thread,
                   (struct tp_window){.weight = 1, .limit_ns = get_exact_limit_ns(tracer, thread)});
    tracer->statistics.exact_instruction_count += (double)result.instruction_count;
    int64_t native_ns = (int64_t)result.native_ns;
    tp_scheduler_add_exact_segment(&tracer->scheduler, native_ns, result.instruction_count,
                                   result.block_count);
    thread->share.has_exact_segment = true;
    start_calibration(thread, native_ns, result.end != TP_SEGMENT_SYSTEM_CALL);
    if (result.end == TP_SEGMENT_SYSTEM_CALL)
        return;
    thread->coverage = (struct tp_coverage){.kind = TP_COVERAGE_UNTIL_TIME};
    if (native_ns >= MIN_RUN_TIME_COVERAGE_NS)
        thread->coverage.end_run_ns = tp_procfs_read_times(thread->tid).run_ns + native_ns;
    else
        thread->coverage.end_wall_ns = tp_clock_get_monotonic_ns() + native_ns;
    tracer->needs_polls = true;
}

/* Returns whether the segment ran recordable code. Windows are independent and may overlap, so they
 * cover nothing. */
static bool run_window_segment(struct tp_tracer *tracer, struct tp_traced_thread *thread)
{
    struct tp_window *window = &thread->window;
    struct tp_segment_result result = run_shadow(tracer, thread, *window);
    double added_count = window->weight * (double)result.instruction_count;
    tracer->statistics.sampled_instruction_count += added_count;
    tracer->statistics.instruction_variance +=
        added_count * (2 * window->instruction_count + added_count) / 4;
    window->instruction_count += added_count;
    window->segment_ns = TP_MAX((int64_t)result.native_ns, MIN_SEGMENT_NS);
    if (result.end != TP_SEGMENT_SYSTEM_CALL || thread->mode == TP_TRACE_EXACT)
        window->limit_ns = 0;
    return result.instruction_count > 0;
}

void tp_thread_run_segment(struct tp_tracer *tracer, struct tp_traced_thread *thread)
{
    thread->coverage.kind = TP_COVERAGE_UNTIL_CALL;
    if (!has_recordable_code(tracer, thread->process))
        thread->window.limit_ns = 0;
    else if (thread->mode == TP_TRACE_EXACT)
        run_exact_segment(tracer, thread);
    else if (thread->window.limit_ns > 0)
        run_window_segment(tracer, thread);
}

static uint64_t read_status_count(pid_t tid, const char *key)
{
    return tp_procfs_read_field(tid, "status", key, 10);
}

/* Returns the time since `last` for which polls would have found the thread runnable. A wait after
 * a sleep or after fork() is inside a system call, where windows are dropped, so it does not count.
 */
static double get_runnable_ns(const struct tp_processor_share *last,
                              const struct tp_processor_share *current)
{
    double sleep_count =
        fmax((double)current->voluntary_switch_count - (double)last->voluntary_switch_count, 0) +
        (last->times.run_ns == 0);
    if (sleep_count == 0 && !last->has_exact_segment)
        return (double)last->exposure_ns; /* this includes the errors of late polls */
    double wait_count = fmax((double)current->switch_count - (double)last->switch_count, 1);
    return fmax((double)(current->times.run_ns - last->times.run_ns), 0) +
           fmax((double)(current->times.wait_ns - last->times.wait_ns), 0) *
               fmax(1 - sleep_count / wait_count, 0);
}

/* A poll cannot tell a running thread from one that waits for a processor, so exposure is runnable
 * time. Returns the fraction of it in which the thread has recently run. */
static double update_processor_share(struct tp_traced_thread *thread)
{
    const struct tp_processor_share last = thread->share;
    struct tp_processor_share *share = &thread->share;
    *share = (struct tp_processor_share){
        .times = tp_procfs_read_times(thread->tid),
        .transfer_count = tp_procfs_read_transfer_count(thread->tid),
        .voluntary_switch_count = read_status_count(thread->tid, "voluntary_ctxt_switches:")};
    share->switch_count = share->voluntary_switch_count +
                          read_status_count(thread->tid, "nonvoluntary_ctxt_switches:");
    double run_ns = fmax((double)(share->times.run_ns - last.times.run_ns), 0);
    double wait_ns = fmax((double)(share->times.wait_ns - last.times.wait_ns), 0);
    double decay = exp(-(run_ns + wait_ns) / SHARE_HORIZON_NS);
    share->recent_run_ns = last.recent_run_ns * decay + run_ns;
    share->recent_runnable_ns = last.recent_runnable_ns * decay + get_runnable_ns(&last, share);
    /* A kernel without schedstat reports no run time. */
    return share->recent_run_ns > 0 && share->recent_runnable_ns > 0
               ? share->recent_run_ns / share->recent_runnable_ns
               : 1;
}

/* The calls that exact segments have covered are no part of what the windows estimate. */
static double compute_weight(struct tp_traced_thread *thread, int64_t represented_ns)
{
    const struct tp_processor_share last = thread->share, *current = &thread->share;
    double weight = (double)represented_ns * update_processor_share(thread) /
                    (double)tp_scheduler_params.window_ns;
    bool is_sampled = last.times.run_ns != 0 && !last.has_exact_segment;
    return tp_call_calibration_start_window(
        &thread->process->call_calibration, &thread->call_sample, weight,
        is_sampled ? tp_count_subtract(current->transfer_count, last.transfer_count) : 0,
        current->times.run_ns - last.times.run_ns);
}

void tp_thread_start_window(struct tp_tracer *tracer, struct tp_traced_thread *thread,
                            int64_t represented_ns)
{
    struct tp_thread_stat stat;
    tp_shadow_invalidate_mappings(thread->process->shadow);
    if (!tp_procfs_read_stat(thread->tid, &stat) ||
        !tp_process_check_recordable(tracer, thread->process, &stat))
        return;
    thread->window = (struct tp_window){.weight = compute_weight(thread, represented_ns),
                                        .limit_ns = tp_scheduler_params.window_ns};
    tracer->statistics.window_count += run_window_segment(tracer, thread);
}

double tp_thread_get_uncovered_fraction(const struct tp_traced_thread *thread, int64_t now_ns)
{
    const struct tp_coverage *coverage = &thread->coverage;
    if (coverage->kind == TP_COVERAGE_UNTIL_TIME ? now_ns < coverage->end_wall_ns
                                                 : thread->mode == TP_TRACE_EXACT)
        return 0;
    return coverage->end_run_ns != 0 &&
                   tp_procfs_read_times(thread->tid).run_ns < coverage->end_run_ns
               ? ESTIMATED_COVERAGE_FRACTION
               : 1;
}
