/* -funique-internal-linkage-names also mangles a static C function, so `f` and
 * `_ZL1fi.__uniq.123` have only their base name in common. */
#include "tools/command/report/record_candidates.h"

#include "io/index/demangle.h"
#include "io/index/suffix.h"

bool tp_symbol_has_uniq_suffix(struct tp_span symbol)
{
    struct tp_span name = tp_name_split_suffixes(symbol).canonical_name;
    return tp_name_strip_uniq_suffix(name).size != name.size;
}

static bool is_mangled(struct tp_span symbol)
{
    return symbol.size >= 2 && memcmp(symbol.data, "_Z", 2) == 0;
}

/* Two mangled names that differ in more than the suffix have different types. */
static bool is_name_mismatch(struct tp_span symbol, struct tp_span profiled_symbol)
{
    return tp_symbol_has_uniq_suffix(symbol) != tp_symbol_has_uniq_suffix(profiled_symbol) &&
           is_mangled(symbol) != is_mangled(profiled_symbol) &&
           tp_name_hash_base_name(symbol).scoped_hash ==
               tp_name_hash_base_name(profiled_symbol).scoped_hash;
}

struct tp_record_candidates tp_record_candidates_find(struct tp_arena *arena,
                                                      struct tp_lookup *lookup,
                                                      const struct tp_function *function)
{
    struct tp_record_candidates candidates = {};
    const struct tp_match *match = function->match;
    if (!match || !(function->flags & TP_FUNCTION_DEFINED) ||
        (match->state != TP_MATCH_NONE && match->state != TP_MATCH_AMBIGUOUS))
        return candidates;
    struct tp_guid_list similar = function->flags & TP_FUNCTION_LOCAL
                                      ? tp_lookup_find_similar(lookup, function->name)
                                      : (struct tp_guid_list){};
    for (uint32_t i = 0; i < similar.count; i++) {
        const struct tp_record *record = tp_lookup_get_record(lookup, similar.guids[i]);
        if (record && is_name_mismatch(function->name, record->name))
            *TP_PUSH(arena, candidates.matches, candidates.count) =
                (struct tp_match){.record = record->function, .state = TP_MATCH_NONE};
    }
    for (uint32_t i = 0; i < match->candidate_count; i++)
        *TP_PUSH(arena, candidates.matches, candidates.count) =
            (struct tp_match){.record.guid = match->candidate_guids[i],
                              .state = TP_MATCH_AMBIGUOUS,
                              .candidate_count = match->candidate_count,
                              .candidate_guids = match->candidate_guids};
    return candidates;
}
