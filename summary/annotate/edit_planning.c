/* Each branch gets an origin, which says whether its weights are written, kept or removed. */
#include "summary/annotate/edit_planning.h"

#include "summary/annotate/call_targets.h"
#include "summary/annotate/params.h"
#include "summary/annotate/unexecuted_regions.h"

static bool accepts_weights(const struct tp_block *block)
{
    return block->exit == TP_EXIT_BRANCH || block->exit == TP_EXIT_SWITCH ||
           block->exit == TP_EXIT_INDIRECT;
}

/* For a branch that gets no new weights. */
static enum tp_origin get_existing_origin(const struct tp_block *block, bool removes_weights)
{
    if (block->flags & TP_BLOCK_HINTED)
        return TP_ORIGIN_HINT;
    if (!(block->flags & TP_BLOCK_WEIGHTED))
        return TP_ORIGIN_NONE;
    return removes_weights ? TP_ORIGIN_CLEARED : TP_ORIGIN_KEPT;
}

/* The index of the frame that holds a block's terminator. */
static uint32_t get_branch_frame(const struct tp_body *body, const struct tp_block *block)
{
    bool has_sites = block[1].first_site > block->first_site;
    return has_sites ? body->sites[block[1].first_site - 1].frame : 0;
}

static enum tp_origin get_written_origin(const struct tp_inference *inference, uint32_t block_index)
{
    if (inference->counts->samples[block_index] == TP_UNKNOWN)
        return TP_ORIGIN_INFERRED;
    const struct tp_body *body = inference->instance->body;
    const struct tp_frame_samples *frame =
        &inference->instance->frames[get_branch_frame(body, &body->blocks[block_index])];
    return frame->source_count && frame->match->state == TP_MATCH_MOVED ? TP_ORIGIN_MATCHED
                                                                        : TP_ORIGIN_SAMPLED;
}

/* Whether an execution leaves a loop through an edge of `block` that its hint deems unlikely. The
 * hint would then multiply the trip count that LLVM derives, and with it every count in the loop.
 */
static bool has_unlikely_loop_exit(const struct tp_inference *inference, uint32_t block)
{
    const struct tp_body *body = inference->instance->body;
    for (uint32_t e = body->blocks[block].first_edge; e < body->blocks[block + 1].first_edge; e++)
        if (body->edges[e].neg_log_weight &&
            inference->flow.edges[e] >= tp_annotate_params.min_execution_count &&
            tp_loops_is_exit(&inference->loops, inference->flow.graph, block,
                             body->edges[e].target))
            return true;
    return false;
}

static bool has_enough_executions(const struct tp_inference *inference, uint32_t block)
{
    double count = inference->flow.blocks[block];
    if (!(inference->instance->body->blocks[block].flags & TP_BLOCK_HINTED))
        return count >= tp_annotate_params.min_execution_count;
    return count >= tp_annotate_params.min_hint_override_count ||
           has_unlikely_loop_exit(inference, block);
}

static enum tp_origin choose_origin(const struct tp_inference *inference, uint32_t block_index,
                                    struct tp_overwrite_policy policy)
{
    const struct tp_instance *instance = inference->instance;
    const struct tp_block *block = &instance->body->blocks[block_index];
    bool removes_weights = policy.removes_weights || instance->is_outdated;
    if (!instance->frames || !has_enough_executions(inference, block_index))
        return get_existing_origin(block, removes_weights);
    if (!inference->has_block_samples)
        return get_existing_origin(block, instance->is_outdated);
    if ((block->flags & TP_BLOCK_WEIGHTED) && !policy.replaces_weights && !instance->is_outdated)
        return get_existing_origin(block, false);
    return get_written_origin(inference, block_index);
}

/* Whether the edges that the hint prefers have most of the flow. */
static bool confirms_hint(const struct tp_body *body, uint32_t block, const double *edge_flows)
{
    double balance = 0;
    for (uint32_t e = body->blocks[block].first_edge; e < body->blocks[block + 1].first_edge; e++)
        balance += body->edges[e].neg_log_weight ? -edge_flows[e] : edge_flows[e];
    return balance > 0;
}

/* Whether a branch has weights from another annotator. A callee that the module does not define
 * was inlined by the compile that annotated its caller. */
static bool has_foreign_weights(const struct tp_summary *summary,
                                const struct tp_instance *instance, const struct tp_block *block)
{
    if ((block->flags & (TP_BLOCK_WEIGHTED | TP_BLOCK_HINTED)) != TP_BLOCK_WEIGHTED)
        return false;
    const struct tp_frame *frame = &instance->body->frames[get_branch_frame(instance->body, block)];
    uint32_t flags = summary->functions[frame->function]->flags;
    constexpr uint32_t annotated_by_llvm = TP_FUNCTION_FOREIGN | TP_FUNCTION_UNPREPARED;
    return ((flags & TP_FUNCTION_DEFINED ? flags : instance->flags) & annotated_by_llvm) ==
           annotated_by_llvm;
}

static void plan_branch_weights(const struct tp_summary *summary,
                                const struct tp_inference *inference,
                                struct tp_overwrite_policy policy)
{
    const struct tp_body *body = inference->instance->body;
    const double *edge_flows =
        inference->instance->frames ? tp_unexecuted_regions_limit_flows(inference) : nullptr;
    struct tp_counts *counts = inference->counts;
    for (uint32_t b = 0; b < body->nblocks; b++) {
        const struct tp_block *block = &body->blocks[b];
        if (!accepts_weights(block))
            continue;
        counts->origins[b] = has_foreign_weights(summary, inference->instance, block)
                                 ? TP_ORIGIN_FOREIGN
                                 : (uint8_t)choose_origin(inference, b, policy);
        if (!tp_origin_is_written(counts->origins[b]))
            continue;
        tp_weights_scale_flows(edge_flows + block->first_edge, tp_body_get_successor_count(body, b),
                               counts->weights + block->first_edge);
        counts->confirms_hint[b] =
            (block->flags & TP_BLOCK_HINTED) && confirms_hint(body, b, edge_flows);
    }
}

static void plan_value_profiles(struct tp_arena *arena, struct tp_inference *inference)
{
    const struct tp_body *body = inference->instance->body;
    for (uint32_t b = 0; b < body->nblocks; b++) {
        for (uint32_t s = body->blocks[b].first_site; s < body->blocks[b + 1].first_site; s++) {
            if (body->sites[s].kind != TP_SITE_INDIRECT_CALL)
                continue;
            struct tp_call_targets targets = tp_call_targets_find(&inference->samples, s);
            if (!targets.is_known)
                targets = tp_call_targets_estimate(&inference->samples, s);
            tp_call_targets_append_value_profile(arena, body, s, &targets,
                                                 inference->counts->blocks[b], inference->counts);
        }
    }
}

struct tp_edits tp_edits_plan(struct tp_run *run, struct tp_inference *inference,
                              struct tp_overwrite_policy policy)
{
    const struct tp_instance *instance = inference->instance;
    const struct tp_function *function = run->summary->functions[instance->function];
    plan_branch_weights(run->summary, inference, policy);
    if (instance->frames)
        plan_value_profiles(run->arena, inference);
    return (struct tp_edits){.body = instance->body,
                             .counts = inference->counts,
                             .imports = function->imports,
                             .import_count = function->import_count,
                             .clear_select_weights = instance->is_outdated};
}
