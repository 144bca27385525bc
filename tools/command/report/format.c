/* Names of enumerators, locations, counts and symbols. Symbols and paths are untrusted bytes, so
 * everything that is displayed passes through tp_format_printable(). */
#include "tools/command/report/format.h"

#include "io/index/demangle.h"
#include "io/index/lookup.h"
#include "io/index/suffix.h"

#include <inttypes.h>
#include <libiberty/demangle.h>
#include <stdio.h>

enum {
    LONG_NAME_BYTES = 80, /* a longer name loses its template arguments, then its parameters */
    MAX_NAME_BYTES = 240, /* a longer one is truncated */
    ESCAPE_BYTES = 4      /* of \xNN */
};

static const struct {
    const char *name, *reason;
} decision_statuses[] = {
    [TP_DECISION_NOT_CONSIDERED] = {"unasked", "not considered"},
    [TP_DECISION_DONE] = {"done", "done"},
    [TP_DECISION_DEFERRED] = {"deferred", "left to postlink"},
    [TP_DECISION_COLD] = {"cold", "too few calls"},
    [TP_DECISION_RARE] = {"rare", "too small a share of the calls"},
    [TP_DECISION_LIMIT] = {"limit", "past --max-promotions"},
    [TP_DECISION_BUDGET] = {"budget", "past --inline-growth"},
    [TP_DECISION_ABSENT] = {"absent", "the module cannot name the target"},
    [TP_DECISION_NO_BODY] = {"no_body", "the target is only declared"},
    [TP_DECISION_EXCLUDED] = {"excluded", "the target's profile cannot be used"},
    [TP_DECISION_RECURSIVE] = {"recursive", "the target is the caller"},
    [TP_DECISION_FORBIDDEN] = {"forbidden", "LLVM cannot inline the target"},
    [TP_DECISION_SIGNATURE] = {"signature", "the types or conventions differ"},
    [TP_DECISION_MUSTTAIL] = {"musttail", "the call is musttail"},
};
static_assert(sizeof decision_statuses / sizeof *decision_statuses == TP_DECISION_STATUS_COUNT,
              "each decision status needs a name and a reason");

#define RETURN_ENUMERATOR_NAME(value, count, ...)                                                  \
    static const char *const names[] = {__VA_ARGS__};                                              \
    static_assert(sizeof names / sizeof *names == (count), "each enumerator needs a name");        \
    return names[value]

const char *tp_format_stage(enum tp_stage stage)
{
    return stage == TP_STAGE_PRELINK ? "prelink" : "postlink";
}

const char *tp_format_snapshot(enum tp_snapshot snapshot)
{
    RETURN_ENUMERATOR_NAME(snapshot, TP_SNAPSHOT_COUNT, "initial", "post-inline", "pre-codegen");
}

const char *tp_format_origin(enum tp_origin origin)
{
    RETURN_ENUMERATOR_NAME(origin, TP_ORIGIN_COUNT, "none", "hint", "kept", "foreign", "cleared",
                           "sampled", "inferred", "matched");
}

const char *tp_format_match_state(enum tp_match_state state)
{
    RETURN_ENUMERATOR_NAME(state, TP_MATCH_STATE_COUNT, "none", "fresh", "matched", "dropped",
                           "ambiguous", "no_debug_info", "excluded");
}

const char *tp_format_terminator(enum tp_exit exit)
{
    RETURN_ENUMERATOR_NAME(exit, TP_EXIT_COUNT, "return", "unreachable", "jump", "branch", "switch",
                           "indirect", "invoke", "other");
}

const char *tp_format_site_kind(enum tp_site_kind kind)
{
    RETURN_ENUMERATOR_NAME(kind, TP_SITE_KIND_COUNT, "jump", "value", "select", "load", "return",
                           "store", "branch", "probe", "call", "indirect-call");
}

const char *tp_format_decision_status(enum tp_decision_status status)
{
    return decision_statuses[status].name;
}

const char *tp_format_decision_reason(enum tp_decision_status status)
{
    return decision_statuses[status].reason;
}

const char *tp_format_location(struct tp_arena *arena, uint64_t location)
{
    if (location == TP_NO_LOCATION)
        return "?";
    int64_t offset = tp_location_get_signed_offset(location);
    uint32_t discriminator = tp_location_get_discriminator(location);
    return discriminator ? tp_arena_printf(arena, "%" PRId64 ".%u", offset, discriminator)
                         : tp_arena_printf(arena, "%" PRId64, offset);
}

uint32_t tp_location_get_source_line(bool uses_probes, const struct tp_function *function,
                                     uint64_t location)
{
    if (uses_probes || !function->line || location == TP_NO_LOCATION)
        return 0;
    int64_t line = (int64_t)function->line + tp_location_get_signed_offset(location);
    return line < 0 ? 0 : (uint32_t)line;
}

const char *tp_format_source_location(struct tp_arena *arena, bool uses_probes,
                                      const struct tp_function *function, uint64_t location)
{
    uint32_t line = tp_location_get_source_line(uses_probes, function, location);
    if (line)
        return tp_arena_printf(arena, "%s:%u", tp_format_printable(arena, function->file), line);
    return tp_arena_printf(arena, "%s %s %s", tp_format_function_name(arena, function->name),
                           uses_probes ? "probe" : "offset", tp_format_location(arena, location));
}

const char *tp_format_count(struct tp_arena *arena, uint64_t count)
{
    if (count < 1000)
        return tp_arena_printf(arena, "%u", (unsigned)count);
    return tp_arena_printf(arena, "%s,%03u", tp_format_count(arena, count / 1000),
                           (unsigned)(count % 1000));
}

/* Returns the size of the printable UTF-8 character at the start of `text`, or 0 if there is none.
 */
static size_t measure_printable_character(struct tp_span text)
{
    /* By size. These exclude control characters and overlong encodings. */
    static const uint32_t min_code_points[] = {0, 0x20, 0xa0, 0x800, 0x10000};
    uint32_t code = (uint8_t)text.data[0];
    size_t size = code < 0x7f ? 1 : code < 0xc0 ? 0 : code < 0xe0 ? 2 : code < 0xf0 ? 3 : 4;
    if (size == 0 || size > text.size)
        return 0;
    code &= 0xffU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text.data[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= min_code_points[size] && code <= 0x10ffff && !is_surrogate ? size : 0;
}

const char *tp_format_printable(struct tp_arena *arena, struct tp_span text)
{
    size_t max_escape_count = 0;
    for (size_t i = 0; i < text.size; i++)
        max_escape_count += (uint8_t)text.data[i] < ' ' || (uint8_t)text.data[i] > '~';
    char *result = TP_NEW(arena, char, text.size + (ESCAPE_BYTES * max_escape_count) + 1);
    char *out = result;
    for (size_t offset = 0; offset < text.size;) {
        size_t size =
            measure_printable_character((struct tp_span){text.data + offset, text.size - offset});
        if (size)
            out = mempcpy(out, text.data + offset, size);
        else
            out += snprintf(out, ESCAPE_BYTES + 1, "\\x%02x", (uint8_t)text.data[offset]);
        offset += TP_MAX(size, 1);
    }
    return result;
}

struct tp_span tp_symbol_demangle(struct tp_arena *arena, struct tp_span symbol,
                                  bool with_parameters)
{
    struct tp_demangled_name demangled;
    struct tp_span name = tp_name_strip_link_suffixes(symbol);
    /* A legacy Rust name is also a valid Itanium name. */
    if (tp_name_demangle_rust(name, &demangled) ||
        tp_name_demangle("", name, DMGL_ANSI | (with_parameters ? DMGL_PARAMS | DMGL_RET_DROP : 0),
                         &demangled))
        name = (struct tp_span){demangled.text, demangled.size};
    return tp_span_from_string(tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(name)));
}

/* Returns the size of the token at `text` if its brackets do not nest, as in "operator<"; else 0.
 */
static size_t measure_literal_token(const char *text)
{
    static const char anonymous_namespace[] = "(anonymous namespace)";
    static const char keyword[] = "operator";
    if (strncmp(text, anonymous_namespace, strlen(anonymous_namespace)) == 0)
        return strlen(anonymous_namespace);
    if (strncmp(text, keyword, strlen(keyword)) == 0)
        return strlen(keyword) + strspn(text + strlen(keyword), "<>=-");
    return 0;
}

struct tp_span tp_symbol_elide_brackets(struct tp_arena *arena, struct tp_span name,
                                        const char *brackets, const char *replacement)
{
    const char opening = brackets[0];
    const char closing = brackets[1];
    char *result = TP_NEW(arena, char, ((1 + strlen(replacement)) * name.size) + 1);
    char *out = result;
    size_t depth = 0;
    for (const char *in = name.data; *in; in++) {
        size_t literal_size = measure_literal_token(in);
        if (literal_size) {
            out = depth ? out : mempcpy(out, in, literal_size);
            in += literal_size - 1;
            continue;
        }
        if (*in == opening && in[1] != closing && depth++ == 0)
            out = stpcpy(out, replacement);
        if (depth == 0)
            *out++ = *in;
        else if (*in == closing && in[-1] != opening)
            depth--;
    }
    return depth ? name : tp_span_from_string(result);
}

/* The 39 digits of `.__uniq.N` would crowd out the name, and the source says which function it is.
 */
static struct tp_span omit_uniq_suffix(struct tp_span symbol)
{
    struct tp_span unlinked = tp_name_strip_link_suffixes(symbol);
    struct tp_span stripped = tp_name_strip_uniq_suffix(unlinked);
    return stripped.size < unlinked.size ? stripped : symbol;
}

const char *tp_format_function_name(struct tp_arena *arena, struct tp_span symbol)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_span name = tp_symbol_demangle(scratch, omit_uniq_suffix(symbol), true);
    if (name.size > LONG_NAME_BYTES)
        name = tp_symbol_elide_brackets(scratch, name, "<>", "<...>");
    if (name.size > LONG_NAME_BYTES)
        name = tp_symbol_elide_brackets(scratch, name, "()", "(...)");
    if (name.size > MAX_NAME_BYTES)
        name = tp_span_from_string(tp_arena_printf(scratch, "%.*s...", MAX_NAME_BYTES, name.data));
    const char *result = tp_format_printable(arena, name);
    tp_arena_free(scratch);
    return result;
}
