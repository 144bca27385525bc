#include "tools/command/backend/plugin_distributor.h"

#include "io/base/file.h"
#include "tools/command/backend/batch.h"
#include "tools/command/backend/gnu_link.h"
#include "tools/command/backend/interrupt.h"
#include "tools/command/backend/profile_warnings.h"
#include "tools/command/backend/shard.h"
#include "tools/command/launcher/debug_log.h"
#include "tools/plugin/interface/linker_plugin.h"

#include <signal.h>
#include <sys/prctl.h>

struct distribution {
    const struct tp_distributor *distributor;
    bool is_declined;
};

static struct tp_backend_files make_job(struct tp_arena *arena, const char *directory,
                                        size_t job_index, const char *module_id)
{
    const char *stem = tp_arena_printf(arena, "%s/%zu", directory, job_index);
    return (struct tp_backend_files){
        .module = tp_arena_printf(arena, "%s" TP_LINKER_PLUGIN_MODULE_SUFFIX, stem),
        .shard = tp_arena_printf(arena, "%s" TP_LINKER_PLUGIN_SHARD_SUFFIX, stem),
        .output = tp_arena_printf(arena, "%s" TP_LINKER_PLUGIN_OBJECT_SUFFIX, stem),
        .module_id = module_id};
}

enum tp_status tp_plugin_distributor_parse_jobs(const char *directory, struct tp_span bytes,
                                                struct tp_args *options,
                                                struct tp_backend_files **jobs, size_t *job_count,
                                                struct tp_error *err)
{
    if (bytes.size == 0 || bytes.data[bytes.size - 1] != '\0')
        return tp_fail(err, TP_CORRUPT, "%s: the list of jobs is truncated; link again", directory);
    const char *field = bytes.data, *end = bytes.data + bytes.size;
    for (; field < end && *field; field += strlen(field) + 1)
        tp_args_add(options, field);
    for (field += field < end; field < end; field += strlen(field) + 1) {
        struct tp_backend_files job = make_job(options->arena, directory, *job_count, field);
        *TP_PUSH(options->arena, *jobs, *job_count) = job;
    }
    return TP_OK;
}

static struct tp_lld_command read_command(struct tp_arena *arena, const char *directory)
{
    const char *options =
        tp_arena_printf(arena, "@%s", tp_gnu_link_get_options_path(arena, directory));
    struct tp_args args = tp_args_expand_response_files(arena, &options, 1);
    return tp_lld_parse_command(&args);
}

static enum tp_status read_request(struct tp_arena *arena, const struct tp_distributor *distributor,
                                   const struct tp_lld_command *command,
                                   struct tp_batch_request *request, struct tp_error *err)
{
    const char *directory = distributor->job_directory;
    *request = (struct tp_batch_request){.build = distributor->build,
                                         .codegen = command->codegen,
                                         .engine = distributor->engine,
                                         .compiler = distributor->compiler,
                                         .program = command->output,
                                         .writes_messages = true};
    request->codegen.relocation_model = nullptr; /* the plugin knows the kind of output */
    if (!request->engine.job_count && request->engine.kind == TP_ENGINE_LOCAL)
        request->engine.job_count = command->job_count;
    struct tp_span bytes;
    struct tp_backend_files *jobs = nullptr;
    enum tp_status status = tp_file_read(
        arena, tp_arena_printf(arena, "%s/" TP_LINKER_PLUGIN_JOBS_FILE, directory), &bytes, err);
    if (!status)
        status = tp_plugin_distributor_parse_jobs(directory, bytes, &request->codegen.llvm_options,
                                                  &jobs, &request->job_count, err);
    request->jobs = jobs;
    for (size_t i = 0; !status && i < request->job_count; i++)
        status = tp_shard_check_path(jobs[i].module_id, jobs[i].module_id, err);
    return status;
}

static enum tp_status distribute_jobs(struct tp_arena *arena, void *context, struct tp_error *err)
{
    struct distribution *distribution = context;
    struct tp_batch_request request;
    struct tp_batch_result result = {};
    struct tp_lld_command command = read_command(arena, distribution->distributor->job_directory);
    enum tp_status status = read_request(arena, distribution->distributor, &command, &request, err);
    if (!status) {
        status = tp_batch_run(arena, &request, &result, err);
        if (status && request.engine.kind != TP_ENGINE_LOCAL && !result.has_errors)
            return status;
    }
    if (!status && result.has_raw_output)
        status = tp_fail(err, TP_UNSUPPORTED, "a backend printed output that is not a diagnostic");
    if (!status)
        return tp_profile_warnings_check_coverage(&result.config, &result.summaries, &command,
                                                  request.program, err);
    tp_debug_log("%s: linking in process, because %s", request.program,
                 result.has_errors ? "a backend reported an error" : err->message);
    distribution->is_declined = true;
    return TP_OK;
}

enum tp_status tp_plugin_distributor_run(struct tp_arena *arena,
                                         const struct tp_distributor *distributor, int *exit_status,
                                         struct tp_error *err)
{
    struct distribution distribution = {.distributor = distributor};
    prctl(PR_SET_PDEATHSIG, SIGTERM); /* the linker does not pass signals on */
    tp_distributor_lock_directory(arena, distributor->job_directory);
    enum tp_status status = tp_interrupt_guard(arena, distribute_jobs, &distribution, err);
    *exit_status = distribution.is_declined ? TP_LINKER_PLUGIN_DECLINED_STATUS : 0;
    return status;
}
