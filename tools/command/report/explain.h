/* `thinprof explain`: finds the function that a query names, and reports on it. */
#ifndef TP_TOOLS_COMMAND_REPORT_EXPLAIN_H
#define TP_TOOLS_COMMAND_REPORT_EXPLAIN_H

#include "tools/command/report/summary_set.h"
#include "tools/command/report/text_table.h"

/* function_query.h describes `query`. Fills the set's document with the function report of the
 * matching function that has most samples, and lists the others under "matches". Fails with
 * TP_NOT_FOUND if none matches. */
enum tp_status tp_explain_build_report(struct tp_summary_set *set, const char *query,
                                       size_t max_rows, struct tp_error *err);

void tp_explain_print(const struct tp_text_printer *printer, const json_t *document);

#endif
