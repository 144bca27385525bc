#include "tools/command/cli/profile_output.h"

#include "tools/command/launcher/output_file.h"

#include <stdio.h>

enum tp_status tp_profile_output_parse_option(struct tp_profile_output *output, int code,
                                              struct tp_invocation *call, struct tp_error *err)
{
    if (code == 'o')
        output->path = optarg;
    else if (code == 'Z')
        output->encoding.is_compressed = true;
    else if (code != 'F')
        return tp_command_fail_option(call, err);
    else if (strcmp(optarg, "text") == 0)
        output->encoding.format = TP_PROFILE_FORMAT_TEXT;
    else if (strcmp(optarg, "extbinary") == 0)
        output->encoding.format = TP_PROFILE_FORMAT_EXTBINARY;
    else
        return tp_fail(err, TP_USAGE, "'%s' is not a format; expected text or extbinary", optarg);
    return TP_OK;
}

enum tp_status tp_profile_output_check(const struct tp_profile_output *output,
                                       const struct tp_invocation *call, struct tp_error *err)
{
    if (!output->path || !*output->path)
        return tp_fail(err, TP_USAGE, "name the output with -o; see 'thinprof %s --help'",
                       call->argv[0]);
    if (output->encoding.format == TP_PROFILE_FORMAT_TEXT && output->encoding.is_compressed)
        return tp_fail(err, TP_USAGE, "text cannot be compressed; remove --compress or --format");
    return TP_OK;
}

void tp_profile_output_warn_loss(const struct tp_profile_output *output, const char *description)
{
    fprintf(stderr, "thinprof: warning: %s: %s; --format extbinary keeps everything\n",
            output->path, description);
}

enum tp_status tp_profile_output_write(const struct tp_profile_output *output,
                                       struct tp_profile *profile, struct tp_error *err)
{
    struct tp_span bytes;
    enum tp_status status = tp_profile_encode(profile, output->encoding, &bytes, err);
    if (status != TP_OK)
        return status;
    const char *losses[TP_MAX_TEXT_LOSSES];
    size_t loss_count = output->encoding.format == TP_PROFILE_FORMAT_TEXT
                            ? tp_profile_list_text_losses(profile, losses)
                            : 0;
    for (size_t i = 0; i < loss_count; i++)
        tp_profile_output_warn_loss(output, losses[i]);
    if (output->keeps_equivalent_file && !tp_output_file_is_stdout(output->path) &&
        tp_profile_file_is_equivalent(profile->arena, output->path, bytes, output->encoding))
        return TP_OK;
    return tp_output_file_save(output->path, bytes, err);
}
