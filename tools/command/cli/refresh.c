/* `thinprof refresh`: updates a profile with only the significant changes of a new recording. */
#include "io/profile/read.h"
#include "tools/command/cli/profile_output.h"
#include "tools/command/launcher/output_file.h"
#include "tools/command/report/refresh_report.h"

#include <stdio.h>
#include <stdlib.h>

/* A count that differs by less seldom changes an optimization. */
constexpr uint32_t DEFAULT_TOLERANCE_PERCENT = 10;
/* Above this, a count could be kept although it has more than halved. */
constexpr int MAX_TOLERANCE_PERCENT = 50;

/* Of all executions. docs/refresh.md has the errors of builds at this limit. */
constexpr double DEFAULT_MAX_ERROR_PERCENT = 0.5;

struct request {
    const char *old_path, *new_path, *summaries_path;
    double max_error_percent;
    struct tp_profile_output output;
    uint32_t tolerance_percent;
    bool lists_all;
};

static enum tp_status parse_tolerance(const char *text, uint32_t *percent, struct tp_error *err)
{
    char *end = nullptr;
    long value = strtol(text, &end, 10);
    if (end == text || (*end && strcmp(end, "%") != 0) || value < 0 ||
        value > MAX_TOLERANCE_PERCENT)
        return tp_fail(err, TP_USAGE,
                       "'%s' is not a tolerance; expected a whole percentage up to %d", text,
                       MAX_TOLERANCE_PERCENT);
    *percent = (uint32_t)value;
    return TP_OK;
}

static enum tp_status parse_max_error(const char *text, double *percent, struct tp_error *err)
{
    char *end = nullptr;
    *percent = strtod(text, &end);
    if (end == text || (*end && strcmp(end, "%") != 0) || !(*percent >= 0 && *percent <= 100))
        return tp_fail(err, TP_USAGE,
                       "--max-error is '%s'; expected a percentage from 0 to 100, such as 0.5",
                       text);
    return TP_OK;
}

static enum tp_status parse_options(struct tp_invocation *call, struct request *request,
                                    struct tp_error *err)
{
    static const struct option options[] = {{"from", required_argument, nullptr, 'f'},
                                            {"to", required_argument, nullptr, 't'},
                                            {"tolerance", required_argument, nullptr, 'T'},
                                            {"max-error", required_argument, nullptr, 'e'},
                                            {"summaries", required_argument, nullptr, 's'},
                                            {"all", no_argument, nullptr, 'a'},
                                            TP_PROFILE_OUTPUT_OPTIONS,
                                            {}};
    enum tp_status status = TP_OK;
    for (int code;
         !status && (code = getopt_long(call->argc, call->argv, "o:", options, nullptr)) != -1;) {
        if (code == 'f')
            request->old_path = optarg;
        else if (code == 't')
            request->new_path = optarg;
        else if (code == 'T')
            status = parse_tolerance(optarg, &request->tolerance_percent, err);
        else if (code == 'e')
            status = parse_max_error(optarg, &request->max_error_percent, err);
        else if (code == 's')
            request->summaries_path = optarg;
        else if (code == 'a')
            request->lists_all = true;
        else
            status = tp_profile_output_parse_option(&request->output, code, call, err);
    }
    if (!status && (optind < call->argc || !request->old_path || !request->new_path))
        return tp_fail(err, TP_USAGE,
                       "name the profiles with --from and --to; see 'thinprof refresh --help'");
    return status ? status : tp_profile_output_check(&request->output, call, err);
}

/* A summary that cannot be read would hide its module's dependencies. */
static enum tp_status check_summaries(const json_t *document, struct tp_error *err)
{
    const json_t *warnings = json_object_get(document, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        fprintf(stderr, "thinprof: warning: %s\n", json_string_value(json_array_get(warnings, i)));
    const char *error = json_string_value(json_array_get(json_object_get(document, "errors"), 0));
    return error ? tp_fail(err, TP_CORRUPT, "%s", error) : TP_OK;
}

static enum tp_status compute_refresh(struct tp_arena *arena, const struct request *request,
                                      struct tp_refresh_outcome *outcome, struct tp_error *err)
{
    struct tp_refresh_request refresh = {.tolerance_percent = request->tolerance_percent,
                                         .max_error = request->max_error_percent / 100};
    json_t *document = tp_json_report_create(arena, "refresh");
    enum tp_status status =
        tp_profile_read_file(arena, request->old_path, &refresh.old_profile, err);
    if (!status)
        status = tp_profile_read_file(arena, request->new_path, &refresh.new_profile, err);
    if (!status && request->summaries_path) {
        refresh.summaries = TP_NEW(arena, struct tp_summary_set, 1);
        status = tp_summary_set_open(arena, request->summaries_path, nullptr, document,
                                     refresh.summaries, err);
    }
    if (!status)
        status = tp_refresh_pipeline_run(arena, &refresh, outcome, err);
    return status ? status : check_summaries(document, err);
}

static enum tp_status run_refresh(struct tp_invocation *call, struct tp_error *err)
{
    struct request request = {.tolerance_percent = DEFAULT_TOLERANCE_PERCENT,
                              .max_error_percent = DEFAULT_MAX_ERROR_PERCENT};
    struct tp_refresh_outcome outcome;
    enum tp_status status = parse_options(call, &request, err);
    if (!status)
        status = compute_refresh(call->arena, &request, &outcome, err);
    if (status)
        return status;
    request.output.keeps_equivalent_file = outcome.changes.change_count == 0;
    status = tp_profile_output_write(&request.output, outcome.profile, err);
    if (status)
        return status;
    if (request.output.encoding.format == TP_PROFILE_FORMAT_TEXT &&
        outcome.changes.thresholds_kept && outcome.changes.change_count)
        tp_profile_output_warn_loss(&request.output, "text cannot store the kept thresholds");
    tp_refresh_report_print(tp_output_file_is_stdout(request.output.path) ? stderr : stdout,
                            &outcome, request.lists_all);
    return TP_OK;
}

const struct tp_command tp_command_refresh = {
    "refresh", "update a profile, keeping what differs only by noise",
    "usage: thinprof refresh --from OLD --to NEW -o OUT [OPTION...]\n\n"
    "Writes NEW on OLD's scale, but keeps OLD's functions and thresholds where the difference is\n"
    "only noise or is not worth its rebuild, so that cached objects stay valid. OUT may be OLD.\n"
    "Prints what changed.\n\n"
    "  --from OLD           the profile that builds use now\n"
    "  --to NEW             the profile that was just recorded\n" TP_PROFILE_OUTPUT_HELP
    "  --tolerance PERCENT  by how much a count may differ and be kept (default 10)\n"
    "  --max-error PERCENT  the executions that held-back changes may misweight (default 0.5)\n"
    "  --summaries DIR      a build's summaries, to weigh the changes module by module\n"
    "  --all                list every change, not only the 20 largest\n",
    run_refresh};
