/* `thinprof convert`: converts a sample profile to another of LLVM's formats. */
#include "io/profile/read.h"
#include "tools/command/cli/profile_output.h"

static enum tp_status run_convert(struct tp_invocation *call, struct tp_error *err)
{
    static const struct option options[] = {TP_PROFILE_OUTPUT_OPTIONS, {}};
    struct tp_profile_output output = {};
    enum tp_status status = TP_OK;
    for (int code;
         !status && (code = getopt_long(call->argc, call->argv, "o:", options, nullptr)) != -1;)
        status = tp_profile_output_parse_option(&output, code, call, err);
    if (!status && optind != call->argc - 1)
        return tp_fail(err, TP_USAGE, "name one profile to read; see 'thinprof convert --help'");
    if (!status)
        status = tp_profile_output_check(&output, call, err);
    if (status)
        return status;
    const char *path = call->argv[optind];
    struct tp_profile *profile = nullptr;
    status =
        tp_profile_load_packed(call->arena, strcmp(path, "-") ? path : "/dev/stdin", &profile, err);
    return status ? status : tp_profile_output_write(&output, profile, err);
}

const struct tp_command tp_command_convert = {
    "convert", "write a sample profile as text or extbinary",
    "usage: thinprof convert IN -o OUT [--format text|extbinary] [--compress]\n\n"
    "Reads a sample profile in any of LLVM's formats (- is the standard input) and writes it in\n"
    "one that LLVM reads.\n\n" TP_PROFILE_OUTPUT_HELP,
    run_convert};
