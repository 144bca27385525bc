#include "prelink/hot_callees.h"

#include "io/base/hash.h"

/* Keeps the imports distinct and in ascending order. */
static void insert_import(struct tp_run *run, struct tp_function *function, uint64_t guid)
{
    uint32_t index = 0;
    while (index < function->import_count && function->imports[index] < guid)
        index++;
    if (index < function->import_count && function->imports[index] == guid)
        return;
    *TP_PUSH(run->arena, function->imports, function->import_count) = guid;
    memmove(function->imports + index + 1, function->imports + index,
            (function->import_count - 1 - index) * sizeof guid);
    function->imports[index] = guid;
    run->summary->plan_digest = tp_hash_add(run->summary->plan_digest, guid);
}

static void import_declared_callees(struct tp_run *run, struct tp_function *function,
                                    const struct tp_body *body, uint32_t block)
{
    for (uint32_t site = body->blocks[block].first_site; site < body->blocks[block + 1].first_site;
         site++) {
        if (body->sites[site].kind != TP_SITE_CALL)
            continue;
        const struct tp_function *callee = run->summary->functions[body->sites[site].callee];
        if (!(callee->flags & TP_FUNCTION_DEFINED))
            insert_import(run, function, tp_guid_compute(callee->name));
    }
}

/* The thresholds are queried only for a positive count, so that a module without samples does not
 * depend on them. */
static void import_hot_callees(struct tp_run *run, struct tp_function *function)
{
    enum tp_snapshot snapshot =
        function->counts[TP_SNAPSHOT_POST_INLINE] ? TP_SNAPSHOT_POST_INLINE : TP_SNAPSHOT_INITIAL;
    const struct tp_counts *counts = function->counts[snapshot];
    if (!counts || counts->entry == TP_UNKNOWN || counts->entry == 0)
        return;
    uint64_t hot_count = TP_MAX(tp_lookup_get_thresholds(run->lookup)->hot, 1);
    const struct tp_body *body = function->bodies[snapshot];
    for (uint32_t block = 0; block < body->nblocks; block++)
        if (counts->blocks[block] >= hot_count)
            import_declared_callees(run, function, body, block);
}

void tp_prelink_import_hot_callees(struct tp_run *run)
{
    if (!run->summary->has_type_metadata)
        return;
    for (uint32_t i = 0; i < run->summary->function_count; i++)
        import_hot_callees(run, run->summary->functions[i]);
}
