/* The command line of the subcommands that work on summaries. */
#ifndef TP_TOOLS_COMMAND_CLI_REQUEST_H
#define TP_TOOLS_COMMAND_CLI_REQUEST_H

#include "summary/model/summary.h"
#include "tools/command/cli/command.h"
#include "tools/command/launcher/options.h"

/* Entries for a subcommand's getopt_long() table. */
#define TP_OPTION_DOT {"dot", no_argument, nullptr, 'd'}
#define TP_OPTION_FUNCTION {"function", required_argument, nullptr, 'f'}
#define TP_OPTION_HTML {"html", required_argument, nullptr, 'H'}
#define TP_OPTION_JSON {"json", no_argument, nullptr, 'j'}
#define TP_OPTION_MIN_APPLIED {"min-applied", required_argument, nullptr, 'm'}
#define TP_OPTION_NO_BASELINE {"no-baseline", no_argument, nullptr, 'B'}
#define TP_OPTION_OUTPUT {"output", required_argument, nullptr, 'o'}
#define TP_OPTION_PRELINK {"prelink", required_argument, nullptr, 'p'}
#define TP_OPTIONS_SOURCES                                                                         \
    {"sources", required_argument, nullptr, 's'}, {"no-sources", no_argument, nullptr, 'S'}
#define TP_OPTION_TOP {"top", required_argument, nullptr, 't'}
#define TP_OPTIONS_SUMMARY_SET                                                                     \
    TP_SHARED_OPTION("summaries", required_argument),                                              \
        {"program", required_argument, nullptr, 'P'}, TP_OPTION_JSON, TP_OPTION_TOP
#define TP_OPTIONS_SUMMARY_SET_HELP                                                                \
    "  --summaries DIR           the directory to which the build wrote its summaries\n"           \
    "  --program NAME            read only this one of the linked programs\n"                      \
    "  --top N|all               the maximum number of rows per list\n"                            \
    "  --json                    print JSON, which docs/reports.md describes\n"
#define TP_OPTIONS_INPUTS TP_SHARED_OPTION("profile", required_argument), TP_STAGE_OPTIONS
#define TP_OPTION_BASELINE TP_SHARED_OPTION("baseline", required_argument)

/* It borrows the invocation's arguments. */
struct tp_request {
    struct tp_build_options build;
    const char *function, *html_path, *output_path, *prelink_path, *program; /* or NULL */
    const char *source_directory; /* NULL with --no-sources */
    bool prints_dot, prints_json, ignores_baseline;
    double min_applied_percent;
    size_t max_rows; /* per list: 0 if --top was not given, SIZE_MAX for "all" */
    char **operands;
    size_t operand_count;
};

/* Fails unless there are from `min_operands` to `max_operands` operands. `operand_name` is their
 * name in the usage line. */
enum tp_status tp_request_parse(struct tp_invocation *call, const struct option *options,
                                const char *operand_name, size_t min_operands, size_t max_operands,
                                struct tp_request *request, struct tp_error *err);

/* Returns the value of --top, or its default for the output format. */
size_t tp_request_get_row_limit(const struct tp_request *request);

/* Parses and runs `thinprof prelink` or `thinprof postlink`. */
enum tp_status tp_request_run_stage(struct tp_invocation *call, const struct option *options,
                                    enum tp_stage stage, struct tp_error *err);

#endif
