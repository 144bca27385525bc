#include "io/profile/symbol_list_refresh.h"

#include "io/base/hash.h"
#include "io/base/map.h"

/* How a profile has a GUID. */
enum {
    NAMED,
    LISTED
};

/* Returns the GUIDs of the profile's names. */
static struct tp_map collect_names(struct tp_arena *arena, const struct tp_profile *profile)
{
    struct tp_map guids = {.arena = arena};
    for (uint32_t i = 0; i < profile->name_count; i++)
        *tp_map_get_or_insert(&guids, profile->names[i].guid) = NAMED;
    return guids;
}

/* Removes the first symbol from `*list`, and returns it. */
static struct tp_span pop_symbol(struct tp_span *list)
{
    struct tp_span symbol = tp_span_from_string(list->data);
    *list = (struct tp_span){list->data + symbol.size + 1, list->size - symbol.size - 1};
    return symbol;
}

struct tp_refreshed_symbols tp_symbol_list_refresh(const struct tp_profile *old_version,
                                                   const struct tp_profile *new_version)
{
    if (!old_version->symbols.size || !new_version->symbols.size)
        return (struct tp_refreshed_symbols){new_version->symbols, true};
    struct tp_arena *scratch = tp_arena_new_child(new_version->arena);
    struct tp_map old_guids = collect_names(scratch, old_version),
                  new_guids = collect_names(scratch, new_version);
    struct tp_buffer *out = tp_buffer_new(new_version->arena);
    tp_buffer_write_bytes(out, new_version->symbols.data, new_version->symbols.size);
    for (struct tp_span list = new_version->symbols; list.size;)
        *tp_map_get_or_insert(&new_guids, tp_guid_compute(pop_symbol(&list))) = LISTED;
    for (struct tp_span list = old_version->symbols; list.size;) {
        struct tp_span symbol = pop_symbol(&list);
        uint64_t guid = tp_guid_compute(symbol);
        *tp_map_get_or_insert(&old_guids, guid) = LISTED;
        if (tp_map_get(&new_guids, guid) == NAMED)
            tp_buffer_write_bytes(out, symbol.data, symbol.size + 1);
    }
    bool has_new_symbol = false;
    for (struct tp_span list = new_version->symbols; list.size && !has_new_symbol;)
        has_new_symbol = tp_map_get(&old_guids, tp_guid_compute(pop_symbol(&list))) == TP_NONE;
    tp_arena_free(scratch);
    return (struct tp_refreshed_symbols){tp_buffer_get_span(out), has_new_symbol};
}
