/* Runs the scheduler against simulated programs. Over many seeds, the time that windows represent
 * must equal the time that each phase really ran, whatever its windows cost. */
#include "tools/command/record/window_scheduler.h"
#include "tests/support/unit.h"

#include <math.h>

static constexpr int64_t MS = 1'000'000;
static constexpr int64_t SECOND = 1000 * MS;

enum {
    MAX_PHASE_COUNT = 4
};

struct phase {
    int64_t duration_ns;
    uint32_t thread_count; /* that run during it */
    int64_t window_cost_ns;
};

/* The phases repeat `cycle_count` times. */
struct program {
    struct phase phases[MAX_PHASE_COUNT];
    int64_t cycle_count;
    double overhead_percent;
};

struct outcome {
    double represented_ns[MAX_PHASE_COUNT];
    int64_t cost_ns;
    uint32_t window_count, last_tenth_window_count;
};

static int64_t get_cycle_ns(const struct program *program)
{
    int64_t cycle_ns = 0;
    for (int i = 0; i < MAX_PHASE_COUNT; i++)
        cycle_ns += program->phases[i].duration_ns;
    return cycle_ns;
}

static int find_phase(const struct program *program, int64_t time_ns)
{
    int index = 0;
    for (time_ns %= get_cycle_ns(program); time_ns >= program->phases[index].duration_ns; index++)
        time_ns -= program->phases[index].duration_ns;
    return index;
}

/* The clock is the program's own, so it stands still while a window holds a thread. */
static struct outcome simulate_run(const struct program *program, uint64_t seed)
{
    constexpr int64_t poll_cost_ns = 60'000;
    struct tp_scheduler scheduler = tp_scheduler_create(program->overhead_percent, 0, seed, 0);
    struct outcome outcome = {};
    int64_t end_ns = get_cycle_ns(program) * program->cycle_count;
    for (int64_t now_ns; (now_ns = scheduler.poll_time_ns) < end_ns;) {
        int index = find_phase(program, now_ns);
        const struct phase *phase = &program->phases[index];
        for (uint32_t thread = 0; thread < phase->thread_count; thread++) {
            int64_t represented_ns =
                tp_scheduler_select_thread(&scheduler, scheduler.poll_stratum_ns);
            if (represented_ns == 0)
                continue;
            outcome.represented_ns[index] += (double)represented_ns;
            outcome.window_count++;
            outcome.last_tenth_window_count += now_ns > end_ns / 10 * 9;
            outcome.cost_ns += phase->window_cost_ns;
            tp_scheduler_add_cost(&scheduler, TP_COST_WINDOW, phase->window_cost_ns);
        }
        outcome.cost_ns += poll_cost_ns;
        tp_scheduler_add_cost(&scheduler, TP_COST_POLL, poll_cost_ns);
        tp_scheduler_finish_poll(&scheduler, now_ns, phase->thread_count);
    }
    return outcome;
}

static void assert_unbiased(const struct program *program, uint32_t seed_count, double tolerance)
{
    double sums_ns[MAX_PHASE_COUNT] = {};
    for (uint32_t seed = 0; seed < seed_count; seed++) {
        struct outcome outcome = simulate_run(program, seed);
        for (int i = 0; i < MAX_PHASE_COUNT; i++)
            sums_ns[i] += outcome.represented_ns[i];
    }
    for (int i = 0; i < MAX_PHASE_COUNT; i++) {
        const struct phase *phase = &program->phases[i];
        double expected_ns =
            (double)(phase->duration_ns * phase->thread_count * program->cycle_count);
        assert_in_range(sums_ns[i] / seed_count, expected_ns * (1 - tolerance),
                        expected_ns * (1 + tolerance));
    }
}

static void early_and_late_phases_get_their_own_time(struct tp_arena *)
{
    struct program program = {{{100 * MS, 1, MS}, {8 * SECOND, 1, MS}, {300 * MS, 1, MS}}, 1, 0};
    assert_unbiased(&program, 100, 0.02);
}

static void expensive_windows_do_not_bias_a_phase(struct tp_arena *)
{
    struct program program = {{{200 * MS, 1, MS / 10}, {200 * MS, 1, 5 * MS}}, 20, 0};
    assert_unbiased(&program, 100, 0.02);
}

static void parallel_phases_count_every_thread(struct tp_arena *)
{
    struct program program = {{{300 * MS, 1, MS}, {100 * MS, 64, MS}, {500 * MS, 0, 0}}, 10, 0};
    assert_unbiased(&program, 400, 0.04);
}

static void processes_shorter_than_a_poll_interval_are_unbiased(struct tp_arena *)
{
    struct program program = {{{MS / 2, 1, 2 * MS}, {3 * MS, 0, 0}, {2 * MS, 2, MS}}, 5000, 0};
    assert_unbiased(&program, 100, 0.04);
}

static void program_that_starts_after_an_idle_minute_is_sampled_densely(struct tp_arena *)
{
    struct program program = {{{60 * SECOND, 0, 0}, {SECOND, 1, MS}}, 1, 0};
    assert_unbiased(&program, 50, 0.02);
    assert_true(simulate_run(&program, 1).window_count > 100);
}

static void overhead_mode_is_unbiased(struct tp_arena *)
{
    struct program program = {{{70 * MS, 1, MS / 4}, {30 * MS, 4, 3 * MS}}, 600, 2};
    assert_unbiased(&program, 100, 0.03);
}

static void ten_minute_run_has_bounded_cost_and_covers_its_end(struct tp_arena *)
{
    for (uint32_t thread_count = 1; thread_count <= 256; thread_count *= 16) {
        struct program program = {{{600 * SECOND, thread_count, MS / 2}}, 1, 0};
        struct outcome outcome = simulate_run(&program, thread_count);
        assert_in_range(outcome.cost_ns, 4 * SECOND, 7 * SECOND);
        assert_true(outcome.last_tenth_window_count >= 300);
    }
}

static void cost_stays_within_the_requested_overhead(struct tp_arena *)
{
    uint64_t seed = 15;
    for (int trial = 0; trial < 200; trial++) {
        struct program program = {.cycle_count = 20,
                                  .overhead_percent = 1 + unit_draw_random(&seed, 10)};
        for (int i = 0; i < MAX_PHASE_COUNT; i++)
            program.phases[i] =
                (struct phase){(20 + unit_draw_random(&seed, 200)) * MS, unit_draw_random(&seed, 9),
                               (1 + unit_draw_random(&seed, 30)) * MS / 10};
        double run_ns = (double)(get_cycle_ns(&program) * program.cycle_count);
        assert_true((double)simulate_run(&program, seed).cost_ns <=
                    run_ns * program.overhead_percent / 100);
    }
}

static void exact_counting_ends_with_its_budget(struct tp_arena *)
{
    struct tp_scheduler training = tp_scheduler_create(0, SECOND, 1, 0);
    tp_scheduler_add_cost(&training, TP_COST_SUPERVISION, SECOND);
    assert_int_equal(tp_scheduler_get_remaining_budget_ns(&training, TP_COST_SUPERVISION), 0);
    tp_scheduler_add_cost(&training, TP_COST_EXACT, SECOND - 7);
    assert_int_equal(tp_scheduler_get_remaining_budget_ns(&training, TP_COST_EXACT), 7);
    tp_scheduler_add_cost(&training, TP_COST_EXACT, 8);
    assert_int_equal(tp_scheduler_get_remaining_budget_ns(&training, TP_COST_EXACT), 0);

    struct tp_scheduler production = tp_scheduler_create(2, SECOND, 1, 0);
    assert_int_equal(tp_scheduler_get_remaining_budget_ns(&production, TP_COST_EXACT), 0);
}

static void exact_counting_of_mostly_foreign_code_ends_at_half_its_budget(struct tp_arena *)
{
    struct tp_scheduler scheduler = tp_scheduler_create(0, SECOND, 1, 0);
    tp_scheduler_add_exact_segment(&scheduler, MS, 1000, 1000);
    assert_int_equal(tp_scheduler_get_remaining_budget_ns(&scheduler, TP_COST_EXACT), SECOND);
    tp_scheduler_add_cost(&scheduler, TP_COST_EXACT, SECOND / 2);
    assert_int_equal(tp_scheduler_get_remaining_budget_ns(&scheduler, TP_COST_EXACT), 0);
    tp_scheduler_add_exact_segment(&scheduler, MS, 5000, 1000);
    assert_int_equal(tp_scheduler_get_remaining_budget_ns(&scheduler, TP_COST_EXACT), SECOND / 2);
}

static void allowance_is_the_overhead_less_every_cost(struct tp_arena *)
{
    struct tp_scheduler scheduler = tp_scheduler_create(25, 0, 1, 0);
    tp_scheduler_add_cost(&scheduler, TP_COST_POLL, 50 * MS);
    tp_scheduler_add_cost(&scheduler, TP_COST_WINDOW, 150 * MS);
    assert_int_equal(tp_scheduler_get_allowance_ns(&scheduler, SECOND), 50 * MS);
    assert_int_equal(tp_scheduler_get_allowance_ns(&scheduler, SECOND / 2), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(early_and_late_phases_get_their_own_time),
        UNIT(expensive_windows_do_not_bias_a_phase),
        UNIT(parallel_phases_count_every_thread),
        UNIT(processes_shorter_than_a_poll_interval_are_unbiased),
        UNIT(program_that_starts_after_an_idle_minute_is_sampled_densely),
        UNIT(overhead_mode_is_unbiased),
        UNIT(ten_minute_run_has_bounded_cost_and_covers_its_end),
        UNIT(cost_stays_within_the_requested_overhead),
        UNIT(exact_counting_ends_with_its_budget),
        UNIT(exact_counting_of_mostly_foreign_code_ends_at_half_its_budget),
        UNIT(allowance_is_the_overhead_less_every_cost),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
