/* Records with the processor's branch records through `perf`, and reads perf's recordings. */
#ifndef TP_TOOLS_COMMAND_RECORD_PERF_RECORDING_H
#define TP_TOOLS_COMMAND_RECORD_PERF_RECORDING_H

#include "tools/command/launcher/args.h"
#include "tools/command/record/perf_samples.h"

#include <sys/types.h>

/* What to record: `command` if it is not empty, or else `pid` for `duration_seconds`. */
struct tp_perf_target {
    struct tp_args command;
    pid_t pid;
    double duration_seconds;
    double overhead_percent; /* 0 for a training run */
};

/* Whether this user can sample branch records here, and `perf` is installed. */
bool tp_perf_has_branch_records(struct tp_arena *arena);

/* Runs `perf record`, and reads its output. `*exit_status` is the command's, as a shell gives it.
 */
enum tp_status tp_perf_record(struct tp_perf_recording *recording,
                              const struct tp_perf_target *target, int *exit_status,
                              struct tp_error *err);

/* Reads a perf.data file, or the text that `perf script` prints, with or without branch records. */
enum tp_status tp_perf_read(struct tp_perf_recording *recording, const char *path,
                            struct tp_error *err);

#endif
