/* Removes the distinctions that the stages cannot see: the discriminator bits that the code
 * generator adds, and the suffixes that spread one source function's samples over several names. */
#include "io/base/hash.h"
#include "io/base/map.h"
#include "io/index/builder.h"
#include "io/index/lookup.h"
#include "io/index/suffix.h"
#include "io/profile/profile_summary.h"
#include "io/profile/sample_merger.h"

/* The bits of a flow-sensitive discriminator that are assigned before code generation. */
constexpr uint32_t FS_BASE_DISCRIMINATOR_MASK = 0xff;

/* The names of one source function. Top-level instances with different `.llvm.N` suffixes are
 * different local functions. If a canonical name has such instances, its group `is_split`, and each
 * suffix gets a group of its own. */
struct symbol_group {
    uint64_t promotion_hash; /* of the latest top-level instance's `.llvm.N` */
    uint32_t representative;
    bool has_top_level, is_split;
};

struct symbol_groups {
    const struct tp_index_builder *builder;
    struct tp_map indices; /* by canonical GUID, combined with the promotion hash if it is split */
    struct symbol_group *items;
    uint32_t count;
};

/* Sums duplicate instances, and those that differ only in flow-sensitive discriminator bits.
 * Returns the mask that it applied to locations. */
static uint64_t normalize_samples(struct tp_profile *profile, struct tp_packed_samples *samples)
{
    profile->flags.fs_discriminators |= tp_packed_samples_has_fs_discriminators(samples);
    uint64_t mask = profile->flags.fs_discriminators
                        ? tp_key(UINT32_MAX, FS_BASE_DISCRIMINATOR_MASK)
                        : UINT64_MAX;
    tp_packed_samples_normalize(profile->arena, samples, mask);
    for (uint32_t i = 0; i < profile->frame_count; i++)
        profile->frames[i].location &= mask;
    return mask;
}

static struct tp_function_ids compute_function_ids(const struct tp_profile *profile)
{
    uint64_t *differences = TP_NEW(profile->arena, uint64_t, profile->name_count);
    for (uint32_t i = 0; i < profile->name_count; i++) {
        const struct tp_name *name = &profile->names[i];
        struct tp_span canonical_name = tp_name_split_suffixes(name->text).canonical_name;
        if (canonical_name.size < name->text.size)
            differences[i] = name->guid ^ tp_guid_compute(canonical_name);
    }
    return (struct tp_function_ids){profile->names, differences};
}

static struct symbol_group *get_or_add_group(struct symbol_groups *groups, uint64_t key)
{
    uint32_t *index = tp_map_get_or_insert(&groups->indices, key);
    if (*index == TP_NONE) {
        *index = groups->count;
        *TP_PUSH(groups->indices.arena, groups->items, groups->count) =
            (struct symbol_group){.representative = TP_NONE};
    }
    return &groups->items[*index];
}

static uint64_t hash_promotion_suffix(const struct symbol_groups *groups, uint32_t name)
{
    struct tp_span text = groups->builder->profile->names[name].text;
    return tp_hash_bytes(0, tp_name_split_suffixes(text).promotion_suffix);
}

/* Returns NULL if the canonical name never occurs with a suffix. */
static struct symbol_group *find_unsplit_group(const struct symbol_groups *groups, uint32_t name)
{
    uint32_t index = tp_map_get(
        &groups->indices, tp_function_ids_get(groups->builder->function_ids, name).canonical_guid);
    return index == TP_NONE ? nullptr : &groups->items[index];
}

static struct symbol_group *find_group(struct symbol_groups *groups, uint32_t name)
{
    struct symbol_group *group = find_unsplit_group(groups, name);
    if (!group || !group->is_split)
        return group;
    return get_or_add_group(
        groups, tp_hash_add(tp_function_ids_get(groups->builder->function_ids, name).canonical_guid,
                            hash_promotion_suffix(groups, name)));
}

static void split_groups(struct symbol_groups *groups)
{
    struct tp_packed_instance root = tp_packed_samples_get_root(&groups->builder->samples);
    for (uint32_t i = 0; i < root.child_count && groups->count; i++) {
        uint32_t name = tp_packed_instance_get_child(&root, i).header.name;
        struct symbol_group *group = find_unsplit_group(groups, name);
        if (!group)
            continue;
        uint64_t promotion_hash = hash_promotion_suffix(groups, name);
        group->is_split |= group->has_top_level && group->promotion_hash != promotion_hash;
        group->promotion_hash = promotion_hash;
        group->has_top_level = true;
    }
}

/* Prefers the shorter name, which is the canonical name if the profile contains that. */
static bool is_better_representative(const struct tp_name *a, const struct tp_name *b)
{
    return a->text.size != b->text.size ? a->text.size < b->text.size : a->guid < b->guid;
}

/* Fills in `representatives`. Returns whether any name is represented by another. */
static bool choose_representatives(struct tp_index_builder *builder)
{
    const struct tp_profile *profile = builder->profile;
    struct symbol_groups groups = {.builder = builder,
                                   .indices.arena = tp_arena_new_child(profile->arena)};
    for (uint32_t name = 0; name < profile->name_count; name++)
        if (builder->function_ids.canonical_differences[name])
            get_or_add_group(&groups,
                             tp_function_ids_get(builder->function_ids, name).canonical_guid);
    split_groups(&groups);
    for (uint32_t name = 0; name < profile->name_count; name++) {
        struct symbol_group *group = find_group(&groups, name);
        if (group && (group->representative == TP_NONE ||
                      is_better_representative(&profile->names[name],
                                               &profile->names[group->representative])))
            group->representative = name;
    }
    bool has_aliases = false;
    for (uint32_t name = 0; name < profile->name_count; name++) {
        const struct symbol_group *group = find_group(&groups, name);
        builder->representatives[name] = group ? group->representative : name;
        has_aliases |= builder->representatives[name] != name;
    }
    tp_arena_free(groups.indices.arena);
    return has_aliases;
}

/* Adds a top-level instance to its representative's. A clone or fragment is also kept under its own
 * name, for a symbol of exactly that name. */
static void add_to_representative(const struct tp_index_builder *builder, struct tp_merger *merger,
                                  struct tp_instance_ref function)
{
    uint32_t representative = builder->representatives[function.name];
    if (representative != function.name) {
        struct tp_span text = builder->profile->names[function.name].text;
        struct tp_suffixes suffixes = tp_name_split_suffixes(text);
        if (tp_name_strip_link_suffixes(text).size > suffixes.canonical_name.size)
            tp_merger_add_instance(merger, function);
        function = tp_instance_ref_create(function.location, representative, function.offset);
        function.ignores_head = suffixes.is_fragment;
    }
    tp_merger_add_instance(merger, function);
}

static void merge_into_representatives(struct tp_index_builder *builder)
{
    struct tp_merger merger = tp_merger_create(builder->profile->arena, &builder->samples);
    merger.names = builder->representatives;
    struct tp_packed_instance root = tp_packed_samples_get_root(&builder->samples);
    for (uint32_t i = 0; i < root.child_count; i++) {
        struct tp_packed_instance function = tp_packed_instance_get_child(&root, i);
        add_to_representative(builder, &merger, tp_packed_instance_get_ref(&function));
    }
    struct tp_packed_samples merged = tp_merger_finish(&merger);
    tp_packed_samples_free(&builder->samples);
    builder->samples = merged;
}

struct tp_index_builder tp_index_builder_create(struct tp_profile *profile,
                                                struct tp_packed_samples samples)
{
    tp_profile_finish_interning(profile);
    uint64_t location_mask = normalize_samples(profile, &samples);
    struct tp_index_builder builder = {.profile = profile,
                                       .samples = samples,
                                       .location_mask = location_mask,
                                       .thresholds =
                                           tp_profile_get_packed_thresholds(profile, &samples)};
    if (profile->flags.contexts)
        tp_profile_nest_contexts(profile, &builder.samples);
    builder.function_ids = compute_function_ids(profile);
    builder.representatives = TP_NEW(profile->arena, uint32_t, profile->name_count);
    if (choose_representatives(&builder))
        merge_into_representatives(&builder);
    return builder;
}
