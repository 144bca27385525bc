/* Turns the lines of `perf script` into execution counts, by following each process's mappings. */
#ifndef TP_TOOLS_COMMAND_RECORD_PERF_SAMPLES_H
#define TP_TOOLS_COMMAND_RECORD_PERF_SAMPLES_H

#include "tools/command/record/profile_writer.h"

#include <stdio.h>

/* The caller sets `counts` and `objects`, which are filled in. */
struct tp_perf_recording {
    struct tp_execution_counts *counts;
    struct tp_object_set *objects;
    enum tp_recording_method method; /* what the recording turned out to contain */
    uint64_t sample_count;
};

/* Reads `script` to its end, in memory that does not grow with the number of samples. Address
 * samples are used only if there are no branch records. `build_ids` holds the lines of `perf
 * buildid-list`; a file that has been replaced by another build is left out with a warning. `name`
 * is for messages. Fails with TP_UNSUPPORTED if the text has no samples or no mappings. */
enum tp_status tp_perf_samples_read(struct tp_perf_recording *recording, FILE *script,
                                    const char *name, const char *build_ids, struct tp_error *err);

#endif
