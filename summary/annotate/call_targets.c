/* Combines the profile's call targets with a call's existing value profile, which marks the targets
 * that have been promoted. */
#include "summary/annotate/call_targets.h"

#include "summary/annotate/params.h"

/* Named targets in one value profile. The rest are written as one unnamed count. */
constexpr uint32_t MAX_VALUE_PROFILE_TARGETS = 8;

static bool is_promoted(const struct tp_body *body, uint32_t site, uint64_t guid)
{
    uint32_t value_count = 0;
    const struct tp_value_profile_entry *values =
        tp_body_get_value_profile(body, site, &value_count);
    for (uint32_t i = 0; i < value_count; i++)
        if (values[i].count == TP_PROMOTED && values[i].guid == guid)
            return true;
    return false;
}

static bool has_promoted_target(const struct tp_body *body, uint32_t site)
{
    uint32_t value_count = 0;
    const struct tp_value_profile_entry *values =
        tp_body_get_value_profile(body, site, &value_count);
    return value_count && values->count == TP_PROMOTED;
}

/* Keeps those of `callees` that are named and not promoted, in the same array. `location_count` is
 * the count at the call's location, or 0. */
static struct tp_call_targets filter_unpromoted(const struct tp_body *body, uint32_t site,
                                                struct tp_callee_samples *callees,
                                                uint32_t callee_count, double location_count)
{
    struct tp_call_targets targets = {.callees = callees, .is_known = callee_count > 0};
    for (uint32_t i = 0; i < callee_count; i++) {
        double call_count = tp_callee_samples_get_total(&callees[i]);
        if (is_promoted(body, site, callees[i].id.canonical_guid)) {
            location_count -= call_count;
            continue;
        }
        targets.total_count += call_count;
        if (callees[i].id.canonical_guid && call_count > 0)
            callees[targets.callee_count++] = callees[i];
    }
    /* The profile omits targets outside the profiled binary. */
    targets.total_count = TP_MAX(targets.total_count, location_count);
    return targets;
}

static struct tp_call_targets find_in_frame(const struct tp_body_samples *samples, uint32_t site,
                                            const struct tp_frame_samples *frame)
{
    uint64_t location = samples->body->sites[site].key;
    uint32_t callee_count = 0;
    struct tp_callee_samples *callees =
        tp_frame_samples_list_callees(samples->arena, frame, location, &callee_count);
    double location_count = 0;
    bool has_count = tp_frame_samples_get_count(frame, location, &location_count);
    struct tp_call_targets targets =
        filter_unpromoted(samples->body, site, callees, callee_count, location_count);
    /* After an estimated target was promoted, the count includes an unknown number of its calls. */
    targets.is_known |= has_count && !has_promoted_target(samples->body, site);
    return targets;
}

struct tp_call_targets tp_call_targets_find(const struct tp_body_samples *samples, uint32_t site)
{
    return find_in_frame(samples, site, &samples->frames[samples->body->sites[site].frame]);
}

static struct tp_call_targets read_value_profile(const struct tp_body_samples *samples,
                                                 uint32_t site)
{
    uint32_t value_count = 0;
    const struct tp_value_profile_entry *values =
        tp_body_get_value_profile(samples->body, site, &value_count);
    struct tp_callee_samples *callees =
        TP_NEW(samples->arena, struct tp_callee_samples, value_count);
    uint32_t callee_count = 0;
    for (uint32_t i = 0; i < value_count; i++)
        if (values[i].count != TP_PROMOTED)
            callees[callee_count++] = (struct tp_callee_samples){
                .id = {values[i].guid, values[i].guid}, .call_count = (double)values[i].count};
    return filter_unpromoted(samples->body, site, callees, callee_count, 0);
}

static struct tp_call_targets copy_merged_targets(struct tp_body_samples *samples, uint32_t site)
{
    uint32_t callee_count = 0;
    const struct tp_callee_samples *callees =
        tp_merged_samples_get_targets(tp_body_samples_get_merged(samples), &callee_count);
    return filter_unpromoted(
        samples->body, site,
        TP_COPY(samples->arena, struct tp_callee_samples, callees, callee_count), callee_count, 0);
}

static struct tp_call_targets estimate_from_profile(struct tp_body_samples *samples, uint32_t site)
{
    const struct tp_site *call = &samples->body->sites[site];
    const struct tp_merged_samples *merged = tp_body_samples_get_merged(samples);
    struct tp_call_targets targets =
        find_in_frame(samples, site, &tp_merged_samples_get_fallback(merged, call->frame)->samples);
    if (!targets.callee_count && tp_merged_samples_covers_location(merged, call->frame, call->key))
        targets = copy_merged_targets(samples, site);
    if (!targets.is_known) {
        struct tp_frame_samples frame = tp_merged_samples_estimate_frame(merged, call->frame);
        targets = find_in_frame(samples, site, &frame);
        targets.is_known = targets.callee_count > 0;
    }
    /* The inliner could not find these contexts, since they are not at the call's location. */
    for (uint32_t i = 0; i < targets.callee_count; i++)
        targets.callees[i].should_inline_samples = 0;
    return targets;
}

/* Estimates are sums over several calls, so they can exceed the count of this one. */
static struct tp_call_targets clamp_to_site_count(const struct tp_body_samples *samples,
                                                  uint32_t site, struct tp_call_targets targets)
{
    const struct tp_site *call = &samples->body->sites[site];
    double site_count = 0;
    if (!tp_frame_samples_get_count(&samples->frames[call->frame], call->key, &site_count) ||
        targets.total_count <= site_count)
        return targets;
    if (site_count == 0)
        return (struct tp_call_targets){.is_known = true};
    for (uint32_t i = 0; i < targets.callee_count; i++) {
        targets.callees[i].call_count *= site_count / targets.total_count;
        targets.callees[i].inlined_count *= site_count / targets.total_count;
    }
    targets.total_count = site_count;
    return targets;
}

struct tp_call_targets tp_call_targets_estimate(struct tp_body_samples *samples, uint32_t site)
{
    struct tp_call_targets targets = estimate_from_profile(samples, site);
    /* A call that the current build has merged has no location, but keeps its value profile. */
    bool has_location = samples->body->sites[site].key != TP_NO_LOCATION;
    if (!samples->is_outdated && !(targets.is_known && has_location)) {
        struct tp_call_targets previous = read_value_profile(samples, site);
        targets = previous.callee_count ? previous : targets;
    }
    return clamp_to_site_count(samples, site, targets);
}

enum tp_decision_status tp_call_target_check_profitability(struct tp_run *run,
                                                           const struct tp_callee_samples *target,
                                                           double remaining_count,
                                                           uint32_t promoted_count)
{
    double call_count = tp_callee_samples_get_total(target);
    if (promoted_count >= run->summary->options.max_promotions)
        return TP_DECISION_LIMIT;
    if (target->should_inline_samples == 0 &&
        call_count < tp_annotate_params.min_promotion_hotness *
                         (double)tp_lookup_get_thresholds(run->lookup)->hot)
        return TP_DECISION_COLD;
    return call_count < tp_annotate_params.min_promotion_fraction * remaining_count
               ? TP_DECISION_RARE
               : TP_DECISION_DONE;
}

void tp_call_target_fill_decision(const struct tp_callee_samples *target, double remaining_count,
                                  struct tp_decision *decision)
{
    decision->guid = target->id.canonical_guid;
    decision->count = tp_count_round(tp_callee_samples_get_total(target));
    decision->other_target_count =
        TP_MIN(tp_count_round(remaining_count - target->call_count - target->inlined_count),
               TP_PROMOTED - 1);
    decision->context_samples = target->should_inline_samples > 0
                                    ? TP_MAX(tp_count_round(target->should_inline_samples), 1)
                                    : 0;
}

void tp_call_targets_append_value_profile(struct tp_arena *arena, const struct tp_body *body,
                                          uint32_t site, const struct tp_call_targets *targets,
                                          uint64_t block_count, struct tp_counts *counts)
{
    uint32_t first_value = counts->value_count;
    uint32_t previous_count = 0;
    const struct tp_value_profile_entry *previous =
        tp_body_get_value_profile(body, site, &previous_count);
    for (uint32_t i = 0; i < previous_count; i++)
        if (previous[i].count == TP_PROMOTED)
            *TP_PUSH(arena, counts->values, counts->value_count) = previous[i];
    uint64_t remaining_count = block_count;
    for (uint32_t i = 0; i < TP_MIN(targets->callee_count, MAX_VALUE_PROFILE_TARGETS); i++) {
        const struct tp_callee_samples *callee = &targets->callees[i];
        double fraction = tp_callee_samples_get_total(callee) / targets->total_count;
        uint64_t call_count =
            TP_MIN(tp_count_round(fraction * (double)block_count), remaining_count);
        if (call_count)
            *TP_PUSH(arena, counts->values, counts->value_count) =
                (struct tp_value_profile_entry){site, callee->id.canonical_guid, call_count};
        remaining_count -= call_count;
    }
    if (remaining_count && counts->value_count > first_value)
        *TP_PUSH(arena, counts->values, counts->value_count) =
            (struct tp_value_profile_entry){site, 0, remaining_count};
}
