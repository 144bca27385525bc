#include "tools/command/backend/interrupt.h"

#include <signal.h>
#include <stdatomic.h>

static constexpr int deferred_signals[] = {SIGHUP, SIGINT, SIGTERM};
static constexpr size_t SIGNAL_COUNT = sizeof deferred_signals / sizeof *deferred_signals;

static atomic_int pending_signal;

static void record_signal(int number)
{
    pending_signal = number;
}

enum tp_status tp_interrupt_guard(struct tp_arena *arena, tp_interruptible_task *task,
                                  void *context, struct tp_error *err)
{
    const struct sigaction record = {.sa_handler = record_signal, .sa_flags = SA_RESTART};
    struct sigaction previous[SIGNAL_COUNT];
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        if (sigaction(deferred_signals[i], nullptr, &previous[i]) == 0 &&
            previous[i].sa_handler != SIG_IGN) /* as under nohup */
            sigaction(deferred_signals[i], &record, nullptr);
    struct tp_arena *task_arena = tp_arena_new_child(arena);
    enum tp_status status = task(task_arena, context, err);
    tp_arena_free(task_arena);
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        sigaction(deferred_signals[i], &previous[i], nullptr);
    if (pending_signal)
        (void)raise(pending_signal);
    return status;
}

enum tp_status tp_interrupt_check(struct tp_error *err)
{
    int number = pending_signal;
    return number ? tp_fail(err, TP_IO, "interrupted by signal %d", number) : TP_OK;
}

enum tp_status tp_interrupt_run_process(struct tp_process *process, struct tp_error *err)
{
    enum tp_status status = tp_interrupt_check(err);
    if (!status)
        status = tp_process_run(process, err);
    for (size_t i = 0; !status && i < SIGNAL_COUNT; i++)
        if (process->exit_status == TP_SIGNAL_STATUS_BASE + deferred_signals[i])
            pending_signal = deferred_signals[i];
    return status ? status : tp_interrupt_check(err);
}
