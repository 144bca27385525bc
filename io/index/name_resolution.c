/* Resolves a symbol's name to a record. The first of these that the profile contains is used: the
 * name itself, the name with other compiler-generated suffixes, a remapped name, and the name with
 * another `.__uniq.` suffix. */
#include "io/index/name_resolution.h"

#include "io/base/hash.h"
#include "io/index/demangle.h"
#include "io/index/name_tables.h"
#include "io/index/record.h"
#include "io/index/suffix.h"

static bool has_record(struct tp_access_log *log, uint64_t guid)
{
    return tp_access_log_has_entry(log, TP_ENTRY_RECORD, guid);
}

static bool has_overflowed(const struct tp_name_group *group)
{
    return group->count > TP_MAX_GROUP_SIZE;
}

static struct tp_name_group read_group(struct tp_access_log *log, enum tp_entry_kind kind,
                                       uint64_t key)
{
    struct tp_name_group group = {};
    struct tp_span value;
    if (tp_access_log_read_value(log, kind, key, &value) && !tp_name_group_decode(value, &group)) {
        log->is_corrupt = true;
        group.count = 0;
    }
    return group;
}

static void add_member(struct tp_name_group *group, struct tp_function_id function_id)
{
    if (group->count < TP_MAX_GROUP_SIZE)
        group->members[group->count] = function_id;
    group->count++;
}

/* The record of the canonical name itself if it has one, or else those with suffixes. */
static struct tp_name_group find_by_canonical_guid(struct tp_access_log *log, uint64_t guid)
{
    if (!has_record(log, guid))
        return read_group(log, TP_ENTRY_SUFFIXED, guid);
    return (struct tp_name_group){.count = 1, .members = {{guid, guid}}};
}

static struct tp_name_group find_remapped_names(struct tp_access_log *log,
                                                struct tp_span canonical_name)
{
    struct tp_input rules = {.name = "remapping"};
    struct tp_error ignored;
    if (!log->remapping && tp_access_log_read_value(log, TP_ENTRY_REMAPPING, 0, &rules.bytes))
        log->is_corrupt |= tp_remapping_read(log->arena, rules, &log->remapping, &ignored) != TP_OK;
    if (!log->remapping)
        return (struct tp_name_group){};
    return read_group(log, TP_ENTRY_REMAPPED,
                      tp_remapping_compute_key(log->remapping, canonical_name));
}

/* The members of `names` that have records. An overflowed group is returned unchanged. */
static struct tp_name_group filter_by_record(struct tp_access_log *log,
                                             const struct tp_name_group *names)
{
    if (has_overflowed(names))
        return *names;
    struct tp_name_group records = {};
    for (uint32_t i = 0; i < names->count; i++)
        if (has_record(log, names->members[i].guid))
            add_member(&records, names->members[i]);
    return records;
}

/* The records whose names equal `canonical_name` apart from a `.__uniq.N` suffix. */
static struct tp_name_group find_ignoring_uniq(struct tp_access_log *log,
                                               struct tp_span canonical_name,
                                               uint64_t canonical_guid)
{
    struct tp_span stripped_name = tp_name_strip_uniq_suffix(canonical_name);
    if (stripped_name.size == canonical_name.size)
        return read_group(log, TP_ENTRY_UNIQ, canonical_guid);
    uint64_t guid = tp_guid_compute(stripped_name);
    struct tp_name_group group = read_group(log, TP_ENTRY_UNIQ, guid);
    struct tp_name_group without_uniq = find_by_canonical_guid(log, guid);
    for (uint32_t i = 0; i < without_uniq.count; i++)
        add_member(&group, without_uniq.members[0]); /* members matter only if there is one */
    return group;
}

/* Binds to the only member of `group`. Any other group is ambiguous, or absent if it is empty. */
static struct tp_binding bind_to_group(const struct tp_name_group *group, enum tp_binding_kind kind,
                                       struct tp_function_id requested)
{
    if (group->count == 1)
        return (struct tp_binding){kind, group->members[0]};
    return (struct tp_binding){group->count ? TP_BINDING_AMBIGUOUS : TP_BINDING_ABSENT, requested};
}

/* In a profile of MD5 names the index cannot compute canonical GUIDs, so they equal the GUIDs. */
static struct tp_binding bind_to_record(const struct tp_access_log *log, enum tp_binding_kind kind,
                                        uint64_t guid, uint64_t canonical_guid)
{
    return (struct tp_binding){kind,
                               {guid, log->index->profile_flags.md5_names ? guid : canonical_guid}};
}

/* For a function of which the profile has no name with the same canonical form. */
static struct tp_binding resolve_changed_name(struct tp_access_log *log,
                                              struct tp_span canonical_name,
                                              struct tp_function_id requested)
{
    struct tp_name_group names = find_remapped_names(log, canonical_name);
    struct tp_name_group group = filter_by_record(log, &names);
    if (group.count)
        return bind_to_group(&group, TP_BINDING_CANONICAL, requested);
    /* A function that is only a call target gets the profile's id, so that calls to it match. */
    if (names.count == 1 && names.members[0].canonical_guid != requested.canonical_guid)
        return bind_to_group(&names, TP_BINDING_ABSENT, requested);

    /* If the profiled binary had this exact name, another `.__uniq.N` is a different function. */
    group = find_ignoring_uniq(log, canonical_name, requested.canonical_guid);
    if (group.count && tp_access_log_has_entry(log, TP_ENTRY_KNOWN_COLD, requested.canonical_guid))
        group.count = 0;
    return bind_to_group(&group, TP_BINDING_UNIQ, requested);
}

struct tp_binding tp_resolver_resolve_name(struct tp_access_log *log, struct tp_span name)
{
    struct tp_span canonical_name = tp_name_split_suffixes(name).canonical_name;
    struct tp_function_id requested = {.guid = tp_guid_compute(name)};
    requested.canonical_guid =
        canonical_name.size == name.size ? requested.guid : tp_guid_compute(canonical_name);
    if (has_record(log, requested.guid))
        return bind_to_record(log, TP_BINDING_EXACT, requested.guid, requested.canonical_guid);

    struct tp_span prelink_name = tp_name_strip_link_suffixes(name);
    if (prelink_name.size < name.size && prelink_name.size > canonical_name.size) {
        uint64_t guid = tp_guid_compute(prelink_name);
        if (has_record(log, guid))
            return bind_to_record(log, TP_BINDING_CANONICAL, guid, requested.canonical_guid);
    }
    struct tp_name_group group = find_by_canonical_guid(log, requested.canonical_guid);
    return group.count ? bind_to_group(&group, TP_BINDING_CANONICAL, requested)
                       : resolve_changed_name(log, canonical_name, requested);
}

static struct tp_guid_list list_other_members(const struct tp_name_group *group,
                                              uint64_t excluded_guid)
{
    struct tp_guid_list list = {};
    for (uint32_t i = 0; i < group->count && !has_overflowed(group); i++)
        if (group->members[i].guid != excluded_guid)
            list.guids[list.count++] = group->members[i].guid;
    return list;
}

struct tp_guid_list tp_resolver_find_similar(struct tp_access_log *log, struct tp_span name)
{
    struct tp_base_name base_name = tp_name_hash_base_name(name);
    struct tp_name_group group = read_group(log, TP_ENTRY_BASE_NAME, base_name.unqualified_hash);
    if (has_overflowed(&group))
        group = read_group(log, TP_ENTRY_SCOPED_NAME, base_name.scoped_hash);
    return list_other_members(&group, tp_guid_compute(name));
}

struct tp_guid_list tp_resolver_find_callers(struct tp_access_log *log, uint64_t canonical_guid)
{
    struct tp_name_group group = read_group(log, TP_ENTRY_CALLERS, canonical_guid);
    return list_other_members(&group, canonical_guid);
}

struct tp_guid_list tp_resolver_find_by_token_key(struct tp_access_log *log, uint64_t key)
{
    struct tp_name_group group = read_group(log, TP_ENTRY_TOKEN_KEY, key);
    return list_other_members(&group, 0);
}

struct tp_span tp_resolver_get_name(struct tp_access_log *log, uint64_t guid)
{
    struct tp_span value;
    struct tp_record record = {};
    if (!tp_access_log_read_value(log, TP_ENTRY_RECORD, guid, &value))
        return (struct tp_span){};
    bool is_valid = tp_record_decode(nullptr, value, &record);
    log->is_corrupt |= !is_valid;
    return is_valid ? record.name : (struct tp_span){};
}

bool tp_resolver_has_out_of_line_instance(struct tp_access_log *log, struct tp_span name)
{
    struct tp_binding binding = tp_resolver_resolve_name(log, name);
    return binding.kind == TP_BINDING_AMBIGUOUS ||
           (binding.kind != TP_BINDING_ABSENT &&
            !tp_access_log_has_entry(log, TP_ENTRY_INLINED_ONLY, binding.function_id.guid));
}

bool tp_resolver_is_known_cold(struct tp_access_log *log, struct tp_span name)
{
    return log->index && log->index->profile_flags.symbol_list &&
           tp_access_log_has_entry(log, TP_ENTRY_KNOWN_COLD,
                                   tp_guid_compute(tp_name_split_suffixes(name).canonical_name));
}
