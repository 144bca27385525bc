/* Selects functions by what a user types: a symbol, a demangled name with or without its scope and
 * parameters, or FILE:LINE. Thread-safe, given an arena per thread. */
#ifndef TP_TOOLS_COMMAND_REPORT_FUNCTION_QUERY_H
#define TP_TOOLS_COMMAND_REPORT_FUNCTION_QUERY_H

#include "summary/model/summary.h"

struct tp_function_query {
    const char *text;
    struct tp_span file; /* the base name in FILE:LINE; otherwise empty */
    unsigned long line;
};

/* From best to worst. */
enum tp_query_match {
    TP_QUERY_MATCH_EXACT,
    TP_QUERY_MATCH_PARTIAL, /* the query omits outer scopes, template arguments or a suffix */
    TP_QUERY_MATCH_NONE
};

/* The query borrows `text`. */
struct tp_function_query tp_function_query_parse(struct tp_arena *arena, const char *text);

/* Compares the name `text` with `symbol`. `arena` takes temporary strings. */
enum tp_query_match tp_function_query_match_name(struct tp_arena *arena, const char *text,
                                                 struct tp_span symbol);

/* Returns one result per function of `prelink`, in `arena`. Only definitions match, and FILE:LINE
 * matches only the innermost functions that contain the line. */
enum tp_query_match *tp_function_query_match_module(struct tp_arena *arena,
                                                    const struct tp_function_query *query,
                                                    const struct tp_summary *summary);

#endif
