/* Prints the document of `thinprof report` as text. */
#include "tools/command/report/report.h"

#include "tools/command/report/coverage_report.h"
#include "tools/command/report/layout_report.h"
#include "tools/command/report/profile_report.h"
#include "tools/command/report/rename_rules_report.h"

static const struct tp_table_column function_columns[] = {{"samples", "samples"},
                                                          {"percent", "share"},
                                                          {"fate", "status"},
                                                          {"confidence", "confidence"},
                                                          {"source", "source"},
                                                          {"function", "function"},
                                                          {}};

static const struct tp_table_column hint_columns[] = {{"cost", "times wrong"},
                                                      {"right_percent", "right"},
                                                      {"source", "source"},
                                                      {"function", "function"},
                                                      {}};

static const struct tp_table_column indirect_call_columns[] = {{"calls", "calls"},
                                                               {"percent", "share"},
                                                               {"source", "source"},
                                                               {"reason", "outcome"},
                                                               {"function", "caller and targets"},
                                                               {}};

static const struct tp_table_column lost_context_columns[] = {
    {"samples", "samples"},   {"source", "source"}, {"reason", "reason"},
    {"function", "function"}, {"callee", "callee"}, {}};

static const struct tp_table_column shared_record_columns[] = {
    {"samples", "samples"}, {"source", "source"}, {"function", "function"}, {}};

/* Prints each distinct remedy of `losses`, with its status. */
static void print_remedies(const struct tp_text_printer *printer, const json_t *losses)
{
    json_t *printed_remedies = json_object();
    for (size_t i = 0; i < json_array_size(losses); i++) {
        const json_t *loss = json_array_get(losses, i);
        const char *remedy = tp_json_get_string(loss, "remedy");
        if (!json_object_get(printed_remedies, remedy))
            fprintf(printer->out, "%s  %s: %s\n", i ? "" : "\n", tp_json_get_string(loss, "fate"),
                    remedy);
        json_object_set_new(printed_remedies, remedy, json_true());
    }
}

/* Prints the list `key`, with the rows of each row's list `child_key` indented below it. */
static void print_nested_list(const struct tp_text_printer *printer, const json_t *document,
                              const char *key, const char *child_key, const char *heading,
                              const struct tp_table_column *columns)
{
    const json_t *parents = json_object_get(document, key);
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(parents); i++) {
        const json_t *children = json_object_get(json_array_get(parents, i), child_key);
        json_array_append(rows, json_array_get(parents, i));
        for (size_t j = 0; j < json_array_size(children); j++) {
            json_t *row = json_copy(json_array_get(children, j));
            tp_json_add_members(row, "{ss+}", "function", "  ",
                                tp_json_get_string(row, "function"));
            json_array_append_new(rows, row);
        }
    }
    if (tp_text_print_list_heading(printer, document, key, heading))
        tp_text_print_table(printer, rows, columns);
}

void tp_report_print(const struct tp_text_printer *printer, const json_t *document)
{
    fprintf(printer->out, "The build uses %.1f%% of the profile's samples.\n",
            tp_json_get_real(document, "applied_percent"));
    tp_profile_report_print(printer, document);
    tp_coverage_print_totals(printer, document);
    tp_text_print_list(printer, document, "losses", "Largest losses", function_columns);
    print_remedies(printer, json_object_get(document, "losses"));
    tp_layout_report_print(printer, document);
    tp_text_print_list(printer, document, "functions", "Hottest functions", function_columns);
    tp_rename_rules_report_print(printer, document);
    tp_text_print_list(printer, document, "hints", "Contradicted hints", hint_columns);
    print_nested_list(printer, document, "indirect_calls", "targets", "Indirect calls",
                      indirect_call_columns);
    tp_text_print_list(printer, document, "lost_contexts",
                       "Hot contexts that were not inlined again", lost_context_columns);
    print_nested_list(printer, document, "claimed_twice", "others",
                      "Profile records used by several functions", shared_record_columns);
}
