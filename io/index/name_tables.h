/* The entries that lead to a record from something other than its exact name. The value of each is
 * a name group: the profile's names that share the entry's key.
 *
 *     TP_ENTRY_SUFFIXED      the canonical GUID, for names with a compiler-generated suffix
 *     TP_ENTRY_UNIQ          the GUID of the canonical name without `.__uniq.N`, if it has one
 *     TP_ENTRY_REMAPPED      tp_remapping_compute_key() of the canonical name; also call targets
 *     TP_ENTRY_BASE_NAME     tp_base_name's `unqualified_hash`
 *     TP_ENTRY_SCOPED_NAME   tp_base_name's `scoped_hash`, where the former group has overflowed
 *     TP_ENTRY_TOKEN_KEY     tp_name_compute_token_key(), for mangled names
 *     TP_ENTRY_CALLERS       the canonical GUID of a function that they call or inline */
#ifndef TP_IO_INDEX_NAME_TABLES_H
#define TP_IO_INDEX_NAME_TABLES_H

#include "io/index/builder.h"
#include "io/index/remap.h"
#include "io/index/samples.h"
#include "io/index/table.h"

struct tp_name_group {
    uint32_t count; /* exceeds TP_MAX_GROUP_SIZE if the group has overflowed */
    struct tp_function_id members[TP_MAX_GROUP_SIZE]; /* by GUID; none if it has overflowed */
};

/* The groups of one kind. */
struct tp_name_table_builder {
    struct tp_buffer *members;
};

/* The table lives as long as `arena`, or until it is written. */
struct tp_name_table_builder tp_name_table_create(struct tp_arena *arena);

/* Adds a name to the group `key`. Adding it again has no effect on the result. */
void tp_name_table_add(struct tp_name_table_builder *table, uint64_t key, uint32_t name);

/* Writes `callers`, the other groups, the version tokens and the known cold names. `remapping` may
 * be NULL. */
void tp_name_tables_write(struct tp_table_writer *writer, const struct tp_index_builder *builder,
                          struct tp_name_table_builder callers, struct tp_remapping *remapping);

/* Returns false if `value` is corrupt. */
bool tp_name_group_decode(struct tp_span value, struct tp_name_group *group);

#endif
