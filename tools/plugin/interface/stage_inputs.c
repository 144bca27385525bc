#include "tools/plugin/interface/stage_inputs.h"

#include "io/base/file.h"
#include "io/base/hash.h"
#include "summary/match/baseline.h"

enum tp_status tp_stage_inputs_ensure_index(struct tp_arena *arena,
                                            const struct tp_settings *settings,
                                            struct tp_index_file *file, struct tp_error *err)
{
    enum tp_status status =
        tp_index_ensure(arena, settings->profile, settings->remapping, settings->cache, file, err);
    if (status || !settings->profile_digest || strcmp(settings->profile_digest, file->digest) == 0)
        return status;
    return tp_settings_fail_outdated(
        settings->remapping
            ? tp_arena_printf(arena, "%s or %s", settings->profile, settings->remapping)
            : settings->profile,
        err);
}

static enum tp_status open_index(struct tp_arena *arena, const struct tp_settings *settings,
                                 const struct tp_index **index, struct tp_error *err)
{
    if (settings->index)
        return tp_index_open(arena, settings->index, index, err);
    if (!settings->profile)
        return TP_OK;
    if (!settings->cache)
        return tp_index_load(arena, settings->profile, settings->remapping, index, err);
    struct tp_index_file file;
    enum tp_status status = tp_stage_inputs_ensure_index(arena, settings, &file, err);
    if (!status)
        *index = file.index;
    return status;
}

static enum tp_status open_layout_index(struct tp_arena *arena, const char *path,
                                        struct tp_span *index, struct tp_error *err)
{
    enum tp_status status = path ? tp_file_map(arena, path, index, err) : TP_OK;
    if (status != TP_NOT_FOUND)
        return status;
    return tp_fail(
        err, status,
        "%s: layout file not found in the cache; run 'thinprof flags' again to regenerate it",
        path);
}

enum tp_status tp_stage_inputs_open(struct tp_arena *arena, const struct tp_settings *settings,
                                    const struct tp_index *index, struct tp_stage_input_set *inputs,
                                    struct tp_error *err)
{
    *inputs = (struct tp_stage_input_set){.index = index, .layout_queries = tp_buffer_new(arena)};
    enum tp_status status = index ? TP_OK : open_index(arena, settings, &inputs->index, err);
    if (!status)
        status = open_layout_index(arena, settings->layout, &inputs->layout_index, err);
    if (status)
        return status;
    inputs->lookup = tp_lookup_new(arena, inputs->index);
    if (settings->baseline)
        status = tp_baseline_open(arena, settings->baseline, &inputs->baseline, err);
    if (status == TP_NOT_FOUND)
        return tp_fail(
            err, status,
            "%s: baseline file not found in the cache; run 'thinprof flags' again to regenerate it",
            settings->baseline);
    return status;
}

struct tp_layout_slice tp_stage_inputs_get_layout_slice(const struct tp_stage_input_set *inputs)
{
    return tp_layout_index_get_slice(inputs->layout_queries->arena, inputs->layout_index,
                                     tp_buffer_get_span(inputs->layout_queries));
}

static enum tp_status compute_results_digest(const struct tp_stage_input_set *inputs,
                                             uint64_t *digest, struct tp_error *err)
{
    *digest = tp_lookup_get_digest(inputs->lookup);
    /* An empty slice adds nothing, so a module without hot code keeps its key from the first link.
     */
    struct tp_layout_slice slice = tp_stage_inputs_get_layout_slice(inputs);
    for (size_t i = 0; i < slice.count; i++)
        *digest = tp_hash_add_span(*digest, slice.results[i]);
    enum tp_status status = tp_lookup_get_status(inputs->lookup, err);
    if (status || !inputs->baseline)
        return status;
    *digest = tp_hash_add(*digest, tp_baseline_get_digest(inputs->baseline));
    return tp_baseline_get_status(inputs->baseline, err);
}

enum tp_status tp_stage_inputs_get_dependencies(const struct tp_stage_input_set *inputs,
                                                struct tp_profile_dependencies *dependencies,
                                                struct tp_error *err)
{
    *dependencies = (struct tp_profile_dependencies){
        .profile_queries = tp_lookup_encode_queries(inputs->lookup),
        .layout_queries = tp_buffer_get_span(inputs->layout_queries)};
    if (inputs->baseline)
        dependencies->baseline_queries = tp_baseline_encode_queries(inputs->baseline);
    return compute_results_digest(inputs, &dependencies->results_digest, err);
}

enum tp_status tp_stage_inputs_add_dependencies(const struct tp_stage_input_set *inputs,
                                                const struct tp_profile_dependencies *dependencies,
                                                struct tp_error *err)
{
    tp_buffer_write_bytes(inputs->layout_queries, dependencies->layout_queries.data,
                          dependencies->layout_queries.size);
    if (tp_lookup_replay_queries(inputs->lookup, dependencies->profile_queries) &&
        (!inputs->baseline ||
         tp_baseline_replay_queries(inputs->baseline, dependencies->baseline_queries)))
        return TP_OK;
    return tp_fail(
        err, TP_CORRUPT,
        "the profile queries of a cache entry are corrupt; run 'thinprof cache clean --all'");
}

enum tp_status tp_stage_inputs_repeat_queries(struct tp_arena *arena,
                                              const struct tp_settings *settings,
                                              struct tp_profile_dependencies *dependencies,
                                              struct tp_error *err)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_stage_input_set inputs;
    enum tp_status status = tp_stage_inputs_open(scratch, settings, nullptr, &inputs, err);
    if (!status)
        status = tp_stage_inputs_add_dependencies(&inputs, dependencies, err);
    if (!status)
        status = compute_results_digest(&inputs, &dependencies->results_digest, err);
    tp_arena_free(scratch);
    return status;
}
