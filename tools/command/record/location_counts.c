#include "tools/command/record/location_counts.h"

#include <math.h>

struct tp_location_count *tp_location_counts_get(struct tp_location_counts *locations,
                                                 const struct tp_code_span *span)
{
    uint32_t *index = tp_map_get_or_insert(&locations->indexes,
                                           (uint64_t)span->function_index << 32 | span->frame);
    if (*index == TP_NONE) {
        *index = locations->count;
        *TP_PUSH(locations->indexes.arena, locations->items, locations->count) =
            (struct tp_location_count){.function_index = span->function_index,
                                       .frame = span->frame};
    }
    return &locations->items[*index];
}

void tp_location_counts_add_span(struct tp_location_counts *locations,
                                 const struct tp_code_map *map, const struct tp_code_span *span,
                                 const struct tp_address_counts *counts)
{
    struct tp_interval_totals totals =
        tp_address_counts_get_totals(counts, span->address, span->address + span->size_bytes);
    struct tp_location_count *location = tp_location_counts_get(locations, span);
    double count = totals.max_count * span->duplication_factor;
    location->count =
        map->file->probes.size ? location->count + count : fmax(location->count, count);
    location->total += totals.byte_executions;
}
