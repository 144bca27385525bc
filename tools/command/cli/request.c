/* Parses the options that request.h defines. */
#include "tools/command/cli/request.h"

#include "tools/command/report/replay.h"
#include "tools/command/report/summary_file.h"

#include <stdlib.h>

constexpr size_t DEFAULT_TEXT_ROWS = 10;
constexpr size_t DEFAULT_JSON_ROWS = 10'000; /* also for the HTML page */

static enum tp_status parse_percent(const char *value, double *percent, struct tp_error *err)
{
    char *end = nullptr;
    *percent = strtod(value, &end);
    if (end == value || end[*end == '%'] || !(*percent >= 0 && *percent <= 100))
        return tp_fail(err, TP_USAGE, "--min-applied takes a percentage from 0 to 100, not '%s'",
                       value);
    return TP_OK;
}

static enum tp_status parse_row_limit(const char *value, size_t *max_rows, struct tp_error *err)
{
    bool is_number = value[strspn(value, "0123456789")] == '\0';
    *max_rows = strcmp(value, "all") == 0 ? SIZE_MAX : is_number ? strtoul(value, nullptr, 10) : 0;
    if (*max_rows == 0)
        return tp_fail(err, TP_USAGE, "--top takes a positive number or 'all', not '%s'", value);
    return TP_OK;
}

static enum tp_status parse_output_path(const char *option, const char **path, struct tp_error *err)
{
    *path = optarg;
    if (!*optarg)
        return tp_fail(err, TP_USAGE, "%s is empty; name a file, or - for the standard output",
                       option);
    return TP_OK;
}

/* `code` is the result of getopt_long(), and `name` the long option's name. */
static enum tp_status set_option(struct tp_invocation *call, int code, const char *name,
                                 struct tp_request *request, struct tp_error *err)
{
    switch (code) {
    case TP_OPTION_SHARED:
        return tp_build_options_set(call->arena, &request->build, name, optarg, err);
    case 'm':
        return parse_percent(optarg, &request->min_applied_percent, err);
    case 't':
        return parse_row_limit(optarg, &request->max_rows, err);
    case 'd':
        request->prints_dot = true;
        return TP_OK;
    case 'B':
        request->ignores_baseline = true;
        return TP_OK;
    case 's':
    case 'S':
        request->source_directory = code == 's' ? optarg : nullptr;
        return TP_OK;
    case 'j':
        request->prints_json = true;
        return TP_OK;
    case 'f':
        request->function = optarg;
        return TP_OK;
    case 'H':
        return parse_output_path("--html", &request->html_path, err);
    case 'o':
        return parse_output_path("-o", &request->output_path, err);
    case 'p':
        request->prelink_path = optarg;
        return TP_OK;
    case 'P':
        request->program = optarg;
        return TP_OK;
    default:
        return tp_command_fail_option(call, err);
    }
}

static const char *get_short_options(const struct option *options)
{
    for (const struct option *option = options; option->name; option++)
        if (option->val == 'o')
            return "o:";
    return "";
}

enum tp_status tp_request_parse(struct tp_invocation *call, const struct option *options,
                                const char *operand_name, size_t min_operands, size_t max_operands,
                                struct tp_request *request, struct tp_error *err)
{
    *request =
        (struct tp_request){.build = tp_build_options_get_default(), .source_directory = "."};
    const char *short_options = get_short_options(options);
    for (int code, index = 0;
         (code = getopt_long(call->argc, call->argv, short_options, options, &index)) != -1;) {
        enum tp_status status = set_option(call, code, options[index].name, request, err);
        if (status != TP_OK)
            return status;
    }
    request->operands = call->argv + optind;
    request->operand_count = (size_t)(call->argc - optind);
    if (request->operand_count < min_operands)
        return tp_fail(err, TP_USAGE, "missing operand %s; see 'thinprof %s --help'", operand_name,
                       call->argv[0]);
    if (request->operand_count > max_operands)
        return tp_fail(err, TP_USAGE, "unexpected operand '%s'; see 'thinprof %s --help'",
                       request->operands[max_operands], call->argv[0]);
    if (request->prints_json && request->prints_dot)
        return tp_fail(err, TP_USAGE, "--json and --dot cannot be combined");
    if (request->prints_json && request->html_path && strcmp(request->html_path, "-") == 0)
        return tp_fail(err, TP_USAGE,
                       "--json and --html - both write to the standard output; give --html a file");
    return TP_OK;
}

size_t tp_request_get_row_limit(const struct tp_request *request)
{
    if (request->max_rows)
        return request->max_rows;
    return request->prints_json || request->html_path ? DEFAULT_JSON_ROWS : DEFAULT_TEXT_ROWS;
}

enum tp_status tp_request_run_stage(struct tp_invocation *call, const struct option *options,
                                    enum tp_stage stage, struct tp_error *err)
{
    struct tp_request request;
    struct tp_replay_inputs inputs;
    enum tp_status status = tp_request_parse(call, options, "SUMMARY", 1, 1, &request, err);
    if (status == TP_OK && !request.build.settings.profile)
        return tp_fail(err, TP_USAGE,
                       "--profile FILE is required; 'thinprof show' prints a summary unchanged");
    if (status == TP_OK)
        status = tp_replay_load_inputs(call->arena, &request.build, &inputs, err);
    if (status != TP_OK)
        return status;
    struct tp_file_replay replay = {stage, request.operands[0], request.prelink_path,
                                    request.output_path};
    return tp_summary_replay_file(call->arena, &replay, &inputs, err);
}
