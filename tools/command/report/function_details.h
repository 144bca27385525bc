/* The data with which the page shows the graphs and the source of the hottest functions. Only the
 * main thread may use this. */
#ifndef TP_TOOLS_COMMAND_REPORT_FUNCTION_DETAILS_H
#define TP_TOOLS_COMMAND_REPORT_FUNCTION_DETAILS_H

#include "tools/command/report/sample_coverage.h"
#include "tools/command/report/source_finder.h"

enum {
    TP_MAX_DETAILED_FUNCTIONS = 50 /* this limits the size of the page */
};

/* `rows` is a report's list "functions". Adds the member "details" to the hottest rows whose
 * samples were used: a function report, with either "first_line" and "source_lines", or
 * "source_note". `finder` is NULL to omit sources. Fails as tp_stage_replay() does. */
enum tp_status tp_function_details_add(const struct tp_sample_coverage *coverage,
                                       const struct tp_source_finder *finder, const json_t *rows,
                                       struct tp_error *err);

#endif
