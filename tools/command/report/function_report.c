/* Builds a function's report from up to three snapshots: the last of prelink, the last of postlink,
 * and the one before the code generator. JSON calls snapshots "views", and locations "positions".
 */
#include "tools/command/report/function_report.h"

#include "io/index/suffix.h"
#include "tools/command/report/format.h"
#include "tools/command/report/location_table.h"
#include "tools/command/report/stage_replay.h"

#include <stdlib.h>

struct report_builder {
    const struct tp_loaded_module *module;
    struct tp_arena *arena;
    size_t max_rows;
    struct tp_location_table locations;
};

struct snapshot {
    const struct tp_summary *summary;
    const struct tp_body *body;     /* NULL if there is no such snapshot */
    const struct tp_counts *counts; /* or NULL */
};

static const char *const column_keys[TP_COLUMN_EXECUTION_COUNT] = {"samples", "inlined_samples",
                                                                   "prelink", "postlink", "late"};

static int compare_by_descending_count(const void *left, const void *right, void *context)
{
    const uint64_t *counts = context;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return counts[a] != counts[b] ? TP_COMPARE(counts[b], counts[a]) : TP_COMPARE(a, b);
}

/* Returns per row whether to list it. If there are more than `max_rows`, selects the hottest with a
 * nonzero count, and at least one; or the first ones if `counts` is NULL. */
static bool *select_rows(const struct report_builder *builder, const uint64_t *counts,
                         size_t row_count)
{
    uint32_t *ranking = TP_NEW(builder->arena, uint32_t, row_count);
    bool *is_selected = TP_NEW(builder->arena, bool, row_count);
    for (uint32_t i = 0; i < row_count; i++)
        ranking[i] = i;
    if (counts)
        qsort_r(ranking, row_count, sizeof *ranking, compare_by_descending_count, (void *)counts);
    for (size_t i = 0; i < TP_MIN(row_count, builder->max_rows); i++)
        is_selected[ranking[i]] =
            row_count <= builder->max_rows || !counts || counts[ranking[i]] || i == 0;
    return is_selected;
}

static const char *format_source(const struct report_builder *builder,
                                 const struct tp_summary *summary, uint32_t function_index,
                                 uint64_t location)
{
    const struct tp_function *function = summary->functions[function_index];
    return function->line || summary->uses_probes
               ? tp_format_source_location(builder->arena, summary->uses_probes, function, location)
               : tp_coverage_format_location(builder->module->coverage, function->name, location);
}

/* Prefers the written branch weight, which has more precision than a small count. */
static uint64_t get_edge_weight(const struct tp_counts *counts, uint32_t block, uint32_t edge)
{
    return counts->weights && tp_origin_is_written(counts->origins[block]) ? counts->weights[edge]
                                                                           : counts->edges[edge];
}

static json_t *list_edges(const struct snapshot *snapshot, uint32_t block_index)
{
    const struct tp_counts *counts = snapshot->counts;
    const struct tp_edge *edges = snapshot->body->edges;
    const struct tp_block *block = &snapshot->body->blocks[block_index];
    double previous_total = 0;
    uint64_t total = 0;
    for (uint32_t i = block->first_edge; i < block[1].first_edge; i++) {
        previous_total += tp_edge_get_relative_weight(&edges[i]);
        total = tp_count_add(total, counts ? get_edge_weight(counts, block_index, i) : 0);
    }
    json_t *rows = json_array();
    for (uint32_t i = block->first_edge; i < block[1].first_edge; i++) {
        json_t *row = tp_json_append_row(rows);
        tp_json_add_members(row, "{so}", "to", tp_json_make_count(edges[i].target));
        if (counts)
            tp_json_add_members(row, "{so}", "count", tp_json_make_count(counts->edges[i]));
        if (counts && total)
            tp_json_add_members(
                row, "{so}", "percent",
                tp_json_make_percent(get_edge_weight(counts, block_index, i), total));
        if (block->flags & TP_BLOCK_WEIGHTED)
            tp_json_add_members(row, "{sf}", "found_percent",
                                100 * tp_edge_get_relative_weight(&edges[i]) / previous_total);
    }
    return rows;
}

static json_t *list_callees(const struct report_builder *builder, const struct snapshot *snapshot,
                            const struct tp_block *block)
{
    json_t *callees = json_array();
    for (uint32_t i = block->first_site; i < block[1].first_site; i++) {
        const struct tp_site *site = &snapshot->body->sites[i];
        if (site->kind == TP_SITE_INDIRECT_CALL)
            json_array_append_new(callees, json_string("(indirect)"));
        else if (site->kind == TP_SITE_CALL)
            json_array_append_new(
                callees, json_string(tp_format_function_name(
                             builder->arena, snapshot->summary->functions[site->callee]->name)));
    }
    return callees;
}

/* A block is labelled with its last site that has a location, preferably not a jump. */
static const char *format_block_source(const struct report_builder *builder,
                                       const struct snapshot *snapshot,
                                       const struct tp_block *block)
{
    const struct tp_site *last_site = nullptr;
    for (uint32_t i = block->first_site; i < block[1].first_site; i++) {
        const struct tp_site *site = &snapshot->body->sites[i];
        if (site->key != TP_NO_LOCATION && (!last_site || site->kind != TP_SITE_JUMP))
            last_site = site;
    }
    return last_site
               ? format_source(builder, snapshot->summary,
                               snapshot->body->frames[last_site->frame].function, last_site->key)
               : "";
}

static void describe_block(const struct report_builder *builder, const struct snapshot *snapshot,
                           uint32_t index, json_t *row)
{
    const struct tp_block *block = &snapshot->body->blocks[index];
    tp_json_add_members(
        row, "{so ss ss so so}", "block", tp_json_make_count(index), "source",
        format_block_source(builder, snapshot, block), "exit", tp_format_terminator(block->exit),
        "calls", list_callees(builder, snapshot, block), "edges", list_edges(snapshot, index));
    const struct tp_counts *counts = snapshot->counts;
    if (!counts)
        return;
    tp_json_add_members(row, "{so ss}", "count", tp_json_make_count(counts->blocks[index]),
                        "origin", tp_format_origin(counts->origins[index]));
    if (counts->samples && counts->samples[index] != TP_UNKNOWN)
        tp_json_add_members(row, "{so}", "samples", tp_json_make_count(counts->samples[index]));
}

static void describe_snapshot(const struct report_builder *builder, const struct snapshot *snapshot,
                              json_t *row)
{
    const struct tp_counts *counts = snapshot->counts;
    uint32_t block_count = snapshot->body->nblocks;
    const bool *is_selected = select_rows(builder, counts ? counts->blocks : nullptr, block_count);
    if (counts)
        tp_json_add_members(row, "{so}", "entry_count", tp_json_make_count(counts->entry));
    json_t *blocks = tp_json_add_list(builder->arena, row, "blocks", block_count);
    for (uint32_t block = 0; block < block_count; block++)
        if (is_selected[block])
            describe_block(builder, snapshot, block, tp_json_append_row(blocks));
}

static struct snapshot find_snapshot(const struct tp_loaded_module *module, struct tp_span symbol,
                                     enum tp_location_column column)
{
    enum tp_stage stage = column == TP_COLUMN_PRELINK ? TP_STAGE_PRELINK : TP_STAGE_POSTLINK;
    const struct tp_function *function = tp_module_find_definition(module, stage, symbol);
    if (!function)
        return (struct snapshot){};
    enum tp_snapshot snapshot = column == TP_COLUMN_PRE_CODEGEN
                                    ? TP_SNAPSHOT_PRE_CODEGEN
                                    : tp_function_get_final_snapshot(function);
    return (struct snapshot){module->summaries[stage], function->bodies[snapshot],
                             tp_function_get_known_counts(function, snapshot)};
}

/* Also adds each snapshot to the location table. */
static json_t *list_snapshots(struct report_builder *builder, struct tp_span symbol)
{
    json_t *rows = json_array();
    for (enum tp_location_column column = TP_COLUMN_PRELINK; column < TP_COLUMN_EXECUTION_COUNT;
         column++) {
        struct snapshot snapshot = find_snapshot(builder->module, symbol, column);
        if (!snapshot.body)
            continue;
        json_t *row = tp_json_append_row(rows);
        tp_json_add_members(row, "{ss}", "stage", column_keys[column]);
        describe_snapshot(builder, &snapshot, row);
        tp_location_table_add_body(&builder->locations, snapshot.body, snapshot.counts, column);
    }
    return rows;
}

const char *tp_function_report_get_snapshot_title(const json_t *snapshot)
{
    if (tp_json_has_string(snapshot, "stage", column_keys[TP_COLUMN_PRELINK]))
        return "After prelink";
    return tp_json_has_string(snapshot, "stage", column_keys[TP_COLUMN_POSTLINK])
               ? "After postlink"
               : "At the code generator";
}

static const char *format_optional_location(struct tp_arena *arena, uint64_t location)
{
    return location == TP_NO_LOCATION ? "none" : tp_format_location(arena, location);
}

/* Compiler-generated code has line 0, which a profile stores as a 16-bit offset like any other. */
static bool is_line_zero(const struct tp_function *function, uint64_t location)
{
    return function->line && location != TP_NO_LOCATION &&
           (uint16_t)(function->line + tp_location_get_line(location)) == 0;
}

static void describe_location(const struct report_builder *builder,
                              const struct tp_function *function,
                              const struct tp_location_row *entry, json_t *row)
{
    struct tp_arena *arena = builder->arena;
    tp_json_add_members(row, "{ss}", "key", format_optional_location(arena, entry->location));
    uint32_t line = tp_location_get_source_line(builder->module->coverage->uses_probes, function,
                                                entry->location);
    if (line)
        tp_json_add_members(row, "{ss so}", "source",
                            tp_format_source_location(arena, false, function, entry->location),
                            "line", tp_json_make_count(line));
    if (entry->profiled_location != entry->location)
        tp_json_add_members(row, "{ss}", "profile_key",
                            is_line_zero(function, entry->profiled_location)
                                ? "line 0"
                                : format_optional_location(arena, entry->profiled_location));
    for (size_t column = 0; column < TP_COLUMN_EXECUTION_COUNT; column++)
        if (entry->counts[column] != TP_UNKNOWN)
            tp_json_add_members(row, "{so}", column_keys[column],
                                tp_json_make_count(entry->counts[column]));
}

static void add_locations(struct report_builder *builder, const struct tp_function *function,
                          json_t *report)
{
    struct tp_location_table *table = &builder->locations;
    tp_location_table_sort(table);
    /* Adding 1 wraps TP_UNKNOWN to 0, below any known count. */
    uint64_t *ranks = TP_NEW(builder->arena, uint64_t, table->row_count);
    for (size_t i = 0; i < table->row_count; i++)
        for (size_t column = 0; column < TP_COLUMN_EXECUTION_COUNT; column++)
            ranks[i] = TP_MAX(ranks[i], table->rows[i].counts[column] + 1);
    const bool *is_selected = select_rows(builder, ranks, table->row_count);
    json_t *rows = tp_json_add_list(builder->arena, report, "positions", table->row_count);
    for (size_t i = 0; i < table->row_count; i++)
        if (is_selected[i])
            describe_location(builder, function, &table->rows[i], tp_json_append_row(rows));
}

static const char *format_optional_reason(enum tp_decision_status status)
{
    return status == TP_DECISION_NOT_CONSIDERED ? nullptr : tp_format_decision_reason(status);
}

static void describe_decision(const struct report_builder *builder,
                              const struct tp_summary *summary, const struct tp_decision *decision,
                              json_t *row)
{
    struct tp_span callee = decision->callee == TP_NONE
                                ? tp_coverage_get_symbol(builder->module->coverage, decision->guid)
                                : summary->functions[decision->callee]->name;
    tp_json_add_members(row, "{ss ss ss so ss* ss*}", "stage", tp_format_stage(summary->stage),
                        "source",
                        format_source(builder, summary, decision->caller, decision->location),
                        "callee", tp_format_function_name(builder->arena, callee), "calls",
                        tp_json_make_count(decision->count), "promotion",
                        format_optional_reason(decision->promotion), "inlining",
                        format_optional_reason(decision->inlining));
}

static json_t *list_decisions(const struct report_builder *builder, struct tp_span symbol)
{
    json_t *rows = json_array();
    for (enum tp_stage stage = 0; stage <= TP_STAGE_POSTLINK; stage++) {
        const struct tp_function *function =
            tp_module_find_definition(builder->module, stage, symbol);
        if (!function)
            continue;
        const struct tp_decision *decisions = function->decisions;
        uint64_t *counts = TP_NEW(builder->arena, uint64_t, function->decision_count);
        for (uint32_t i = 0; i < function->decision_count; i++)
            counts[i] = TP_MAX(decisions[i].count, decisions[i].context_samples);
        const bool *is_selected = select_rows(builder, counts, function->decision_count);
        for (uint32_t i = 0; i < function->decision_count; i++)
            if (is_selected[i])
                describe_decision(builder, builder->module->summaries[stage], &decisions[i],
                                  tp_json_append_row(rows));
    }
    return rows;
}

/* Returns postlink's match if the object is older than the profile, and otherwise the function's.
 */
static struct tp_match get_final_match(const struct tp_loaded_module *module,
                                       const struct tp_function *function)
{
    struct tp_match match = function->match ? *function->match : (struct tp_match){};
    const struct tp_function *linked = tp_module_find_definition(
        module, TP_STAGE_POSTLINK, tp_name_strip_link_suffixes(function->name));
    bool is_outdated =
        linked && linked->match && linked->match->record_digest != match.record_digest;
    return is_outdated ? *linked->match : match;
}

/* Also adds the record's samples to the location table, unless the match is of another profile. */
static void add_match(struct report_builder *builder, const struct tp_function *function,
                      json_t *report)
{
    const struct tp_sample_coverage *coverage = builder->module->coverage;
    const struct tp_match match = get_final_match(builder->module, function);
    tp_json_add_members(report, "{ss sf so so}", "match", tp_format_match_state(match.state),
                        "confidence", (double)match.confidence_percent, "samples",
                        tp_json_make_count(match.total_samples), "used",
                        tp_json_make_count(match.applied_samples));
    struct tp_lookup *lookup = tp_lookup_new(builder->arena, coverage->set->index);
    struct tp_summary *const *summaries = builder->module->summaries;
    const struct tp_summary *last_summary =
        summaries[summaries[TP_STAGE_POSTLINK] ? TP_STAGE_POSTLINK : TP_STAGE_PRELINK];
    if (last_summary)
        tp_lookup_select_view(lookup, tp_summary_get_job_key(last_summary));
    const struct tp_record *record = tp_lookup_get_record(lookup, match.record.guid);
    if (!record || record->digest != match.record_digest)
        return;
    if (match.record.guid != match.name_guid)
        tp_json_add_members(
            report, "{ss}", "profiled_as",
            tp_format_function_name(builder->arena,
                                    tp_coverage_get_symbol(coverage, match.record.guid)));
    tp_location_table_add_record(&builder->locations, &match, record);
}

void tp_function_report_build(const struct tp_loaded_module *module, struct tp_span symbol,
                              size_t max_rows, json_t *report)
{
    struct tp_arena *arena = module->arena;
    struct report_builder builder = {
        module, arena, max_rows, {.row_by_location = {.arena = arena}}};
    const struct tp_function placeholder = {.name = symbol};
    const struct tp_function *function =
        tp_module_find_definition(module, TP_STAGE_PRELINK, symbol);
    if (!function)
        function = tp_module_find_definition(module, TP_STAGE_POSTLINK, symbol);
    if (!function)
        function = &placeholder;
    json_t *snapshots = list_snapshots(&builder, symbol);
    tp_json_add_function_name(arena, report, symbol);
    tp_json_add_members(report, "{ss ss}", "module", module->name, "source",
                        function->line ? tp_format_source_location(arena, false, function, 0)
                                       : module->name);
    add_match(&builder, function, report);
    add_locations(&builder, function, report);
    tp_json_add_members(report, "{so so}", "views", snapshots, "decisions",
                        list_decisions(&builder, symbol));
}
