/* Open addressing with linear probing, at most half full. */
#include "io/base/map.h"

enum {
    INITIAL_CAPACITY = 16
};

struct tp_map_entry {
    uint64_t key;
    uint32_t value;
    bool used;
};

static struct tp_map_entry *find_slot(const struct tp_map *map, uint64_t key)
{
    size_t index = ((key ^ (key >> 32)) * 0x9e3779b97f4a7c15U) >> 32;
    for (;; index++) {
        struct tp_map_entry *entry = &map->entries[index & (map->capacity - 1)];
        if (!entry->used || entry->key == key)
            return entry;
    }
}

void tp_map_reserve(struct tp_map *map, size_t count)
{
    if (2 * count <= map->capacity)
        return;
    struct tp_map previous = *map;
    size_t capacity = INITIAL_CAPACITY;
    while (capacity < 2 * count)
        capacity *= 2;
    map->entries = TP_NEW(map->arena, struct tp_map_entry, capacity);
    map->capacity = capacity;
    for (size_t i = 0; i < previous.capacity; i++)
        if (previous.entries[i].used)
            *find_slot(map, previous.entries[i].key) = previous.entries[i];
}

uint32_t tp_map_get(const struct tp_map *map, uint64_t key)
{
    if (!map->count)
        return TP_NONE;
    const struct tp_map_entry *entry = find_slot(map, key);
    return entry->used ? entry->value : TP_NONE;
}

uint32_t *tp_map_get_or_insert(struct tp_map *map, uint64_t key)
{
    if (2 * map->count >= map->capacity)
        tp_map_reserve(map, map->count + 1);
    struct tp_map_entry *entry = find_slot(map, key);
    if (!entry->used) {
        *entry = (struct tp_map_entry){key, TP_NONE, true};
        map->count++;
    }
    return &entry->value;
}
