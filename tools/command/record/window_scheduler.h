/* Decides when to trace, and with what weight. It makes no system calls: time and costs are inputs.
 *
 * A training run is first counted exactly, until a CPU budget is used up. After that, two stages of
 * stratified sampling choose the windows. Wall time is cut into strata with one poll at a random
 * instant of each, and a thread that the poll finds running stands for the whole stratum. The sum
 * of those exposures is cut into strata again, with one window each. A stratum's length is fixed
 * before its sample is drawn, so the weights stay unbiased while the rates adapt to the costs.
 * docs/internals/recording.md has the derivation. A scheduler belongs to one thread. */
#ifndef TP_TOOLS_COMMAND_RECORD_WINDOW_SCHEDULER_H
#define TP_TOOLS_COMMAND_RECORD_WINDOW_SCHEDULER_H

#include <stdint.h>

/* A rate is the recorder's cost divided by wall time. */
struct tp_scheduler_params {
    int64_t exact_budget_ns; /* the default of --exact-budget */
    /* With fewer recordable instructions per executed block, only half of the budget is spent. */
    uint64_t min_instructions_per_block;
    int64_t window_ns;             /* the nominal native time of a window */
    int64_t concurrent_segment_ns; /* limits an exact segment of a multithreaded process */
    double initial_rate;           /* of a training run; it decays as 1 / (1 + t / decay_ns) */
    int64_t decay_ns;
    double min_rate;
    double idle_poll_rate;   /* the least rate of polls that wait for recordable code to start */
    double poll_fraction;    /* of the rate that goes to polls */
    int64_t idle_timeout_ns; /* without a running recordable thread, the program is idle */
    double overhead_target;  /* the fraction of --overhead that the rates aim at */
    double overhead_limit;   /* the fraction at which polls are postponed */
    int64_t initial_poll_cost_ns, initial_window_cost_ns;
    int64_t startup_cost_ns; /* with --overhead, this is earned before the first window */
};

extern const struct tp_scheduler_params tp_scheduler_params;

enum tp_cost_kind {
    TP_COST_EXACT,
    TP_COST_SUPERVISION,
    TP_COST_POLL,
    TP_COST_WINDOW,
    TP_COST_KIND_COUNT
};

/* Recent values count more; `sum / weight` is the mean. */
struct tp_moving_average {
    double sum, weight;
};

struct tp_scheduler {
    double overhead; /* a fraction; 0 for a training run */
    int64_t exact_budget_ns;
    uint64_t random_state;
    int64_t start_ns, active_ns, last_active_ns;
    int64_t exact_native_ns; /* these three are sums over exact segments */
    uint64_t exact_instruction_count, exact_block_count;
    int64_t cost_ns[TP_COST_KIND_COUNT];
    struct tp_moving_average poll_cost, window_cost, running_thread_count;

    int64_t poll_time_ns;    /* when the next poll is due */
    int64_t poll_stratum_ns; /* the exposure of each thread that it finds running */
    int64_t poll_stratum_end_ns;
    int64_t poll_interval_ns; /* the stratum without the time in which the recorder was busy */

    /* The current stratum of exposure, the position in it, and its sample if that is yet to come.
     */
    double window_stratum_ns, window_position_ns, window_sample_ns;
};

/* `overhead_percent` is 0 for a training run; otherwise `exact_budget_ns` is ignored. */
struct tp_scheduler tp_scheduler_create(double overhead_percent, int64_t exact_budget_ns,
                                        uint64_t seed, int64_t now_ns);

void tp_scheduler_add_cost(struct tp_scheduler *scheduler, enum tp_cost_kind kind, int64_t cost_ns);

/* Adds an exact segment, which has run `block_count` blocks of any code, and `instruction_count`
 * instructions of recordable code. */
void tp_scheduler_add_exact_segment(struct tp_scheduler *scheduler, int64_t native_ns,
                                    uint64_t instruction_count, uint64_t block_count);

/* What is left for TP_COST_EXACT, or for TP_COST_SUPERVISION, which has a budget of the same size
 * for following other processes to their children. It is at least 0. */
int64_t tp_scheduler_get_remaining_budget_ns(const struct tp_scheduler *scheduler,
                                             enum tp_cost_kind kind);

/* What the recorder may still cost at `now_ns` without exceeding --overhead for the time so far. It
 * is at least 0, and INT64_MAX for a training run. */
int64_t tp_scheduler_get_allowance_ns(const struct tp_scheduler *scheduler, int64_t now_ns);

/* Schedules a poll after a period that needed none, because all threads were counted exactly. */
void tp_scheduler_resume_polling(struct tp_scheduler *scheduler, int64_t now_ns);

/* Ends the poll that was due, which found `running_count` recordable threads running, and schedules
 * the next. Add the poll's cost first. */
void tp_scheduler_finish_poll(struct tp_scheduler *scheduler, int64_t now_ns,
                              uint32_t running_count);

/* Offers a running thread that stands for `exposure_ns`. Returns 0, or the time that a window in
 * this thread must represent. The expected result is `exposure_ns`. */
int64_t tp_scheduler_select_thread(struct tp_scheduler *scheduler, int64_t exposure_ns);

#endif
