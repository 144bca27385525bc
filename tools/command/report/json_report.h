/* The result of a report command is one JSON document. The terminal text and the HTML page are both
 * rendered from it, so the three cannot disagree. Only the main thread may use these functions. */
#ifndef TP_TOOLS_COMMAND_REPORT_JSON_REPORT_H
#define TP_TOOLS_COMMAND_REPORT_JSON_REPORT_H

#include "io/base/arena.h"
#include "io/base/span.h"

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* Creates a document. Until `arena` is freed, jansson allocates from it, so creating a JSON value
 * never returns NULL and no value needs json_decref(). */
json_t *tp_json_report_create(struct tp_arena *arena, const char *kind);

/* Adds the members that `format` describes in json_pack()'s notation. */
void tp_json_add_members(json_t *object, const char *format, ...);

/* Adds the members "function" and "symbol". */
void tp_json_add_function_name(struct tp_arena *arena, json_t *object, struct tp_span symbol);

/* Adds and returns the empty array `key`. Also adds `key`_count, which is `total_count`: the length
 * that the array would have without a row limit. */
json_t *tp_json_add_list(struct tp_arena *arena, json_t *object, const char *key,
                         size_t total_count);

/* Appends an empty object to `list`, and returns it. */
json_t *tp_json_append_row(json_t *list);

/* These append a message to "errors", which makes the command fail, or to "warnings". */
void tp_json_report_add_error(struct tp_arena *arena, json_t *document, const char *message);
void tp_json_report_add_warning(struct tp_arena *arena, json_t *document, const char *message);

/* Saturates at INT64_MAX. */
json_t *tp_json_make_count(uint64_t count);

/* Gives 0 if `total` is 0. It is not rounded, so that displaying it rounds only once. */
json_t *tp_json_make_percent(uint64_t part, uint64_t total);

/* Escapes `text` as tp_format_printable() does. */
json_t *tp_json_make_string(struct tp_arena *arena, struct tp_span text);

/* These return 0, "" or false for a member that is absent or has another type. */
uint64_t tp_json_get_count(const json_t *object, const char *key);
double tp_json_get_real(const json_t *object, const char *key);
const char *tp_json_get_string(const json_t *object, const char *key);
bool tp_json_get_boolean(const json_t *object, const char *key);

/* Returns whether the member `key` is the string `expected`. */
bool tp_json_has_string(const json_t *object, const char *key, const char *expected);

void tp_json_report_print(FILE *out, const json_t *document);

#endif
