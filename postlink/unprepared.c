/* Prelink's matcher runs on a copy of the summary in which only the unprepared functions are
 * defined. It needs no host, so a replay gives the same matches. */
#include "postlink/unprepared.h"

#include "postlink/inlined_renames.h"
#include "summary/match/match.h"
#include "summary/match/name_binding.h"

/* Returns whether there are any. */
static bool lift_unprepared_functions(struct tp_run *run)
{
    bool has_unprepared = false;
    for (uint32_t f = 0; f < run->summary->function_count; f++)
        if (run->summary->functions[f]->flags & TP_FUNCTION_UNPREPARED)
            has_unprepared |= tp_run_get_body(run, f, TP_SNAPSHOT_INITIAL) != nullptr;
    return has_unprepared;
}

/* The thin link has already run, so no claim marker can prove that a record which merely resembles
 * a function has no owner in another module. */
static void reject_unverifiable_rename(struct tp_match *match)
{
    if (match->claim.kind == TP_CLAIM_SIMILARITY)
        *match = tp_match_create_unbound(match->name_guid, TP_MATCH_NONE);
}

void tp_unprepared_match_functions(struct tp_run *run)
{
    if (!lift_unprepared_functions(run))
        return;
    struct tp_summary *copy = tp_summary_copy(run->arena, run->summary);
    for (uint32_t f = 0; f < copy->function_count; f++)
        if (!(copy->functions[f]->flags & TP_FUNCTION_UNPREPARED))
            copy->functions[f]->flags &= TP_FUNCTION_CALLABLE;
    /* A replay has these already, but the original run did not. */
    for (uint32_t f = 0; f < copy->function_count; f++)
        copy->functions[f]->pre_codegen_flags = 0;
    tp_match_module(&(struct tp_run){.arena = run->arena, .summary = copy, .lookup = run->lookup});
    for (uint32_t f = 0; f < copy->function_count; f++) {
        struct tp_function *function = run->summary->functions[f];
        if (function->flags & TP_FUNCTION_UNPREPARED) {
            function->match = copy->functions[f]->match;
            reject_unverifiable_rename(function->match);
        }
    }
    tp_inlined_renames_bind(run);
}
