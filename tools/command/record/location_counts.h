/* Combines the counts of all code that has one location, within each function.
 *
 * The instructions of a line run together, so a line has the largest of their counts, multiplied by
 * its duplication factor. The copies of a probe are alternatives, so a probe has their sum. */
#ifndef TP_TOOLS_COMMAND_RECORD_LOCATION_COUNTS_H
#define TP_TOOLS_COMMAND_RECORD_LOCATION_COUNTS_H

#include "tools/command/record/code_map.h"

struct tp_location_count {
    uint32_t function_index, frame;
    double count;
    double total;      /* what it adds to its instances' totals: executed bytes, or probes */
    double call_count; /* zero at first; for the caller's use */
};

/* Initialize it as `{.indexes.arena = arena}`. */
struct tp_location_counts {
    uint32_t count;
    struct tp_location_count *items;
    struct tp_map indexes;
};

/* Returns the item of the span's location, which is added if it is new. The pointer is valid until
 * the next one is added. */
struct tp_location_count *tp_location_counts_get(struct tp_location_counts *locations,
                                                 const struct tp_code_span *span);

/* Adds what `counts` has for `span`. */
void tp_location_counts_add_span(struct tp_location_counts *locations,
                                 const struct tp_code_map *map, const struct tp_code_span *span,
                                 const struct tp_address_counts *counts);

/* Rounds a count, but keeps code that ran distinct from code that did not. */
static inline uint64_t tp_execution_count_round(double count)
{
    return count > 0 ? TP_MAX(tp_count_round(count), 1) : 0;
}

#endif
