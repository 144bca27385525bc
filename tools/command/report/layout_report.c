#include "tools/command/report/layout_report.h"

#include "io/base/path.h"
#include "tools/command/launcher/layout_result.h"

#include <stdlib.h>

static const struct {
    const char *key, *label;
} statuses[TP_LAYOUT_STATUS_COUNT] = {
    [TP_LAYOUT_APPLIED] = {"applied", "laid out by the recording"},
    [TP_LAYOUT_CHANGED] = {"changed", "changed or removed since the recording"},
    [TP_LAYOUT_SKIPPED] = {"skipped", "not in a hot module, or cannot be reordered"},
    [TP_LAYOUT_UNMAPPED] = {"unmapped", "recorded without block counts"},
};

static const struct tp_table_column status_columns[] = {
    {"percent", "share"}, {"functions", "functions"}, {"label", "status"}, {}};

static const struct tp_table_column function_columns[] = {
    {"percent", "share"}, {"function", "function"}, {}};

static int compare_by_descending_bytes(const void *left, const void *right)
{
    const struct tp_function_layout_result *a = left, *b = right;
    /* Names lie in one buffer, in the order of the file. */
    return a->executed_bytes != b->executed_bytes ? TP_COMPARE(b->executed_bytes, a->executed_bytes)
                                                  : TP_COMPARE(a->name.data, b->name.data);
}

static json_t *list_statuses(const struct tp_layout_totals *totals)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < TP_LAYOUT_STATUS_COUNT; i++)
        if (totals->function_counts[i])
            tp_json_add_members(
                tp_json_append_row(rows), "{ss ss so so}", "status", statuses[i].key, "label",
                statuses[i].label, "functions", tp_json_make_count(totals->function_counts[i]),
                "percent",
                tp_json_make_percent(totals->executed_bytes[i], totals->all_executed_bytes));
    return rows;
}

static void describe_result(struct tp_arena *arena, struct tp_layout_result *result,
                            size_t max_rows, json_t *layout)
{
    struct tp_layout_totals totals = tp_layout_result_get_totals(result);
    tp_json_add_members(
        layout, "{so so so}", "recording", tp_json_make_string(arena, result->recording_path),
        "applied_percent",
        tp_json_make_percent(totals.executed_bytes[TP_LAYOUT_APPLIED], totals.all_executed_bytes),
        "statuses", list_statuses(&totals));
    json_t *changed =
        tp_json_add_list(arena, layout, "changed", totals.function_counts[TP_LAYOUT_CHANGED]);
    qsort(result->functions, result->function_count, sizeof *result->functions,
          compare_by_descending_bytes);
    for (size_t i = 0; i < result->function_count && json_array_size(changed) < max_rows; i++) {
        const struct tp_function_layout_result *function = &result->functions[i];
        if (function->status != TP_LAYOUT_CHANGED)
            continue;
        json_t *row = tp_json_append_row(changed);
        tp_json_add_function_name(arena, row, function->name);
        json_object_set_new(
            row, "percent",
            tp_json_make_percent(function->executed_bytes, totals.all_executed_bytes));
    }
}

static enum tp_status add_program(const struct tp_summary_set *set,
                                  const struct tp_listed_program *program, size_t max_rows,
                                  json_t *layouts, struct tp_error *err)
{
    struct tp_input input = {.name = program->layout_path};
    struct tp_layout_result result;
    enum tp_status status = tp_file_read(set->arena, input.name, &input.bytes, err);
    if (!status)
        status = tp_layout_result_decode(set->arena, input, &result, err);
    if (status)
        return status;
    json_t *layout = tp_json_append_row(layouts);
    json_object_set_new(layout, "program", json_string(program->name));
    describe_result(set->arena, &result, max_rows, layout);
    return TP_OK;
}

void tp_layout_report_add(const struct tp_summary_set *set, size_t max_rows)
{
    json_t *layouts = json_array();
    for (size_t i = 0; i < set->directory.program_count; i++) {
        const struct tp_listed_program *program = &set->directory.programs[i];
        struct tp_error err;
        if (tp_path_is_file(program->layout_path) &&
            add_program(set, program, max_rows, layouts, &err))
            tp_json_report_add_error(set->arena, set->document, err.message);
    }
    json_object_set_new(set->document, "layouts", layouts);
}

void tp_layout_report_print(const struct tp_text_printer *printer, const json_t *document)
{
    const json_t *layouts = json_object_get(document, "layouts");
    for (size_t i = 0; i < json_array_size(layouts); i++) {
        const json_t *layout = json_array_get(layouts, i);
        const json_t *rows = json_object_get(layout, "statuses");
        tp_text_print_heading(printer, tp_arena_printf(printer->arena, "Layout of %s",
                                                       tp_json_get_string(layout, "program")));
        fprintf(printer->out, "  %s %s\n", tp_json_get_string(layout, "recording"),
                json_array_size(rows) ? "(shares are of the executed code)"
                                      : "is a recording of another program");
        if (json_array_size(rows))
            tp_text_print_table(printer, rows, status_columns);
        tp_text_print_list(printer, layout, "changed",
                           "Changed since the recording, so they keep their usual layout",
                           function_columns);
    }
}
