/* `thinprof report`: what the profile did for a build. */
#include "tools/command/report/report.h"
#include "tools/command/cli/request.h"
#include "tools/command/report/coverage_report.h"
#include "tools/command/report/html_report.h"

static enum tp_status run_report(struct tp_invocation *call, struct tp_error *err)
{
    static const struct option options[] = {
        TP_OPTIONS_SUMMARY_SET, TP_OPTION_HTML, TP_OPTIONS_SOURCES, TP_OPTION_MIN_APPLIED, {}};
    struct tp_request request;
    struct tp_summary_set set;
    struct tp_sample_coverage *coverage = nullptr;
    json_t *document = tp_json_report_create(call->arena, "report");
    enum tp_status status = tp_request_parse(call, options, nullptr, 0, 0, &request, err);
    if (status == TP_OK)
        status = tp_summary_set_open(call->arena, request.build.summaries, request.program,
                                     document, &set, err);
    if (status == TP_OK)
        status = tp_report_build(&set, tp_request_get_row_limit(&request), &coverage, err);
    if (status != TP_OK)
        return status;
    tp_coverage_check_minimum(coverage, request.min_applied_percent);
    if (request.html_path)
        status = tp_html_report_write(coverage, request.source_directory, request.html_path, err);
    if (request.prints_json)
        tp_json_report_print(stdout, document);
    else if (!request.html_path)
        tp_report_print(&(struct tp_text_printer){call->arena, stdout}, document);
    call->exit_status = tp_json_report_print_diagnostics(document);
    return status;
}

const struct tp_command tp_command_report = {
    "report", "show how a build used the samples of its profile",
    "usage: thinprof report --summaries DIR [--json] [--html FILE] [--min-applied PERCENT]\n"
    "\n"
    "Shows the status of the profile's samples, and lists the largest losses with their\n"
    "remedies, contradicted hints, and indirect calls with their targets.\n"
    "\n" TP_OPTIONS_SUMMARY_SET_HELP
    "  --html FILE               write one self-contained page, with graphs of hot functions;\n"
    "                            - is the standard output\n"
    "  --sources DIR             where to find those functions' source for the page; default: .\n"
    "  --no-sources              put no source text in the page\n"
    "  --min-applied PERCENT     fail if a smaller share of the samples is applied or recovered\n",
    run_report};
