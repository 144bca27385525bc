/* `thinprof show`: prints summaries as text. */
#include "tools/command/cli/request.h"
#include "tools/command/report/summary_file.h"

static enum tp_status run_show(struct tp_invocation *call, struct tp_error *err)
{
    static const struct option options[] = {TP_OPTION_FUNCTION, {}};
    struct tp_request request;
    bool has_errors = false;
    enum tp_status status = tp_request_parse(call, options, "FILE", 1, SIZE_MAX, &request, err);
    if (status == TP_OK)
        status = tp_summary_dump_files(call->arena, request.operands, request.operand_count,
                                       request.function, &has_errors, err);
    call->exit_status = has_errors;
    return status;
}

const struct tp_command tp_command_show = {
    "show", "print a summary as text",
    "usage: thinprof show [--function SYMBOL] FILE...\n"
    "\n"
    "Prints each summary. FILE is a file in DIR/modules of a build with --summaries DIR, or an\n"
    "object that embeds a prelink summary. For a profile from 'thinprof record', prints its\n"
    "recording section.\n"
    "\n"
    "  --function SYMBOL         print only this function\n",
    run_show};
