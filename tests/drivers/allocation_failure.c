/* Indexes a profile and runs a summary's stage, repeatedly, failing each allocation in turn.
 * Every run must either report that memory ran out, or give the same bytes as a run without
 * failures.
 *
 * usage: allocation_failure PROFILE SUMMARY [PRELINK-SUMMARY] */
#include "io/base/file.h"
#include "io/base/hash.h"
#include "io/index/build.h"
#include "postlink/postlink.h"
#include "prelink/prelink.h"
#include "summary/codec/codec.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* The C library's allocator fails when this falls to zero. That includes zstd's allocations. */
static size_t mallocs_until_failure;

#ifndef TP_SANITIZE /* where the allocator is the sanitizer's */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static bool should_fail_malloc(void)
{
    if (!mallocs_until_failure || --mallocs_until_failure)
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return should_fail_malloc() ? nullptr : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return should_fail_malloc() ? nullptr : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    return should_fail_malloc() ? nullptr : __libc_realloc(memory, size);
}
#endif

struct job {
    struct tp_arena *arena;
    char **paths;
    uint64_t summary_hash;
};

static enum tp_status load_summary(struct tp_arena *arena, const char *path,
                                   struct tp_summary **summary, struct tp_error *err)
{
    struct tp_span bytes;
    enum tp_status status = tp_file_read(arena, path, &bytes, err);
    return status ? status : tp_summary_decode(arena, path, bytes, summary, err);
}

static enum tp_status run_stage(void *context, struct tp_error *err)
{
    struct job *job = context;
    const struct tp_index *index;
    struct tp_summary *prelink = nullptr;
    struct tp_run run = {.arena = job->arena};
    enum tp_status status = tp_index_load(job->arena, job->paths[0], nullptr, &index, err);
    if (!status)
        status = load_summary(job->arena, job->paths[1], &run.summary, err);
    if (!status && job->paths[2])
        status = load_summary(job->arena, job->paths[2], &prelink, err);
    if (status)
        return status;
    run.lookup = tp_lookup_new(job->arena, index);
    run.prelink = prelink;
    status = prelink ? tp_postlink_run(&run, err) : tp_prelink_run(&run, err);
    if (!status && prelink)
        status = tp_postlink_repair(&run, err);
    if (!status)
        job->summary_hash = tp_hash_bytes(0, tp_summary_encode(job->arena, run.summary));
    return status;
}

/* Fails the allocations with the given numbers; 0 means none. Returns whether the stage completed,
 * and leaves the rest of the countdown in `*malloc_number`. Exits on any outcome other than the
 * expected result or TP_NO_MEMORY. */
static bool run_with_failure(struct job *job, size_t arena_allocation_number, size_t *malloc_number)
{
    uint64_t expected_hash = job->summary_hash;
    struct tp_error err = {"the result differs"};
    job->arena = tp_arena_new();
    tp_arena_inject_failure(job->arena, arena_allocation_number);
    mallocs_until_failure = *malloc_number;
    enum tp_status status = tp_arena_guard(job->arena, run_stage, job, &err);
    *malloc_number = mallocs_until_failure;
    mallocs_until_failure = 0;
    tp_arena_free(job->arena);
    if (status == TP_OK ? expected_hash && job->summary_hash != expected_hash
                        : status != TP_NO_MEMORY) {
        fprintf(stderr, "%s\n", err.message);
        exit(1);
    }
    return status == TP_OK;
}

int main(int argc, char **argv)
{
    struct job job = {.paths = argv + 1};
    size_t remaining_mallocs = 0, arena_allocation_number = 1, malloc_number = 0;
    if (argc < 3 || !run_with_failure(&job, 0, &remaining_mallocs))
        return 2;
    while (!run_with_failure(&job, arena_allocation_number, &remaining_mallocs))
        arena_allocation_number++;
    while (remaining_mallocs == 0) {
        remaining_mallocs = ++malloc_number;
        run_with_failure(&job, 0, &remaining_mallocs);
    }
    printf("%zu arena allocations, %zu others\n", arena_allocation_number - 1, malloc_number - 1);
    return 0;
}
