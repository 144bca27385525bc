/* Defers SIGHUP, SIGINT and SIGTERM, so that an interrupted link removes its temporary files. The
 * state belongs to the process. */
#ifndef TP_TOOLS_COMMAND_BACKEND_INTERRUPT_H
#define TP_TOOLS_COMMAND_BACKEND_INTERRUPT_H

#include "tools/command/launcher/process.h"

typedef enum tp_status tp_interruptible_task(struct tp_arena *arena, void *context,
                                             struct tp_error *err);

/* Runs `task` with a child of `arena`, and frees that. If one of the signals arrived meanwhile, the
 * process then terminates by it. */
enum tp_status tp_interrupt_guard(struct tp_arena *arena, tp_interruptible_task *task,
                                  void *context, struct tp_error *err);

/* Fails if a signal is pending. Long loops call it, from any thread. */
enum tp_status tp_interrupt_check(struct tp_error *err);

/* tp_process_run(), unless a signal is pending. If the child terminates by one of the signals, that
 * signal becomes pending, and the call fails. */
enum tp_status tp_interrupt_run_process(struct tp_process *process, struct tp_error *err);

#endif
