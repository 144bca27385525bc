#include "tools/command/launcher/manifest.h"

#define CACHE_KIND "slices" /* as `thinprof cache stats` shows it */

struct tp_span tp_manifest_encode(struct tp_arena *arena, const struct tp_manifest_entries *entries)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    tp_buffer_write_uleb(out, entries->count);
    for (size_t i = 0; i < entries->count; i++) {
        tp_buffer_write_bytes(out, entries->items[i].result_key.bytes,
                              sizeof entries->items[i].result_key.bytes);
        tp_profile_dependencies_encode(out, &entries->items[i].dependencies);
    }
    return tp_buffer_get_span(out);
}

struct tp_manifest_entries tp_manifest_decode(struct tp_span bytes)
{
    struct tp_cursor in = tp_cursor_create(CACHE_KIND, bytes);
    struct tp_manifest_entries entries = {
        .count = tp_cursor_read_bounded(&in, TP_MANIFEST_MAX_ENTRIES + 1)};
    for (size_t i = 0; i < entries.count; i++) {
        struct tp_span result_key =
            tp_cursor_read_bytes(&in, sizeof entries.items[i].result_key.bytes);
        if (result_key.size)
            memcpy(entries.items[i].result_key.bytes, result_key.data, result_key.size);
        entries.items[i].dependencies = tp_profile_dependencies_decode(&in);
    }
    return in.failed || tp_cursor_get_remaining(&in) ? (struct tp_manifest_entries){} : entries;
}

bool tp_manifest_are_dependencies_current(const struct tp_manifest *manifest,
                                          const struct tp_profile_dependencies *dependencies)
{
    struct tp_profile_dependencies current = *dependencies;
    struct tp_error ignored; /* the stage gets the same error, and reports it */
    return !tp_stage_inputs_repeat_queries(manifest->arena, manifest->settings, &current,
                                           &ignored) &&
           current.results_digest == dependencies->results_digest;
}

static const struct tp_manifest_entry *find_current_entry(const struct tp_manifest *manifest,
                                                          struct tp_span bytes)
{
    struct tp_manifest_entries stored = tp_manifest_decode(bytes);
    for (size_t i = 0; i < stored.count; i++)
        if (tp_manifest_are_dependencies_current(manifest, &stored.items[i].dependencies))
            return TP_COPY(manifest->arena, struct tp_manifest_entry, &stored.items[i], 1);
    return nullptr;
}

const struct tp_manifest_entry *tp_manifest_find_result(const struct tp_manifest *manifest)
{
    struct tp_span local_bytes, shared_bytes;
    if (tp_cache_get(manifest->cache, manifest->arena, CACHE_KIND, manifest->key, &local_bytes) !=
        TP_CACHE_HIT)
        return nullptr;
    const struct tp_manifest_entry *entry = find_current_entry(manifest, local_bytes);
    /* Another machine may have built with this profile since the local copy was made. */
    if (!entry &&
        tp_cache_get_latest(manifest->cache, manifest->arena, CACHE_KIND, manifest->key,
                            &shared_bytes) == TP_CACHE_HIT &&
        !tp_span_equals(local_bytes, shared_bytes))
        entry = find_current_entry(manifest, shared_bytes);
    return entry;
}

void tp_manifest_add_result(const struct tp_manifest *manifest,
                            const struct tp_manifest_entry *entry)
{
    struct tp_manifest_entries entries = {1, {*entry}}, stored = {};
    struct tp_span bytes;
    if (tp_cache_get(manifest->cache, manifest->arena, CACHE_KIND, manifest->key, &bytes) ==
        TP_CACHE_HIT)
        stored = tp_manifest_decode(bytes);
    for (size_t i = 0; i < stored.count && entries.count < TP_MANIFEST_MAX_ENTRIES; i++)
        if (stored.items[i].dependencies.results_digest != entry->dependencies.results_digest)
            entries.items[entries.count++] = stored.items[i];
    tp_cache_put(manifest->cache, CACHE_KIND, manifest->key,
                 tp_manifest_encode(manifest->arena, &entries));
}
