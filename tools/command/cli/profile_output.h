/* The output options that `convert`, `record` and `refresh` share. */
#ifndef TP_TOOLS_COMMAND_CLI_PROFILE_OUTPUT_H
#define TP_TOOLS_COMMAND_CLI_PROFILE_OUTPUT_H

#include "io/profile/write.h"
#include "tools/command/cli/command.h"

#include <getopt.h>

struct tp_profile_output {
    const char *path; /* "-" is the standard output */
    struct tp_profile_encoding encoding;
    bool keeps_equivalent_file; /* a file with the same profile keeps its modification time */
};

/* For getopt_long(), whose short options must include "o:". */
#define TP_PROFILE_OUTPUT_OPTIONS                                                                  \
    {"output", required_argument, nullptr, 'o'}, {"format", required_argument, nullptr, 'F'},      \
        {"compress", no_argument, nullptr, 'Z'}

#define TP_PROFILE_OUTPUT_HELP                                                                     \
    "  -o, --output OUT     the profile to write; - is the standard output\n"                      \
    "  --format FORMAT      extbinary (the default) or text\n"                                     \
    "  --compress           compress the sections of extbinary\n"

/* `code` is a result of getopt_long(). Fails unless it is one of these options. */
enum tp_status tp_profile_output_parse_option(struct tp_profile_output *output, int code,
                                              struct tp_invocation *call, struct tp_error *err);

/* Fails with TP_USAGE if the options are incomplete or contradictory. */
enum tp_status tp_profile_output_check(const struct tp_profile_output *output,
                                       const struct tp_invocation *call, struct tp_error *err);

/* Warns that the output lacks something, which `description` names. */
void tp_profile_output_warn_loss(const struct tp_profile_output *output, const char *description);

/* Writes the profile, with a warning for each part that the format cannot store. */
enum tp_status tp_profile_output_write(const struct tp_profile_output *output,
                                       struct tp_profile *profile, struct tp_error *err);

#endif
