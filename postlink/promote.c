#include "postlink/promote.h"

#include "io/base/map.h"
#include "postlink/inline_benefit.h"
#include "summary/annotate/call_targets.h"
#include "summary/annotate/inliner.h"
#include "summary/match/match.h"

/* How many rejected targets of one call are recorded, for reports. */
constexpr uint32_t MAX_REJECTED_TARGETS = 8;

struct promoter {
    struct tp_run *run;
    struct tp_map callable_functions; /* function indexes by canonical GUID; filled on first use */
    bool has_callable_functions;
};

static bool has_profiled_name(const struct tp_function *function)
{
    return tp_match_is_usable(function->match) && !function->match->renamed;
}

/* For two functions with one record. A declaration makes no claim, so a rename rule may have bound
 * it although another module defines the profiled name. Of static functions with the same name, the
 * target is one whose address is taken. The guard of a promoted call makes any choice correct. */
static bool is_better_target(const struct tp_function *function, const struct tp_function *other)
{
    if (other->match->renamed && has_profiled_name(function))
        return true;
    if (function->match->renamed && has_profiled_name(other))
        return false;
    return function->flags & ~other->flags & TP_FUNCTION_ADDRESS_TAKEN;
}

static void index_callable_functions(struct promoter *promoter)
{
    struct tp_run *run = promoter->run;
    for (uint32_t index = 0; index < run->summary->function_count; index++) {
        const struct tp_function *function = run->summary->functions[index];
        if (!(function->flags & TP_FUNCTION_CALLABLE))
            continue;
        uint32_t *entry = tp_map_get_or_insert(&promoter->callable_functions,
                                               tp_match_resolve(run, index)->record.canonical_guid);
        if (*entry == TP_NONE || is_better_target(function, run->summary->functions[*entry]))
            *entry = index;
    }
    promoter->has_callable_functions = true;
}

static enum tp_decision_status check_legality(struct promoter *promoter,
                                              struct tp_call_instance *call)
{
    if (!promoter->has_callable_functions)
        index_callable_functions(promoter);
    call->decision.callee = tp_map_get(&promoter->callable_functions, call->decision.guid);
    if (call->decision.callee == TP_NONE)
        return TP_DECISION_ABSENT;
    return tp_run_check_legality(promoter->run, call->owner, call->site, call->decision.callee)
        .promotion;
}

/* Each target's share is relative to the calls that remain after the earlier promotions. */
static void promote_targets(void *self, struct tp_inliner *inliner,
                            const struct tp_call_instance *call, struct tp_call_targets targets)
{
    struct promoter *promoter = self;
    uint32_t promoted_count = 0;
    for (uint32_t i = 0; i < targets.callee_count && i < promoted_count + MAX_REJECTED_TARGETS;
         i++) {
        struct tp_call_instance target = *call;
        tp_call_target_fill_decision(&targets.callees[i], targets.total_count, &target.decision);
        enum tp_decision_status status = tp_call_target_check_profitability(
            promoter->run, &targets.callees[i], targets.total_count, promoted_count);
        if (status == TP_DECISION_DONE || target.decision.context_samples) {
            enum tp_decision_status legality = check_legality(promoter, &target);
            status = status == TP_DECISION_DONE ? legality : status;
        }
        promoted_count += status == TP_DECISION_DONE;
        /* A function of another type belongs to another call at the same location. */
        if (status == TP_DECISION_DONE || status == TP_DECISION_SIGNATURE)
            targets.total_count -= (double)target.decision.count;
        target.decision.promotion = (uint8_t)status;
        tp_inliner_submit(inliner, &target);
    }
}

void tp_postlink_promote_and_inline(struct tp_run *run)
{
    struct promoter promoter = {.run = run, .callable_functions = {.arena = run->arena}};
    tp_inliner_run(run,
                   &(struct tp_inline_policy){.self = &promoter,
                                              .visit_indirect_call = promote_targets,
                                              .is_beneficial = tp_inline_benefit_justifies_call});
}
