/* `thinprof replay`: what another profile or other options would change in a build. */
#include "tools/command/report/replay.h"
#include "tools/command/cli/request.h"
#include "tools/command/report/html_report.h"

static enum tp_status run_replay(struct tp_invocation *call, struct tp_error *err)
{
    static const struct option options[] = {TP_OPTIONS_SUMMARY_SET, TP_OPTION_BASELINE,
                                            TP_OPTION_NO_BASELINE,  TP_OPTIONS_INPUTS,
                                            TP_OPTION_HTML,         {}};
    struct tp_request request;
    struct tp_summary_set set;
    struct tp_replay_inputs inputs;
    struct tp_sample_coverage *coverage = nullptr;
    json_t *document = tp_json_report_create(call->arena, "replay");
    enum tp_status status = tp_request_parse(call, options, nullptr, 0, 0, &request, err);
    if (status == TP_OK)
        status = tp_summary_set_open(call->arena, request.build.summaries, request.program,
                                     document, &set, err);
    if (status == TP_OK && request.ignores_baseline)
        set.baseline = (struct tp_span){};
    if (status == TP_OK)
        status = tp_replay_load_inputs(call->arena, &request.build, &inputs, err);
    if (status == TP_OK)
        status = tp_replay_build_report(&set, &inputs, tp_request_get_row_limit(&request),
                                        &coverage, err);
    if (status != TP_OK)
        return status;
    if (request.html_path)
        status = tp_html_report_write_replay(coverage, tp_request_get_row_limit(&request),
                                             request.html_path, err);
    if (request.prints_json)
        tp_json_report_print(stdout, document);
    else if (!request.html_path)
        tp_replay_print(&(struct tp_text_printer){call->arena, stdout}, document);
    call->exit_status = tp_json_report_print_diagnostics(document);
    return status;
}

const struct tp_command tp_command_replay = {
    "replay", "show what another profile or other options would change in a build",
    "usage: thinprof replay --summaries DIR [--profile FILE] [--json] [--html FILE] [OPTION...]\n"
    "\n"
    "Runs both stages again on a build's summaries, without compiler, sources or objects. Stage\n"
    "options and the baseline default to the build's. Pass --remapping-file again with --profile.\n"
    "\n"
    "  --profile FILE            the profile to evaluate; default: the build's own\n"
    "  --baseline DIR            the summaries of the profiled build; default: the build's own\n"
    "  --html FILE               write one self-contained page, with both profiles side by side;\n"
    "                            - is the standard output\n"
    "  --no-baseline             ignore the build's baseline\n" TP_OPTIONS_SUMMARY_SET_HELP
    "\n" TP_STAGE_OPTIONS_HELP,
    run_replay};
