/* A list of byte strings with a checksum: the form in which jobs and their results are stored and
 * sent between machines. docs/internals/backends.md has the format. */
#ifndef TP_TOOLS_COMMAND_BACKEND_JOB_ARCHIVE_H
#define TP_TOOLS_COMMAND_BACKEND_JOB_ARCHIVE_H

#include "io/base/buffer.h"

/* Initialize as `{.arena = arena}`. The members are borrowed. */
struct tp_job_archive {
    struct tp_arena *arena;
    struct tp_span *members;
    size_t member_count;
};

void tp_job_archive_add_member(struct tp_job_archive *archive, struct tp_span member);

/* Adds the contents of a file, which is read into the archive's arena. */
enum tp_status tp_job_archive_add_file(struct tp_job_archive *archive, const char *path,
                                       struct tp_error *err);

/* The result lives in the archive's arena. */
struct tp_span tp_job_archive_encode(const struct tp_job_archive *archive);

/* Appends the members of `bytes`. Fails with TP_CORRUPT if there are fewer than
 * `min_member_count`. `name` is for messages. */
enum tp_status tp_job_archive_decode(const char *name, struct tp_span bytes,
                                     size_t min_member_count, struct tp_job_archive *archive,
                                     struct tp_error *err);

/* The same for a file. */
enum tp_status tp_job_archive_read(const char *path, size_t min_member_count,
                                   struct tp_job_archive *archive, struct tp_error *err);

#endif
