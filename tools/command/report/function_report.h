/* The report on one function: its locations, its blocks after each stage, and its calls, with their
 * counts. docs/reports.md lists the JSON members, under `explain`. Only the main thread may use
 * this. */
#ifndef TP_TOOLS_COMMAND_REPORT_FUNCTION_REPORT_H
#define TP_TOOLS_COMMAND_REPORT_FUNCTION_REPORT_H

#include "tools/command/report/loaded_module.h"
#include "tools/command/report/text_table.h"

/* Fills the object `report` for the module's function `symbol`. Each list of blocks, locations or
 * calls keeps only its `max_rows` hottest rows. */
void tp_function_report_build(const struct tp_loaded_module *module, struct tp_span symbol,
                              size_t max_rows, json_t *report);

/* Returns the heading for an element of a report's "views". */
const char *tp_function_report_get_snapshot_title(const json_t *snapshot);

/* These print a report as text, and as a Graphviz graph. */
void tp_function_report_print(const struct tp_text_printer *printer, const json_t *report);
void tp_function_report_print_dot(const struct tp_text_printer *printer, const json_t *report);

#endif
