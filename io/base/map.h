/* A hash table from 64-bit keys to 32-bit indices. It cannot be iterated, so no output can depend
 * on its order. Initialize one as `{.arena = arena}`. */
#ifndef TP_IO_BASE_MAP_H
#define TP_IO_BASE_MAP_H

#include "io/base/arena.h"
#include "io/base/count.h"

struct tp_map {
    struct tp_arena *arena;
    struct tp_map_entry *entries;
    size_t count, capacity;
};

/* Ensures capacity for `count` keys in total, which avoids repeated rehashing. */
void tp_map_reserve(struct tp_map *map, size_t count);

/* Returns TP_NONE if `key` is absent. */
uint32_t tp_map_get(const struct tp_map *map, uint64_t key);

/* Returns the address of the value, TP_NONE for a new key. It is valid until the map next grows. */
uint32_t *tp_map_get_or_insert(struct tp_map *map, uint64_t key);

#endif
