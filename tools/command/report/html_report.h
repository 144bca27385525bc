/* Writes a report as one self-contained web page. page/ holds its markup, style and scripts. */
#ifndef TP_TOOLS_COMMAND_REPORT_HTML_REPORT_H
#define TP_TOOLS_COMMAND_REPORT_HTML_REPORT_H

#include "tools/command/report/sample_coverage.h"

/* These write `path` atomically, and do not modify the set's document. Only the main thread may
 * call them. */

/* `coverage` is from tp_report_build(). The page has the graphs of the hottest functions, and their
 * source lines from the tree `source_directory`, unless that is NULL. */
enum tp_status tp_html_report_write(const struct tp_sample_coverage *coverage,
                                    const char *source_directory, const char *path,
                                    struct tp_error *err);

/* `coverage` is from tp_replay_build_report(). The page compares it with the build's own. */
enum tp_status tp_html_report_write_replay(const struct tp_sample_coverage *coverage,
                                           size_t max_rows, const char *path, struct tp_error *err);

#endif
