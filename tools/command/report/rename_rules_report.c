#include "tools/command/report/rename_rules_report.h"

#include "io/index/name_diff.h"
#include "summary/match/match_params.h"

#include <stdlib.h>

struct rule_row {
    struct tp_name_edit edit; /* `next_identifier` is empty unless all functions have the same */
    uint64_t hash, function_count, samples;
};

struct rule_table {
    struct tp_arena *arena;
    struct tp_map row_by_hash;
    struct rule_row *rows;
    uint32_t row_count;
};

static const char *const kind_names[] = {
    [TP_TOKEN_IDENTIFIER] = "identifier",   [TP_TOKEN_VERSION_NAMESPACE] = "namespace",
    [TP_TOKEN_ABI_TAG] = "abi_tag",         [TP_TOKEN_CRATE_HASH] = "crate_hash",
    [TP_TOKEN_SYMBOL_HASH] = "symbol_hash", [TP_TOKEN_UNIQ_SUFFIX] = "uniq_suffix",
};

static const struct tp_table_column columns[] = {{"samples", "samples"},
                                                 {"functions", "functions"},
                                                 {"kind", "kind"},
                                                 {"profiled", "profiled"},
                                                 {"current", "current"},
                                                 {"remapping", "remapping"},
                                                 {}};

static void add_edit(struct rule_table *table, struct tp_name_edit edit, uint64_t samples)
{
    if (edit.current.kind == TP_TOKEN_SYMBOL_HASH) /* every function has its own */
        edit = (struct tp_name_edit){.current.kind = TP_TOKEN_SYMBOL_HASH,
                                     .profiled.kind = TP_TOKEN_SYMBOL_HASH};
    uint64_t hash = tp_name_edit_compute_hash(&edit);
    uint32_t *index = tp_map_get_or_insert(&table->row_by_hash, hash);
    if (*index == TP_NONE) {
        *index = table->row_count;
        *TP_PUSH(table->arena, table->rows, table->row_count) = (struct rule_row){edit, hash, 0, 0};
    }
    struct rule_row *row = &table->rows[*index];
    if (!row->edit.current.scope.size && edit.current.scope.size)
        row->edit = edit;
    if (!tp_span_equals(row->edit.next_identifier, edit.next_identifier))
        row->edit.next_identifier.size = 0;
    row->function_count++;
    row->samples = tp_count_add(row->samples, samples);
}

static void collect_rules(const struct tp_sample_coverage *coverage, struct rule_table *table)
{
    for (uint32_t r = 0; r < coverage->table.record_count; r++) {
        const struct tp_record_info *record = &coverage->table.records[r];
        const struct tp_record_use *use = coverage->records[r].best_use;
        struct tp_name_diff diff;
        if (use && use->match.renamed && tp_match_is_usable(&use->match) &&
            tp_name_diff_compute(use->symbol, record->name, &diff))
            for (uint32_t i = 0; i < diff.count; i++)
                add_edit(table, diff.edits[i], record->self_samples);
    }
}

static bool is_rule(const struct rule_row *row)
{
    return tp_token_is_version(row->edit.current.kind) ||
           row->function_count >= tp_match_params.rules.min_rename_count;
}

static int compare_rows(const void *left, const void *right)
{
    const struct rule_row *a = left, *b = right;
    return a->samples != b->samples ? TP_COMPARE(b->samples, a->samples)
                                    : TP_COMPARE(a->hash, b->hash);
}

static bool is_replacement(const struct tp_name_edit *edit)
{
    return edit->current.text.size && edit->profiled.text.size;
}

/* The mangled identifiers of one side of a rule. A replaced identifier needs no context. */
static struct tp_span format_path(struct tp_arena *arena, const struct tp_name_edit *edit,
                                  struct tp_span text)
{
    struct tp_span scope = edit->current.scope, next = {};
    if (is_replacement(edit) && edit->current.kind == TP_TOKEN_IDENTIFIER)
        scope.size = 0;
    else if (!is_replacement(edit) && !scope.size)
        next = edit->next_identifier;
    return tp_span_from_string(tp_arena_printf(arena, "%.*s%.*s%.*s", TP_SPAN_ARGS(scope),
                                               TP_SPAN_ARGS(text), TP_SPAN_ARGS(next)));
}

/* Joins the identifiers of `path` with `::`, and counts them. */
static const char *demangle_path(struct tp_arena *arena, struct tp_span path, size_t *count)
{
    struct tp_token_scanner scanner = tp_token_scanner_create(
        tp_span_from_string(tp_arena_printf(arena, "_Z%.*s", TP_SPAN_ARGS(path))));
    const char *text = "";
    *count = 0;
    for (struct tp_token token; (token = tp_token_scanner_read(&scanner)).kind;)
        if (token.kind == TP_TOKEN_IDENTIFIER)
            text = tp_arena_printf(arena, "%s%s%.*s", text, (*count)++ ? "::" : "",
                                   TP_SPAN_ARGS(tp_token_get_identifier(token.text)));
    return text;
}

struct side_text {
    const char *display;
    const char *fragment; /* for a remapping file, or NULL if that cannot express it */
};

static struct side_text format_side(struct tp_arena *arena, const struct tp_name_edit *edit,
                                    struct tp_token token)
{
    struct tp_span identifier = tp_token_get_identifier(token.text);
    if (token.kind == TP_TOKEN_CRATE_HASH)
        return (struct side_text){
            .display = tp_arena_printf(arena, "%.*s[%.*s]",
                                       TP_SPAN_ARGS(tp_token_get_identifier(token.scope)),
                                       TP_SPAN_ARGS(identifier))};
    if (token.kind > TP_TOKEN_VERSION_NAMESPACE)
        return (struct side_text){.display =
                                      tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(identifier))};
    struct tp_span path = format_path(arena, edit, token.text);
    size_t count = 0;
    struct side_text text = {.display = demangle_path(arena, path, &count)};
    /* A fragment with an added or removed namespace must start at the global scope. */
    if (count && (is_replacement(edit) || edit->current.scope.data))
        text.fragment = count == 1 ? path.data : tp_arena_printf(arena, "N%sE", path.data);
    return text;
}

static json_t *make_string(struct tp_arena *arena, const char *text)
{
    return tp_json_make_string(arena, tp_span_from_string(text));
}

static void write_row(struct tp_arena *arena, const struct rule_row *rule, json_t *row)
{
    struct side_text profiled = format_side(arena, &rule->edit, rule->edit.profiled);
    struct side_text current = format_side(arena, &rule->edit, rule->edit.current);
    tp_json_add_members(row, "{ss so so so so}", "kind", kind_names[rule->edit.current.kind],
                        "profiled", make_string(arena, profiled.display), "current",
                        make_string(arena, current.display), "functions",
                        tp_json_make_count(rule->function_count), "samples",
                        tp_json_make_count(rule->samples));
    if (profiled.fragment && current.fragment)
        tp_json_add_members(
            row, "{so}", "remapping",
            make_string(arena,
                        tp_arena_printf(arena, "name %s %s", profiled.fragment, current.fragment)));
}

void tp_rename_rules_report_add(const struct tp_sample_coverage *coverage, size_t max_rows)
{
    struct tp_arena *arena = coverage->set->arena;
    struct rule_table table = {.arena = arena, .row_by_hash.arena = arena};
    collect_rules(coverage, &table);
    uint32_t rule_count = 0;
    for (uint32_t i = 0; i < table.row_count; i++)
        if (is_rule(&table.rows[i]))
            table.rows[rule_count++] = table.rows[i];
    if (rule_count)
        qsort(table.rows, rule_count, sizeof *table.rows, compare_rows);
    json_t *rows = tp_json_add_list(arena, coverage->set->document, "rename_rules", rule_count);
    for (size_t i = 0; i < TP_MIN(rule_count, max_rows); i++)
        write_row(arena, &table.rows[i], tp_json_append_row(rows));
}

void tp_rename_rules_report_print(const struct tp_text_printer *printer, const json_t *document)
{
    tp_text_print_list(printer, document, "rename_rules", "Inferred rename rules", columns);
}
