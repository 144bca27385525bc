/* usage: driver_columns SUMMARY OUT
 * Writes a summary's columns, as a seed for the fuzz target. */
#include "io/base/file.h"
#include "tests/support/summaries.h"

#include <stdio.h>

struct job {
    struct tp_arena *arena;
    char **paths;
};

static enum tp_status write_columns(void *context, struct tp_error *err)
{
    const struct job *job = context;
    struct tp_span bytes;
    enum tp_status status = tp_file_read(job->arena, job->paths[0], &bytes, err);
    return status ? status
                  : tp_file_write(job->paths[1], decompress_columns(job->arena, bytes), err);
}

int main(int argc, char **argv)
{
    struct job job = {tp_arena_new(), argv + 1};
    struct tp_error err = {"usage: driver_columns SUMMARY OUT"};
    bool failed = argc != 3 || tp_arena_guard(job.arena, write_columns, &job, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    tp_arena_free(job.arena);
    return failed;
}
