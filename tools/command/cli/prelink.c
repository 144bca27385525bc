/* `thinprof prelink`: runs the prelink stage on one summary, without LLVM. */
#include "tools/command/cli/request.h"

static enum tp_status run_prelink(struct tp_invocation *call, struct tp_error *err)
{
    static const struct option options[] = {
        TP_OPTION_OUTPUT, TP_OPTION_BASELINE, TP_OPTIONS_INPUTS, {}};
    return tp_request_run_stage(call, options, TP_STAGE_PRELINK, err);
}

const struct tp_command tp_command_prelink = {
    "prelink", "run the prelink stage on a summary",
    "usage: thinprof prelink SUMMARY --profile FILE [-o OUT] [OPTION...]\n"
    "\n"
    "Runs prelink again on a prelink summary, or on an object that embeds one. Stage options\n"
    "default to those that the summary stores.\n"
    "\n"
    "  --profile FILE            an LLVM sample profile\n"
    "  --baseline DIR            the summaries of the profiled build\n"
    "  -o, --output OUT          write the new summary to OUT instead of printing its text;\n"
    "                            - is the standard output\n"
    "\n" TP_STAGE_OPTIONS_HELP,
    run_prelink};
