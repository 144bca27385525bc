/* Prints parts of a JSON report as aligned text. ANSI colours are used only on a terminal, and
 * never if NO_COLOR is set. Only the main thread may use these functions. */
#ifndef TP_TOOLS_COMMAND_REPORT_TEXT_TABLE_H
#define TP_TOOLS_COMMAND_REPORT_TEXT_TABLE_H

#include "tools/command/report/json_report.h"

struct tp_text_printer {
    struct tp_arena *arena; /* for temporary strings */
    FILE *out;
};

/* A column shows the member `key` of each row. Integers get thousands separators and reals are
 * percentages, both right-aligned. `true` is shown as `key`. */
struct tp_table_column {
    const char *key, *heading;
};

void tp_text_print_heading(const struct tp_text_printer *printer, const char *heading);

/* `columns` ends with a NULL key. A column that is empty in all rows is omitted. */
void tp_text_print_table(const struct tp_text_printer *printer, const json_t *rows,
                         const struct tp_table_column *columns);

/* Prints `heading` for the list `key` of `object`, with the total number of rows if the list was
 * truncated. If the list is empty, prints nothing and returns false. */
bool tp_text_print_list_heading(const struct tp_text_printer *printer, const json_t *object,
                                const char *key, const char *heading);

/* Prints a list's heading and table, unless it is empty. */
void tp_text_print_list(const struct tp_text_printer *printer, const json_t *object,
                        const char *key, const char *heading,
                        const struct tp_table_column *columns);

/* Prints the document's warnings and errors on standard error. Returns the exit status. */
int tp_json_report_print_diagnostics(const json_t *document);

#endif
