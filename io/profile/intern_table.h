/* Finds an item's index in an array that the caller owns, by the item's value.
 *
 * A profile can have as many names as lines, so this takes 5 to 11 bytes per item, a twelfth of
 * what a tp_map takes, and releases its old slots when it grows. Initialize it as `{.arena =
 * arena}`. */
#ifndef TP_IO_PROFILE_INTERN_TABLE_H
#define TP_IO_PROFILE_INTERN_TABLE_H

#include "io/base/arena.h"

#include <stdint.h>

struct tp_intern_table {
    struct tp_arena *arena, *slot_arena;
    uint32_t *slots, first_index;
    size_t count, capacity;
};

/* `key` gives both functions the array, and the value that is searched for. */
struct tp_intern_item_type {
    uint64_t (*hash_item)(const void *key, uint32_t index);
    bool (*is_equal)(const void *key, uint32_t index);
};

/* Returns the index of the item that equals `key`, whose hash is `hash`. If there is none, adds
 * `new_index` and returns it. The indices must be added consecutively. */
uint32_t tp_intern_table_get_or_insert(struct tp_intern_table *table,
                                       const struct tp_intern_item_type *type, uint64_t hash,
                                       const void *key, uint32_t new_index);

/* Removes all items, and releases their memory. */
void tp_intern_table_clear(struct tp_intern_table *table);

#endif
