/* Searches all modules in parallel. Partial matches count only if none is exact. */
#include "tools/command/report/explain.h"

#include "io/base/hash.h"
#include "io/index/suffix.h"
#include "tools/command/report/format.h"
#include "tools/command/report/function_query.h"
#include "tools/command/report/function_report.h"
#include "tools/command/report/ranked_list.h"
#include "tools/command/report/stage_replay.h"

constexpr size_t MAX_LISTED_MATCHES = 20;

struct candidate {
    /* Ranked by 2 * samples, plus 1 if it is the linked copy, which thus represents its function.
     */
    struct tp_ranked_item header;
    struct tp_span symbol;
    const char *source;
    size_t module_index;
};

struct function_search {
    struct tp_function_query query;
    struct tp_sample_coverage *coverage;
    struct tp_ranked_list *candidates[TP_QUERY_MATCH_NONE]; /* by the kind of match */
};

/* `postlink` may be NULL. */
static bool is_linked(const struct tp_summary *postlink, const struct tp_function *function)
{
    for (uint32_t i = 0; postlink && i < postlink->function_count; i++)
        if (tp_function_is_own_definition(postlink->functions[i]) &&
            tp_span_equals(tp_name_strip_link_suffixes(postlink->functions[i]->name),
                           tp_name_strip_link_suffixes(function->name)))
            return true;
    return false;
}

static void add_candidate(struct tp_ranked_list *candidates, struct tp_module_task *task,
                          const struct tp_function *function, const struct tp_summary *postlink)
{
    const char *source = function->line
                             ? tp_format_source_location(task->result_arena, false, function, 0)
                             : task->module->name;
    uint64_t samples = function->match ? TP_MIN(function->match->total_samples, UINT64_MAX / 2) : 0;
    uint64_t id =
        tp_ranked_item_compute_id(function, tp_hash_bytes(0, tp_span_from_string(source)));
    struct candidate *candidate =
        tp_ranked_list_add(candidates, task, id, (2 * samples) + is_linked(postlink, function));
    candidate->symbol = tp_module_task_copy_text(task, tp_name_strip_link_suffixes(function->name));
    candidate->source = source;
    candidate->module_index = task->module_index;
}

/* For a module without a prelink summary. A function that full LTO has merged into one is found in
 * the prelink summary of its own module. */
static bool is_only_in_postlink(const struct tp_summary *postlink,
                                const struct tp_function *function)
{
    return tp_function_is_own_definition(function) &&
           (postlink->pipeline != TP_PIPELINE_FULL_LTO || function->flags & TP_FUNCTION_UNPREPARED);
}

static bool has_match(const enum tp_query_match *matches, uint32_t function_count)
{
    for (uint32_t i = 0; i < function_count; i++)
        if (matches[i] != TP_QUERY_MATCH_NONE)
            return true;
    return false;
}

/* Reads a postlink summary only where it is needed, since it is the larger of the two. */
static enum tp_status search_module(void *context, struct tp_module_task *task,
                                    struct tp_error *err)
{
    struct function_search *search = context;
    const struct tp_summary *prelink = tp_module_task_load_summary(task, TP_STAGE_PRELINK);
    const struct tp_summary *postlink =
        prelink ? nullptr : tp_module_task_load_summary(task, TP_STAGE_POSTLINK);
    const struct tp_summary *searched = prelink ? prelink : postlink; /* of an unprepared module */
    if (!searched)
        return TP_OK;
    struct tp_lookup *lookup = tp_lookup_new(task->scratch, task->set->index);
    tp_coverage_collect(search->coverage, task, searched, lookup);
    const enum tp_query_match *matches =
        tp_function_query_match_module(task->scratch, &search->query, searched);
    if (prelink && has_match(matches, prelink->function_count))
        postlink = tp_module_task_load_summary(task, TP_STAGE_POSTLINK);
    for (uint32_t i = 0; i < searched->function_count; i++)
        if (matches[i] != TP_QUERY_MATCH_NONE &&
            (prelink || is_only_in_postlink(postlink, searched->functions[i])))
            add_candidate(search->candidates[matches[i]], task, searched->functions[i], postlink);
    return tp_lookup_get_status(lookup, err);
}

static void write_candidate_row(const void *context, const void *item, json_t *row)
{
    const struct tp_summary_set *set = context;
    const struct candidate *candidate = item;
    tp_json_add_function_name(set->arena, row, candidate->symbol);
    tp_json_add_members(row, "{ss so}", "source", candidate->source, "samples",
                        tp_json_make_count(candidate->header.samples / 2));
}

static enum tp_status report_best_candidate(const struct function_search *search, size_t max_rows,
                                            struct tp_error *err)
{
    struct tp_summary_set *set = search->coverage->set;
    const struct tp_ranked_list *candidates = search->candidates[TP_QUERY_MATCH_EXACT];
    if (!tp_ranked_list_get_first(candidates))
        candidates = search->candidates[TP_QUERY_MATCH_PARTIAL];
    const struct candidate *best = tp_ranked_list_get_first(candidates);
    if (!best)
        return tp_fail(err, TP_NOT_FOUND,
                       "%s: this build defines no function %s '%s'; 'thinprof report' lists those "
                       "with samples",
                       set->directory.path, search->query.file.size ? "at" : "named",
                       search->query.text);
    tp_ranked_list_write(candidates, "matches", MAX_LISTED_MATCHES, write_candidate_row, set);
    struct tp_loaded_module module;
    enum tp_status status =
        tp_module_load_summaries(set->arena, search->coverage, best->module_index, &module, err);
    if (status == TP_OK)
        status = tp_module_load_merged_summary(&module, best->module_index, err);
    if (status == TP_OK)
        tp_function_report_build(&module, best->symbol, max_rows, set->document);
    return status;
}

enum tp_status tp_explain_build_report(struct tp_summary_set *set, const char *query,
                                       size_t max_rows, struct tp_error *err)
{
    struct function_search search = {tp_function_query_parse(set->arena, query),
                                     tp_coverage_create(set),
                                     {tp_ranked_list_create(set, sizeof(struct candidate)),
                                      tp_ranked_list_create(set, sizeof(struct candidate))}};
    enum tp_status status =
        tp_summary_set_for_each_module(set, "searching", search_module, &search, err);
    if (status == TP_OK)
        status = tp_coverage_finalize(search.coverage, set->index, err);
    return status ? status : report_best_candidate(&search, max_rows, err);
}

void tp_explain_print(const struct tp_text_printer *printer, const json_t *document)
{
    static const struct tp_table_column columns[] = {
        {"samples", "samples"}, {"source", "source"}, {"symbol", "symbol"}, {}};
    tp_function_report_print(printer, document);
    if (tp_json_get_count(document, "matches_count") > 1)
        tp_text_print_list(
            printer, document, "matches",
            "Several functions match, and the first is shown; select another by source or symbol",
            columns);
}
