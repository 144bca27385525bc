/* `thinprof record`: records a sample profile of a command or of a running process. */
#include "tools/command/record/record.h"
#include "tools/command/cli/profile_output.h"

#include <limits.h>
#include <stdlib.h>

static constexpr double MAX_DURATION_SECONDS = 1e9;

static enum tp_status parse_positive_number(const char *option, double max, double *value,
                                            struct tp_error *err)
{
    char *end;
    *value = strtod(optarg, &end);
    if (*end == '\0' && *value > 0 && *value <= max)
        return TP_OK;
    return tp_fail(err, TP_USAGE, "%s: expected a number above 0 and at most %.0f, not '%s'",
                   option, max, optarg);
}

static enum tp_status parse_exact_budget(double *seconds, struct tp_error *err)
{
    *seconds = 0;
    return strcmp(optarg, "0") == 0
               ? TP_OK
               : parse_positive_number("--exact-budget", MAX_DURATION_SECONDS, seconds, err);
}

static enum tp_status parse_pid(pid_t *pid, struct tp_error *err)
{
    char *end;
    long value = strtol(optarg, &end, 10);
    if (*end != '\0' || value <= 0 || value > INT_MAX)
        return tp_fail(err, TP_USAGE, "--pid: expected one process id, not '%s'", optarg);
    *pid = (pid_t)value;
    return TP_OK;
}

static enum tp_status parse_method(enum tp_method_choice *method, struct tp_error *err)
{
    static const char *const names[] = {
        [TP_METHOD_AUTO] = "auto", [TP_METHOD_TRACE] = "trace", [TP_METHOD_HARDWARE] = "hardware"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(optarg, names[i]) == 0) {
            *method = (enum tp_method_choice)i;
            return TP_OK;
        }
    return tp_fail(err, TP_USAGE, "--method: expected auto, trace or hardware, not '%s'", optarg);
}

static enum tp_status parse_option(int code, struct tp_record_request *request,
                                   struct tp_profile_output *output, struct tp_invocation *call,
                                   struct tp_error *err)
{
    switch (code) {
    case 'a':
        request->destination.should_append = true;
        return TP_OK;
    case 'b':
        request->destination.bolt_directory = optarg;
        return TP_OK;
    case 'd':
        return parse_positive_number("--duration", MAX_DURATION_SECONDS,
                                     &request->target.duration_seconds, err);
    case 'e':
        return parse_exact_budget(&request->exact_budget_seconds, err);
    case 'm':
        return parse_method(&request->method, err);
    case 'p':
        return parse_pid(&request->target.pid, err);
    case 'P':
        request->perf_data_path = strcmp(optarg, "-") == 0 ? "/dev/stdin" : optarg;
        return TP_OK;
    case 'q':
        request->is_quiet = true;
        return TP_OK;
    case 'v':
        return parse_positive_number("--overhead", 100, &request->target.overhead_percent, err);
    default:
        return tp_profile_output_parse_option(output, code, call, err);
    }
}

static enum tp_status check_request(const struct tp_record_request *request, struct tp_error *err)
{
    const struct tp_perf_target *target = &request->target;
    if ((target->command.count > 0) + (target->pid != 0) + (request->perf_data_path != nullptr) !=
        1)
        return tp_fail(err, TP_USAGE,
                       "give exactly one of a command, --pid and --perf-data; see 'thinprof record "
                       "--help'");
    if ((target->pid != 0) != (target->duration_seconds > 0))
        return tp_fail(err, TP_USAGE, "--pid and --duration require each other");
    if (request->perf_data_path && (target->overhead_percent > 0 || request->method))
        return tp_fail(err, TP_USAGE, "--overhead and --method do not apply to --perf-data");
    if (request->exact_budget_seconds >= 0 &&
        (target->command.count == 0 || target->overhead_percent > 0))
        return tp_fail(err, TP_USAGE, "--exact-budget requires a command, and excludes --overhead");
    if (strcmp(request->destination.path, "-") == 0)
        return tp_fail(err, TP_USAGE,
                       "-o: name a file; record does not write a profile to the standard output");
    return TP_OK;
}

static enum tp_status run_record(struct tp_invocation *call, struct tp_error *err)
{
    static const struct option options[] = {TP_PROFILE_OUTPUT_OPTIONS,
                                            {"append", no_argument, nullptr, 'a'},
                                            {"bolt", required_argument, nullptr, 'b'},
                                            {"duration", required_argument, nullptr, 'd'},
                                            {"exact-budget", required_argument, nullptr, 'e'},
                                            {"method", required_argument, nullptr, 'm'},
                                            {"overhead", required_argument, nullptr, 'v'},
                                            {"perf-data", required_argument, nullptr, 'P'},
                                            {"pid", required_argument, nullptr, 'p'},
                                            {"quiet", no_argument, nullptr, 'q'},
                                            {}};
    struct tp_record_request request = {.target.command.arena = call->arena,
                                        .exact_budget_seconds = -1};
    struct tp_profile_output output = {};
    enum tp_status status = TP_OK;
    for (int code;
         !status && (code = getopt_long(call->argc, call->argv, "+o:q", options, nullptr)) != -1;)
        status = parse_option(code, &request, &output, call, err);
    if (!status)
        status = tp_profile_output_check(&output, call, err);
    if (status)
        return status;
    tp_args_append(&request.target.command, (const char *const *)call->argv + optind,
                   (size_t)(call->argc - optind));
    request.destination.path = output.path;
    request.destination.encoding = output.encoding;
    request.destination.is_training_run =
        request.target.command.count > 0 && !(request.target.overhead_percent > 0);
    status = check_request(&request, err);
    if (status)
        return status;
    struct tp_record_exit command_exit;
    status = tp_record_run(call->arena, &request, &command_exit, err);
    call->exit_status = tp_record_finish(status, command_exit, err);
    return TP_OK;
}

const struct tp_command tp_command_record = {
    "record", "record a sample profile of a command or a running process",
    "usage: thinprof record -o PROFILE [OPTION...] -- COMMAND [ARGUMENT...]\n"
    "       thinprof record -o PROFILE [OPTION...] --pid PID --duration SECONDS\n"
    "       thinprof record -o PROFILE [OPTION...] --perf-data FILE\n\n"
    "Records an ordinary optimised build with its threads and child processes, and writes an LLVM\n"
    "sample profile. The program needs line tables, but no instrumentation, privileges or\n"
    "performance counters. The exit status is the command's, or 1 if only the recording failed.\n\n"
    "  -o, --output PROFILE  the profile to write\n"
    "  --append             add this run to PROFILE, if that exists\n"
    "  --bolt DIR           also write DIR/NAME.preagg for each binary, for llvm-bolt --pa\n"
    "  --overhead PERCENT   slow the program down by at most PERCENT; without it, a training\n"
    "                       run takes 1 to 8 more CPU seconds in its first 10 minutes\n"
    "  --exact-budget SECONDS  the CPU time for counting the start of a traced training run\n"
    "                       exactly; default 1.5\n"
    "  --pid PID            record a running process and its descendants, and leave them running\n"
    "  --duration SECONDS   how long to record PID\n"
    "  --perf-data FILE     convert a recording of perf, or the output of perf script (- reads\n"
    "                       the standard input)\n"
    "  --method METHOD      trace, hardware (perf's branch records), or auto (the default):\n"
    "                       hardware where it is available\n"
    "  --format FORMAT      extbinary (the default) or text\n"
    "  --compress           compress the sections of extbinary\n"
    "  -q, --quiet          print only warnings and errors\n",
    run_record};
