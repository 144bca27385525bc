#include "tools/command/record/window_scheduler.h"

#include "io/base/hash.h"

#include <math.h>

const struct tp_scheduler_params tp_scheduler_params = {
    /* About 400 million instructions. With 0.6 s, the benchmark's json had twice the count error.
     */
    .exact_budget_ns = 1'500'000'000,
    /* A block has 4 to 6, so below this most of the cost goes to code such as libc. */
    .min_instructions_per_block = 2,
    /* A shadow starts with cold caches: windows of 50 microseconds lose most of their counts. */
    .window_ns = 200'000,
    /* A shadow does not see other threads' writes, so it would drain a shared work queue alone. */
    .concurrent_segment_ns = 200'000,
    /* The integral is 0.5 s * ln(1 + t / 0.05 s): 1.5 s in one second, 3.8 s in 100 s. */
    .initial_rate = 10,
    .decay_ns = 50'000'000,
    /* From 100 s on, windows are spread evenly: about 60 a minute. */
    .min_rate = 0.005,
    .idle_poll_rate = 0.005,
    .poll_fraction = 0.2,
    .idle_timeout_ns = 200'000'000,
    /* The rest is left for what the recorder cannot time, such as evicted cache lines. */
    .overhead_target = 0.6,
    .overhead_limit = 0.75,
    .initial_poll_cost_ns = 100'000,
    .initial_window_cost_ns = 1'000'000,
    /* A first window translates all of its code: 2 ms in a small program, and 30 in duktape. */
    .startup_cost_ns = 10'000'000,
};

static const struct tp_scheduler_params *const params = &tp_scheduler_params;

/* Each value counts 1/32 less than the next. */
static constexpr double AVERAGE_DECAY = 31.0 / 32;

/* A program that is mostly asleep is sampled as if it ran for at least this share of the time. */
static constexpr double MIN_RUNNING_THREAD_COUNT = 0.05;

/* A poll that finds a new binary reads its debug information, which predicts nothing about the
 * next. So it counts as at most this many times the mean. */
static constexpr double MAX_POLL_COST_RATIO = 8;

static void add_to_average(struct tp_moving_average *average, double value)
{
    average->sum = average->sum * AVERAGE_DECAY + value;
    average->weight = average->weight * AVERAGE_DECAY + 1;
}

static double get_mean(const struct tp_moving_average *average)
{
    return average->sum / average->weight;
}

/* Returns a number in [0, 1). */
static double draw_uniform(struct tp_scheduler *scheduler)
{
    scheduler->random_state++;
    return ldexp((double)(tp_hash_add(0, scheduler->random_state) >> 11), -53);
}

static double get_rate(const struct tp_scheduler *scheduler, int64_t elapsed_ns)
{
    if (scheduler->overhead > 0)
        return scheduler->overhead * params->overhead_target;
    double rate = params->initial_rate / (1 + (double)elapsed_ns / (double)params->decay_ns);
    return fmax(rate, params->min_rate);
}

static bool is_active(const struct tp_scheduler *scheduler, int64_t now_ns)
{
    return now_ns - scheduler->last_active_ns < params->idle_timeout_ns;
}

/* The rate decays with active time only, so a program that starts late is still sampled densely. */
static double get_poll_rate(const struct tp_scheduler *scheduler, int64_t now_ns)
{
    double active_rate = get_rate(scheduler, scheduler->active_ns) * params->poll_fraction;
    if (is_active(scheduler, now_ns))
        return active_rate;
    double idle_rate = get_rate(scheduler, now_ns - scheduler->start_ns) * params->poll_fraction;
    return fmin(active_rate, fmax(idle_rate, params->idle_poll_rate));
}

static int64_t get_total_cost_ns(const struct tp_scheduler *scheduler)
{
    int64_t cost_ns = 0;
    for (int kind = 0; kind < TP_COST_KIND_COUNT; kind++)
        cost_ns += scheduler->cost_ns[kind];
    return cost_ns;
}

/* The time at which --overhead covers all costs so far, and the next window's. */
static int64_t get_earliest_poll_time_ns(const struct tp_scheduler *scheduler)
{
    if (scheduler->overhead == 0)
        return scheduler->start_ns;
    int64_t cost_ns = params->startup_cost_ns + get_total_cost_ns(scheduler);
    double limit = scheduler->overhead * params->overhead_limit;
    return scheduler->start_ns + (int64_t)((double)cost_ns / limit);
}

/* Time in which the recorder was busy or over its limit is added to the next stratum. */
static void schedule_poll(struct tp_scheduler *scheduler, int64_t now_ns)
{
    int64_t previous_end_ns = scheduler->poll_stratum_end_ns;
    int64_t earliest_ns = get_earliest_poll_time_ns(scheduler);
    int64_t start_ns = previous_end_ns > now_ns ? previous_end_ns : now_ns;
    start_ns = start_ns > earliest_ns ? start_ns : earliest_ns;
    double length_ns = get_mean(&scheduler->poll_cost) / get_poll_rate(scheduler, now_ns);
    scheduler->poll_interval_ns = (int64_t)length_ns;
    scheduler->poll_time_ns = start_ns + (int64_t)(length_ns * draw_uniform(scheduler));
    scheduler->poll_stratum_end_ns = start_ns + (int64_t)length_ns;
    scheduler->poll_stratum_ns = scheduler->poll_stratum_end_ns - previous_end_ns;
}

static void start_window_stratum(struct tp_scheduler *scheduler)
{
    double rate = get_rate(scheduler, scheduler->active_ns) * (1 - params->poll_fraction);
    double thread_count =
        fmax(get_mean(&scheduler->running_thread_count), MIN_RUNNING_THREAD_COUNT);
    scheduler->window_stratum_ns =
        fmax(get_mean(&scheduler->window_cost) * thread_count / rate, (double)params->window_ns);
    scheduler->window_position_ns = 0;
    scheduler->window_sample_ns = scheduler->window_stratum_ns * draw_uniform(scheduler);
}

struct tp_scheduler tp_scheduler_create(double overhead_percent, int64_t exact_budget_ns,
                                        uint64_t seed, int64_t now_ns)
{
    struct tp_scheduler scheduler = {.overhead = overhead_percent / 100,
                                     .exact_budget_ns = overhead_percent > 0 ? 0 : exact_budget_ns,
                                     .random_state = tp_hash_add(0, seed),
                                     .start_ns = now_ns,
                                     .last_active_ns = now_ns,
                                     .poll_cost = {(double)params->initial_poll_cost_ns, 1},
                                     .window_cost = {(double)params->initial_window_cost_ns, 1},
                                     .running_thread_count = {1, 1}};
    start_window_stratum(&scheduler);
    tp_scheduler_resume_polling(&scheduler, now_ns);
    return scheduler;
}

void tp_scheduler_add_cost(struct tp_scheduler *scheduler, enum tp_cost_kind kind, int64_t cost_ns)
{
    scheduler->cost_ns[kind] += cost_ns;
    if (kind == TP_COST_POLL)
        add_to_average(
            &scheduler->poll_cost,
            fmin((double)cost_ns, MAX_POLL_COST_RATIO * get_mean(&scheduler->poll_cost)));
    if (kind == TP_COST_WINDOW) /* one window has several costs; its selection adds the weight */
        scheduler->window_cost.sum += (double)cost_ns;
}

/* The rate decays with the age of the run, of which exact segments are a part. */
void tp_scheduler_add_exact_segment(struct tp_scheduler *scheduler, int64_t native_ns,
                                    uint64_t instruction_count, uint64_t block_count)
{
    scheduler->active_ns += native_ns;
    scheduler->exact_native_ns += native_ns;
    scheduler->exact_instruction_count += instruction_count;
    scheduler->exact_block_count += block_count;
}

static bool has_exact_budget(const struct tp_scheduler *scheduler)
{
    bool is_mostly_recordable = scheduler->exact_instruction_count >=
                                params->min_instructions_per_block * scheduler->exact_block_count;
    return scheduler->cost_ns[TP_COST_EXACT] <
           scheduler->exact_budget_ns / (is_mostly_recordable ? 1 : 2);
}

int64_t tp_scheduler_get_remaining_budget_ns(const struct tp_scheduler *scheduler,
                                             enum tp_cost_kind kind)
{
    if (!has_exact_budget(scheduler))
        return 0;
    int64_t budget_ns = scheduler->exact_budget_ns;
    return budget_ns > scheduler->cost_ns[kind] ? budget_ns - scheduler->cost_ns[kind] : 0;
}

int64_t tp_scheduler_get_allowance_ns(const struct tp_scheduler *scheduler, int64_t now_ns)
{
    if (scheduler->overhead == 0)
        return INT64_MAX;
    double earned_ns = scheduler->overhead * (double)(now_ns - scheduler->start_ns);
    return (int64_t)fmax(earned_ns - (double)get_total_cost_ns(scheduler), 0);
}

void tp_scheduler_resume_polling(struct tp_scheduler *scheduler, int64_t now_ns)
{
    /* The initial wait of --overhead stays unsampled, or one window would stand for all of it. */
    int64_t earliest_ns = get_earliest_poll_time_ns(scheduler);
    scheduler->poll_stratum_end_ns = earliest_ns > now_ns ? earliest_ns : now_ns;
    schedule_poll(scheduler, now_ns);
}

void tp_scheduler_finish_poll(struct tp_scheduler *scheduler, int64_t now_ns,
                              uint32_t running_count)
{
    if (running_count > 0)
        scheduler->last_active_ns = now_ns;
    if (is_active(scheduler, now_ns)) {
        scheduler->active_ns += scheduler->poll_interval_ns;
        add_to_average(&scheduler->running_thread_count, running_count);
    }
    schedule_poll(scheduler, now_ns);
}

int64_t tp_scheduler_select_thread(struct tp_scheduler *scheduler, int64_t exposure_ns)
{
    double represented_ns = 0, remaining_ns = (double)exposure_ns;
    for (;;) {
        scheduler->window_position_ns += remaining_ns;
        if (scheduler->window_position_ns > scheduler->window_sample_ns) {
            represented_ns += scheduler->window_stratum_ns;
            scheduler->window_sample_ns = INFINITY;
        }
        remaining_ns = scheduler->window_position_ns - scheduler->window_stratum_ns;
        if (remaining_ns < 0)
            break;
        start_window_stratum(scheduler);
    }
    if (represented_ns > 0)
        add_to_average(&scheduler->window_cost, 0);
    return (int64_t)represented_ns;
}
