#include "tools/command/record/execution_counts.h"

#include "io/base/hash.h"

#include <string.h>

struct tp_object_counts *tp_execution_counts_get_object(struct tp_execution_counts *counts,
                                                        const char *path)
{
    for (uint32_t i = 0; i < counts->object_count; i++)
        if (strcmp(counts->objects[i]->path, path) == 0)
            return counts->objects[i];
    struct tp_object_counts *object = TP_NEW(counts->arena, struct tp_object_counts, 1);
    object->path = tp_arena_printf(counts->arena, "%s", path);
    object->event_indexes.arena = counts->arena;
    *TP_PUSH(counts->arena, counts->objects, counts->object_count) = object;
    return object;
}

void tp_object_counts_add(struct tp_object_counts *object, struct tp_event event)
{
    uint64_t hash = tp_hash_add(tp_hash_add(event.kind, event.address), event.operand);
    uint32_t *index = tp_map_get_or_insert(&object->event_indexes, tp_hash_add(hash, event.caller));
    if (*index != TP_NONE) {
        object->events[*index].count += event.count;
        return;
    }
    *index = object->event_count;
    *TP_PUSH(object->event_indexes.arena, object->events, object->event_count) = event;
}
