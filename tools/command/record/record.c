#include "tools/command/record/record.h"

#include "io/base/path.h"
#include "tools/command/launcher/debug_log.h"
#include "tools/command/launcher/process.h"
#include "tools/command/record/ptrace_access.h"
#include "tools/command/record/record_messages.h"
#include "tools/command/record/supervisor.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct recording {
    struct tp_arena *arena;
    const struct tp_record_request *request;
    struct tp_perf_recording data;
    struct tp_trace_statistics statistics;
    struct tp_record_exit *command_exit;
    pid_t front_pid; /* in a worker process, the recorder that the user started; otherwise 0 */
};

static const struct tp_recordable_object *open_process_program(struct recording *recording)
{
    const char *link =
        tp_arena_printf(recording->arena, "/proc/%d/exe", recording->request->target.pid);
    char name[PATH_MAX] = {};
    return tp_object_set_open(recording->data.objects,
                              readlink(link, name, sizeof name - 1) > 0 ? name : link, link);
}

/* A program that is not recordable may start or load one that is, as `make` or `python3` does, so
 * this only warns. It says nothing about the system's own programs. */
static void warn_if_not_ready(const struct tp_recordable_object *program)
{
    static const char *const system_directories[] = {"/bin/*",      "/sbin/*",    "/usr/bin/*",
                                                     "/usr/sbin/*", "/usr/lib/*", nullptr};
    if (program->is_elf &&
        (program->is_recordable || !tp_arg_is_in_list(program->name, system_directories)))
        tp_recordable_object_print_problem(program);
}

static enum tp_status check_target(struct recording *recording, struct tp_error *err)
{
    const struct tp_perf_target *target = &recording->request->target;
    if (target->command.count == 0) {
        if (kill(target->pid, 0) != 0 && errno == ESRCH)
            return tp_fail(err, TP_NOT_FOUND, "process %d does not exist; check --pid",
                           target->pid);
        warn_if_not_ready(open_process_program(recording));
        return TP_OK;
    }
    const char *name = target->command.items[0];
    const char *path = tp_path_find_program(recording->arena, name);
    if (!path || access(path, X_OK) != 0)
        return tp_fail(err, TP_NOT_FOUND,
                       "cannot run '%s': no such executable file; check its path", name);
    warn_if_not_ready(tp_object_set_open(recording->data.objects, path, path));
    return TP_OK;
}

static enum tp_status trace_target(struct recording *recording, struct tp_error *err)
{
    const struct tp_record_request *request = recording->request;
    const struct tp_perf_target *target = &request->target;
    struct tp_supervision supervision = {
        .pid = target->pid,
        .duration_ns = (int64_t)(target->duration_seconds * 1e9),
        .overhead_percent = target->overhead_percent,
        .exact_budget_ns = request->exact_budget_seconds < 0
                               ? tp_scheduler_params.exact_budget_ns
                               : (int64_t)(request->exact_budget_seconds * 1e9),
        .objects = recording->data.objects,
        .counts = recording->data.counts,
        .report_progress =
            !request->is_quiet && isatty(STDERR_FILENO) ? tp_record_print_progress : nullptr};
    enum tp_status status = target->command.count == 0
                                ? tp_ptrace_check_access(target->pid, err)
                                : tp_command_process_start(recording->arena, &target->command,
                                                           &supervision.command, err);
    if (!status)
        status = tp_supervisor_run(recording->arena, &supervision, err);
    if (supervision.command)
        *recording->command_exit = (struct tp_record_exit){supervision.command->exit_code,
                                                           supervision.command->exit_signal};
    recording->data.method = TP_RECORDING_TRACE;
    recording->statistics = supervision.statistics;
    recording->data.counts->estimated_instruction_count =
        supervision.statistics.exact_instruction_count +
        supervision.statistics.sampled_instruction_count;
    recording->data.counts->instruction_variance = supervision.statistics.instruction_variance;
    return status;
}

static enum tp_status record_target(struct recording *recording, struct tp_error *err)
{
    const struct tp_record_request *request = recording->request;
    bool uses_hardware =
        request->method != TP_METHOD_TRACE && tp_perf_has_branch_records(recording->arena);
    if (request->method == TP_METHOD_HARDWARE && !uses_hardware)
        return tp_fail(err, TP_UNSUPPORTED,
                       "--method hardware: this machine has no branch records that perf may read; "
                       "install perf and check kernel.perf_event_paranoid, or use --method trace");
    enum tp_status status = check_target(recording, err);
    if (status)
        return status;
    if (!request->is_quiet)
        tp_record_print_method(uses_hardware, request->method == TP_METHOD_AUTO);
    return uses_hardware ? tp_perf_record(&recording->data, &request->target,
                                          &recording->command_exit->exit_code, err)
                         : trace_target(recording, err);
}

static bool has_recordable_object(const struct tp_object_set *objects)
{
    const struct tp_recordable_object *object;
    for (uint32_t i = 0; (object = tp_object_set_get(objects, i)); i++)
        if (object->is_recordable)
            return true;
    return false;
}

static enum tp_status save_profile(struct recording *recording, struct tp_error *err)
{
    const struct tp_record_request *request = recording->request;
    const struct tp_perf_recording *data = &recording->data;
    tp_record_warn_about_gaps(recording->arena, &recording->statistics);
    if (data->method == TP_RECORDING_TRACE && request->target.overhead_percent > 0 &&
        data->counts->observed_instruction_count == 0 && has_recordable_object(data->objects))
        return tp_fail(
            err, TP_NOT_FOUND,
            "the run was too short or too idle for a sample within --overhead %g; record "
            "for longer, or raise or omit --overhead",
            request->target.overhead_percent);
    struct tp_recorded_profile profile;
    clock_t start = clock();
    enum tp_status status = tp_recording_write_profile(data->counts, data->objects, data->method,
                                                       &request->destination, &profile, err);
    tp_debug_log("record: traced_instructions=%" PRIu64 " tracing_s=%.6f symbolisation_s=%.6f",
                 data->counts->observed_instruction_count,
                 (double)recording->statistics.cost_ns / 1e9,
                 (double)(clock() - start) / CLOCKS_PER_SEC);
    if (!status && !request->is_quiet)
        tp_record_print_result(recording->arena,
                               &(struct tp_record_result){request->destination.path, &profile, data,
                                                          &recording->statistics,
                                                          recording->command_exit->exit_code,
                                                          recording->command_exit->exit_signal});
    return status;
}

static enum tp_status record_and_save(struct recording *recording, struct tp_error *err)
{
    const struct tp_record_request *request = recording->request;
    recording->data.objects = tp_object_set_new(recording->arena);
    recording->data.counts = TP_NEW(recording->arena, struct tp_execution_counts, 1);
    recording->data.counts->arena = recording->arena;
    enum tp_status status =
        tp_profile_destination_check(recording->arena, &request->destination, err);
    if (!status)
        status = request->perf_data_path
                     ? tp_perf_read(&recording->data, request->perf_data_path, err)
                     : record_target(recording, err);
    if (!status && recording->front_pid != 0 && getppid() != recording->front_pid)
        return tp_fail(err, TP_IO, "the recorder was killed; %s is unchanged",
                       request->destination.path);
    return status ? status : save_profile(recording, err);
}

/* A tracer that is killed may leave a thread with a lost signal or a half-restarted call. So a
 * running process is recorded by a worker in a session of its own, which detaches in order when the
 * recorder dies. This returns in both processes. */
static enum tp_status record_in_worker(struct recording *recording, struct tp_error *err)
{
    tp_signals_block_asynchronous(&(sigset_t){});
    signal(SIGCHLD, SIG_DFL);
    pid_t front_pid = getpid();
    struct tp_command_process worker = {.pid = fork(), .sentinel_fd = -1};
    if (worker.pid < 0)
        return tp_fail(err, TP_IO, "cannot fork: %s; check the limit on processes",
                       strerror(errno));
    if (worker.pid > 0) {
        tp_command_process_wait(&worker);
        *recording->command_exit = (struct tp_record_exit){worker.exit_code, worker.exit_signal};
        return TP_OK;
    }
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    if (getppid() != front_pid)
        raise(SIGKILL);
    recording->front_pid = front_pid;
    return record_and_save(recording, err);
}

enum tp_status tp_record_run(struct tp_arena *arena, const struct tp_record_request *request,
                             struct tp_record_exit *command_exit, struct tp_error *err)
{
    struct recording recording = {
        .arena = tp_arena_new_child(arena), .request = request, .command_exit = command_exit};
    *command_exit = (struct tp_record_exit){};
    enum tp_status status = request->target.pid != 0 ? record_in_worker(&recording, err)
                                                     : record_and_save(&recording, err);
    tp_arena_free(recording.arena);
    return status;
}

int tp_record_finish(enum tp_status status, struct tp_record_exit command_exit,
                     const struct tp_error *err)
{
    if (status)
        fprintf(stderr, "thinprof: error: %s\n", err->message);
    if (command_exit.exit_signal != 0)
        tp_signals_terminate_by(command_exit.exit_signal);
    return command_exit.exit_code == 0 && status ? EXIT_FAILURE : command_exit.exit_code;
}
