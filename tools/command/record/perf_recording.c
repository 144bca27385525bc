/* perf decodes its own files, so that all of its versions and compressions work. Its outputs go to
 * files without a name, which disappear however the recorder ends. */
#include "tools/command/record/perf_recording.h"

#include "io/base/path.h"
#include "tools/command/launcher/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Branches between samples. Counting branches, not cycles, does not favour slow code, and a prime
 * period does not resonate with a loop. */
constexpr uint64_t TRAINING_PERIOD = 100'003;
constexpr uint64_t DETECTION_PERIOD = 2'003;
/* The period for 1% of overhead, if a sample takes 5 microseconds and a branch 1 nanosecond. */
constexpr double ONE_PERCENT_PERIOD = 500'000;

static void close_file(void *file)
{
    fclose(file);
}

/* `*path` names the file for other processes too, as long as `arena` lives. */
static enum tp_status create_unnamed_file(struct tp_arena *arena, FILE **file, const char **path,
                                          struct tp_error *err)
{
    char *name = tp_arena_printf(arena, "%s/thinprof-XXXXXX", tp_path_get_temp_root());
    int descriptor = mkostemp(name, O_CLOEXEC);
    if (descriptor < 0)
        return tp_fail(err, TP_IO, "%s: cannot create: %s; set TMPDIR", name, strerror(errno));
    unlink(name);
    *file = fdopen(descriptor, "r");
    if (!*file)
        tp_arena_raise_no_memory(arena);
    tp_arena_defer(arena, close_file, *file);
    *path = tp_arena_printf(arena, "/proc/%d/fd/%d", getpid(), descriptor);
    return TP_OK;
}

/* Runs `perf SUBCOMMAND...` on the recording at `path`. A failure includes perf's own message. */
static enum tp_status run_perf_reader(struct tp_process *process, const char *subcommand,
                                      const char *path, const char *name, struct tp_error *err)
{
    struct tp_arena *arena = process->command.arena;
    if (!tp_path_find_program(arena, "perf"))
        return tp_fail(err, TP_NOT_FOUND, "%s: reading it needs perf; install linux-perf", name);
    tp_args_split(&process->command, "env DEBUGINFOD_URLS= perf"); /* reads only local files */
    tp_args_split(&process->command, subcommand);
    TP_ARGS_ADDF(&process->command, "--input=%s", tp_path_make_absolute(arena, path));
    enum tp_status status = tp_process_run(process, err);
    if (status != TP_OK || process->exit_status == 0)
        return status;
    struct tp_span message =
        process->error_output ? tp_buffer_get_span(process->error_output) : (struct tp_span){};
    while (message.size && message.data[message.size - 1] == '\n')
        message.size--;
    return tp_fail(err, TP_CORRUPT, "%s: perf cannot read it (status %d); record it again%s%.*s",
                   name, process->exit_status, message.size ? ": " : "", TP_SPAN_ARGS(message));
}

/* Returns the output of a subcommand, which is empty if that fails. */
static const char *query_recording(struct tp_arena *arena, const char *subcommand, const char *path)
{
    struct tp_process process = {
        .command = {.arena = arena}, .output = tp_buffer_new(arena), .stderr_path = "/dev/null"};
    struct tp_error ignored; /* `perf script` reports it */
    run_perf_reader(&process, subcommand, path, path, &ignored);
    return tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(tp_buffer_get_span(process.output)));
}

static enum tp_status read_perf_data(struct tp_perf_recording *recording, const char *path,
                                     const char *name, struct tp_error *err)
{
    struct tp_arena *arena = tp_arena_new_child(recording->counts->arena);
    bool has_branches = strstr(query_recording(arena, "evlist -f -v", path), "BRANCH_STACK");
    const char *subcommand = tp_arena_printf(
        arena, "script -f --show-mmap-events --show-task-events --hide-call-graph -F pid,ip%s",
        has_branches ? ",brstack" : "");
    struct tp_process process = {.command = {.arena = arena}, .error_output = tp_buffer_new(arena)};
    FILE *script = nullptr;
    enum tp_status status = create_unnamed_file(arena, &script, &process.stdout_path, err);
    if (status == TP_OK)
        status = run_perf_reader(&process, subcommand, path, name, err);
    if (status == TP_OK)
        status = tp_perf_samples_read(recording, script, name,
                                      query_recording(arena, "buildid-list -f", path), err);
    tp_arena_free(arena);
    return status;
}

enum tp_status tp_perf_read(struct tp_perf_recording *recording, const char *path,
                            struct tp_error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return tp_fail(err, TP_IO, "%s: cannot read: %s", path, strerror(errno));
    tp_arena_defer(recording->counts->arena, close_file, file);
    char magic[sizeof "PERFILE2"] = {};
    /* This fails on a pipe without consuming anything, so a pipe is read as text. */
    if (pread(fileno(file), magic, sizeof magic - 1, 0) > 0 &&
        (strcmp(magic, "PERFILE2") == 0 || strcmp(magic, "2ELIFREP") == 0))
        return read_perf_data(recording, path, path, err);
    return tp_perf_samples_read(recording, file, path, "", err);
}

static struct tp_args create_record_command(struct tp_arena *arena, const char *output,
                                            const struct tp_perf_target *target, uint64_t period)
{
    struct tp_args command = {.arena = arena};
    tp_args_split(&command, "perf record --quiet --no-buildid-cache -e branches:u -j any,u");
    TP_ARGS_ADDF(&command, "--count=%llu", (unsigned long long)period);
    TP_ARGS_ADDF(&command, "--output=%s", output);
    if (target->command.count) {
        tp_args_add(&command, "--");
        tp_args_extend(&command, &target->command);
        return command;
    }
    TP_ARGS_ADDF(&command, "--pid=%d", target->pid);
    if (target->duration_seconds > 0) {
        tp_args_split(&command, "-- sleep");
        TP_ARGS_ADDF(&command, "%f", target->duration_seconds);
    }
    return command;
}

/* Sets the command of `process`, and runs it. */
static enum tp_status record_branches(struct tp_perf_recording *recording,
                                      const struct tp_perf_target *target, uint64_t period,
                                      struct tp_process *process, struct tp_error *err)
{
    struct tp_arena *arena = tp_arena_new_child(recording->counts->arena);
    FILE *file = nullptr;
    const char *path = nullptr;
    enum tp_status status = create_unnamed_file(arena, &file, &path, err);
    if (status == TP_OK) {
        process->command = create_record_command(arena, path, target, period);
        status = tp_process_run(process, err);
    }
    if (status == TP_OK)
        status = read_perf_data(recording, path, "the recording of 'perf record'", err);
    tp_arena_free(arena);
    return status;
}

enum tp_status tp_perf_record(struct tp_perf_recording *recording,
                              const struct tp_perf_target *target, int *exit_status,
                              struct tp_error *err)
{
    uint64_t period = target->overhead_percent > 0
                          ? tp_count_round(ONE_PERCENT_PERIOD / target->overhead_percent) | 1
                          : 0;
    struct tp_process process = {};
    enum tp_status status =
        record_branches(recording, target, TP_MAX(period, TRAINING_PERIOD), &process, err);
    *exit_status = process.exit_status;
    return status;
}

static bool can_open_branch_event(void)
{
    struct perf_event_attr event = {.type = PERF_TYPE_HARDWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
                                    .sample_period = TRAINING_PERIOD,
                                    .sample_type = PERF_SAMPLE_BRANCH_STACK,
                                    .branch_sample_type =
                                        PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER,
                                    .disabled = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    long descriptor = syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return descriptor >= 0 && close((int)descriptor) == 0;
}

/* A hypervisor can accept the event and deliver no records, so this records a short command. */
bool tp_perf_has_branch_records(struct tp_arena *arena)
{
    if (!can_open_branch_event() || !tp_path_find_program(arena, "perf"))
        return false;
    struct tp_execution_counts counts = {.arena = tp_arena_new_child(arena)};
    struct tp_perf_recording recording = {.counts = &counts,
                                          .objects = tp_object_set_new(counts.arena)};
    struct tp_perf_target target = {.command = {.arena = counts.arena}};
    tp_args_split(&target.command, "perf --version");
    struct tp_process process = {.stdout_path = "/dev/null", .stderr_path = "/dev/null"};
    struct tp_error ignored;
    bool has_records =
        record_branches(&recording, &target, DETECTION_PERIOD, &process, &ignored) == TP_OK &&
        recording.method == TP_RECORDING_BRANCH_RECORDS;
    tp_arena_free(counts.arena);
    return has_records;
}
