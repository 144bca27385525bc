/* Lists the rename rules that a build applied. They are not stored: each renamed function's current
 * and profiled names show which ones it follows. */
#ifndef TP_TOOLS_COMMAND_REPORT_RENAME_RULES_REPORT_H
#define TP_TOOLS_COMMAND_REPORT_RENAME_RULES_REPORT_H

#include "tools/command/report/sample_coverage.h"
#include "tools/command/report/text_table.h"

/* Adds the list "rename_rules" to the document. Requires tp_coverage_finalize(). */
void tp_rename_rules_report_add(const struct tp_sample_coverage *coverage, size_t max_rows);

void tp_rename_rules_report_print(const struct tp_text_printer *printer, const json_t *document);

#endif
