/* Finds or builds a profile's index as a build does. Prints its path, then the count at the first
 * location of each named function, and with PRINT_PEAK_KIB set, the peak resident memory.
 *
 * usage: [REMAPPING=FILE] [PRINT_PEAK_KIB=1] driver_index CACHE PROFILE [FUNCTION...] */
#include "io/index/build.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

struct job {
    struct tp_arena *arena;
    char **arguments;
};

static enum tp_status print_index(void *context, struct tp_error *err)
{
    const struct job *job = context;
    struct tp_index_file file;
    const struct tp_index *index = nullptr;
    enum tp_status status = tp_index_ensure(job->arena, job->arguments[1], getenv("REMAPPING"),
                                            job->arguments[0], &file, err);
    if (status == TP_OK)
        status = tp_index_open(job->arena, file.path, &index, err);
    if (status != TP_OK)
        return status;
    puts(file.path);
    struct tp_lookup *lookup = tp_lookup_new(job->arena, index);
    for (char **name = job->arguments + 2; *name; name++) {
        const struct tp_record *record = tp_lookup_get_record(
            lookup, tp_lookup_resolve_name(lookup, tp_span_from_string(*name)).function_id.guid);
        if (record && record->base_profile && record->base_profile->sample_count)
            printf("%s %" PRIu64 "\n", *name, record->base_profile->samples[0].count);
    }
    struct rusage usage;
    if (getenv("PRINT_PEAK_KIB") && getrusage(RUSAGE_SELF, &usage) == 0)
        printf("%ld\n", usage.ru_maxrss);
    return tp_lookup_get_status(lookup, err);
}

int main(int argc, char **argv)
{
    struct job job = {tp_arena_new(), argv + 1};
    struct tp_error err = {"usage: driver_index CACHE PROFILE [FUNCTION...]"};
    bool done =
        argc >= 3 && job.arena && tp_arena_guard(job.arena, print_index, &job, &err) == TP_OK;
    if (!done)
        fprintf(stderr, "%s\n", err.message);
    tp_arena_free(job.arena);
    return !done;
}
