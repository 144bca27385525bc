#include "tools/command/backend/engine.h"

#include "io/base/count.h"
#include "io/base/file.h"
#include "io/base/parallel.h"
#include "io/base/path.h"
#include "tools/command/backend/interrupt.h"

#include <stdlib.h>

static constexpr int MAX_JOB_COUNT = 100000;

static enum tp_status parse_job_count(const char *value, unsigned *job_count, struct tp_error *err)
{
    unsigned long number = strtoul(value, nullptr, 10);
    if (value[strspn(value, "0123456789")] || number == 0 || number > MAX_JOB_COUNT)
        return tp_fail(err, TP_USAGE, "--jobs takes a number from 1 to %d, not '%s'", MAX_JOB_COUNT,
                       value);
    *job_count = (unsigned)number;
    return TP_OK;
}

static enum tp_status parse_kind(const char *value, enum tp_engine_kind *kind, struct tp_error *err)
{
    static const char *const names[] = {"local", "parallel", "slurm"};
    for (*kind = TP_ENGINE_LOCAL; *kind <= TP_ENGINE_SLURM; (*kind)++)
        if (strcmp(value, names[*kind]) == 0)
            return TP_OK;
    return tp_fail(err, TP_USAGE, "--engine takes local, parallel or slurm, not '%s'", value);
}

enum tp_status tp_engine_set_option(struct tp_engine *engine, const char *name, const char *value,
                                    struct tp_error *err)
{
    if (strcmp(name, "engine") == 0)
        return parse_kind(value, &engine->kind, err);
    if (strcmp(name, "jobs") == 0)
        return parse_job_count(value, &engine->job_count, err);
    if (strcmp(name, "worker") == 0)
        engine->worker = value;
    else
        tp_args_add(&engine->arguments, value);
    return TP_OK;
}

enum tp_status tp_engine_create_exchange(const struct tp_engine *engine, const char *output_path,
                                         struct tp_exchange *exchange, struct tp_error *err)
{
    struct tp_arena *arena = engine->arguments.arena;
    *exchange = (struct tp_exchange){.shared_files = {.arena = arena}};
    /* Slurm's nodes share the build's file system, but not its temporary directory. */
    if (engine->kind == TP_ENGINE_SLURM)
        return tp_path_create_temp_directory(arena, tp_path_get_directory(arena, output_path),
                                             &exchange->directory, err);
    /* GNU parallel copies a relative path to the same path under the worker's login directory. Its
     * first component is unique, so that concurrent links do not collide there. */
    const char *parent_directory = nullptr;
    enum tp_status status = tp_path_create_temp_directory(arena, nullptr, &parent_directory, err);
    return status
               ? status
               : tp_path_create_temp_directory(arena, parent_directory, &exchange->directory, err);
}

static const char *format_worker_command(const struct tp_engine *engine,
                                         const struct tp_toolchain *toolchain)
{
    struct tp_args command = {.arena = engine->arguments.arena};
    tp_args_add(&command, engine->worker ? engine->worker : toolchain->command);
    tp_args_add(&command, "backend");
    tp_args_add(&command, "--job");
    return tp_args_join(&command);
}

static enum tp_status prepare_parallel(const struct tp_engine *engine,
                                       const struct tp_exchange *exchange, const char *worker,
                                       size_t job_count, struct tp_process *process,
                                       struct tp_error *err)
{
    /* With --halt=now, parallel would exit without removing the files that it copied to workers. */
    static const char *const fixed_args[] = {"parallel",          "--halt=soon,fail=1",
                                             "--transferfile={}", "--return={.}.result",
                                             "--cleanup",         "--arg-file=list"};
    struct tp_args *command = &process->command;
    const char *exchange_name = tp_path_get_basename(exchange->directory);
    process->directory = tp_path_get_directory(command->arena, exchange->directory);
    tp_args_append(command, fixed_args, sizeof fixed_args / sizeof fixed_args[0]);
    for (size_t i = 0; i < exchange->shared_files.count; i++)
        TP_ARGS_ADDF(command, "--basefile=%s/%s", exchange_name, exchange->shared_files.items[i]);
    if (engine->job_count)
        TP_ARGS_ADDF(command, "--jobs=%u", engine->job_count);
    tp_args_append(command, engine->arguments.items, engine->arguments.count);
    TP_ARGS_ADDF(command, "%s {}", worker);
    struct tp_buffer *list = tp_buffer_new(command->arena);
    for (size_t i = 0; i < job_count; i++) {
        const char *line = tp_arena_printf(command->arena, "%s/%zu.job\n", exchange_name, i);
        tp_buffer_write_bytes(list, line, strlen(line));
    }
    return tp_file_write(tp_arena_printf(command->arena, "%s/list", process->directory),
                         tp_buffer_get_span(list), err);
}

/* Uses one allocation for the whole link, because a Slurm job for each backend would spend longer
 * in the queue than running. The jobs are sorted by size, so round-robin balances the tasks. */
static void prepare_slurm(const struct tp_engine *engine, const struct tp_exchange *exchange,
                          const char *worker, size_t job_count, struct tp_process *process)
{
    static const char *const fixed_args[] = {
        "srun", "--job-name=thinprof", "--kill-on-bad-exit", "--input=none", "--quiet", "--wait=0"};
    struct tp_args *command = &process->command;
    size_t task_count = engine->job_count ? engine->job_count : tp_parallel_get_cpu_count();
    process->directory = exchange->directory;
    tp_args_append(command, fixed_args, sizeof fixed_args / sizeof fixed_args[0]);
    /* A link that is itself in a job step would wait forever for that step's processors. */
    if (getenv("SLURM_STEP_ID"))
        tp_args_add(command, "--overlap");
    TP_ARGS_ADDF(command, "--ntasks=%zu", TP_MIN(task_count, job_count));
    tp_args_append(command, engine->arguments.items, engine->arguments.count);
    tp_args_add(command, "/bin/sh");
    tp_args_add(command, "-c");
    TP_ARGS_ADDF(command,
                 "for i in $(seq $SLURM_PROCID $SLURM_NTASKS %zu); do %s $i.job || exit; done",
                 job_count - 1, worker);
}

enum tp_status tp_engine_run_jobs(const struct tp_engine *engine,
                                  const struct tp_exchange *exchange,
                                  const struct tp_toolchain *toolchain, size_t job_count,
                                  struct tp_error *err)
{
    struct tp_process process = {.command = {.arena = engine->arguments.arena}};
    const char *worker = format_worker_command(engine, toolchain);
    enum tp_status status = TP_OK;
    if (engine->kind == TP_ENGINE_SLURM)
        prepare_slurm(engine, exchange, worker, job_count, &process);
    else
        status = prepare_parallel(engine, exchange, worker, job_count, &process, err);
    if (!status)
        status = tp_interrupt_run_process(&process, err);
    if (status || process.exit_status == 0)
        return status;
    return tp_fail(err, TP_IO, "%s failed with status %d; see its messages above",
                   process.command.items[0], process.exit_status);
}
