/* The recording of `--layout`, converted so that a backend reads only the counts of its own
 * functions. docs/internals/layout.md describes the bytes.
 *
 * Results borrow from the index. A corrupt or empty index has no functions, or wrong counts, which
 * affect only speed. Any thread may call these functions with its own arena. */
#ifndef TP_TOOLS_PLUGIN_INTERFACE_LAYOUT_INDEX_H
#define TP_TOOLS_PLUGIN_INTERFACE_LAYOUT_INDEX_H

#include "io/profile/recorded_function.h"

struct tp_layout_entry {
    struct tp_recorded_function function;
    bool is_hot; /* it justifies running its module's backend again */
};

/* Indexes the entries that have block counts, under each of their names. */
struct tp_span tp_layout_index_encode(struct tp_arena *arena, const struct tp_layout_entry *entries,
                                      size_t entry_count);

/* Appends the query for the symbol `name`. */
void tp_layout_index_add_query(struct tp_buffer *queries, struct tp_span name);

/* What the index holds for the functions of one module. */
struct tp_layout_slice {
    size_t count; /* that of the queries, or 0 if none of them finds a hot function */
    /* For each query, the encoded tp_recorded_function_list of that name, or an empty span. */
    const struct tp_span *results;
};

struct tp_layout_slice tp_layout_index_get_slice(struct tp_arena *arena, struct tp_span index,
                                                 struct tp_span queries);

#endif
