/* The part of a report that says what each layout relink used of its recording. */
#ifndef TP_TOOLS_COMMAND_REPORT_LAYOUT_REPORT_H
#define TP_TOOLS_COMMAND_REPORT_LAYOUT_REPORT_H

#include "tools/command/report/summary_set.h"
#include "tools/command/report/text_table.h"

/* Adds the list "layouts", with a row for each program that was linked with --layout. */
void tp_layout_report_add(const struct tp_summary_set *set, size_t max_rows);

void tp_layout_report_print(const struct tp_text_printer *printer, const json_t *document);

#endif
