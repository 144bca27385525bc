/* What `thinprof record` tells its user, on standard error: the method, the progress, how good the
 * profile is, and what to run next. */
#ifndef TP_TOOLS_COMMAND_RECORD_RECORD_MESSAGES_H
#define TP_TOOLS_COMMAND_RECORD_RECORD_MESSAGES_H

#include "tools/command/record/perf_recording.h"
#include "tools/command/record/tracer.h"

struct tp_record_result {
    const char *path;
    const struct tp_recorded_profile *profile;
    const struct tp_perf_recording *recording;
    const struct tp_trace_statistics *statistics; /* zeros unless the method is tracing */
    int exit_code, exit_signal;                   /* of the command, or zeros */
};

void tp_record_print_method(bool uses_hardware, bool is_automatic);

/* Prints a whole line, since rewriting one in place would erase the program's output. */
void tp_record_print_progress(const struct tp_trace_statistics *statistics, int64_t elapsed_ns);

/* Warns about the parts of the program that could not be traced. */
void tp_record_warn_about_gaps(struct tp_arena *arena,
                               const struct tp_trace_statistics *statistics);

void tp_record_print_result(struct tp_arena *arena, const struct tp_record_result *result);

#endif
