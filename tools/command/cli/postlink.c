/* `thinprof postlink`: runs the postlink stage on one summary, without LLVM. */
#include "tools/command/cli/request.h"

static enum tp_status run_postlink(struct tp_invocation *call, struct tp_error *err)
{
    static const struct option options[] = {
        TP_OPTION_OUTPUT, TP_OPTION_PRELINK, TP_OPTIONS_INPUTS, {}};
    return tp_request_run_stage(call, options, TP_STAGE_POSTLINK, err);
}

const struct tp_command tp_command_postlink = {
    "postlink", "run the postlink stage on a summary",
    "usage: thinprof postlink SUMMARY --profile FILE [-o OUT] [OPTION...]\n"
    "\n"
    "Runs postlink and the late annotation again on a postlink summary. Stage options default\n"
    "to those that the summary stores.\n"
    "\n"
    "  --profile FILE            an LLVM sample profile\n"
    "  --prelink SUMMARY         the module's prelink summary, which the link also used\n"
    "  -o, --output OUT          write the new summary to OUT instead of printing its text;\n"
    "                            - is the standard output\n"
    "\n" TP_STAGE_OPTIONS_HELP,
    run_postlink};
