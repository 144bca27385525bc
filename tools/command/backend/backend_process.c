/* The program writes each job's object, stage payload and messages as separate files in a temporary
 * directory. They are combined into the job's result here. */
#include "tools/command/backend/backend_process.h"

#include "io/base/file.h"
#include "io/base/path.h"
#include "tools/command/backend/diagnostics.h"
#include "tools/command/backend/interrupt.h"
#include "tools/command/launcher/flags.h"
#include "tools/plugin/interface/stage_payload.h"

struct backend_run {
    struct tp_arena *arena;
    const struct tp_backend_job *jobs;
    size_t job_count;
    bool is_digest_only;
    const char *directory;     /* temporary */
    struct tp_span raw_output; /* what the process printed */
};

static struct tp_process make_process(struct tp_arena *arena, const struct tp_toolchain *toolchain)
{
    struct tp_process process = {.command = {.arena = arena}};
    TP_ARGS_ADDF(&process.command, "%s/thinprof-backend-llvm%u", toolchain->directory,
                 toolchain->llvm_version);
    return process;
}

enum tp_status tp_backend_get_identity(struct tp_arena *arena, const struct tp_toolchain *toolchain,
                                       const char **identity, struct tp_error *err)
{
    struct tp_process process = make_process(arena, toolchain);
    process.output = tp_buffer_new(arena);
    tp_args_add(&process.command, "-backend-identify");
    const char *program_id = nullptr, *library_id = nullptr;
    enum tp_status status = tp_process_run_checked(&process, err);
    tp_buffer_write_bytes(process.output, "", 1);
    if (!status)
        status = tp_toolchain_read_build_id(arena, process.command.items[0], &program_id, err);
    if (!status)
        status = tp_toolchain_read_build_id(arena, process.output->data, &library_id, err);
    if (!status)
        *identity = tp_arena_printf(arena, "plugin %s, backend %s, LLVM %s", toolchain->plugin_id,
                                    program_id, library_id);
    return status;
}

static const char *get_object_path(struct tp_arena *arena, const struct backend_run *run,
                                   size_t job_index)
{
    return tp_arena_printf(arena, "%s/%zu.o", run->directory, job_index);
}

static void write_field(struct tp_buffer *out, const char *field)
{
    tp_buffer_write_bytes(out, field, strlen(field) + 1);
}

static struct tp_span encode_jobs(const struct backend_run *run)
{
    struct tp_buffer *out = tp_buffer_new(run->arena);
    for (size_t job_index = 0; job_index < run->job_count; job_index++) {
        const struct tp_backend_job *job = &run->jobs[job_index];
        write_field(out, get_object_path(run->arena, run, job_index));
        write_field(out, job->shard);
        for (size_t i = 0; i < job->module_ids.count; i++) {
            write_field(out, job->module_ids.items[i]);
            write_field(out, job->module_paths.items[i]);
        }
        write_field(out, "");
    }
    return tp_buffer_get_span(out);
}

static enum tp_status run_program(struct backend_run *run,
                                  const struct tp_backend_invocation *invocation,
                                  struct tp_error *err)
{
    const char *jobs_path = tp_arena_printf(run->arena, "%s/jobs", run->directory);
    struct tp_process process = make_process(run->arena, invocation->toolchain);
    process.directory = invocation->working_directory;
    process.stdout_path = process.stderr_path =
        tp_arena_printf(run->arena, "%s/output", run->directory);
    TP_ARGS_ADDF(&process.command, "-load=%s", invocation->toolchain->plugin);
    TP_ARGS_ADDF(&process.command, "-backend-plugin=%s", invocation->toolchain->plugin);
    TP_ARGS_ADDF(&process.command, "-backend-threads=%u", invocation->thread_count);
    if (run->is_digest_only)
        tp_args_add(&process.command, "-backend-digest-only");
    tp_args_append(&process.command, invocation->options.items, invocation->options.count);
    TP_ARGS_ADDF(&process.command, TP_SETTING_FLAG "payload-directory=%s", run->directory);
    tp_args_add(&process.command, jobs_path);
    enum tp_status status = tp_file_write(jobs_path, encode_jobs(run), err);
    if (!status)
        status = tp_interrupt_run_process(&process, err);
    if (!status)
        status = tp_file_read(run->arena, process.stderr_path, &run->raw_output, err);
    if (status || process.exit_status == 0)
        return status;
    fprintf(stderr, "%.*s", TP_SPAN_ARGS(run->raw_output));
    return tp_fail(err, TP_IO, "%s failed with status %d; see its messages above",
                   process.command.items[0], process.exit_status);
}

static enum tp_status read_optional_file(struct tp_arena *arena, const char *path,
                                         struct tp_span *bytes, struct tp_error *err)
{
    return tp_path_is_file(path) ? tp_file_read(arena, path, bytes, err) : TP_OK;
}

/* Raw output cannot be attributed to a job, so it makes all of them uncacheable. */
static struct tp_span add_raw_output(struct tp_arena *arena, const struct backend_run *run,
                                     size_t job_index, struct tp_span messages)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    tp_buffer_write_bytes(out, messages.data, messages.size);
    tp_diagnostics_add_message(out, TP_BACKEND_UNCACHEABLE, (struct tp_span){});
    if (job_index == 0)
        tp_diagnostics_add_message(out, TP_BACKEND_RAW_OUTPUT, run->raw_output);
    return tp_buffer_get_span(out);
}

static enum tp_status write_result(struct tp_arena *arena, const struct backend_run *run,
                                   size_t job_index, struct tp_error *err)
{
    const struct tp_backend_job *job = &run->jobs[job_index];
    const char *object_path = get_object_path(arena, run, job_index);
    const char *messages_path =
        tp_arena_printf(arena, "%s" TP_BACKEND_MESSAGES_SUFFIX, object_path);
    const char *payload_path = tp_stage_payload_get_path(
        arena, run->directory, tp_span_from_string(job->module_ids.items[0]));
    struct tp_backend_result result = {};
    enum tp_status status = tp_file_read(arena, messages_path, &result.messages, err);
    if (!status && !run->is_digest_only &&
        !tp_diagnostics_has_kind(result.messages, TP_BACKEND_ERROR))
        status = tp_file_read(arena, object_path, &result.object, err);
    if (!status)
        status = read_optional_file(arena, payload_path, &result.payload, err);
    if (!status)
        status = read_optional_file(
            arena, tp_arena_printf(arena, "%s" TP_BACKEND_OPTIMIZED_SUFFIX, object_path),
            &result.optimized_module, err);
    if (run->raw_output.size)
        result.messages = add_raw_output(arena, run, job_index, result.messages);
    return status ? status : tp_backend_result_write(arena, job, &result, err);
}

enum tp_status tp_backend_run_jobs(const struct tp_backend_invocation *invocation,
                                   const struct tp_backend_job *jobs, size_t job_count,
                                   struct tp_error *err)
{
    struct backend_run run = {.arena = tp_arena_new_child(invocation->options.arena),
                              .jobs = jobs,
                              .job_count = job_count,
                              .is_digest_only = invocation->is_digest_only};
    struct tp_arena *scratch = tp_arena_new_child(run.arena);
    enum tp_status status = tp_path_create_temp_directory(run.arena, nullptr, &run.directory, err);
    if (!status)
        status = run_program(&run, invocation, err);
    for (size_t i = 0; !status && i < job_count; i++) {
        tp_arena_reset(scratch);
        status = write_result(scratch, &run, i, err);
    }
    tp_arena_free(run.arena);
    return status;
}
