/* A table with one row for each location of a function's own source, which puts the profile's
 * samples beside the count after each stage. */
#ifndef TP_TOOLS_COMMAND_REPORT_LOCATION_TABLE_H
#define TP_TOOLS_COMMAND_REPORT_LOCATION_TABLE_H

#include "io/base/map.h"
#include "summary/model/summary.h"

enum tp_location_column {
    TP_COLUMN_SAMPLES,         /* of the function's base profile */
    TP_COLUMN_INLINED_SAMPLES, /* of its contexts that stay inlined */
    TP_COLUMN_PRELINK,
    TP_COLUMN_POSTLINK,
    TP_COLUMN_PRE_CODEGEN,
    TP_COLUMN_EXECUTION_COUNT
};

struct tp_location_row {
    uint64_t location;          /* TP_NO_LOCATION for samples that no location receives */
    uint64_t profiled_location; /* TP_NO_LOCATION if the profile has none for it */
    uint64_t counts[TP_COLUMN_EXECUTION_COUNT]; /* TP_UNKNOWN where there is none */
};

/* Initialize it with only `row_by_location.arena`, which then holds all of its data. */
struct tp_location_table {
    struct tp_location_row *rows;
    size_t row_count;
    struct tp_map row_by_location;
};

/* Adds a row for each location of `body`. A location's count in `column` is that of the hottest
 * block that contains it. `counts` may be NULL. */
void tp_location_table_add_body(struct tp_location_table *table, const struct tp_body *body,
                                const struct tp_counts *counts, enum tp_location_column column);

/* Adds the samples of `record`, relocated by `match`. Call it once, after adding all bodies. */
void tp_location_table_add_record(struct tp_location_table *table, const struct tp_match *match,
                                  const struct tp_record *record);

/* Sorts the rows by location. Nothing may be added afterwards. */
void tp_location_table_sort(struct tp_location_table *table);

#endif
