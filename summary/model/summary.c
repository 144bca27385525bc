#include "summary/model/summary.h"

#include "io/base/hash.h"

struct tp_summary *tp_summary_copy(struct tp_arena *arena, const struct tp_summary *summary)
{
    struct tp_summary *copy = TP_COPY(arena, struct tp_summary, summary, 1);
    copy->functions = TP_NEW(arena, struct tp_function *, summary->function_count);
    for (uint32_t i = 0; i < summary->function_count; i++)
        copy->functions[i] = TP_COPY(arena, struct tp_function, summary->functions[i], 1);
    return copy;
}

uint64_t tp_summary_get_job_key(const struct tp_summary *summary)
{
    bool is_backend =
        summary->stage == TP_STAGE_POSTLINK && summary->pipeline != TP_PIPELINE_NO_LTO;
    return tp_hash_add(is_backend, tp_hash_bytes(0, summary->module));
}

uint64_t tp_inline_stack_hash_extend(uint64_t parent_hash, struct tp_span name, uint64_t location)
{
    return tp_hash_add(name.size ? tp_hash_bytes(parent_hash, name) : parent_hash, location);
}

uint64_t tp_function_hash_decisions(const struct tp_function *function)
{
    uint64_t digest = 0;
    for (uint32_t i = 0; i < function->decision_count; i++) {
        const struct tp_decision *decision = &function->decisions[i];
        if (tp_decision_changes_ir(decision))
            digest += tp_hash_add(tp_hash_add(decision->inline_stack_hash, decision->guid),
                                  decision->inlining == TP_DECISION_DONE);
    }
    return digest;
}
