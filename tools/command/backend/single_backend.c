#include "tools/command/backend/single_backend.h"

#include "io/base/file.h"
#include "io/base/path.h"
#include "tools/command/backend/batch.h"
#include "tools/command/backend/clang_backend_args.h"
#include "tools/command/backend/interrupt.h"
#include "tools/command/launcher/compiler_command.h"
#include "tools/command/launcher/output_file.h"

/* Returns the arguments after the compiler's name. `*compiler` stays NULL if there is no name. */
static struct tp_args split_command(const struct tp_args *command, const char **compiler)
{
    size_t first = tp_compiler_command_find_compiler(command);
    if (first < command->count && strstr(tp_path_get_basename(command->items[first]), "clang") &&
        tp_path_find_program(command->arena, command->items[first]))
        *compiler = command->items[first++];
    return tp_args_expand_response_files(command->arena, command->items + first,
                                         command->count - first);
}

/* A thin link writes an empty shard for an input that is not ThinLTO bitcode. */
static enum tp_status delegate_if_shard_is_empty(const struct tp_batch_request *request,
                                                 const struct tp_args *command,
                                                 struct tp_error *err)
{
    struct tp_span bytes;
    enum tp_status status = tp_file_read(command->arena, request->jobs->shard, &bytes, err);
    if (status || bytes.size)
        return status;
    if (request->compiler)
        return tp_process_exec(command, err);
    return tp_fail(err, TP_UNSUPPORTED,
                   "%s is empty, so %s takes no part in ThinLTO; start the arguments with clang's "
                   "name, and it will compile such modules",
                   request->jobs->shard, request->jobs->module);
}

static enum tp_status find_default_compiler(struct tp_arena *arena, const char *cache_location,
                                            const char **compiler, struct tp_error *err)
{
    struct tp_cache_options options = {.location = cache_location, .warn = tp_warning_print};
    struct tp_cache *cache = nullptr;
    struct tp_toolchain toolchain;
    enum tp_status status = tp_cache_open(arena, &options, &cache, err);
    if (!status)
        status = tp_toolchain_find(arena, cache, nullptr, &toolchain, err);
    if (!status)
        *compiler = tp_toolchain_find_program(arena, &toolchain, "clang");
    return status;
}

static enum tp_status run_batch(struct tp_arena *arena, void *request, struct tp_error *err)
{
    struct tp_batch_result result;
    return tp_batch_run(arena, request, &result, err);
}

static enum tp_status run_remote_job(struct tp_arena *arena, void *context, struct tp_error *err)
{
    const struct tp_single_backend *backend = context;
    return tp_remote_run_job(arena, backend->remote_job, err);
}

enum tp_status tp_single_backend_run(struct tp_arena *arena, struct tp_single_backend *backend,
                                     struct tp_error *err)
{
    if (backend->remote_job)
        return tp_interrupt_guard(arena, run_remote_job, backend, err);
    struct tp_backend_files files;
    struct tp_batch_request request = {.build = backend->build,
                                       .codegen = tp_codegen_make_default(arena),
                                       .engine = {.job_count = 1},
                                       .jobs = &files,
                                       .job_count = 1};
    struct tp_args args = split_command(&backend->command, &request.compiler);
    if (!tp_clang_backend_get_files(&args, &files))
        return tp_fail(err, TP_USAGE,
                       "expected one module, -fthinlto-index=SHARD and -o OUTPUT; see 'thinprof "
                       "backend --help'");
    request.program = files.output;
    request.writes_to_stdout = tp_output_file_is_stdout(files.output);
    enum tp_status status = delegate_if_shard_is_empty(&request, &backend->command, err);
    if (!status && !request.compiler)
        status = find_default_compiler(arena, request.build.cache, &request.compiler, err);
    if (!status)
        status = tp_clang_backend_apply_options(request.compiler, &args, &request.codegen, err);
    return status ? status : tp_interrupt_guard(arena, run_batch, &request, err);
}
