/* The inliner's callbacks for prelink, which turn deferred decisions into imports. */
#include "prelink/imports.h"

#include "summary/annotate/inliner.h"
#include "summary/match/match.h"

#include <stdlib.h>

static void add_import(struct tp_run *run, uint32_t root, uint64_t guid)
{
    struct tp_function *function = run->summary->functions[root];
    if (guid)
        *TP_PUSH(run->arena, function->imports, function->import_count) = guid;
}

/* A context needs its function, those of its hot children, and its hot call targets. */
static void import_context(struct tp_run *run, uint32_t root, const struct tp_node *context)
{
    uint64_t hot_threshold = tp_lookup_get_thresholds(run->lookup)->hot;
    add_import(run, root, context->function.canonical_guid);
    for (uint32_t s = 0; s < context->sample_count; s++) {
        const struct tp_sample *sample = &context->samples[s];
        for (uint32_t t = 0; t < sample->target_count && sample->targets[t].count >= hot_threshold;
             t++)
            add_import(run, root, sample->targets[t].callee.canonical_guid);
    }
    for (uint32_t i = 0; i < context->child_count; i++)
        if (context->children[i].should_inline)
            import_context(run, root, &context->children[i]);
}

static void defer_context(void *self, const struct tp_call_instance *call)
{
    struct tp_run *run = self;
    const struct tp_decision *decision = &call->decision;
    if (decision->callee != TP_NONE)
        add_import(run, call->root, tp_match_resolve(run, decision->callee)->name_guid);
    struct tp_node_list contexts =
        tp_frame_samples_list_hot_contexts(run->arena, call->samples, decision->location,
                                           (struct tp_function_id){decision->guid, decision->guid});
    for (uint32_t i = 0; i < contexts.count; i++)
        import_context(run, call->root, contexts.nodes[i]);
}

static void defer_promotions(void *self, struct tp_inliner *inliner,
                             const struct tp_call_instance *call, struct tp_call_targets targets)
{
    struct tp_run *run = self;
    double remaining_count = targets.total_count;
    for (uint32_t i = 0; i < targets.callee_count; i++) {
        if (tp_call_target_check_profitability(run, &targets.callees[i], remaining_count, i) !=
            TP_DECISION_DONE)
            break;
        struct tp_call_instance target = *call;
        tp_call_target_fill_decision(&targets.callees[i], remaining_count, &target.decision);
        target.decision.promotion = TP_DECISION_DEFERRED;
        remaining_count -= (double)target.decision.count;
        add_import(run, call->root, target.decision.guid);
        tp_inliner_submit(inliner, &target);
    }
}

static int compare_guids(const void *left, const void *right)
{
    return TP_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void sort_and_deduplicate_imports(struct tp_function *function)
{
    if (!function->import_count)
        return;
    qsort(function->imports, function->import_count, sizeof *function->imports, compare_guids);
    uint32_t unique_count = 1;
    for (uint32_t i = 1; i < function->import_count; i++)
        if (function->imports[i] != function->imports[unique_count - 1])
            function->imports[unique_count++] = function->imports[i];
    function->import_count = unique_count;
}

static uint32_t *count_direct_calls(struct tp_arena *arena, const struct tp_summary *summary)
{
    uint32_t *call_counts = TP_NEW(arena, uint32_t, summary->function_count);
    for (uint32_t f = 0; f < summary->function_count; f++) {
        const struct tp_body *body = summary->functions[f]->bodies[TP_SNAPSHOT_INITIAL];
        for (uint32_t s = 0; body && s < body->nsites; s++)
            if (body->sites[s].kind == TP_SITE_CALL)
                call_counts[body->sites[s].callee]++;
    }
    return call_counts;
}

void tp_prelink_inline_contexts(struct tp_run *run)
{
    struct tp_inline_policy policy = {.self = run,
                                      .visit_indirect_call = defer_promotions,
                                      .defer_context = defer_context,
                                      .direct_call_counts =
                                          count_direct_calls(run->arena, run->summary)};
    tp_inliner_run(run, &policy);
    for (uint32_t f = 0; f < run->summary->function_count; f++)
        sort_and_deduplicate_imports(run->summary->functions[f]);
}
