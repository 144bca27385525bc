/* Postlink's drivers: the steps before the optimiser, and those before the code generator. */
#include "postlink/postlink.h"

#include "postlink/block_placement.h"
#include "postlink/duplication_factors.h"
#include "postlink/loop_metadata.h"
#include "postlink/plt_bypass.h"
#include "postlink/promote.h"
#include "postlink/tail_merging.h"
#include "postlink/unprepared.h"
#include "postlink/value_planning.h"
#include "summary/annotate/edit_application.h"
#include "summary/annotate/edit_planning.h"
#include "summary/annotate/entry_count_scaling.h"
#include "summary/annotate/hot_call_limit.h"
#include "summary/match/match.h"

/* The optimiser has rotated and peeled loops, and has inlined the small callees in the module. */
static const struct tp_ir_model optimized_ir = {.find_loop_tests = tp_loop_tests_find};

static struct tp_overwrite_policy get_overwrite_policy(const struct tp_run *run)
{
    bool overwrite = run->summary->options.overwrite;
    return (struct tp_overwrite_policy){.replaces_weights = overwrite,
                                        .removes_weights = overwrite};
}

static void annotate_after_inlining(struct tp_run *run)
{
    struct tp_arena *arena = tp_arena_new_child(run->arena);
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_instance_list instances = tp_instances_collect(run, arena);
    tp_instances_scale_entry_counts(run, scratch, instances);
    struct tp_edits *edits = TP_NEW(arena, struct tp_edits, instances.count);
    for (uint32_t i = 0; i < instances.count; i++) {
        struct tp_inference *inference =
            tp_counts_infer(run, scratch, &instances.items[i], &optimized_ir);
        edits[i] = tp_edits_plan(run, inference, get_overwrite_policy(run));
        edits[i].values = tp_value_edits_plan(run, arena, inference);
        if (inference->has_block_samples)
            edits[i].loop_options =
                tp_loop_metadata_compute(arena, &inference->loops, &inference->flow);
    }
    tp_hot_calls_limit(run, arena, instances, edits);
    tp_edits_apply_thresholds(run, instances);
    tp_edits_apply(run, instances, edits);
    tp_edits_apply_to_unsampled(run);
    tp_arena_free(arena);
}

/* Functions without samples were reset before the optimiser, and need nothing more. */
static struct tp_instance_list collect_pre_codegen_instances(struct tp_run *run,
                                                             struct tp_arena *arena)
{
    struct tp_instance_list instances = {};
    for (uint32_t f = 0; f < run->summary->function_count; f++) {
        struct tp_instance instance = {.function = f,
                                       .flags = run->summary->functions[f]->pre_codegen_flags,
                                       .snapshot = TP_SNAPSHOT_PRE_CODEGEN};
        if (tp_function_is_annotatable(instance.flags) &&
            tp_instance_load_samples(run, arena, &instance))
            *TP_PUSH(arena, instances.items, instances.count) = instance;
    }
    return instances;
}

static void annotate_before_codegen(struct tp_run *run)
{
    struct tp_arena *arena = tp_arena_new_child(run->arena);
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_instance_list instances = collect_pre_codegen_instances(run, arena);
    tp_instances_scale_entry_counts(run, scratch, instances);
    struct tp_edits *edits = TP_NEW(arena, struct tp_edits, instances.count);
    for (uint32_t i = 0; i < instances.count; i++) {
        struct tp_inference *inference =
            tp_counts_infer(run, scratch, &instances.items[i], &optimized_ir);
        edits[i] = tp_edits_plan(run, inference, get_overwrite_policy(run));
        edits[i].values = tp_value_edits_plan(run, arena, inference);
        edits[i].add_irreducible_header_weights = inference->loops.has_irreducible_loop;
        edits[i].min_saved_branch_count = tp_block_placement_get_min_saved_count(run);
        edits[i].min_unmerged_count = tp_tail_merging_get_min_count(run, inference);
        edits[i].bypasses_plt = tp_plt_bypass_select_blocks(run, arena, inference);
        if (!run->summary->uses_probes)
            edits[i].duplication_factors = tp_duplication_factors_compute(
                arena, scratch, &inference->flow, &inference->loops, &inference->loop_tests);
    }
    tp_edits_apply(run, instances, edits);
    tp_arena_free(arena);
}

static enum tp_status run_after_importing(void *context, struct tp_error *err)
{
    struct tp_run *run = context;
    tp_run_begin(run);
    if (tp_lookup_has_profile(run->lookup)) {
        tp_match_prepare_postlink(run);
        tp_unprepared_match_functions(run);
        tp_postlink_promote_and_inline(run);
        annotate_after_inlining(run);
    }
    return tp_lookup_get_status(run->lookup, err);
}

static enum tp_status run_before_codegen(void *context, struct tp_error *err)
{
    struct tp_run *run = context;
    if (tp_lookup_has_profile(run->lookup)) {
        tp_run_begin_pre_codegen(run);
        annotate_before_codegen(run);
    }
    return tp_lookup_get_status(run->lookup, err);
}

enum tp_status tp_postlink_run(struct tp_run *run, struct tp_error *err)
{
    return tp_arena_guard(run->arena, run_after_importing, run, err);
}

enum tp_status tp_postlink_repair(struct tp_run *run, struct tp_error *err)
{
    return tp_arena_guard(run->arena, run_before_codegen, run, err);
}
