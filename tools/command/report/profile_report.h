/* Describes the profile itself: which one it is, where it came from, and whether it has enough
 * samples. Only the main thread may use these functions. */
#ifndef TP_TOOLS_COMMAND_REPORT_PROFILE_REPORT_H
#define TP_TOOLS_COMMAND_REPORT_PROFILE_REPORT_H

#include "tools/command/report/summary_set.h"
#include "tools/command/report/text_table.h"

/* Adds the member "profile" to the set's document. `path` is the file from which `index` was built,
 * or NULL if `index` is the build's. */
void tp_profile_report_add(const struct tp_summary_set *set, const struct tp_index *index,
                           const char *path);

/* Prints what tp_profile_report_add() added to `document`. */
void tp_profile_report_print(const struct tp_text_printer *printer, const json_t *document);

#endif
