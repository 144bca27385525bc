/* Reports the status of every sample of a profile: in total, per function, and for the largest
 * losses. Each `coverage` must be finalized. Only the main thread may use these functions. */
#ifndef TP_TOOLS_COMMAND_REPORT_COVERAGE_REPORT_H
#define TP_TOOLS_COMMAND_REPORT_COVERAGE_REPORT_H

#include "tools/command/report/sample_coverage.h"
#include "tools/command/report/text_table.h"

/* Adds "samples", "applied_percent" and "fates" to the set's document, and any warnings. */
void tp_coverage_add_totals(const struct tp_sample_coverage *coverage);

/* Adds "losses", "functions" and "claimed_twice", each with at most `max_rows` rows. "functions" is
 * in the order of tp_coverage_rank_records(). */
void tp_coverage_add_lists(const struct tp_sample_coverage *coverage, size_t max_rows);

/* Adds an error if less than `min_percent` of the samples were applied or recovered. */
void tp_coverage_check_minimum(const struct tp_sample_coverage *coverage, double min_percent);

/* Prints what tp_coverage_add_totals() added to `document`. */
void tp_coverage_print_totals(const struct tp_text_printer *printer, const json_t *document);

#endif
