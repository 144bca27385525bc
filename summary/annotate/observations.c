/* A line's count is that of its hottest machine instruction. Where the optimiser has duplicated a
 * line, the count belongs to the hottest copy, and where it has hoisted or sunk one, to another
 * block. The counts of calls and probes are sums over their copies, and stay in their blocks.
 *
 * Each site uses the first of these that has a count: its frame's samples, its frame's fallback,
 * or the merged calls to its callee. */
#include "summary/annotate/observations.h"

#include "io/base/hash.h"
#include "summary/annotate/call_targets.h"
#include "summary/annotate/new_code.h"
#include "summary/annotate/observation_builder.h"
#include "summary/annotate/observation_weights.h"
#include "summary/annotate/params.h"

static const struct tp_annotate_params *const params = &tp_annotate_params;

struct collector {
    const struct tp_body_samples *samples;
    const struct tp_merged_samples *merged;
    const struct tp_ir_model *model;
    const struct tp_loop_rotation *rotations; /* per block, or NULL */
    bool profile_sums_copies;
    struct tp_observation_builder builder;
};

/* Adds `observation`, with less weight and more error the more of `frame` is a base profile. */
static uint32_t add_observation(struct collector *collector, const struct tp_frame_samples *frame,
                                struct tp_observation observation)
{
    double base_fraction =
        frame->entry_count > 0 ? frame->base_profile_entry_count / frame->entry_count : 0;
    observation.relative_error =
        params->relative_error + (base_fraction * params->base_profile_relative_error);
    observation.weight *= 1 - (base_fraction * (1 - params->base_profile_factor));
    return tp_observation_builder_add(&collector->builder, observation);
}

static void observe_block_count(struct collector *collector, uint32_t block,
                                const struct tp_frame_samples *frame,
                                struct tp_observation observation)
{
    tp_observation_builder_add_copy(&collector->builder,
                                    add_observation(collector, frame, observation), block, 1);
}

/* The index of the observation with `key`, which is TP_NONE on first use. */
static uint32_t *get_index_slot(struct collector *collector, uint64_t key)
{
    return tp_map_get_or_insert(&collector->builder.index_by_key, key);
}

static struct tp_observation make_site_observation(const struct tp_site *site, double count,
                                                   bool is_sum)
{
    return (struct tp_observation){.count = count,
                                   .kind = site->kind < TP_SITE_STORE ? TP_OBSERVATION_MOVABLE
                                                                      : TP_OBSERVATION_PINNED,
                                   .weight = params->site_weights[site->kind],
                                   .is_sum = is_sum};
}

static uint32_t add_location_count(struct collector *collector, const struct tp_site *site)
{
    const struct tp_frame_samples *frame = &collector->samples->frames[site->frame];
    double count = 0;
    if (!tp_frame_samples_get_count(frame, site->key, &count))
        return TP_NO_OBSERVATION;
    return add_observation(collector, frame,
                           make_site_observation(site, count, collector->profile_sums_copies));
}

/* Sums a call's targets into `*total`. Returns false if the profile has none. */
static bool sum_call_targets(const struct tp_body_samples *samples, uint32_t site_index,
                             struct tp_callee_samples *total)
{
    const struct tp_site *site = &samples->body->sites[site_index];
    if (site->kind == TP_SITE_CALL) {
        *total = tp_frame_samples_get_callee(samples->run, &samples->frames[site->frame], site->key,
                                             site->callee);
        return total->call_count != 0 || total->has_context;
    }
    struct tp_call_targets targets = tp_call_targets_find(samples, site_index);
    *total = (struct tp_callee_samples){};
    for (uint32_t i = 0; i < targets.callee_count; i++)
        total->inlined_count += targets.callees[i].inlined_count;
    total->call_count = targets.total_count - total->inlined_count;
    return targets.is_known;
}

static uint32_t add_call_count(struct collector *collector, uint32_t site_index)
{
    struct tp_callee_samples total;
    if (!sum_call_targets(collector->samples, site_index, &total))
        return TP_NO_OBSERVATION;
    bool is_estimated = (total.has_context && total.call_count == 0) ||
                        total.inlined_count > params->max_inlined_call_fraction * total.call_count;
    return add_observation(
        collector, &collector->samples->frames[collector->samples->body->sites[site_index].frame],
        (struct tp_observation){
            .count = tp_callee_samples_get_total(&total),
            .kind = is_estimated ? TP_OBSERVATION_MOVABLE : TP_OBSERVATION_PINNED,
            .weight = is_estimated ? params->estimated_weight : params->measured_weight,
            .is_sum = true});
}

/* Returns whether the site's location has a count. */
static bool observe_location(struct collector *collector, uint32_t block,
                             const struct tp_site *site)
{
    uint32_t *index = get_index_slot(collector, tp_hash_add(site->key, site->frame));
    if (*index == TP_NONE)
        *index = add_location_count(collector, site);
    const struct tp_loop_rotation *rotation =
        collector->rotations ? &collector->rotations[block] : nullptr;
    if (*index == TP_NO_OBSERVATION || !rotation || !rotation->copy_count)
        return tp_observation_builder_add_copy(&collector->builder, *index, block, site->copies);
    tp_observation_builder_add_moved_copies(&collector->builder, *index, block, rotation->copies,
                                            rotation->copy_count);
    return true;
}

/* Returns whether the site's frame has a count for it. */
static bool observe_frame_samples(struct collector *collector, uint32_t block, uint32_t site_index)
{
    const struct tp_site *site = &collector->samples->body->sites[site_index];
    if (site->key == TP_NO_LOCATION || !collector->samples->frames[site->frame].source_count)
        return false;
    if (!tp_site_is_call(site))
        return observe_location(collector, block, site);
    uint32_t *index =
        get_index_slot(collector, tp_hash_add(tp_hash_add(site->key, site->frame), site->callee));
    if (*index == TP_NONE)
        *index = add_call_count(collector, site_index);
    bool has_targets = tp_observation_builder_add_copy(&collector->builder, *index, block, 1);
    /* A measured call count makes the count of the call's line redundant. */
    if (has_targets && collector->builder.observations[*index].kind == TP_OBSERVATION_PINNED)
        return true;
    return observe_location(collector, block, site) || has_targets;
}

/* Returns whether the fallback of the site's frame has a count for it. */
static bool observe_fallback(struct collector *collector, uint32_t block,
                             const struct tp_site *site)
{
    const struct tp_fallback_samples *fallback =
        tp_merged_samples_get_fallback(collector->merged, site->frame);
    if (fallback->never_executed) {
        struct tp_observation zero = make_site_observation(site, 0, false);
        zero.weight *= params->never_executed_factor;
        observe_block_count(collector, block, &fallback->samples, zero);
        return true;
    }
    double count = 0;
    if (!tp_frame_samples_get_count(&fallback->samples, site->key, &count))
        return false;
    uint32_t *index = get_index_slot(collector, tp_hash_add(fallback->group, site->key));
    if (*index == TP_NONE) {
        struct tp_observation sum = make_site_observation(site, count, true);
        /* The fallback lacks the copies that have lost their inline stack as well. */
        sum.may_undercount = true;
        *index = add_observation(collector, &fallback->samples, sum);
    }
    return tp_observation_builder_add_copy(&collector->builder, *index, block, site->copies);
}

static bool is_large_callee(const struct collector *collector, uint32_t callee)
{
    const struct tp_function *function = collector->samples->run->summary->functions[callee];
    const struct tp_body *body = function->bodies[TP_SNAPSHOT_INITIAL];
    return tp_function_is_emitted(function->flags) &&
           (!body || body->size >= collector->model->min_visible_callee_size);
}

/* Returns false if the merged samples have no count for calls such as `site`. */
static bool count_merged_calls(const struct collector *collector, const struct tp_site *site,
                               double *call_count)
{
    if (site->kind == TP_SITE_CALL)
        return tp_merged_samples_get_call_count(
            collector->merged, site->callee, is_large_callee(collector, site->callee), call_count);
    uint32_t target_count = 0;
    const struct tp_callee_samples *targets =
        tp_merged_samples_get_targets(collector->merged, &target_count);
    *call_count = 0;
    for (uint32_t i = 0; i < target_count; i++)
        *call_count += targets[i].call_count;
    return *call_count != 0;
}

static void observe_merged_calls(struct collector *collector, uint32_t block,
                                 const struct tp_site *site)
{
    if (!tp_site_is_call(site) ||
        !tp_merged_samples_covers_location(collector->merged, site->frame, site->key))
        return;
    uint32_t *index = get_index_slot(collector, tp_hash_add(TP_NO_LOCATION, site->callee));
    double call_count = 0;
    if (*index == TP_NONE)
        *index = count_merged_calls(collector, site, &call_count)
                     ? add_observation(collector, collector->samples->frames,
                                       make_site_observation(site, call_count, true))
                     : TP_NO_OBSERVATION;
    if (site->kind == TP_SITE_CALL && *index != TP_NO_OBSERVATION &&
        collector->builder.observations[*index].count == 0 &&
        tp_merged_samples_may_omit_callee(collector->merged, site->frame, site->callee))
        return;
    tp_observation_builder_add_copy(&collector->builder, *index, block, 1);
}

/* Merged code is counted at line 0, where the hottest instruction gives the count. A block that
 * accesses memory or calls, and has no count of its own, ran at most that often. */
static void observe_upper_bound(struct collector *collector, uint32_t block)
{
    const struct tp_body *body = collector->samples->body;
    const struct tp_frame_samples *frame = nullptr;
    for (uint32_t s = body->blocks[block].first_site; s < body->blocks[block + 1].first_site; s++) {
        const struct tp_site *site = &body->sites[s];
        if (!tp_frame_samples_covers_location(&collector->samples->frames[site->frame], site->key))
            return;
        if (site->kind == TP_SITE_LOAD || site->kind == TP_SITE_STORE || tp_site_is_call(site))
            frame = &collector->samples->frames[site->frame];
    }
    struct tp_observation bound = {.weight = params->upper_bound_weight, .is_upper_bound = true};
    if (frame && tp_frame_samples_get_line_zero_count(frame, &bound.count))
        observe_block_count(collector, block, frame, bound);
}

static void observe_block(struct collector *collector, uint32_t block)
{
    const struct tp_body *body = collector->samples->body;
    uint32_t previous_copy_count = collector->builder.copy_count;
    for (uint32_t s = body->blocks[block].first_site; s < body->blocks[block + 1].first_site; s++)
        if (!observe_frame_samples(collector, block, s) &&
            !observe_fallback(collector, block, &body->sites[s]))
            observe_merged_calls(collector, block, &body->sites[s]);
    if (block && collector->builder.copy_count == previous_copy_count &&
        !collector->samples->run->summary->uses_probes)
        observe_upper_bound(collector, block);
}

/* Reaching `unreachable` without a call before it is undefined behaviour. */
static void observe_unreachable_blocks(struct collector *collector)
{
    const struct tp_body *body = collector->samples->body;
    for (uint32_t block = 1; block < body->nblocks; block++)
        if (body->blocks[block].exit == TP_EXIT_UNREACHABLE && !tp_body_has_call(body, block))
            observe_block_count(collector, block, &(struct tp_frame_samples){},
                                (struct tp_observation){.weight = params->unreachable_weight});
}

static double get_entry_weight(const struct tp_frame_samples *root)
{
    if (root->measured_entry_count > params->min_measured_entry_fraction * root->entry_count)
        return params->measured_weight;
    if (root->measured_entry_count > params->min_estimated_entry_fraction * root->entry_count)
        return params->estimated_weight;
    return params->unmeasured_entry_weight;
}

static void observe_body(struct collector *collector)
{
    const struct tp_frame_samples *root = collector->samples->frames;
    /* Head samples can lack tail calls, and calls from outside the profiled binary. */
    observe_block_count(collector, 0, root,
                        (struct tp_observation){.count = root->entry_count,
                                                .weight = get_entry_weight(root),
                                                .may_undercount = true});
    if (!tp_match_is_usable(root->match))
        return;
    for (uint32_t block = 0; block < collector->samples->body->nblocks; block++)
        observe_block(collector, block);
    if (collector->builder.observation_count > 1)
        observe_unreachable_blocks(collector);
}

struct tp_observation_set tp_observations_collect(struct tp_body_samples *samples,
                                                  const struct tp_flow_graph *graph,
                                                  const struct tp_loops *loops,
                                                  const struct tp_ir_model *model)
{
    struct tp_arena *arena = samples->arena;
    struct collector collector = {
        .samples = samples,
        .merged = tp_body_samples_get_merged(samples),
        .model = model,
        .rotations = model->find_rotations ? model->find_rotations(arena, graph, loops) : nullptr,
        .profile_sums_copies = samples->run->summary->uses_probes ||
                               tp_lookup_get_profile_flags(samples->run->lookup)->fs_discriminators,
        .builder = tp_observation_builder_create(arena, samples->body)};
    observe_body(&collector);
    struct tp_observation_set set = tp_observation_builder_finish(&collector.builder);
    if (model->find_loop_tests)
        set.loop_tests = model->find_loop_tests(arena, graph, loops);
    set.ages = tp_new_code_classify_blocks(samples, &set);
    set.use_previous_weights = !samples->is_outdated;
    tp_observations_adjust_weights(arena, graph, loops, &set);
    return set;
}
