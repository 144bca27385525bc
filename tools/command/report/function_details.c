/* Loads each module once, for all of its selected functions. */
#include "tools/command/report/function_details.h"

#include "tools/command/report/function_report.h"

/* Per function. These limit the size of the page. */
constexpr size_t MAX_LIST_ROWS = 1000;
constexpr uint32_t MAX_SOURCE_LINES = 5000;

constexpr size_t TAB_WIDTH = 8;

struct selected_function {
    const struct tp_record_use *use;
    json_t *row;
};

/* Returns the number of elements written to `selection`. */
static size_t select_functions(const struct tp_sample_coverage *coverage, const json_t *rows,
                               struct selected_function *selection)
{
    const uint32_t *ranking = tp_coverage_rank_records(coverage);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(rows) && count < TP_MAX_DETAILED_FUNCTIONS; i++) {
        const struct tp_record_coverage *record = &coverage->records[ranking[i]];
        json_t *row = json_array_get(rows, i);
        if (tp_json_get_count(row, "used"))
            selection[count++] = (struct selected_function){
                record->linked_use ? record->linked_use : record->best_use, row};
    }
    return count;
}

static json_t *make_source_line(struct tp_arena *arena, struct tp_span line)
{
    char *expanded = TP_NEW(arena, char, (line.size * TAB_WIDTH) + 1);
    size_t size = 0;
    for (size_t i = 0; i < line.size; i++) {
        size_t width = line.data[i] == '\t' ? TAB_WIDTH - (size % TAB_WIDTH) : 1;
        memset(expanded + size, line.data[i] == '\t' ? ' ' : line.data[i], width);
        size += width;
    }
    return tp_json_make_string(arena, (struct tp_span){expanded, size});
}

static uint32_t find_last_line(const json_t *details, uint32_t first_line)
{
    const json_t *locations = json_object_get(details, "positions");
    uint64_t last_line = first_line;
    for (size_t i = 0; i < json_array_size(locations); i++)
        last_line = TP_MAX(last_line, tp_json_get_count(json_array_get(locations, i), "line"));
    return (uint32_t)TP_MIN(last_line, (uint64_t)first_line + MAX_SOURCE_LINES);
}

/* Returns why the source cannot be added, or NULL. */
static const char *add_source(const struct tp_loaded_module *module,
                              const struct tp_source_finder *finder, struct tp_span symbol,
                              json_t *details)
{
    const struct tp_function *function =
        tp_module_find_definition(module, TP_STAGE_PRELINK, symbol);
    if (!finder)
        return "the page was written with --no-sources";
    if (module->coverage->uses_probes)
        return "pseudo-probes have no line numbers";
    if (!function || !function->line)
        return "its summary has no source location";
    struct tp_source_range range = {function->file, symbol, function->line,
                                    find_last_line(details, function->line)};
    struct tp_span text;
    const char *reason = tp_source_finder_read_lines(finder, &range, &text);
    if (reason)
        return reason;
    json_t *lines = json_array();
    while (text.size)
        json_array_append_new(lines, make_source_line(module->arena, tp_source_take_line(&text)));
    tp_json_add_members(details, "{so so}", "first_line", tp_json_make_count(function->line),
                        "source_lines", lines);
    return nullptr;
}

static void add_details(const struct tp_loaded_module *module,
                        const struct tp_source_finder *finder, struct selected_function function)
{
    json_t *details = json_object();
    tp_function_report_build(module, function.use->symbol, MAX_LIST_ROWS, details);
    json_object_del(details, "decisions");
    tp_json_add_members(details, "{ss*}", "source_note",
                        add_source(module, finder, function.use->symbol, details));
    json_object_set_new(function.row, "details", details);
}

enum tp_status tp_function_details_add(const struct tp_sample_coverage *coverage,
                                       const struct tp_source_finder *finder, const json_t *rows,
                                       struct tp_error *err)
{
    struct selected_function selection[TP_MAX_DETAILED_FUNCTIONS];
    size_t count = select_functions(coverage, rows, selection);
    struct tp_arena *scratch = tp_arena_new_child(coverage->set->arena);
    enum tp_status status = TP_OK;
    for (size_t i = 0; i < count && status == TP_OK; i++) {
        if (json_object_get(selection[i].row, "details"))
            continue;
        size_t module_index = selection[i].use->module_index;
        struct tp_loaded_module module;
        status = tp_module_load_summaries(scratch, coverage, module_index, &module, err);
        for (size_t j = i; j < count && status == TP_OK; j++)
            if (selection[j].use->module_index == module_index)
                add_details(&module, finder, selection[j]);
        tp_arena_reset(scratch);
    }
    return status;
}
