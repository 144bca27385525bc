/* Prints a function report as text tables. */
#include "tools/command/report/function_report.h"

#include "tools/command/report/format.h"

#include <inttypes.h>
#include <math.h>

/* The most edges or callees that one cell lists. */
constexpr size_t MAX_CELL_ITEMS = 6;

/* Appends item number `index` to a comma-separated list, which ends in "..." if it is too long. */
static const char *append_item(struct tp_arena *arena, const char *list, const char *item,
                               size_t index)
{
    if (index > MAX_CELL_ITEMS)
        return list;
    return tp_arena_printf(arena, "%s%s%s", list, index ? ", " : "",
                           index < MAX_CELL_ITEMS ? item : "...");
}

static const char *format_edge(struct tp_arena *arena, const json_t *edge, bool with_percent,
                               bool with_previous_percent)
{
    double percent = tp_json_get_real(edge, "percent");
    double previous_percent = tp_json_get_real(edge, "found_percent");
    const char *text = tp_arena_printf(arena, "b%" PRIu64, tp_json_get_count(edge, "to"));
    if (with_percent)
        text = tp_arena_printf(arena, "%s %.1f%%", text, percent);
    if (with_previous_percent && json_object_get(edge, "found_percent") &&
        fabs(previous_percent - percent) >= 1)
        text = tp_arena_printf(arena, "%s (was %.1f%%)", text, previous_percent);
    return text;
}

/* A large switch lists only the edges that run. A block without edges shows its terminator. */
static const char *format_successors(struct tp_arena *arena, const json_t *block)
{
    const json_t *edges = json_object_get(block, "edges");
    size_t edge_count = json_array_size(edges);
    const char *text = edge_count ? "" : tp_json_get_string(block, "exit");
    for (size_t i = 0, listed_count = 0; i < edge_count; i++) {
        const json_t *edge = json_array_get(edges, i);
        bool has_percent = edge_count > 1 && json_object_get(edge, "percent");
        if (has_percent && edge_count > MAX_CELL_ITEMS && tp_json_get_count(edge, "count") == 0)
            continue;
        text = append_item(arena, text,
                           format_edge(arena, edge, has_percent, i == 0 && edge_count == 2),
                           listed_count++);
    }
    return text;
}

/* Replaces the lists in `block` by the strings that the table shows. */
static void flatten_block(struct tp_arena *arena, json_t *block)
{
    const json_t *callees = json_object_get(block, "calls");
    const char *callee_text = "";
    for (size_t i = 0; i < json_array_size(callees); i++)
        callee_text =
            append_item(arena, callee_text, json_string_value(json_array_get(callees, i)), i);
    if (tp_json_has_string(block, "origin", "none"))
        json_object_del(block, "origin");
    tp_json_add_members(block, "{ss ss ss}", "name",
                        tp_arena_printf(arena, "b%" PRIu64, tp_json_get_count(block, "block")),
                        "edges", format_successors(arena, block), "calls", callee_text);
}

static void print_snapshot(const struct tp_text_printer *printer, const json_t *snapshot)
{
    static const struct tp_table_column columns[] = {
        {"name", "block"},    {"samples", "samples"},  {"count", "count"}, {"origin", "weights"},
        {"source", "source"}, {"edges", "successors"}, {"calls", "calls"}, {}};
    struct tp_arena *arena = printer->arena;
    json_t *flattened = json_deep_copy(snapshot);
    const json_t *blocks = json_object_get(flattened, "blocks");
    for (size_t i = 0; i < json_array_size(blocks); i++)
        flatten_block(arena, json_array_get(blocks, i));
    const char *title = tp_function_report_get_snapshot_title(snapshot);
    const char *heading =
        json_object_get(snapshot, "entry_count")
            ? tp_arena_printf(arena, "%s: entry count %s", title,
                              tp_format_count(arena, tp_json_get_count(snapshot, "entry_count")))
            : tp_arena_printf(arena, "%s: no counts", title);
    tp_text_print_list(printer, flattened, "blocks", heading, columns);
}

static void print_match(const struct tp_text_printer *printer, const json_t *report)
{
    FILE *out = printer->out;
    if (tp_json_has_string(report, "match", "none")) {
        fputs("The profile has no samples for this function.\n", out);
        return;
    }
    fprintf(out, "Profile: %s", tp_json_get_string(report, "match"));
    if (tp_json_has_string(report, "match", "matched") ||
        tp_json_has_string(report, "match", "dropped"))
        fprintf(out, ", confidence %.0f%%", tp_json_get_real(report, "confidence"));
    if (json_object_get(report, "profiled_as"))
        fprintf(out, ", recorded as %s", tp_json_get_string(report, "profiled_as"));
    fprintf(out, "; %s of %s samples used\n",
            tp_format_count(printer->arena, tp_json_get_count(report, "used")),
            tp_format_count(printer->arena, tp_json_get_count(report, "samples")));
}

void tp_function_report_print(const struct tp_text_printer *printer, const json_t *report)
{
    static const struct tp_table_column location_columns[] = {{"source", "source"},
                                                              {"key", "location"},
                                                              {"profile_key", "in profile"},
                                                              {"samples", "samples"},
                                                              {"inlined_samples", "in callers"},
                                                              {"prelink", "prelink"},
                                                              {"postlink", "postlink"},
                                                              {"late", "late"},
                                                              {}};
    static const struct tp_table_column decision_columns[] = {{"stage", "stage"},
                                                              {"source", "source"},
                                                              {"calls", "calls"},
                                                              {"promotion", "promotion"},
                                                              {"inlining", "inlining"},
                                                              {"callee", "callee"},
                                                              {}};
    fprintf(printer->out, "%s at %s, in module %s\n", tp_json_get_string(report, "function"),
            tp_json_get_string(report, "source"), tp_json_get_string(report, "module"));
    print_match(printer, report);
    if (tp_json_get_count(report, "samples"))
        tp_text_print_list(printer, report, "positions", "Counts by location", location_columns);
    const json_t *snapshots = json_object_get(report, "views");
    for (size_t i = 0; i < json_array_size(snapshots); i++)
        print_snapshot(printer, json_array_get(snapshots, i));
    if (json_array_size(snapshots) == 1)
        fputs("\nPostlink has no snapshot: the function has no samples, or no out-of-line copy.\n",
              printer->out);
    tp_text_print_list(printer, report, "decisions", "Calls", decision_columns);
}
