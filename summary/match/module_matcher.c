#include "summary/match/module_matcher.h"

#include "summary/match/name_binding.h"
#include "summary/match/record_claims.h"
#include "summary/match/stale_matcher.h"
#include "summary/match/unsampled_module.h"

static void clear_matches(const struct tp_summary *summary)
{
    for (uint32_t f = 0; f < summary->function_count; f++)
        summary->functions[f]->match = nullptr;
}

static bool has_sampled_definition(const struct tp_summary *summary)
{
    for (uint32_t f = 0; f < summary->function_count; f++)
        if ((summary->functions[f]->flags & TP_FUNCTION_DEFINED) &&
            summary->functions[f]->match->record_digest)
            return true;
    return false;
}

static void match_definitions(struct tp_run *run)
{
    tp_name_binding_bind_definitions(run);
    tp_stale_matcher_run(run);
}

void tp_match_module(struct tp_run *run)
{
    clear_matches(run->summary);
    bool assumed_unsampled = tp_unsampled_module_unbind_header_functions(run);
    match_definitions(run);
    /* A function that has a record under its former name disproves the assumption. */
    if (assumed_unsampled && has_sampled_definition(run->summary)) {
        clear_matches(run->summary);
        match_definitions(run);
    }
    tp_record_claims_rate(run);
}
