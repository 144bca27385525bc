/* Formats all cells of a column to find its width, then prints rows without trailing spaces. */
#include "tools/command/report/text_table.h"

#include "io/base/count.h"
#include "tools/command/report/format.h"

#include <stdlib.h>
#include <unistd.h>

#define ANSI_BOLD "\033[1m"
#define ANSI_FAINT "\033[2m"
#define ANSI_RED "\033[1;31m"
#define ANSI_MAGENTA "\033[1;35m"
#define ANSI_RESET "\033[0m"

constexpr size_t COLUMN_GAP = 2;

struct formatted_column {
    const char **cells; /* the heading, then one per row */
    size_t width;
    bool has_content, is_numeric;
};

/* Returns `escape`, or "" if `out` should have no colour. */
static const char *filter_escape(FILE *out, const char *escape)
{
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    bool is_disabled = (no_color && *no_color) || (terminal && strcmp(terminal, "dumb") == 0);
    return !is_disabled && isatty(fileno(out)) ? escape : "";
}

void tp_text_print_heading(const struct tp_text_printer *printer, const char *heading)
{
    FILE *out = printer->out;
    fprintf(out, "\n%s%s%s\n", filter_escape(out, ANSI_BOLD), heading,
            filter_escape(out, ANSI_RESET));
}

static size_t count_code_points(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static const char *format_cell(struct tp_arena *arena, const json_t *row, const char *key)
{
    const json_t *value = json_object_get(row, key);
    if (json_is_integer(value))
        return tp_format_count(arena, tp_json_get_count(row, key));
    if (json_is_real(value))
        return tp_arena_printf(arena, "%.1f%%", json_real_value(value));
    return json_is_true(value) ? key : tp_json_get_string(row, key);
}

static struct formatted_column format_column(struct tp_arena *arena, const json_t *rows,
                                             const struct tp_table_column *column)
{
    struct formatted_column result = {.cells =
                                          TP_NEW(arena, const char *, json_array_size(rows) + 1),
                                      .width = count_code_points(column->heading)};
    result.cells[0] = column->heading;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *cell = result.cells[i + 1] = format_cell(arena, row, column->key);
        result.width = TP_MAX(result.width, count_code_points(cell));
        result.has_content |= *cell != '\0';
        result.is_numeric |= json_is_number(json_object_get(row, column->key));
    }
    return result;
}

static void print_row(FILE *out, const struct formatted_column *columns, size_t column_count,
                      size_t row_index)
{
    size_t pending_spaces = 0;
    for (size_t i = 0; i < column_count; i++) {
        const char *cell = columns[i].cells[row_index];
        size_t padding = columns[i].width - count_code_points(cell);
        pending_spaces += COLUMN_GAP + (columns[i].is_numeric ? padding : 0);
        if (*cell) {
            fprintf(out, "%*s%s", (int)pending_spaces, "", cell);
            pending_spaces = 0;
        }
        pending_spaces += columns[i].is_numeric ? 0 : padding;
    }
}

void tp_text_print_table(const struct tp_text_printer *printer, const json_t *rows,
                         const struct tp_table_column *columns)
{
    FILE *out = printer->out;
    struct formatted_column *visible_columns = nullptr;
    size_t column_count = 0;
    for (const struct tp_table_column *column = columns; column->key; column++) {
        struct formatted_column formatted = format_column(printer->arena, rows, column);
        if (formatted.has_content)
            *TP_PUSH(printer->arena, visible_columns, column_count) = formatted;
    }
    if (column_count == 0)
        return;
    fputs(filter_escape(out, ANSI_FAINT), out);
    print_row(out, visible_columns, column_count, 0);
    fprintf(out, "%s\n", filter_escape(out, ANSI_RESET));
    for (size_t row_index = 1; row_index <= json_array_size(rows); row_index++) {
        print_row(out, visible_columns, column_count, row_index);
        fputc('\n', out);
    }
}

bool tp_text_print_list_heading(const struct tp_text_printer *printer, const json_t *object,
                                const char *key, const char *heading)
{
    struct tp_arena *arena = printer->arena;
    size_t row_count = json_array_size(json_object_get(object, key));
    uint64_t total_count = tp_json_get_count(object, tp_arena_printf(arena, "%s_count", key));
    if (row_count == 0)
        return false;
    if (total_count > row_count)
        heading = tp_arena_printf(arena, "%s (top %zu of %s)", heading, row_count,
                                  tp_format_count(arena, total_count));
    tp_text_print_heading(printer, heading);
    return true;
}

void tp_text_print_list(const struct tp_text_printer *printer, const json_t *object,
                        const char *key, const char *heading, const struct tp_table_column *columns)
{
    if (tp_text_print_list_heading(printer, object, key, heading))
        tp_text_print_table(printer, json_object_get(object, key), columns);
}

static void print_messages(const json_t *messages, const char *color, const char *severity)
{
    for (size_t i = 0; i < json_array_size(messages); i++)
        fprintf(stderr, "thinprof: %s%s:%s %s\n", filter_escape(stderr, color), severity,
                filter_escape(stderr, ANSI_RESET), json_string_value(json_array_get(messages, i)));
}

int tp_json_report_print_diagnostics(const json_t *document)
{
    const json_t *errors = json_object_get(document, "errors");
    fflush(stdout);
    print_messages(json_object_get(document, "warnings"), ANSI_MAGENTA, "warning");
    print_messages(errors, ANSI_RED, "error");
    return json_array_size(errors) > 0;
}
