/* A table is an array of (key, name) pairs. Sorting it makes each group contiguous, in less memory
 * than a hash table would take. */
#include "io/index/name_tables.h"

#include "io/base/hash.h"
#include "io/index/demangle.h"
#include "io/index/mangling.h"
#include "io/index/suffix.h"

#include <stdlib.h>

constexpr size_t GUID_BYTES = 8;

struct [[gnu::packed]] member {
    uint64_t key;
    uint32_t name;
};

/* Iterates over the groups of a sorted table. The current one is from `first` up to `end`. */
struct group_iterator {
    const struct member *first, *end, *table_end;
};

struct tp_name_table_builder tp_name_table_create(struct tp_arena *arena)
{
    struct tp_name_table_builder table = {tp_buffer_new(tp_arena_new_child(arena))};
    tp_buffer_reserve(table.members, 1); /* so that an empty array is not a null pointer */
    return table;
}

void tp_name_table_add(struct tp_name_table_builder *table, uint64_t key, uint32_t name)
{
    const struct member member = {key, name};
    tp_buffer_write_bytes(table->members, &member, sizeof member);
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return a->key != b->key ? TP_COMPARE(a->key, b->key) : TP_COMPARE(a->name, b->name);
}

/* Sorts the table and removes its duplicates. */
static struct group_iterator sort_table(struct tp_name_table_builder table)
{
    struct member *members = (struct member *)table.members->data;
    size_t count = table.members->size / sizeof *members, distinct_count = 0;
    qsort(members, count, sizeof *members, compare_members);
    for (size_t i = 0; i < count; i++)
        if (!distinct_count || compare_members(&members[distinct_count - 1], &members[i]) != 0)
            members[distinct_count++] = members[i];
    return (struct group_iterator){members, members, members + distinct_count};
}

static bool advance_group(struct group_iterator *group)
{
    group->first = group->end;
    while (group->end < group->table_end && group->end->key == group->first->key)
        group->end++;
    return group->first < group->end;
}

static bool has_overflowed(const struct group_iterator *group)
{
    return group->end - group->first > TP_MAX_GROUP_SIZE;
}

static int compare_by_guid(const void *left, const void *right)
{
    const struct tp_function_id *a = left, *b = right;
    return TP_COMPARE(a->guid, b->guid);
}

/* An overflowed group has an empty value. */
static void write_group(struct tp_table_writer *writer, const struct tp_index_builder *builder,
                        enum tp_entry_kind kind, const struct group_iterator *group)
{
    struct tp_function_id ids[TP_MAX_GROUP_SIZE];
    size_t count = has_overflowed(group) ? 0 : (size_t)(group->end - group->first);
    for (size_t i = 0; i < count; i++)
        ids[i] = tp_function_ids_get(builder->function_ids, group->first[i].name);
    if (count > 1)
        qsort(ids, count, sizeof *ids, compare_by_guid);
    for (size_t i = 0; i < count; i++) {
        tp_buffer_write_fixed(writer->out, ids[i].guid, GUID_BYTES);
        tp_buffer_write_fixed(writer->out, ids[i].canonical_guid, GUID_BYTES);
    }
    tp_table_add(writer, kind, group->first->key);
}

/* Also frees `table`. */
static void write_table(struct tp_table_writer *writer, const struct tp_index_builder *builder,
                        enum tp_entry_kind kind, struct tp_name_table_builder table)
{
    for (struct group_iterator group = sort_table(table); advance_group(&group);)
        write_group(writer, builder, kind, &group);
    tp_arena_free(table.members->arena);
}

bool tp_name_group_decode(struct tp_span value, struct tp_name_group *group)
{
    struct tp_cursor in = tp_cursor_create("group", value);
    for (group->count = 0; tp_cursor_get_remaining(&in) && group->count < TP_MAX_GROUP_SIZE;
         group->count++) {
        group->members[group->count].guid = tp_cursor_read_fixed(&in, GUID_BYTES);
        group->members[group->count].canonical_guid = tp_cursor_read_fixed(&in, GUID_BYTES);
    }
    if (!value.size)
        group->count = TP_MAX_GROUP_SIZE + 1;
    return !in.failed && !tp_cursor_get_remaining(&in);
}

static bool is_source_function(const struct tp_index_builder *builder, uint32_t name)
{
    return builder->has_record[name] && builder->representatives[name] == name;
}

static void write_suffixed_names(struct tp_table_writer *writer,
                                 const struct tp_index_builder *builder)
{
    const struct tp_profile *profile = builder->profile;
    struct tp_name_table_builder suffixed = tp_name_table_create(profile->arena);
    struct tp_name_table_builder uniq = tp_name_table_create(profile->arena);
    for (uint32_t name = 0; name < profile->name_count; name++) {
        if (!is_source_function(builder, name))
            continue;
        struct tp_span text = profile->names[name].text;
        struct tp_span canonical_name = tp_name_split_suffixes(text).canonical_name;
        struct tp_span without_uniq = tp_name_strip_uniq_suffix(canonical_name);
        if (canonical_name.size < text.size)
            tp_name_table_add(
                &suffixed, tp_function_ids_get(builder->function_ids, name).canonical_guid, name);
        if (without_uniq.size < canonical_name.size)
            tp_name_table_add(&uniq, tp_guid_compute(without_uniq), name);
    }
    write_table(writer, builder, TP_ENTRY_SUFFIXED, suffixed);
    write_table(writer, builder, TP_ENTRY_UNIQ, uniq);
}

static void write_base_names(struct tp_table_writer *writer, const struct tp_index_builder *builder)
{
    const struct tp_profile *profile = builder->profile;
    struct tp_name_table_builder unqualified = tp_name_table_create(profile->arena);
    struct tp_name_table_builder scoped = tp_name_table_create(profile->arena);
    uint64_t *scoped_hashes = TP_NEW(unqualified.members->arena, uint64_t, profile->name_count);
    for (uint32_t name = 0; name < profile->name_count; name++) {
        if (!is_source_function(builder, name))
            continue;
        struct tp_base_name base_name = tp_name_hash_base_name(profile->names[name].text);
        scoped_hashes[name] = base_name.scoped_hash;
        tp_name_table_add(&unqualified, base_name.unqualified_hash, name);
    }
    for (struct group_iterator group = sort_table(unqualified); advance_group(&group);) {
        write_group(writer, builder, TP_ENTRY_BASE_NAME, &group);
        for (auto member = group.first; has_overflowed(&group) && member < group.end; member++)
            tp_name_table_add(&scoped, scoped_hashes[member->name], member->name);
    }
    tp_arena_free(unqualified.members->arena);
    write_table(writer, builder, TP_ENTRY_SCOPED_NAME, scoped);
}

static void write_token_keys(struct tp_table_writer *writer, const struct tp_index_builder *builder)
{
    const struct tp_profile *profile = builder->profile;
    struct tp_name_table_builder table = tp_name_table_create(profile->arena);
    for (uint32_t name = 0; name < profile->name_count; name++)
        if (is_source_function(builder, name) && tp_name_is_mangled(profile->names[name].text))
            tp_name_table_add(&table, tp_name_compute_token_key(profile->names[name].text), name);
    write_table(writer, builder, TP_ENTRY_TOKEN_KEY, table);
}

/* A symbol hash belongs to one name, so the name itself tells whether the profile has it. */
static void add_version_tokens(struct tp_name_table_builder *table, struct tp_span name)
{
    struct tp_token_scanner scanner = tp_token_scanner_create(name);
    for (struct tp_token token; (token = tp_token_scanner_read(&scanner)).kind;)
        if (tp_token_is_version(token.kind) && token.kind != TP_TOKEN_SYMBOL_HASH)
            tp_name_table_add(table, tp_token_compute_hash(token), 0);
}

static void write_version_tokens(struct tp_table_writer *writer, const struct tp_profile *profile)
{
    struct tp_name_table_builder table = tp_name_table_create(profile->arena);
    for (uint32_t name = 0; name < profile->name_count; name++)
        add_version_tokens(&table, profile->names[name].text);
    for (size_t offset = 0; offset < profile->symbols.size;) {
        struct tp_span symbol = tp_span_from_string(profile->symbols.data + offset);
        add_version_tokens(&table, symbol);
        offset += symbol.size + 1;
    }
    for (struct group_iterator group = sort_table(table); advance_group(&group);)
        tp_table_add(writer, TP_ENTRY_VERSION, group.first->key);
    tp_arena_free(table.members->arena);
}

static void write_remapped_names(struct tp_table_writer *writer,
                                 const struct tp_index_builder *builder,
                                 struct tp_remapping *remapping)
{
    const struct tp_profile *profile = builder->profile;
    struct tp_name_table_builder remapped = tp_name_table_create(profile->arena);
    for (uint32_t name = 0; name < profile->name_count; name++) {
        if (builder->representatives[name] != name)
            continue;
        struct tp_suffixes suffixes = tp_name_split_suffixes(profile->names[name].text);
        tp_name_table_add(&remapped, tp_remapping_compute_key(remapping, suffixes.canonical_name),
                          name);
    }
    write_table(writer, builder, TP_ENTRY_REMAPPED, remapped);
}

/* A symbol is added as the name TP_NONE, which sorts last. It is first in its group only if no name
 * of the profile has the same canonical GUID. */
static void write_known_cold_names(struct tp_table_writer *writer,
                                   const struct tp_index_builder *builder)
{
    const struct tp_profile *profile = builder->profile;
    struct tp_name_table_builder table = tp_name_table_create(profile->arena);
    for (uint32_t name = 0; name < profile->name_count; name++)
        tp_name_table_add(&table, tp_function_ids_get(builder->function_ids, name).canonical_guid,
                          name);
    for (size_t offset = 0; offset < profile->symbols.size;) {
        struct tp_span symbol = tp_span_from_string(profile->symbols.data + offset);
        tp_name_table_add(&table, tp_guid_compute(tp_name_split_suffixes(symbol).canonical_name),
                          TP_NONE);
        offset += symbol.size + 1;
    }
    for (struct group_iterator group = sort_table(table); advance_group(&group);)
        if (group.first->name == TP_NONE)
            tp_table_add(writer, TP_ENTRY_KNOWN_COLD, group.first->key);
    tp_arena_free(table.members->arena);
}

void tp_name_tables_write(struct tp_table_writer *writer, const struct tp_index_builder *builder,
                          struct tp_name_table_builder callers, struct tp_remapping *remapping)
{
    const struct tp_profile_flags *flags = &builder->profile->flags;
    write_table(writer, builder, TP_ENTRY_CALLERS, callers);
    if (!flags->md5_names) {
        write_suffixed_names(writer, builder);
        write_base_names(writer, builder);
        write_token_keys(writer, builder);
        write_version_tokens(writer, builder->profile);
    }
    if (remapping)
        write_remapped_names(writer, builder, remapping);
    if (flags->symbol_list)
        write_known_cold_names(writer, builder);
}
