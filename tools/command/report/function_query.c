/* A name is compared with the symbol, then with its demangled forms from longest to shortest. */
#include "tools/command/report/function_query.h"

#include "io/base/path.h"
#include "io/index/demangle.h"
#include "io/index/lookup.h"
#include "io/index/suffix.h"
#include "tools/command/report/format.h"

#include <stdlib.h>

struct tp_function_query tp_function_query_parse(struct tp_arena *arena, const char *text)
{
    const char *colon = strrchr(text, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return (struct tp_function_query){.text = text};
    const char *path = tp_arena_printf(arena, "%.*s", (int)(colon - text), text);
    return (struct tp_function_query){text, tp_span_from_string(tp_path_get_basename(path)),
                                      strtoul(colon + 1, nullptr, 10)};
}

/* Whether `name` is `suffix`, optionally preceded by scopes. */
static bool has_scoped_suffix(struct tp_span name, const char *suffix)
{
    size_t size = strlen(suffix);
    if (name.size < size || strcmp(name.data + name.size - size, suffix) != 0)
        return false;
    return name.size == size || name.data[name.size - size - 1] == ':';
}

/* `mangled` is `symbol` without any suffix. */
static enum tp_query_match match_demangled_name(struct tp_arena *arena, const char *text,
                                                struct tp_span symbol, struct tp_span mangled)
{
    bool has_parameters = strchr(text, '(') != nullptr;
    struct tp_span name = tp_symbol_demangle(arena, mangled, has_parameters);
    if (tp_span_equals(name, tp_span_from_string(text)) ||
        (has_parameters && strcmp(tp_format_function_name(arena, symbol), text) == 0))
        return TP_QUERY_MATCH_EXACT;
    /* The last case is for a parenthesis that is part of the name, as in "operator()". */
    if (has_scoped_suffix(name, text) ||
        has_scoped_suffix(tp_symbol_elide_brackets(arena, name, "<>", ""), text) ||
        (has_parameters && has_scoped_suffix(tp_symbol_demangle(arena, mangled, false), text)))
        return TP_QUERY_MATCH_PARTIAL;
    return TP_QUERY_MATCH_NONE;
}

enum tp_query_match tp_function_query_match_name(struct tp_arena *arena, const char *text,
                                                 struct tp_span symbol)
{
    struct tp_span requested = tp_span_from_string(text);
    if (tp_span_equals(symbol, tp_name_strip_link_suffixes(requested)))
        return TP_QUERY_MATCH_EXACT;
    struct tp_demangled_name rust_name; /* whose dots do not start a suffix */
    if (tp_name_demangle_rust(symbol, &rust_name))
        return match_demangled_name(arena, text, symbol, symbol);
    const char *dot = symbol.size ? memchr(symbol.data, '.', symbol.size) : nullptr;
    struct tp_span unsuffixed = {symbol.data, dot ? (size_t)(dot - symbol.data) : symbol.size};
    if (tp_span_equals(unsuffixed, requested))
        return TP_QUERY_MATCH_PARTIAL;
    if (unsuffixed.size == 0 || unsuffixed.data[0] != '_')
        return TP_QUERY_MATCH_NONE;
    return match_demangled_name(arena, text, symbol, unsuffixed);
}

/* With pseudo-probes only a function's first line is known, so it extends to the end of the file.
 */
static bool contains_line(const struct tp_function_query *query, const struct tp_summary *summary,
                          const struct tp_function *function)
{
    if (!tp_span_equals(function->file, query->file))
        return false;
    const struct tp_body *body = function->bodies[TP_SNAPSHOT_INITIAL];
    uint32_t last_line = summary->uses_probes ? UINT32_MAX : function->line;
    for (uint32_t i = 0; body && i < body->nsites; i++)
        if (body->sites[i].frame == 0)
            last_line = TP_MAX(last_line, tp_location_get_source_line(
                                              summary->uses_probes, function, body->sites[i].key));
    return function->line <= query->line && query->line <= last_line;
}

/* Returns the first line of the innermost function that contains the query's line, or 0. */
static uint32_t find_innermost_start(const struct tp_function_query *query,
                                     const struct tp_summary *summary)
{
    uint32_t start_line = 0;
    for (uint32_t i = 0; i < summary->function_count; i++)
        if (contains_line(query, summary, summary->functions[i]))
            start_line = TP_MAX(start_line, summary->functions[i]->line);
    return start_line;
}

enum tp_query_match *tp_function_query_match_module(struct tp_arena *arena,
                                                    const struct tp_function_query *query,
                                                    const struct tp_summary *summary)
{
    enum tp_query_match *matches = TP_NEW(arena, enum tp_query_match, summary->function_count);
    uint32_t start_line = query->file.size ? find_innermost_start(query, summary) : 0;
    struct tp_arena *scratch = tp_arena_new_child(arena);
    for (uint32_t i = 0; i < summary->function_count; i++) {
        const struct tp_function *function = summary->functions[i];
        matches[i] = TP_QUERY_MATCH_NONE;
        if (!(function->flags & TP_FUNCTION_DEFINED))
            continue;
        if (!query->file.size)
            matches[i] = tp_function_query_match_name(scratch, query->text,
                                                      tp_name_strip_link_suffixes(function->name));
        else if (function->line == start_line && contains_line(query, summary, function))
            matches[i] = TP_QUERY_MATCH_EXACT;
        tp_arena_reset(scratch);
    }
    tp_arena_free(scratch);
    return matches;
}
