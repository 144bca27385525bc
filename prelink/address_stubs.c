#include "prelink/address_stubs.h"

#include "io/base/hash.h"
#include "io/base/map.h"

#include <inttypes.h>

/* The thin link imports neither of two local stubs with one name, and a function that is matched as
 * renamed may be linked with the one that has the profiled name. So their stubs' names differ. */
static const char *format_stub_name(struct tp_arena *arena, uint64_t canonical_guid,
                                    bool is_renamed)
{
    return tp_arena_printf(arena, TP_ADDRESS_STUB_PREFIX "%016" PRIx64 "%s", canonical_guid,
                           is_renamed ? ".renamed" : "");
}

static uint64_t compute_stub_guid(struct tp_arena *arena, uint64_t canonical_guid, bool is_renamed)
{
    return tp_guid_compute(
        tp_span_from_string(format_stub_name(arena, canonical_guid, is_renamed)));
}

/* Other modules request the function by its GUID in the profile. */
static bool has_other_profiled_name(const struct tp_function *function)
{
    const struct tp_match *match = function->match;
    return match && match->total_samples && tp_match_is_usable(match) &&
           match->record.canonical_guid != match->name_guid;
}

/* A profile can name a target that has no samples of its own. Such a function gets a stub only if
 * it cannot be imported itself, so that a module without samples does not depend on the profile. */
struct tp_address_stub tp_address_stub_describe(struct tp_arena *arena,
                                                const struct tp_function *function)
{
    const struct tp_match *match = function->match;
    bool has_samples = match && match->total_samples > 0;
    struct tp_address_stub stub = {.returns_address =
                                       !tp_function_has_only_local_calls(function->flags) &&
                                       (has_samples || function->flags & TP_FUNCTION_NO_INLINE),
                                   .imports_target = has_other_profiled_name(function)};
    if (tp_function_is_emitted(function->flags) && (stub.returns_address || stub.imports_target))
        stub.name = has_samples
                        ? format_stub_name(arena, match->record.canonical_guid, match->renamed)
                        : format_stub_name(arena, tp_guid_compute(function->name), false);
    return stub;
}

/* Maps each target of the function's decisions to 1 if an indirect call reaches it, else to 0. */
static struct tp_map classify_targets(struct tp_arena *arena, const struct tp_function *function)
{
    struct tp_map targets = {.arena = arena};
    for (uint32_t i = 0; i < function->decision_count; i++) {
        const struct tp_decision *decision = &function->decisions[i];
        uint32_t *is_indirect = tp_map_get_or_insert(&targets, decision->guid);
        *is_indirect = *is_indirect == 1 || decision->promotion != TP_DECISION_NOT_CONSIDERED;
    }
    return targets;
}

/* An import without a decision belongs to a nested context, where its call may be indirect. */
const uint64_t *tp_address_stubs_extend_imports(struct tp_arena *arena,
                                                const struct tp_function *function,
                                                uint32_t *guid_count)
{
    *guid_count = 0;
    if (!function->import_count)
        return nullptr;
    struct tp_map targets = classify_targets(arena, function);
    uint64_t *guids = TP_NEW(arena, uint64_t, 3 * (size_t)function->import_count);
    for (uint32_t i = 0; i < function->import_count; i++) {
        uint64_t guid = function->imports[i];
        guids[(*guid_count)++] = guid;
        if (tp_map_get(&targets, guid) == 0)
            continue;
        guids[(*guid_count)++] = compute_stub_guid(arena, guid, false);
        guids[(*guid_count)++] = compute_stub_guid(arena, guid, true);
    }
    return guids;
}
