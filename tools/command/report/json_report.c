/* Thin wrappers around jansson, which they make allocate from an arena. */
#include "tools/command/report/json_report.h"

#include "io/base/count.h"
#include "io/index/lookup.h"
#include "io/index/suffix.h"
#include "tools/command/report/format.h"

#include <assert.h>
#include <stdlib.h>

constexpr int SCHEMA_VERSION = 1;

/* A global, since jansson's allocator takes no context. */
static struct tp_arena *json_arena;

static void *allocate_from_arena(size_t size_bytes)
{
    return tp_arena_alloc(json_arena, 1, size_bytes);
}

static void ignore_free(void *)
{
}

static void restore_allocator(void *)
{
    json_set_alloc_funcs(malloc, free);
}

json_t *tp_json_report_create(struct tp_arena *arena, const char *kind)
{
    json_arena = arena;
    json_set_alloc_funcs(allocate_from_arena, ignore_free);
    tp_arena_defer(arena, restore_allocator, nullptr);
    return json_pack("{ss si s[] s[]}", "kind", kind, "schema", SCHEMA_VERSION, "errors",
                     "warnings");
}

void tp_json_add_members(json_t *object, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *members = json_vpack_ex(nullptr, 0, format, arguments);
    va_end(arguments);
    assert(members);
    json_object_update(object, members);
}

void tp_json_add_function_name(struct tp_arena *arena, json_t *object, struct tp_span symbol)
{
    json_object_set_new(object, "function", json_string(tp_format_function_name(arena, symbol)));
    json_object_set_new(object, "symbol",
                        tp_json_make_string(arena, tp_name_strip_link_suffixes(symbol)));
}

json_t *tp_json_add_list(struct tp_arena *arena, json_t *object, const char *key,
                         size_t total_count)
{
    json_t *list = json_array();
    json_object_set_new(object, tp_arena_printf(arena, "%s_count", key),
                        tp_json_make_count(total_count));
    json_object_set_new(object, key, list);
    return list;
}

json_t *tp_json_append_row(json_t *list)
{
    json_t *row = json_object();
    json_array_append_new(list, row);
    return row;
}

static void append_message(struct tp_arena *arena, json_t *list, const char *message)
{
    json_array_append_new(list, tp_json_make_string(arena, tp_span_from_string(message)));
}

void tp_json_report_add_error(struct tp_arena *arena, json_t *document, const char *message)
{
    append_message(arena, json_object_get(document, "errors"), message);
}

void tp_json_report_add_warning(struct tp_arena *arena, json_t *document, const char *message)
{
    append_message(arena, json_object_get(document, "warnings"), message);
}

json_t *tp_json_make_count(uint64_t count)
{
    return json_integer((json_int_t)TP_MIN(count, INT64_MAX));
}

json_t *tp_json_make_percent(uint64_t part, uint64_t total)
{
    return json_real(total ? 100 * (double)part / (double)total : 0);
}

json_t *tp_json_make_string(struct tp_arena *arena, struct tp_span text)
{
    return json_string(tp_format_printable(arena, text));
}

uint64_t tp_json_get_count(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

double tp_json_get_real(const json_t *object, const char *key)
{
    return json_real_value(json_object_get(object, key));
}

const char *tp_json_get_string(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool tp_json_get_boolean(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

bool tp_json_has_string(const json_t *object, const char *key, const char *expected)
{
    return strcmp(tp_json_get_string(object, key), expected) == 0;
}

void tp_json_report_print(FILE *out, const json_t *document)
{
    json_dumpf(document, out, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    fputc('\n', out);
}
