/* `thinprof report`: what the profile did for a build, from the results that its summaries store.
 */
#ifndef TP_TOOLS_COMMAND_REPORT_REPORT_H
#define TP_TOOLS_COMMAND_REPORT_REPORT_H

#include "tools/command/report/sample_coverage.h"
#include "tools/command/report/text_table.h"

/* Fills the set's document, with at most `max_rows` rows per list. `*coverage` lives as long as
 * `set`. Fails if the build had no profile, or its index is corrupt. */
enum tp_status tp_report_build(struct tp_summary_set *set, size_t max_rows,
                               struct tp_sample_coverage **coverage, struct tp_error *err);

void tp_report_print(const struct tp_text_printer *printer, const json_t *document);

#endif
