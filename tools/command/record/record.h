/* `thinprof record`: checks that a recording can succeed, chooses the method, records, and saves
 * the profile. It takes over the process's signals, so only the command may call it. */
#ifndef TP_TOOLS_COMMAND_RECORD_RECORD_H
#define TP_TOOLS_COMMAND_RECORD_RECORD_H

#include "tools/command/record/perf_recording.h"

enum tp_method_choice {
    TP_METHOD_AUTO,
    TP_METHOD_TRACE,
    TP_METHOD_HARDWARE
};

struct tp_record_request {
    struct tp_perf_target target; /* unless `perf_data_path` is set */
    const char *perf_data_path;
    struct tp_profile_destination destination;
    enum tp_method_choice method;
    double exact_budget_seconds; /* negative for the default */
    bool is_quiet;               /* print only warnings and errors */
};

/* How the recorder must terminate, to pass on the command's end. One of the two is 0. */
struct tp_record_exit {
    int exit_code, exit_signal;
};

/* `*command_exit` is set even if no profile could be saved. A failure leaves an existing profile
 * unchanged. */
enum tp_status tp_record_run(struct tp_arena *arena, const struct tp_record_request *request,
                             struct tp_record_exit *command_exit, struct tp_error *err);

/* Prints the error, if any, and terminates as the command did if that was by a signal. Otherwise it
 * returns the exit status: the command's, or 1 if only the recording failed. */
int tp_record_finish(enum tp_status status, struct tp_record_exit command_exit,
                     const struct tp_error *err);

#endif
