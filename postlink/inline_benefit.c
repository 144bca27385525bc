/* LLVM's inliner handles most hot calls. However hot a call is, it refuses a callee that calls
 * itself or exceeds its threshold. */
#include "postlink/inline_benefit.h"

#include "postlink/params.h"
#include "summary/annotate/params.h"
#include "summary/annotate/root_samples.h"

static bool is_recursive(const struct tp_call_instance *call, const struct tp_body *callee_body)
{
    for (uint32_t s = 0; s < callee_body->nsites; s++)
        if (callee_body->sites[s].callee == call->decision.callee)
            return true;
    return call->decision.callee == call->root;
}

/* LLVM inlines a small function into its callers, also from the copies that other modules import.
 * Its own copy then seldom runs, and a large callee there would only take the callee's counts. A
 * function that repeats the call in a loop is no wrapper. */
static bool is_in_wrapper(struct tp_run *run, const struct tp_call_instance *call)
{
    if ((run->summary->functions[call->root]->flags & TP_FUNCTION_NO_INLINE) ||
        tp_run_get_body(run, call->root, TP_SNAPSHOT_INITIAL)->size >
            tp_annotate_params.max_inlined_size)
        return false;
    double entry_count = tp_frame_samples_get_root(run, run->arena, call->root).entry_count;
    return !tp_call_count_exceeds_noise((double)call->decision.count, entry_count);
}

bool tp_inline_benefit_justifies_call(struct tp_run *run, const struct tp_call_instance *call,
                                      uint64_t size)
{
    /* An imported function is not emitted. */
    if (call->in_beneficial_copy ||
        !tp_function_is_emitted(run->summary->functions[call->root]->flags))
        return false;
    uint64_t hot_threshold = TP_MAX(tp_lookup_get_thresholds(run->lookup)->hot, 1);
    /* A copy of a function in itself makes every other call, so it removes only half of them. */
    uint64_t removed_count = call->decision.count / (call->decision.callee == call->root ? 2 : 1);
    if (removed_count / hot_threshold <= size / tp_postlink_params.inlined_size_per_hot_count)
        return false;
    const struct tp_body *body = tp_run_get_body(run, call->decision.callee, TP_SNAPSHOT_INITIAL);
    return body->size > tp_annotate_params.max_hot_inlined_size ? !is_in_wrapper(run, call)
                                                                : is_recursive(call, body);
}
