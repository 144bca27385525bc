/* Holds back what this process and its children print, so that the output of a link that is tried
 * again in another way can be discarded. */
#ifndef TP_TOOLS_COMMAND_BACKEND_CAPTURED_OUTPUT_H
#define TP_TOOLS_COMMAND_BACKEND_CAPTURED_OUTPUT_H

#include "tools/command/backend/interrupt.h"

struct tp_captured_output {
    struct tp_span standard_output, standard_error;
};

/* Runs `task` with both streams redirected to temporary files. `*output` lives in `arena`, and is
 * also set if the task fails. No other thread may print meanwhile. */
enum tp_status tp_captured_output_collect(struct tp_arena *arena, tp_interruptible_task *task,
                                          void *context, struct tp_captured_output *output,
                                          struct tp_error *err);

/* Whether either stream contains `text`. */
bool tp_captured_output_contains(const struct tp_captured_output *output, const char *text);

void tp_captured_output_print(const struct tp_captured_output *output);

#endif
