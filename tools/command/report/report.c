/* Reads every summary once, and collects the sample coverage, the contradicted hints, the indirect
 * calls and the lost contexts. */
#include "tools/command/report/report.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "tools/command/report/context_coverage.h"
#include "tools/command/report/coverage_report.h"
#include "tools/command/report/format.h"
#include "tools/command/report/layout_report.h"
#include "tools/command/report/profile_report.h"
#include "tools/command/report/ranked_list.h"
#include "tools/command/report/rename_rules_report.h"
#include "tools/command/report/stage_replay.h"

struct hint_item {
    struct tp_ranked_item header; /* ranked by the executions that contradict the hint */
    struct tp_span symbol;
    const char *source;
    uint64_t execution_count;
};

struct call_target {
    struct tp_span symbol; /* empty if the module does not declare it */
    struct tp_decision decision;
};

/* An indirect call with its targets, or a lost context with its one callee. */
struct call_item {
    struct tp_ranked_item header;
    struct tp_span symbol;        /* the function that contains the call, after inlining */
    struct tp_span source_symbol; /* the function whose source contains it */
    struct call_target *targets;
    size_t target_count;
};

struct report_builder {
    struct tp_sample_coverage *coverage;
    struct tp_ranked_list *hints, *indirect_calls, *lost_contexts;
};

static void collect_hints(struct report_builder *builder, struct tp_module_task *task,
                          const struct tp_summary *summary)
{
    for (uint32_t i = 0; i < summary->hint_count; i++) {
        const struct tp_hint *hint = &summary->hints[i];
        const struct tp_function *function = summary->functions[hint->function];
        const char *source = tp_format_source_location(task->result_arena, summary->uses_probes,
                                                       function, hint->location);
        /* The instantiations of a template share a source location, but not a name. */
        uint64_t id = tp_hash_add_span(hint->location, tp_span_from_string(source));
        struct hint_item *item =
            tp_ranked_list_add(builder->hints, task, id, hint->total_count - hint->agreeing_count);
        item->symbol = tp_module_task_copy_text(task, function->name);
        item->source = source;
        item->execution_count = hint->total_count;
    }
}

static void add_target(struct call_item *call, struct tp_module_task *task,
                       const struct tp_summary *summary, const struct tp_decision *decision)
{
    struct call_target *target = TP_PUSH(task->result_arena, call->targets, call->target_count);
    target->decision = *decision;
    if (decision->callee != TP_NONE)
        target->symbol = tp_module_task_copy_text(task, summary->functions[decision->callee]->name);
}

static struct call_item *add_call(struct tp_ranked_list *list, struct tp_module_task *task,
                                  const struct tp_summary *summary,
                                  const struct tp_function *function,
                                  const struct tp_decision *decision, uint64_t discriminator)
{
    struct call_item *call =
        tp_ranked_list_add(list, task, tp_ranked_item_compute_id(function, discriminator), 0);
    call->symbol = tp_module_task_copy_text(task, function->name);
    call->source_symbol =
        tp_module_task_copy_text(task, summary->functions[decision->caller]->name);
    return call;
}

static void collect_lost_contexts(struct report_builder *builder, struct tp_module_task *task,
                                  const struct tp_summary *summary,
                                  const struct tp_function *function)
{
    for (uint32_t i = 0; i < function->decision_count; i++) {
        const struct tp_decision *decision = &function->decisions[i];
        if (!decision->context_lost)
            continue;
        struct call_item *call = add_call(builder->lost_contexts, task, summary, function, decision,
                                          tp_hash_add(decision->inline_stack_hash, decision->guid));
        call->header.samples = decision->context_samples;
        add_target(call, task, summary, decision);
    }
}

/* A call has one decision per target, all with the same inline stack hash. */
static void collect_indirect_calls(struct report_builder *builder, struct tp_module_task *task,
                                   const struct tp_summary *summary,
                                   const struct tp_function *function)
{
    struct tp_map first_decision_by_call = {.arena = task->scratch};
    struct call_item **calls = TP_NEW(task->scratch, struct call_item *, function->decision_count);
    for (uint32_t i = 0; i < function->decision_count; i++) {
        const struct tp_decision *decision = &function->decisions[i];
        if (decision->promotion == TP_DECISION_NOT_CONSIDERED)
            continue;
        uint32_t *first_index =
            tp_map_get_or_insert(&first_decision_by_call, decision->inline_stack_hash);
        if (*first_index == TP_NONE) {
            *first_index = i;
            calls[i] = add_call(builder->indirect_calls, task, summary, function, decision,
                                decision->inline_stack_hash);
        }
        struct call_item *call = calls[*first_index];
        call->header.samples = TP_MAX(call->header.samples,
                                      tp_count_add(decision->count, decision->other_target_count));
        add_target(call, task, summary, decision);
    }
}

static void collect_calls(struct report_builder *builder, struct tp_module_task *task,
                          const struct tp_summary *summary)
{
    for (uint32_t i = 0; i < summary->function_count; i++) {
        if (tp_function_is_own_definition(summary->functions[i])) {
            collect_lost_contexts(builder, task, summary, summary->functions[i]);
            collect_indirect_calls(builder, task, summary, summary->functions[i]);
        }
    }
}

static enum tp_status collect_module(void *context, struct tp_module_task *task,
                                     struct tp_error *err)
{
    struct report_builder *builder = context;
    struct tp_lookup *prelink_lookup = tp_lookup_new(task->scratch, task->set->index);
    struct tp_lookup *postlink_lookup = tp_lookup_new(task->scratch, task->set->index);
    const struct tp_summary *prelink = task->module->has_distinct_prelink
                                           ? tp_module_task_load_summary(task, TP_STAGE_PRELINK)
                                           : nullptr;
    const struct tp_summary *postlink = tp_module_task_load_summary(task, TP_STAGE_POSTLINK);
    if (prelink) {
        tp_coverage_collect(builder->coverage, task, prelink, prelink_lookup);
        tp_coverage_collect_contexts(builder->coverage, task, prelink, false);
        collect_hints(builder, task, prelink);
    }
    if (postlink) {
        tp_coverage_collect(builder->coverage, task, postlink, postlink_lookup);
        tp_coverage_collect_contexts(builder->coverage, task, postlink, false);
        collect_calls(builder, task, postlink);
    }
    enum tp_status status = tp_lookup_get_status(prelink_lookup, err);
    return status ? status : tp_lookup_get_status(postlink_lookup, err);
}

static void write_hint_row(const void *context, const void *item, json_t *row)
{
    const struct tp_sample_coverage *coverage = context;
    const struct hint_item *hint = item;
    uint64_t agreeing_count = hint->execution_count - hint->header.samples;
    tp_json_add_function_name(coverage->set->arena, row, hint->symbol);
    tp_json_add_members(row, "{ss so so so}", "source", hint->source, "cost",
                        tp_json_make_count(hint->header.samples), "executions",
                        tp_json_make_count(hint->execution_count), "right_percent",
                        tp_json_make_percent(agreeing_count, hint->execution_count));
}

static struct tp_span get_target_symbol(const struct tp_sample_coverage *coverage,
                                        const struct call_target *target)
{
    return target->symbol.size ? target->symbol
                               : tp_coverage_get_symbol(coverage, target->decision.guid);
}

static void describe_call_site(const struct tp_sample_coverage *coverage,
                               const struct call_item *call, json_t *row)
{
    tp_json_add_function_name(coverage->set->arena, row, call->symbol);
    tp_json_add_members(row, "{ss}", "source",
                        tp_coverage_format_location(coverage, call->source_symbol,
                                                    call->targets[0].decision.location));
}

static void describe_target(const struct tp_sample_coverage *coverage,
                            const struct call_target *target, uint64_t total_calls, json_t *row)
{
    const struct tp_decision *decision = &target->decision;
    bool is_promoted = decision->promotion == TP_DECISION_DONE;
    bool is_inlined = decision->inlining == TP_DECISION_DONE;
    const char *reason = !is_promoted ? tp_format_decision_reason(decision->promotion)
                         : is_inlined ? "promoted and inlined"
                                      : "promoted";
    tp_json_add_function_name(coverage->set->arena, row, get_target_symbol(coverage, target));
    tp_json_add_members(row, "{so so sb sb ss ss}", "calls", tp_json_make_count(decision->count),
                        "percent", tp_json_make_percent(decision->count, total_calls), "promoted",
                        is_promoted, "inlined", is_inlined, "verdict",
                        tp_format_decision_status(decision->promotion), "reason", reason);
}

static void write_indirect_call_row(const void *context, const void *item, json_t *row)
{
    const struct tp_sample_coverage *coverage = context;
    const struct call_item *call = item;
    json_t *targets = json_array();
    for (size_t i = 0; i < call->target_count; i++)
        describe_target(coverage, &call->targets[i], call->header.samples,
                        tp_json_append_row(targets));
    describe_call_site(coverage, call, row);
    tp_json_add_members(row, "{so so}", "calls", tp_json_make_count(call->header.samples),
                        "targets", targets);
}

static void write_lost_context_row(const void *context, const void *item, json_t *row)
{
    const struct tp_sample_coverage *coverage = context;
    const struct call_item *call = item;
    const struct tp_decision *decision = &call->targets[0].decision;
    enum tp_decision_status status = decision->inlining ? decision->inlining : decision->promotion;
    describe_call_site(coverage, call, row);
    tp_json_add_members(
        row, "{ss so ss ss}", "callee",
        tp_format_function_name(coverage->set->arena, get_target_symbol(coverage, call->targets)),
        "samples", tp_json_make_count(call->header.samples), "verdict",
        tp_format_decision_status(status), "reason", tp_format_decision_reason(status));
}

static void write_document(const struct report_builder *builder, size_t max_rows)
{
    const struct tp_sample_coverage *coverage = builder->coverage;
    tp_profile_report_add(coverage->set, coverage->set->index, nullptr);
    tp_layout_report_add(coverage->set, max_rows);
    tp_coverage_add_totals(coverage);
    tp_coverage_add_lists(coverage, max_rows);
    tp_rename_rules_report_add(coverage, max_rows);
    tp_ranked_list_write(builder->hints, "hints", max_rows, write_hint_row, coverage);
    tp_ranked_list_write(builder->indirect_calls, "indirect_calls", max_rows,
                         write_indirect_call_row, coverage);
    tp_ranked_list_write(builder->lost_contexts, "lost_contexts", max_rows, write_lost_context_row,
                         coverage);
}

enum tp_status tp_report_build(struct tp_summary_set *set, size_t max_rows,
                               struct tp_sample_coverage **coverage, struct tp_error *err)
{
    if (!set->index)
        return tp_fail(err, TP_NOT_FOUND,
                       "%s: the link had no profile; give it --profile, also without LTO, or "
                       "evaluate one with 'thinprof replay --profile FILE'",
                       set->directory.path);
    struct report_builder builder = {tp_coverage_create(set),
                                     tp_ranked_list_create(set, sizeof(struct hint_item)),
                                     tp_ranked_list_create(set, sizeof(struct call_item)),
                                     tp_ranked_list_create(set, sizeof(struct call_item))};
    *coverage = builder.coverage;
    enum tp_status status =
        tp_summary_set_for_each_module(set, "reading", collect_module, &builder, err);
    if (status == TP_OK)
        status = tp_coverage_finalize(builder.coverage, set->index, err);
    if (status == TP_OK)
        status = tp_coverage_find_lost_contexts(builder.coverage, set->index, err);
    if (status == TP_OK)
        write_document(&builder, max_rows);
    return status;
}
