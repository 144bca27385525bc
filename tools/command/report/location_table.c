/* Inlined code is attributed to its outermost call site, which gets a row but not that code's
 * count.
 */
#include "tools/command/report/location_table.h"

#include "summary/match/match.h"

#include <stdlib.h>

static struct tp_location_row *append_row(struct tp_location_table *table, uint64_t location,
                                          uint64_t profiled_location)
{
    struct tp_location_row *row =
        TP_PUSH(table->row_by_location.arena, table->rows, table->row_count);
    *row = (struct tp_location_row){.location = location, .profiled_location = profiled_location};
    for (size_t column = 0; column < TP_COLUMN_EXECUTION_COUNT; column++)
        row->counts[column] = TP_UNKNOWN;
    return row;
}

static struct tp_location_row *get_or_add_row(struct tp_location_table *table, uint64_t location)
{
    uint32_t *index = tp_map_get_or_insert(&table->row_by_location, location);
    if (*index != TP_NONE)
        return &table->rows[*index];
    *index = (uint32_t)table->row_count;
    return append_row(table, location, location);
}

static uint64_t get_outermost_location(const struct tp_body *body, const struct tp_site *site)
{
    uint64_t location = site->key;
    for (uint32_t frame = site->frame; frame; frame = body->frames[frame].parent)
        location = body->frames[frame].call_location;
    return location;
}

void tp_location_table_add_body(struct tp_location_table *table, const struct tp_body *body,
                                const struct tp_counts *counts, enum tp_location_column column)
{
    for (uint32_t block = 0; block < body->nblocks; block++) {
        uint32_t end_site = body->blocks[block + 1].first_site;
        for (uint32_t site = body->blocks[block].first_site; site < end_site; site++) {
            uint64_t location = get_outermost_location(body, &body->sites[site]);
            if (location == TP_NO_LOCATION)
                continue;
            uint64_t *count = &get_or_add_row(table, location)->counts[column];
            if (counts && body->sites[site].frame == 0 &&
                (*count == TP_UNKNOWN || *count < counts->blocks[block]))
                *count = counts->blocks[block];
        }
    }
}

/* Samples that no row maps to get rows of their own. */
static void add_samples(struct tp_location_table *table, const struct tp_node *node,
                        enum tp_location_column column)
{
    struct tp_map sample_by_location = {.arena = table->row_by_location.arena};
    bool *is_mapped = TP_NEW(sample_by_location.arena, bool, node->sample_count);
    for (uint32_t i = 0; i < node->sample_count; i++)
        *tp_map_get_or_insert(&sample_by_location, node->samples[i].location) = i;
    for (size_t i = 0; i < table->row_count; i++) {
        uint32_t sample = tp_map_get(&sample_by_location, table->rows[i].profiled_location);
        if (sample != TP_NONE) {
            table->rows[i].counts[column] = node->samples[sample].count;
            is_mapped[sample] = true;
        }
    }
    for (uint32_t i = 0; i < node->sample_count; i++)
        if (!is_mapped[i] && node->samples[i].count)
            append_row(table, TP_NO_LOCATION, node->samples[i].location)->counts[column] =
                node->samples[i].count;
}

void tp_location_table_add_record(struct tp_location_table *table, const struct tp_match *match,
                                  const struct tp_record *record)
{
    for (size_t i = 0; i < table->row_count; i++) {
        struct tp_location_row *row = &table->rows[i];
        row->profiled_location = tp_match_is_usable(match)
                                     ? tp_match_map_location(match, row->location).profiled_location
                                     : TP_NO_LOCATION;
    }
    if (record->base_profile)
        add_samples(table, record->base_profile, TP_COLUMN_SAMPLES);
    if (record->inlined_profile)
        add_samples(table, record->inlined_profile, TP_COLUMN_INLINED_SAMPLES);
}

static int compare_rows(const void *left, const void *right)
{
    const struct tp_location_row *a = left;
    const struct tp_location_row *b = right;
    return a->location != b->location ? TP_COMPARE(a->location, b->location)
                                      : TP_COMPARE(a->profiled_location, b->profiled_location);
}

void tp_location_table_sort(struct tp_location_table *table)
{
    if (table->row_count)
        qsort(table->rows, table->row_count, sizeof *table->rows, compare_rows);
}
