#include "summary/match/unsampled_module.h"

#include "io/base/hash.h"
#include "io/index/suffix.h"
#include "summary/match/name_binding.h"

static bool is_defined_in_header(const struct tp_summary *summary,
                                 const struct tp_function *function)
{
    return (function->flags & TP_FUNCTION_DEFINED) && function->file.size &&
           !tp_span_equals(function->file, summary->module);
}

bool tp_function_is_header_copy(const struct tp_summary *summary,
                                const struct tp_function *function)
{
    return is_defined_in_header(summary, function) &&
           tp_function_has_only_local_calls(function->flags);
}

/* The linker may keep any module's definition of a C++ inline function or template, but that
 * matters only if the function ran out of line. */
static bool is_shared_definition(const struct tp_summary *summary,
                                 const struct tp_function *function)
{
    return tp_function_is_header_copy(summary, function) ||
           (is_defined_in_header(summary, function) &&
            (function->flags & (TP_FUNCTION_WEAK_FOR_LINKER | TP_FUNCTION_IMPORTED)));
}

static bool is_unsampled_with_header_copies(const struct tp_run *run)
{
    const struct tp_summary *summary = run->summary;
    bool has_copy = false;
    for (uint32_t f = 0; f < summary->function_count; f++) {
        const struct tp_function *function = summary->functions[f];
        if (is_shared_definition(summary, function))
            has_copy = true;
        else if ((function->flags & TP_FUNCTION_DEFINED) &&
                 tp_lookup_resolve_name(run->lookup, tp_name_strip_link_suffixes(function->name))
                         .kind != TP_BINDING_ABSENT)
            return false;
    }
    for (uint32_t f = 0; f < summary->function_count; f++)
        if (is_shared_definition(summary, summary->functions[f]) &&
            tp_lookup_has_out_of_line_instance(run->lookup, summary->functions[f]->name))
            return false;
    return has_copy;
}

bool tp_unsampled_module_unbind_header_functions(struct tp_run *run)
{
    if (!is_unsampled_with_header_copies(run))
        return false;
    for (uint32_t f = 0; f < run->summary->function_count; f++) {
        struct tp_function *function = run->summary->functions[f];
        if (!is_shared_definition(run->summary, function))
            continue;
        function->match = TP_NEW(run->arena, struct tp_match, 1);
        *function->match = tp_match_create_unbound(
            tp_guid_compute(tp_name_strip_link_suffixes(function->name)), TP_MATCH_NONE);
    }
    return true;
}
