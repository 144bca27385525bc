/* Open addressing with linear probing, at most three quarters full. A slot is 0 if it is empty, and
 * otherwise holds an item's index plus 1 below the highest bits of its hash. */
#include "io/profile/intern_table.h"

constexpr size_t INITIAL_CAPACITY = 64;
constexpr unsigned INDEX_BITS = 28; /* more than the union of two of the largest profiles needs */
constexpr uint32_t INDEX_MASK = (1U << INDEX_BITS) - 1;

static uint32_t get_hash_bits(uint64_t hash)
{
    return (uint32_t)(hash >> 32) & ~INDEX_MASK;
}

/* The items are hashed again, so the old slots can be released first. */
static void grow_table(struct tp_intern_table *table, const struct tp_intern_item_type *type,
                       const void *key, uint32_t end_index)
{
    size_t capacity = table->capacity ? 2 * table->capacity : INITIAL_CAPACITY;
    tp_arena_free(table->slot_arena);
    table->slot_arena = nullptr;
    table->slot_arena = tp_arena_new_child(table->arena);
    table->slots = TP_NEW(table->slot_arena, uint32_t, capacity);
    table->capacity = capacity;
    for (uint32_t index = table->first_index; index < end_index; index++) {
        uint64_t hash = type->hash_item(key, index), position = hash;
        while (table->slots[position & (capacity - 1)])
            position++;
        table->slots[position & (capacity - 1)] = get_hash_bits(hash) | (index + 1);
    }
}

uint32_t tp_intern_table_get_or_insert(struct tp_intern_table *table,
                                       const struct tp_intern_item_type *type, uint64_t hash,
                                       const void *key, uint32_t new_index)
{
    if (!table->count)
        table->first_index = new_index;
    if (table->count >= table->capacity / 4 * 3)
        grow_table(table, type, key, new_index);
    for (uint64_t position = hash;; position++) {
        uint32_t *slot = &table->slots[position & (table->capacity - 1)];
        if (!*slot) {
            *slot = get_hash_bits(hash) | (new_index + 1);
            table->count++;
            return new_index;
        }
        uint32_t index = (*slot & INDEX_MASK) - 1;
        if ((*slot & ~INDEX_MASK) == get_hash_bits(hash) && type->is_equal(key, index))
            return index;
    }
}

void tp_intern_table_clear(struct tp_intern_table *table)
{
    tp_arena_free(table->slot_arena);
    *table = (struct tp_intern_table){.arena = table->arena};
}
