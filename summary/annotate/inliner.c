/* For each root function, a breadth-first search over its calls. Inlining a callee queues the calls
 * of its initial body, with the samples of that context. */
#include "summary/annotate/inliner.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "summary/annotate/inline_budget.h"
#include "summary/annotate/params.h"
#include "summary/annotate/root_samples.h"
#include "summary/annotate/top_down_order.h"
#include "summary/match/match.h"

#include <stdlib.h>

struct queued_call {
    struct tp_call_instance call;
    uint32_t sequence_number;
};

struct tp_inliner {
    struct tp_run *run;
    const struct tp_inline_policy *policy;
    uint64_t context_budget; /* instructions by which the module may still grow */
    uint64_t benefit_budget; /* separate, so that inlining by benefit displaces no context */
    uint64_t *added_sizes;   /* per function: the instructions that its plan adds */

    /* For the current root. */
    struct tp_arena *arena;
    struct tp_map decision_by_call; /* by inline stack hash and target */
    uint32_t queue_length;
    struct queued_call *queue;
};

void tp_inliner_submit(struct tp_inliner *inliner, const struct tp_call_instance *call)
{
    struct queued_call entry = {*call, inliner->queue_length};
    *TP_PUSH(inliner->arena, inliner->queue, inliner->queue_length) = entry;
}

/* An imported alias has the name that the call uses, but the profile has that of the aliasee. */
static uint32_t resolve_alias(struct tp_run *run, uint32_t callee)
{
    if (!(run->summary->functions[callee]->flags & TP_FUNCTION_DEFINED))
        return callee;
    const struct tp_body *body = tp_run_get_body(run, callee, TP_SNAPSHOT_INITIAL);
    return body ? body->frames[0].function : callee;
}

/* A callee that was planned earlier has grown, but a root inlines its own initial body. */
static uint64_t get_inlined_size(const struct tp_inliner *inliner, uint32_t root, uint32_t callee)
{
    uint64_t size = inliner->run->summary->functions[callee]->bodies[TP_SNAPSHOT_INITIAL]->size;
    return tp_count_subtract(size + (callee == root ? 0 : inliner->added_sizes[callee]),
                             tp_annotate_params.call_size);
}

/* Only the callee of a hot call is lifted. */
static bool is_beneficial(const struct tp_inliner *inliner, const struct tp_call_instance *call)
{
    struct tp_run *run = inliner->run;
    uint32_t callee = call->decision.callee;
    return inliner->policy->is_beneficial && callee != TP_NONE && call->decision.count &&
           (run->summary->functions[callee]->flags & TP_FUNCTION_DEFINED) &&
           call->decision.count >= tp_lookup_get_thresholds(run->lookup)->hot &&
           tp_run_get_body(run, callee, TP_SNAPSHOT_INITIAL) &&
           inliner->policy->is_beneficial(run, call, get_inlined_size(inliner, call->root, callee));
}

static void visit_direct_call(struct tp_inliner *inliner, struct tp_call_instance call,
                              struct tp_body_samples *samples, uint32_t block)
{
    struct tp_run *run = inliner->run;
    const struct tp_site *site = &call.body->sites[call.site];
    bool has_hot_context = tp_frame_samples_should_inline(call.samples, site->key);
    if (!has_hot_context && !inliner->policy->is_beneficial)
        return;
    /* Resolving an alias lifts the callee, which only a hot context is worth. */
    struct tp_callee_samples callee = tp_frame_samples_get_callee(
        run, call.samples, site->key,
        has_hot_context ? resolve_alias(run, site->callee) : site->callee);
    if (inliner->policy->is_beneficial && !callee.id.guid)
        callee.call_count = tp_body_samples_estimate_merged_call(samples, block, call.site);
    tp_call_target_fill_decision(&callee, 0, &call.decision);
    call.decision.callee = site->callee;
    if (call.decision.context_samples || is_beneficial(inliner, &call))
        tp_inliner_submit(inliner, &call);
}

static void visit_indirect_call(struct tp_inliner *inliner, const struct tp_call_instance *call,
                                struct tp_body_samples *samples)
{
    struct tp_call_targets targets = tp_call_targets_find(samples, call->site);
    if (!targets.callee_count && (!targets.is_known || targets.total_count > 0)) {
        samples->is_outdated = tp_match_is_outdated(inliner->run, call->owner);
        struct tp_call_targets estimate = tp_call_targets_estimate(samples, call->site);
        if (estimate.total_count >
            targets.total_count * tp_annotate_params.min_estimated_target_fraction)
            targets = estimate;
    }
    inliner->policy->visit_indirect_call(inliner->policy->self, inliner, call, targets);
}

/* What tp_inline_stack_hash_extend() needs for the locations of one frame. */
struct inline_stack {
    uint64_t hash;
    struct tp_span function_name; /* empty for the root */
};

/* Per frame of `body`, which is inlined at `parent`, or is the root's if that is NULL. */
static const struct inline_stack *hash_inline_stacks(const struct tp_inliner *inliner,
                                                     const struct tp_body *body,
                                                     const struct tp_call_instance *parent)
{
    struct tp_function *const *functions = inliner->run->summary->functions;
    struct inline_stack *stacks = TP_NEW(inliner->arena, struct inline_stack, body->nframes);
    if (parent)
        stacks[0] = (struct inline_stack){parent->decision.inline_stack_hash,
                                          functions[body->frames[0].function]->name};
    for (uint32_t i = 1; i < body->nframes; i++) {
        const struct tp_frame *frame = &body->frames[i];
        struct inline_stack outer = stacks[frame->parent];
        stacks[i] = (struct inline_stack){
            tp_inline_stack_hash_extend(outer.hash, outer.function_name, frame->call_location),
            functions[frame->function]->name};
    }
    return stacks;
}

/* Visits the calls that inlining `parent` adds to `root`, or the root's own if it is NULL. */
static void visit_body(struct tp_inliner *inliner, uint32_t root,
                       const struct tp_call_instance *parent, struct tp_frame_samples outermost)
{
    struct tp_run *run = inliner->run;
    uint32_t owner = parent ? parent->decision.callee : root;
    const struct tp_body *body = tp_run_get_body(run, owner, TP_SNAPSHOT_INITIAL);
    struct tp_body_samples samples = {
        .run = run,
        .arena = inliner->arena,
        .body = body,
        .frames = tp_frame_samples_expand_frames(run, inliner->arena, body, outermost)};
    const struct inline_stack *stacks = hash_inline_stacks(inliner, body, parent);
    for (uint32_t s = 0, block = 0; s < body->nsites; s++) {
        const struct tp_site *site = &body->sites[s];
        while (s >= body->blocks[block + 1].first_site)
            block++;
        if (!tp_site_is_call(site))
            continue;
        struct inline_stack stack = stacks[site->frame];
        struct tp_call_instance call = {
            .root = root,
            .owner = owner,
            .site = s,
            .body = body,
            .samples = &samples.frames[site->frame],
            .decision = {.inline_stack_hash = tp_inline_stack_hash_extend(
                             stack.hash, stack.function_name, site->key),
                         .caller = body->frames[site->frame].function,
                         .location = site->key,
                         .callee = TP_NONE},
            .in_beneficial_copy = parent && (parent->in_beneficial_copy || owner == root ||
                                             !parent->decision.context_samples)};
        if (site->kind == TP_SITE_CALL)
            visit_direct_call(inliner, call, &samples, block);
        else
            visit_indirect_call(inliner, &call, &samples);
    }
}

/* Inlining the last call to a local function only moves its code. */
static uint64_t get_module_growth(const struct tp_inliner *inliner, uint32_t root, uint32_t callee)
{
    const uint32_t *call_counts = inliner->policy->direct_call_counts;
    bool is_last_call =
        callee != root && call_counts && call_counts[callee] == 1 &&
        tp_function_has_only_local_calls(inliner->run->summary->functions[callee]->flags);
    return is_last_call ? 0 : get_inlined_size(inliner, root, callee);
}

static uint64_t *get_budget(struct tp_inliner *inliner, uint32_t root,
                            const struct tp_decision *decision)
{
    return decision->callee == root || !decision->context_samples ? &inliner->benefit_budget
                                                                  : &inliner->context_budget;
}

static void consume_budget(struct tp_inliner *inliner, uint32_t root,
                           const struct tp_decision *decision)
{
    uint32_t callee = decision->callee;
    uint64_t *budget = get_budget(inliner, root, decision);
    *budget = tp_count_subtract(*budget, get_module_growth(inliner, root, callee));
    inliner->added_sizes[root] += get_inlined_size(inliner, root, callee);
    uint32_t *call_counts = inliner->policy->direct_call_counts;
    if (call_counts && call_counts[callee])
        call_counts[callee]--;
}

static enum tp_decision_status check_inlining(struct tp_inliner *inliner,
                                              const struct tp_call_instance *call)
{
    struct tp_run *run = inliner->run;
    uint32_t callee = call->decision.callee;
    if (!(run->summary->functions[callee]->flags & TP_FUNCTION_DEFINED))
        return inliner->policy->defer_context ? TP_DECISION_DEFERRED : TP_DECISION_NO_BODY;
    if (callee == call->root && !is_beneficial(inliner, call))
        return TP_DECISION_RECURSIVE;
    if (!tp_run_get_body(run, callee, TP_SNAPSHOT_INITIAL))
        return TP_DECISION_NO_BODY;
    if (!tp_match_is_usable(tp_match_resolve(run, resolve_alias(run, callee))))
        return TP_DECISION_EXCLUDED;
    enum tp_decision_status legality =
        tp_run_check_legality(run, call->owner, call->site, callee).inlining;
    if (legality != TP_DECISION_DONE)
        return legality;
    return get_module_growth(inliner, call->root, callee) >
                   *get_budget(inliner, call->root, &call->decision)
               ? TP_DECISION_BUDGET
               : TP_DECISION_DONE;
}

/* Gives the call's hot contexts to the callee's out-of-line instance. Returns false if they do not
 * reach the copy of it that is emitted. */
static bool refuse_contexts(struct tp_inliner *inliner, const struct tp_call_instance *call)
{
    struct tp_run *run = inliner->run;
    uint32_t callee = call->decision.callee;
    if (callee == TP_NONE)
        return false;
    if (run->summary->functions[callee]->flags & TP_FUNCTION_DEFINED) {
        uint32_t aliasee = resolve_alias(run, callee);
        uint64_t location = call->decision.location;
        struct tp_function_id id = tp_location_mapping_get_callee(
            run, tp_frame_samples_map_location(call->samples, location), aliasee);
        struct tp_node_list contexts =
            tp_frame_samples_list_hot_contexts(inliner->arena, call->samples, location, id);
        for (uint32_t i = 0; i < contexts.count; i++)
            tp_refused_contexts_add(run, tp_match_resolve(run, aliasee)->record.guid,
                                    contexts.nodes[i]);
    }
    return tp_root_samples_include_refused_context(run, callee, (double)call->decision.count);
}

static void decide_inlining(struct tp_inliner *inliner, const struct tp_call_instance *call,
                            struct tp_decision *decision)
{
    struct tp_run *run = inliner->run;
    if (decision->promotion == TP_DECISION_NOT_CONSIDERED ||
        decision->promotion == TP_DECISION_DONE)
        decision->inlining = (uint8_t)check_inlining(inliner, call);
    if (decision->inlining == TP_DECISION_DONE) {
        consume_budget(inliner, call->root, decision);
        visit_body(inliner, call->root, call,
                   tp_frame_samples_get_inlined(run, inliner->arena, call->samples,
                                                decision->location,
                                                resolve_alias(run, decision->callee)));
    } else if (decision->inlining == TP_DECISION_DEFERRED ||
               decision->promotion == TP_DECISION_DEFERRED) {
        inliner->policy->defer_context(inliner->policy->self, call);
    } else if (decision->context_samples) {
        decision->context_lost = !refuse_contexts(inliner, call);
    }
}

/* The optimiser may have duplicated a call. One decision holds for all copies, and each copy
 * consumes budget. */
static void decide_call(struct tp_inliner *inliner, const struct tp_call_instance *call)
{
    struct tp_function *root = inliner->run->summary->functions[call->root];
    struct tp_decision decision = call->decision;
    uint32_t *index = tp_map_get_or_insert(&inliner->decision_by_call,
                                           tp_hash_add(decision.inline_stack_hash, decision.guid));
    if (*index != TP_NONE) {
        if (root->decisions[*index].inlining == TP_DECISION_DONE)
            consume_budget(inliner, call->root, &root->decisions[*index]);
        return;
    }
    *index = root->decision_count;
    if (decision.context_samples || is_beneficial(inliner, call))
        decide_inlining(inliner, call, &decision);
    *TP_PUSH(inliner->run->arena, root->decisions, root->decision_count) = decision;
}

static uint64_t get_priority(const struct tp_decision *decision)
{
    return decision->context_samples ? decision->context_samples : decision->count;
}

/* Targets of indirect calls come first, in the order of their guards. Direct calls follow by
 * descending priority, in case the budget runs out. */
static int compare_queued_calls(const void *left_item, const void *right_item)
{
    const struct queued_call *left = left_item;
    const struct queued_call *right = right_item;
    bool is_direct = left->call.decision.promotion == TP_DECISION_NOT_CONSIDERED;
    int order = TP_COMPARE(is_direct, right->call.decision.promotion == TP_DECISION_NOT_CONSIDERED);
    if (!order && is_direct)
        order = TP_COMPARE(get_priority(&right->call.decision), get_priority(&left->call.decision));
    return order ? order : TP_COMPARE(left->sequence_number, right->sequence_number);
}

static void plan_root(struct tp_inliner *inliner, uint32_t root)
{
    tp_arena_reset(inliner->arena);
    inliner->decision_by_call = (struct tp_map){.arena = inliner->arena};
    struct tp_frame_samples samples = tp_frame_samples_get_root(inliner->run, inliner->arena, root);
    if (!samples.source_count || !tp_run_get_body(inliner->run, root, TP_SNAPSHOT_INITIAL))
        return;
    visit_body(inliner, root, nullptr, samples);
    while (inliner->queue_length) {
        struct queued_call *level = inliner->queue;
        uint32_t level_length = inliner->queue_length;
        inliner->queue = nullptr;
        inliner->queue_length = 0;
        qsort(level, level_length, sizeof *level, compare_queued_calls);
        for (uint32_t i = 0; i < level_length; i++)
            decide_call(inliner, &level[i].call);
    }
}

static uint64_t sum_sampled_sizes(struct tp_inliner *inliner, const uint32_t *roots,
                                  uint32_t root_count)
{
    uint64_t size = 0;
    for (uint32_t i = 0; i < root_count; i++) {
        if (!tp_frame_samples_get_root(inliner->run, inliner->arena, roots[i]).source_count)
            continue;
        const struct tp_body *body = tp_run_get_body(inliner->run, roots[i], TP_SNAPSHOT_INITIAL);
        size += body ? body->size : 0;
    }
    return size;
}

static void apply_decisions(struct tp_run *run, uint32_t root)
{
    const struct tp_function *function = run->summary->functions[root];
    uint64_t digest = tp_function_hash_decisions(function);
    run->summary->plan_digest = tp_hash_add(run->summary->plan_digest, digest);
    if (digest && run->host)
        run->host->transform(run->host->self, root, function->decisions, function->decision_count);
}

void tp_inliner_run(struct tp_run *run, const struct tp_inline_policy *policy)
{
    struct tp_arena *arena = tp_arena_new_child(run->arena);
    uint32_t root_count = 0;
    const uint32_t *roots = tp_top_down_order_compute(run, arena, &root_count);
    struct tp_inliner inliner = {.run = run,
                                 .policy = policy,
                                 .added_sizes =
                                     TP_NEW(arena, uint64_t, run->summary->function_count),
                                 .arena = tp_arena_new_child(arena)};
    inliner.context_budget = inliner.benefit_budget =
        tp_inline_budget_compute(run, sum_sampled_sizes(&inliner, roots, root_count));
    for (uint32_t i = 0; i < root_count; i++)
        plan_root(&inliner, roots[i]);
    for (uint32_t i = 0; i < root_count; i++)
        apply_decisions(run, roots[i]);
    tp_arena_free(arena);
}
