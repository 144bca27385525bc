/* Sums and ranks the samples of each status. JSON calls a sample status a "fate". */
#include "tools/command/report/coverage_report.h"

#include "tools/command/report/format.h"
#include "tools/command/report/sample_status.h"

#include <stdlib.h>

/* Below this percentage of used samples, the profile is probably of another program. */
constexpr double UNRELATED_PROFILE_PERCENT = 5.0;

struct status_total {
    uint64_t samples, function_count;
};

struct record_loss {
    uint64_t samples;
    uint32_t record_index;
    enum tp_sample_status status;
};

static struct status_total sum_status(const struct tp_sample_coverage *coverage,
                                      enum tp_sample_status status)
{
    struct status_total total = {};
    for (uint32_t i = 0; i < coverage->table.record_count; i++) {
        uint64_t samples = tp_coverage_split_samples(coverage, i).samples[status];
        total.samples = tp_count_add(total.samples, samples);
        total.function_count += samples > 0;
    }
    return total;
}

static uint64_t count_used_samples(const struct tp_sample_coverage *coverage)
{
    return tp_count_add(sum_status(coverage, TP_SAMPLES_APPLIED).samples,
                        sum_status(coverage, TP_SAMPLES_RECOVERED).samples);
}

static double compute_used_percent(const struct tp_sample_coverage *coverage)
{
    return 100 * ((double)count_used_samples(coverage) /
                  (double)TP_MAX(coverage->table.total_samples, 1));
}

static void warn_if_unrelated(const struct tp_sample_coverage *coverage)
{
    struct tp_summary_set *set = coverage->set;
    double used_percent = compute_used_percent(coverage);
    if (coverage->table.total_samples && used_percent < UNRELATED_PROFILE_PERCENT)
        tp_json_report_add_warning(
            set->arena, set->document,
            tp_arena_printf(set->arena,
                            "only %.1f%% of the profile's samples are used; check that it is a "
                            "profile of this program",
                            used_percent));
}

static void warn_if_outdated(const struct tp_sample_coverage *coverage)
{
    struct tp_summary_set *set = coverage->set;
    if (coverage->outdated_module_count)
        tp_json_report_add_warning(
            set->arena, set->document,
            tp_arena_printf(set->arena,
                            "%zu of the modules were compiled with another profile than they were "
                            "linked with; recompile them to use it fully",
                            coverage->outdated_module_count));
}

void tp_coverage_add_totals(const struct tp_sample_coverage *coverage)
{
    uint64_t total_samples = coverage->table.total_samples;
    json_t *rows = json_array();
    for (enum tp_sample_status status = 0; status < TP_SAMPLE_STATUS_COUNT; status++) {
        struct status_total total = sum_status(coverage, status);
        tp_json_add_members(tp_json_append_row(rows), "{ss ss so so so ss}", "fate",
                            tp_sample_status_get_name(status), "label",
                            tp_sample_status_get_label(status), "samples",
                            tp_json_make_count(total.samples), "percent",
                            tp_json_make_percent(total.samples, total_samples), "functions",
                            tp_json_make_count(total.function_count), "remedy",
                            tp_coverage_get_remedy(coverage, status, TP_NONE));
    }
    tp_json_add_members(coverage->set->document, "{so so so}", "samples",
                        tp_json_make_count(total_samples), "applied_percent",
                        tp_json_make_percent(count_used_samples(coverage), total_samples), "fates",
                        rows);
    warn_if_unrelated(coverage);
    warn_if_outdated(coverage);
}

void tp_coverage_check_minimum(const struct tp_sample_coverage *coverage, double min_percent)
{
    struct tp_summary_set *set = coverage->set;
    double used_percent = compute_used_percent(coverage);
    if (used_percent < min_percent)
        tp_json_report_add_error(set->arena, set->document,
                                 tp_arena_printf(set->arena,
                                                 "%.2f%% of the samples are used, which is below "
                                                 "--min-applied %g; see the largest losses",
                                                 used_percent, min_percent));
}

void tp_coverage_print_totals(const struct tp_text_printer *printer, const json_t *document)
{
    static const struct tp_table_column columns[] = {{"samples", "samples"},
                                                     {"percent", "share"},
                                                     {"functions", "functions"},
                                                     {"label", ""},
                                                     {}};
    json_t *visible_rows = json_array();
    for (size_t i = 0; i < TP_SAMPLE_STATUS_COUNT; i++) {
        json_t *row = json_array_get(json_object_get(document, "fates"), i);
        bool is_optional =
            i == TP_SAMPLES_UNPLACED || (i >= TP_SAMPLES_AMBIGUOUS && i != TP_SAMPLES_ABSENT);
        if (!is_optional || tp_json_get_count(row, "samples"))
            json_array_append(visible_rows, row);
    }
    const char *total = tp_format_count(printer->arena, tp_json_get_count(document, "samples"));
    tp_text_print_heading(
        printer, tp_arena_printf(printer->arena, "Status of the profile's %s samples", total));
    tp_text_print_table(printer, visible_rows, columns);
}

static void describe_use(const struct tp_sample_coverage *coverage, const struct tp_record_use *use,
                         json_t *row)
{
    struct tp_arena *arena = coverage->set->arena;
    const char *module = coverage->set->directory.modules[use->module_index].name;
    const char *source =
        use->line
            ? tp_arena_printf(arena, "%s:%u", tp_format_printable(arena, use->file), use->line)
            : module;
    tp_json_add_function_name(arena, row, use->symbol);
    tp_json_add_members(row, "{ss ss}", "module", module, "source", source);
}

/* Appends and returns a row that names the record's function and accounts for `samples` of it. */
static json_t *append_record_row(const struct tp_sample_coverage *coverage, json_t *rows,
                                 uint32_t record_index, uint64_t samples)
{
    struct tp_arena *arena = coverage->set->arena;
    const struct tp_record_use *use = coverage->records[record_index].best_use;
    struct tp_span profiled_symbol =
        tp_coverage_get_symbol(coverage, coverage->table.records[record_index].function.guid);
    json_t *row = tp_json_append_row(rows);
    if (use)
        describe_use(coverage, use, row);
    else
        tp_json_add_function_name(arena, row, profiled_symbol);
    if (use && !tp_span_equals(use->symbol, profiled_symbol))
        tp_json_add_members(row, "{ss}", "profiled_as",
                            tp_format_function_name(arena, profiled_symbol));
    if (use && (use->match.state == TP_MATCH_MOVED || use->match.state == TP_MATCH_DROPPED))
        tp_json_add_members(row, "{sf}", "confidence", (double)use->match.confidence_percent);
    tp_json_add_members(row, "{so so}", "samples", tp_json_make_count(samples), "percent",
                        tp_json_make_percent(samples, coverage->table.total_samples));
    return row;
}

static int compare_losses(const void *left, const void *right)
{
    const struct record_loss *a = left;
    const struct record_loss *b = right;
    int order = TP_COMPARE(b->samples, a->samples);
    if (order == 0)
        order = TP_COMPARE(a->record_index, b->record_index);
    return order ? order : TP_COMPARE(a->status, b->status);
}

static struct record_loss *rank_losses(const struct tp_sample_coverage *coverage,
                                       size_t *loss_count)
{
    struct record_loss *losses = nullptr;
    size_t count = 0;
    for (uint32_t i = 0; i < coverage->table.record_count; i++) {
        struct tp_sample_split split = tp_coverage_split_samples(coverage, i);
        for (enum tp_sample_status status = TP_SAMPLES_UNPLACED; status < TP_SAMPLE_STATUS_COUNT;
             status++)
            if (split.samples[status])
                *TP_PUSH(coverage->set->arena, losses, count) =
                    (struct record_loss){split.samples[status], i, status};
    }
    if (count)
        qsort(losses, count, sizeof *losses, compare_losses);
    *loss_count = count;
    return losses;
}

static void add_losses(const struct tp_sample_coverage *coverage, size_t max_rows)
{
    size_t loss_count = 0;
    const struct record_loss *losses = rank_losses(coverage, &loss_count);
    json_t *rows =
        tp_json_add_list(coverage->set->arena, coverage->set->document, "losses", loss_count);
    for (size_t i = 0; i < TP_MIN(loss_count, max_rows); i++) {
        struct record_loss loss = losses[i];
        tp_json_add_members(append_record_row(coverage, rows, loss.record_index, loss.samples),
                            "{ss ss}", "fate", tp_sample_status_get_name(loss.status), "remedy",
                            tp_coverage_get_remedy(coverage, loss.status, loss.record_index));
    }
}

static json_t *describe_split(const struct tp_sample_split *split)
{
    json_t *samples_by_status = json_object();
    for (enum tp_sample_status status = 0; status < TP_SAMPLE_STATUS_COUNT; status++)
        if (split->samples[status])
            json_object_set_new(samples_by_status, tp_sample_status_get_name(status),
                                tp_json_make_count(split->samples[status]));
    return samples_by_status;
}

static void append_function_row(const struct tp_sample_coverage *coverage, json_t *rows,
                                uint32_t record_index)
{
    const struct tp_record_coverage *record = &coverage->records[record_index];
    const struct tp_record_use *use = record->linked_use ? record->linked_use : record->best_use;
    struct tp_sample_split split = tp_coverage_split_samples(coverage, record_index);
    uint64_t samples = coverage->table.records[record_index].self_samples;
    uint64_t used_samples = tp_sample_split_get_used(&split);
    tp_json_add_members(
        append_record_row(coverage, rows, record_index, samples), "{ss so so so so*}", "fate",
        tp_sample_status_get_name(tp_sample_split_get_main_status(&split)), "used",
        tp_json_make_count(used_samples), "lost", tp_json_make_count(samples - used_samples),
        "samples_by_fate", describe_split(&split), "entry_count",
        use && use->entry_count != TP_UNKNOWN ? tp_json_make_count(use->entry_count) : nullptr);
}

static void add_functions(const struct tp_sample_coverage *coverage, const uint32_t *ranking,
                          size_t max_rows)
{
    uint32_t sampled_count = coverage->table.record_count;
    while (sampled_count && !coverage->table.records[ranking[sampled_count - 1]].self_samples)
        sampled_count--;
    json_t *rows =
        tp_json_add_list(coverage->set->arena, coverage->set->document, "functions", sampled_count);
    for (size_t i = 0; i < TP_MIN(sampled_count, max_rows); i++)
        append_function_row(coverage, rows, ranking[i]);
}

static bool is_shared_record(const struct tp_sample_coverage *coverage, uint32_t record_index)
{
    return coverage->records[record_index].claim_count > 1 &&
           coverage->table.records[record_index].self_samples;
}

/* Lists the records that several different functions used. */
static void add_shared_records(const struct tp_sample_coverage *coverage, const uint32_t *ranking,
                               size_t max_rows)
{
    size_t shared_count = 0;
    for (uint32_t i = 0; i < coverage->table.record_count; i++)
        shared_count += is_shared_record(coverage, i);
    json_t *rows = tp_json_add_list(coverage->set->arena, coverage->set->document, "claimed_twice",
                                    shared_count);
    for (uint32_t i = 0; i < coverage->table.record_count && json_array_size(rows) < max_rows;
         i++) {
        const struct tp_record_coverage *record = &coverage->records[ranking[i]];
        if (!is_shared_record(coverage, ranking[i]))
            continue;
        json_t *other_rows = json_array();
        for (size_t claim = 1; claim < record->claim_count; claim++)
            describe_use(coverage, record->claims[claim], tp_json_append_row(other_rows));
        uint64_t samples = coverage->table.records[ranking[i]].self_samples;
        json_t *row = append_record_row(coverage, rows, ranking[i], samples);
        describe_use(coverage, record->claims[0], row);
        json_object_set_new(row, "others", other_rows);
    }
}

void tp_coverage_add_lists(const struct tp_sample_coverage *coverage, size_t max_rows)
{
    const uint32_t *ranking = tp_coverage_rank_records(coverage);
    add_losses(coverage, max_rows);
    add_functions(coverage, ranking, max_rows);
    add_shared_records(coverage, ranking, max_rows);
}
