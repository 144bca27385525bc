/* `thinprof explain`: one function's samples, counts and weights. */
#include "tools/command/report/explain.h"
#include "tools/command/cli/request.h"
#include "tools/command/report/function_report.h"

static enum tp_status run_explain(struct tp_invocation *call, struct tp_error *err)
{
    static const struct option options[] = {TP_OPTIONS_SUMMARY_SET, TP_OPTION_DOT, {}};
    const struct tp_text_printer printer = {call->arena, stdout};
    struct tp_request request;
    struct tp_summary_set set;
    json_t *document = tp_json_report_create(call->arena, "explain");
    enum tp_status status = tp_request_parse(call, options, "FUNCTION", 1, 1, &request, err);
    if (status == TP_OK)
        status = tp_summary_set_open(call->arena, request.build.summaries, request.program,
                                     document, &set, err);
    if (status == TP_OK)
        status = tp_explain_build_report(&set, request.operands[0],
                                         request.max_rows ? request.max_rows : SIZE_MAX, err);
    if (status == TP_OK && request.prints_json)
        tp_json_report_print(stdout, document);
    else if (status == TP_OK && request.prints_dot)
        tp_function_report_print_dot(&printer, document);
    else if (status == TP_OK)
        tp_explain_print(&printer, document);
    call->exit_status = tp_json_report_print_diagnostics(document);
    return status;
}

const struct tp_command tp_command_explain = {
    "explain", "show one function's samples, counts and weights after each stage",
    "usage: thinprof explain FUNCTION --summaries DIR [--json | --dot]\n"
    "\n"
    "FUNCTION is a symbol, a demangled name with or without its scope and parameters, or\n"
    "FILE:LINE. All blocks are shown, or with --top only the hottest.\n"
    "\n" TP_OPTIONS_SUMMARY_SET_HELP
    "  --dot                     print the control flow graphs for Graphviz\n",
    run_explain};
