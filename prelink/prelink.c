/* Prelink's driver: the steps of the stage, in order. */
#include "prelink/prelink.h"

#include "prelink/hints.h"
#include "prelink/hot_callees.h"
#include "prelink/imports.h"
#include "prelink/loop_rotation.h"
#include "summary/annotate/edit_application.h"
#include "summary/annotate/edit_planning.h"
#include "summary/annotate/entry_count_scaling.h"
#include "summary/annotate/hot_call_limit.h"
#include "summary/match/match.h"

#include <inttypes.h>

/* In instructions. A callee of this size has samples of its own even where it was inlined. */
constexpr uint32_t MIN_VISIBLE_CALLEE_SIZE = 20;

/* Baselines, and replays with another profile, also need the functions that have no samples. */
static void lift_all_definitions(struct tp_run *run)
{
    for (uint32_t f = 0; f < run->summary->function_count; f++)
        if (run->summary->functions[f]->flags & TP_FUNCTION_DEFINED)
            tp_run_get_body(run, f, TP_SNAPSHOT_INITIAL);
}

static void warn_about_missing_debug_info(struct tp_run *run)
{
    for (uint32_t f = 0; run->host && f < run->summary->function_count; f++) {
        const struct tp_function *function = run->summary->functions[f];
        if (function->match && function->match->state == TP_MATCH_NO_DEBUG_INFO &&
            function->match->total_samples)
            run->host->warn(
                run->host->self, f,
                tp_arena_printf(run->arena,
                                "thinprof: '%.*s' has no debug information, so its %" PRIu64
                                " samples give only an entry count; remove its nodebug attribute",
                                TP_SPAN_ARGS(function->name), function->match->total_samples));
    }
}

static void annotate_module(struct tp_run *run)
{
    /* The copies of a probe are summed, so rotation does not change its count. */
    struct tp_ir_model model = {.find_rotations =
                                    run->summary->uses_probes ? nullptr : tp_loop_rotations_find,
                                .min_visible_callee_size = MIN_VISIBLE_CALLEE_SIZE};
    struct tp_arena *arena = tp_arena_new_child(run->arena);
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_instance_list instances = tp_instances_collect(run, arena);
    tp_instances_scale_entry_counts(run, scratch, instances);
    struct tp_edits *edits = TP_NEW(arena, struct tp_edits, instances.count);
    for (uint32_t i = 0; i < instances.count; i++) {
        struct tp_inference *inference = tp_counts_infer(run, scratch, &instances.items[i], &model);
        edits[i] =
            tp_edits_plan(run, inference, (struct tp_overwrite_policy){.replaces_weights = true});
        /* Merging two indirect calls would drop the locations by which postlink promotes them. */
        edits[i].add_nomerge = true;
    }
    /* Before LTO, LLVM's inliner ignores hot calls. */
    if (run->summary->pipeline == TP_PIPELINE_NO_LTO)
        tp_hot_calls_limit(run, arena, instances, edits);
    tp_edits_apply_thresholds(run, instances);
    tp_edits_apply(run, instances, edits);
    tp_edits_apply_to_unsampled(run);
    tp_arena_free(arena);
}

static enum tp_status run_stage(void *context, struct tp_error *err)
{
    struct tp_run *run = context;
    tp_run_begin(run);
    lift_all_definitions(run);
    tp_match_module(run);
    warn_about_missing_debug_info(run);
    if (tp_lookup_has_profile(run->lookup)) {
        tp_prelink_inline_contexts(run);
        annotate_module(run);
        tp_prelink_import_hot_callees(run);
        tp_hints_check_branches(run);
    }
    return tp_lookup_get_status(run->lookup, err);
}

enum tp_status tp_prelink_run(struct tp_run *run, struct tp_error *err)
{
    return tp_arena_guard(run->arena, run_stage, run, err);
}
