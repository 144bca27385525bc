#include "tools/command/record/code_map.h"

#include "io/base/hash.h"

#include <stdlib.h>

uint32_t tp_code_map_intern_name(struct tp_code_map *map, struct tp_span name)
{
    return map->profile->flags.md5_names
               ? tp_profile_intern_guid(map->profile, tp_guid_compute(name))
               : tp_profile_intern_name(map->profile, name);
}

static int compare_spans(const void *left, const void *right)
{
    const struct tp_code_span *a = left, *b = right;
    if (a->address != b->address)
        return TP_COMPARE(a->address, b->address);
    return a->is_call_probe != b->is_call_probe ? TP_COMPARE(a->is_call_probe, b->is_call_probe)
                                                : TP_COMPARE(a->frame, b->frame);
}

void tp_code_map_sort_spans(struct tp_code_map *map)
{
    if (map->span_count)
        qsort(map->spans, map->span_count, sizeof *map->spans, compare_spans);
}

uint32_t tp_code_map_find_upper_bound(const struct tp_code_map *map, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = map->span_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (map->spans[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct tp_code_span *find_probe(const struct tp_code_map *map, uint64_t address)
{
    const struct tp_symbol *symbol = tp_object_file_find_function(map->file, address);
    if (!symbol)
        return nullptr;
    for (uint32_t end = tp_code_map_find_upper_bound(map, address);
         end && map->spans[end - 1].address >= symbol->address; end--)
        if (!map->spans[end - 1].is_call_probe || map->spans[end - 1].address == address)
            return &map->spans[end - 1];
    return nullptr;
}

const struct tp_code_span *tp_code_map_find_span(const struct tp_code_map *map, uint64_t address)
{
    if (map->file->probes.size)
        return find_probe(map, address);
    uint32_t end = tp_code_map_find_upper_bound(map, address);
    const struct tp_code_span *span = end ? &map->spans[end - 1] : nullptr;
    return span && address - span->address < span->size_bytes ? span : nullptr;
}
