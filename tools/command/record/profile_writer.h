/* Turns a recording into an LLVM sample profile, and saves it or adds it to an existing one. */
#ifndef TP_TOOLS_COMMAND_RECORD_PROFILE_WRITER_H
#define TP_TOOLS_COMMAND_RECORD_PROFILE_WRITER_H

#include "io/profile/recording_quality.h"
#include "io/profile/write.h"
#include "tools/command/record/execution_counts.h"
#include "tools/command/record/recordable_object.h"

struct tp_profile_destination {
    const char *path;
    struct tp_profile_encoding encoding;
    bool should_append;   /* adds to the profile at `path`, if there is one */
    bool is_training_run; /* the recording covers a whole run, without a limit on its overhead */
    const char *bolt_directory; /* NULL, or where each object's profile for BOLT is written too */
};

/* The facts for the closing message. All but `object_count` describe the whole saved profile. */
struct tp_recorded_profile {
    uint32_t object_count; /* that have samples in this recording */
    uint32_t run_count;
    uint32_t function_count;
    struct tp_recording_quality quality; /* if the method is tracing */
    bool has_probes;
};

/* Fails if tp_recording_write_profile() is certain to: the directory is missing or read-only, or
 * the profile to add to is corrupt. Call it before the run. It only creates `bolt_directory`. */
enum tp_status tp_profile_destination_check(struct tp_arena *arena,
                                            const struct tp_profile_destination *destination,
                                            struct tp_error *err);

/* Every object of `counts` must be named by the `path` of one in `objects`. The file is replaced
 * atomically, and concurrent recorders that append to it lose nothing. Fails with TP_NOT_FOUND if
 * no recordable code has a count, and then says which flag is missing. A failure leaves an existing
 * profile unchanged. Warnings are printed. */
enum tp_status tp_recording_write_profile(const struct tp_execution_counts *counts,
                                          const struct tp_object_set *objects,
                                          enum tp_recording_method method,
                                          const struct tp_profile_destination *destination,
                                          struct tp_recorded_profile *result, struct tp_error *err);

#endif
