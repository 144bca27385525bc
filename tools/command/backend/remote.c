#include "tools/command/backend/remote.h"

#include "io/base/file.h"
#include "io/base/path.h"
#include "tools/command/backend/interrupt.h"
#include "tools/command/backend/job_archive.h"

#include <stdlib.h>

enum common_member {
    COMMON_LLVM_VERSION,
    COMMON_IDENTITY,
    COMMON_FIRST_OPTION
};

enum job_member {
    JOB_SHARD,
    JOB_FIRST_MODULE
};

static const char *get_job_path(const struct tp_exchange *exchange, size_t job_index,
                                const char *suffix)
{
    return tp_arena_printf(exchange->shared_files.arena, "%s/%zu.%s", exchange->directory,
                           job_index, suffix);
}

static enum tp_status write_shared_file(struct tp_exchange *exchange, const char *name,
                                        struct tp_span bytes, struct tp_error *err)
{
    tp_args_add(&exchange->shared_files, name);
    return tp_file_write(
        tp_arena_printf(exchange->shared_files.arena, "%s/%s", exchange->directory, name), bytes,
        err);
}

enum tp_status tp_remote_add_shared_file(struct tp_exchange *exchange, const char *name,
                                         const char **path, struct tp_error *err)
{
    if (!*path)
        return TP_OK;
    struct tp_arena *scratch = tp_arena_new_child(exchange->shared_files.arena);
    struct tp_span bytes;
    enum tp_status status = tp_file_read(scratch, *path, &bytes, err);
    if (!status)
        status = write_shared_file(exchange, name, bytes, err);
    tp_arena_free(scratch);
    *path = name;
    return status;
}

static enum tp_status write_job(struct tp_arena *arena, const struct tp_backend_job *job,
                                const char *path, struct tp_error *err)
{
    struct tp_job_archive archive = {.arena = arena};
    enum tp_status status = tp_interrupt_check(err);
    if (!status)
        status = tp_job_archive_add_file(&archive, job->shard, err);
    for (size_t i = 0; !status && i < job->module_ids.count; i++) {
        tp_job_archive_add_member(&archive, tp_span_from_string(job->module_ids.items[i]));
        status = tp_job_archive_add_file(&archive, job->module_paths.items[i], err);
    }
    return status ? status : tp_file_write(path, tp_job_archive_encode(&archive), err);
}

static struct tp_span encode_common(struct tp_arena *arena,
                                    const struct tp_backend_invocation *invocation,
                                    const char *identity)
{
    struct tp_job_archive common = {.arena = arena};
    const char *version = tp_arena_printf(arena, "%u", invocation->toolchain->llvm_version);
    tp_job_archive_add_member(&common, tp_span_from_string(version));
    tp_job_archive_add_member(&common, tp_span_from_string(identity));
    for (size_t i = 0; i < invocation->options.count; i++)
        tp_job_archive_add_member(&common, tp_span_from_string(invocation->options.items[i]));
    return tp_job_archive_encode(&common);
}

enum tp_status tp_remote_write_jobs(struct tp_exchange *exchange,
                                    const struct tp_backend_invocation *invocation,
                                    const char *identity, const struct tp_backend_job *jobs,
                                    size_t job_count, struct tp_error *err)
{
    struct tp_arena *scratch = tp_arena_new_child(exchange->shared_files.arena);
    enum tp_status status =
        write_shared_file(exchange, "common", encode_common(scratch, invocation, identity), err);
    for (size_t i = 0; !status && i < job_count; i++) {
        tp_arena_reset(scratch);
        status = write_job(scratch, &jobs[i], get_job_path(exchange, i, "job"), err);
    }
    tp_arena_free(scratch);
    return status;
}

static const char *copy_member(const struct tp_job_archive *archive, size_t index)
{
    return tp_arena_printf(archive->arena, "%.*s", TP_SPAN_ARGS(archive->members[index]));
}

/* Other builds of the tools could give another object than the one that the key stands for. */
static enum tp_status find_identical_toolchain(const struct tp_job_archive *common,
                                               struct tp_toolchain *toolchain, struct tp_error *err)
{
    unsigned version = (unsigned)strtoul(copy_member(common, COMMON_LLVM_VERSION), nullptr, 10);
    const char *expected = copy_member(common, COMMON_IDENTITY), *actual = nullptr;
    enum tp_status status = tp_toolchain_find_by_version(common->arena, version, toolchain, err);
    if (!status)
        status = tp_backend_get_identity(common->arena, toolchain, &actual, err);
    if (status || strcmp(actual, expected) == 0)
        return status;
    return tp_fail(err, TP_UNSUPPORTED,
                   "this worker has %s, but the link has %s; install the same builds of thinprof "
                   "and LLVM on both",
                   actual, expected);
}

static enum tp_status read_common(struct tp_backend_invocation *invocation,
                                  struct tp_toolchain *toolchain, struct tp_error *err)
{
    struct tp_job_archive common = {.arena = invocation->options.arena};
    const char *path = tp_arena_printf(common.arena, "%s/common", invocation->working_directory);
    enum tp_status status = tp_job_archive_read(path, COMMON_FIRST_OPTION, &common, err);
    for (size_t i = COMMON_FIRST_OPTION; !status && i < common.member_count; i++)
        tp_args_add(&invocation->options, copy_member(&common, i));
    return status ? status : find_identical_toolchain(&common, toolchain, err);
}

static enum tp_status extract_job(struct tp_arena *arena, const char *path,
                                  struct tp_backend_job *job, struct tp_error *err)
{
    struct tp_job_archive archive = {.arena = arena};
    const char *directory = nullptr;
    enum tp_status status = tp_job_archive_read(path, JOB_FIRST_MODULE + 2, &archive, err);
    if (!status)
        status = tp_path_create_temp_directory(arena, nullptr, &directory, err);
    if (status)
        return status;
    *job = (struct tp_backend_job){.shard = tp_arena_printf(arena, "%s/shard", directory),
                                   .result_path = tp_path_replace_suffix(arena, path, ".result"),
                                   .module_ids = {.arena = arena},
                                   .module_paths = {.arena = arena}};
    status = tp_file_write(job->shard, archive.members[JOB_SHARD], err);
    for (size_t i = JOB_FIRST_MODULE; !status && i + 1 < archive.member_count; i += 2) {
        const char *module_path = tp_arena_printf(arena, "%s/%zu.bc", directory, i);
        tp_args_add(&job->module_ids, copy_member(&archive, i));
        tp_args_add(&job->module_paths, module_path);
        status = tp_file_write(module_path, archive.members[i + 1], err);
    }
    return status;
}

enum tp_status tp_remote_run_job(struct tp_arena *arena, const char *path, struct tp_error *err)
{
    struct tp_toolchain toolchain;
    struct tp_backend_invocation invocation = {.toolchain = &toolchain,
                                               .options = {.arena = arena},
                                               .working_directory =
                                                   tp_path_get_directory(arena, path),
                                               .thread_count = 1};
    struct tp_backend_job job;
    enum tp_status status = read_common(&invocation, &toolchain, err);
    if (!status)
        status = extract_job(arena, path, &job, err);
    return status ? status : tp_backend_run_jobs(&invocation, &job, 1, err);
}

static enum tp_status copy_result(struct tp_arena *arena, const char *path,
                                  const struct tp_backend_job *job, struct tp_error *err)
{
    struct tp_span bytes;
    struct tp_backend_result result;
    enum tp_status status = tp_backend_result_read(arena, path, &bytes, &result, err);
    if (status == TP_NOT_FOUND)
        return tp_fail(err, TP_IO, "%s: the worker returned no result; link again",
                       job->module_ids.items[0]);
    return status ? status : tp_file_write(job->result_path, bytes, err);
}

enum tp_status tp_remote_read_results(const struct tp_exchange *exchange,
                                      const struct tp_backend_job *jobs, size_t job_count,
                                      struct tp_error *err)
{
    struct tp_arena *scratch = tp_arena_new_child(exchange->shared_files.arena);
    enum tp_status status = TP_OK;
    for (size_t i = 0; !status && i < job_count; i++) {
        tp_arena_reset(scratch);
        status = copy_result(scratch, get_job_path(exchange, i, "result"), &jobs[i], err);
    }
    tp_arena_free(scratch);
    return status;
}
