/* Formats the values of the summary model, for terminal text and for JSON. Each result is static or
 * lives in `arena`. Any number of threads may call these functions, each with its own arena. */
#ifndef TP_TOOLS_COMMAND_REPORT_FORMAT_H
#define TP_TOOLS_COMMAND_REPORT_FORMAT_H

#include "summary/model/summary.h"

/* The names of enumerators. All but those of snapshots and site kinds are JSON values. */
const char *tp_format_stage(enum tp_stage stage);
const char *tp_format_snapshot(enum tp_snapshot snapshot);
const char *tp_format_origin(enum tp_origin origin);
const char *tp_format_match_state(enum tp_match_state state);
const char *tp_format_terminator(enum tp_exit exit);
const char *tp_format_site_kind(enum tp_site_kind kind);
const char *tp_format_decision_status(enum tp_decision_status status);

/* Returns a phrase that explains `status`. */
const char *tp_format_decision_reason(enum tp_decision_status status);

/* As in a text profile, except that a line before the function's first is negative: "3", "-20.1".
 */
const char *tp_format_location(struct tp_arena *arena, uint64_t location);

/* Returns the source line of `location` in `function`, or 0 if it is unknown. */
uint32_t tp_location_get_source_line(bool uses_probes, const struct tp_function *function,
                                     uint64_t location);

/* Returns "file.c:12", or if the line is unknown, the function's name and `location`. */
const char *tp_format_source_location(struct tp_arena *arena, bool uses_probes,
                                      const struct tp_function *function, uint64_t location);

/* With thousands separators. */
const char *tp_format_count(struct tp_arena *arena, uint64_t count);

/* Returns valid UTF-8 without control characters. Each other byte of `text` becomes \xNN. */
const char *tp_format_printable(struct tp_arena *arena, struct tp_span text);

/* Returns `symbol` demangled if possible, without link suffixes, and NUL-terminated. */
struct tp_span tp_symbol_demangle(struct tp_arena *arena, struct tp_span symbol,
                                  bool with_parameters);

/* Replaces each outermost non-empty pair of `brackets`, such as "<>", and its contents by
 * `replacement`. `name` must be NUL-terminated, and is returned as is if it is unbalanced. */
struct tp_span tp_symbol_elide_brackets(struct tp_arena *arena, struct tp_span name,
                                        const char *brackets, const char *replacement);

/* Returns the display name of `symbol`: demangled, printable, and shortened if it is long. */
const char *tp_format_function_name(struct tp_arena *arena, struct tp_span symbol);

#endif
