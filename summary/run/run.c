#include "summary/run/run.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "summary/codec/codec.h"
#include "summary/codec/match_metadata.h"

static struct tp_span copy_span(struct tp_run *run, struct tp_span text)
{
    return (struct tp_span){TP_COPY(run->arena, char, text.data, text.size), text.size};
}

/* Many functions carry the same metadata, which the summary stores once. Corrupt `bytes` are
 * ignored. */
static void add_prelink_match(struct tp_run *run, struct tp_function *function,
                              struct tp_span bytes)
{
    struct tp_summary *summary = run->summary;
    uint32_t *match_index =
        tp_map_get_or_insert(run->prelink_match_by_hash, tp_hash_bytes(0, bytes));
    if (*match_index == TP_NONE) {
        struct tp_match match;
        if (!tp_match_metadata_decode(run->arena, bytes, &match))
            return;
        *match_index = summary->prelink_match_count;
        *TP_PUSH(run->arena, summary->prelink_matches, summary->prelink_match_count) = match;
    }
    *TP_PUSH(run->arena, function->prelink_match_indexes, function->prelink_match_count) =
        *match_index;
}

/* Adds the functions that the host has declared since the last call, and returns all declarations.
 */
static const struct tp_declaration *import_declarations(struct tp_run *run, bool is_initial)
{
    struct tp_summary *summary = run->summary;
    const struct tp_declaration *declarations = nullptr;
    uint32_t declaration_count = run->host->declare(run->host->self, &declarations);
    while (summary->function_count < declaration_count) {
        const struct tp_declaration *declaration = &declarations[summary->function_count];
        struct tp_function *function = TP_NEW(run->arena, struct tp_function, 1);
        function->name = copy_span(run, declaration->name);
        function->file = copy_span(run, declaration->file);
        function->line = declaration->line;
        function->checksum = declaration->checksum;
        function->flags = is_initial ? declaration->flags : 0;
        for (uint32_t i = 0; is_initial && summary->stage == TP_STAGE_POSTLINK &&
                             i < declaration->match_metadata_count;
             i++)
            add_prelink_match(run, function, declaration->match_metadata[i]);
        *TP_PUSH(run->arena, summary->functions, summary->function_count) = function;
    }
    return declarations;
}

void tp_run_begin(struct tp_run *run)
{
    struct tp_summary *summary = run->summary;
    tp_lookup_select_view(run->lookup, tp_summary_get_job_key(summary));
    run->prelink_match_by_hash = TP_NEW(run->arena, struct tp_map, 1);
    run->prelink_match_by_hash->arena = run->arena;
    run->matcher = nullptr;
    run->refused_contexts = nullptr;
    run->local_contexts = nullptr;
    run->used_contexts = TP_NEW(run->arena, struct tp_map, 1);
    run->used_contexts->arena = run->arena;
    summary->producer = tp_span_from_string(tp_get_producer_version());
    summary->hint_count = 0;
    summary->hints = nullptr;
    summary->plan_digest = 0;
    for (uint32_t index = 0; index < summary->function_count; index++) {
        struct tp_function *function = summary->functions[index];
        function->match = nullptr;
        for (int snapshot = 0; snapshot < TP_SNAPSHOT_COUNT; snapshot++)
            function->counts[snapshot] = nullptr;
        function->previous_decision_digest = tp_function_hash_decisions(function);
        function->decision_count = function->import_count = 0;
        function->decisions = nullptr;
        function->imports = nullptr;
        function->context_usage = (struct tp_context_usage){};
    }
    if (run->host)
        import_declarations(run, true);
}

void tp_run_begin_pre_codegen(struct tp_run *run)
{
    if (!run->host)
        return;
    const struct tp_declaration *declarations = import_declarations(run, false);
    for (uint32_t index = 0; index < run->summary->function_count; index++)
        run->summary->functions[index]->pre_codegen_flags = declarations[index].flags;
}

const struct tp_summary *tp_run_get_prelink_summary(struct tp_run *run)
{
    struct tp_summary *decoded = nullptr;
    struct tp_error ignored_error; /* without the prelink summary, functions are matched by name */
    if (run->encoded_prelink.size &&
        tp_summary_decode(run->arena, "", run->encoded_prelink, &decoded, &ignored_error) == TP_OK)
        run->prelink = decoded;
    run->encoded_prelink.size = 0;
    return run->prelink;
}

const struct tp_body *tp_run_get_body(struct tp_run *run, uint32_t function,
                                      enum tp_snapshot snapshot)
{
    struct tp_body **body = &run->summary->functions[function]->bodies[snapshot];
    if (!*body && run->host) {
        struct tp_body lifted;
        const uint32_t *weights = nullptr;
        run->host->lift(run->host->self, function, &lifted, &weights);
        *body = tp_body_copy_from_host(run->arena, &lifted, weights);
        if (run->summary->stage != TP_STAGE_PRELINK || snapshot != TP_SNAPSHOT_INITIAL)
            for (uint32_t s = 0; s < lifted.nsites; s++)
                (*body)->sites[s].opcode_hash = 0;
        import_declarations(run, false);
    }
    run->estimated |= !*body;
    return *body;
}

static struct tp_call_legality estimate_legality(const struct tp_function *callee,
                                                 struct tp_call_legality legality)
{
    legality.promotion = TP_DECISION_DONE;
    legality.inlining = !(callee->flags & TP_FUNCTION_DEFINED)  ? TP_DECISION_NO_BODY
                        : callee->flags & TP_FUNCTION_NO_INLINE ? TP_DECISION_FORBIDDEN
                                                                : TP_DECISION_DONE;
    return legality;
}

struct tp_call_legality tp_run_check_legality(struct tp_run *run, uint32_t function, uint32_t site,
                                              uint32_t callee)
{
    struct tp_function *caller = run->summary->functions[function];
    for (uint32_t i = 0; i < caller->legality_count; i++)
        if (caller->legalities[i].site == site && caller->legalities[i].callee == callee)
            return caller->legalities[i];
    struct tp_call_legality legality = {.site = site, .callee = callee};
    if (!run->host) {
        run->estimated = true;
        return estimate_legality(run->summary->functions[callee], legality);
    }
    run->host->check_legality(run->host->self, function, &legality);
    *TP_PUSH(run->arena, caller->legalities, caller->legality_count) = legality;
    return legality;
}
