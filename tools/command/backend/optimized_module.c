/* The cache entry is the first run's result, with the bitcode in place of the object. */
#include "tools/command/backend/optimized_module.h"

#include "io/base/file.h"
#include "tools/command/backend/diagnostics.h"

static constexpr char CACHE_KIND[] = "optimized";

static struct tp_digest compute_key(struct tp_digest result_key)
{
    struct tp_cache_key key = tp_cache_key_create(CACHE_KIND);
    tp_cache_key_add_span(&key, "result", tp_digest_get_span(&result_key));
    return tp_cache_key_get_digest(&key);
}

static const char *get_temporary_path(struct tp_arena *arena, const struct tp_backend_job *job,
                                      const char *extension)
{
    return tp_arena_printf(arena, "%s.%s", job->result_path, extension);
}

void tp_optimized_module_put(const struct tp_manifest *manifest, struct tp_digest result_key,
                             const struct tp_backend_job *job, struct tp_backend_result result)
{
    /* The optimiser's diagnostics could not be told from those that the code generator repeats. */
    if (tp_diagnostics_has_kind(result.messages, TP_BACKEND_WARNING) ||
        tp_diagnostics_has_kind(result.messages, TP_BACKEND_REMARK))
        return;
    result.object = result.optimized_module;
    result.optimized_module = (struct tp_span){};
    tp_cache_put(manifest->cache, CACHE_KIND, compute_key(result_key),
                 tp_backend_result_encode(manifest->arena, job, &result));
}

enum tp_status tp_optimized_module_get(const struct tp_manifest *manifest,
                                       struct tp_keyed_job *keyed, struct tp_error *err)
{
    struct tp_arena *arena = manifest->arena;
    struct tp_settings settings = *manifest->settings;
    settings.layout = nullptr;
    const struct tp_manifest_entry *entry = tp_manifest_find_result(
        &(struct tp_manifest){arena, manifest->cache, &settings, manifest->key});
    struct tp_span bytes;
    struct tp_backend_result first;
    struct tp_error ignored;
    keyed->has_optimized_module =
        entry &&
        tp_cache_get(manifest->cache, arena, CACHE_KIND, compute_key(entry->result_key), &bytes) ==
            TP_CACHE_HIT &&
        tp_backend_result_decode(arena, CACHE_KIND, bytes, &first, &ignored) == TP_OK;
    if (!keyed->has_optimized_module)
        return TP_OK;
    enum tp_status status =
        tp_file_write(get_temporary_path(arena, &keyed->job, "bc"), first.object, err);
    first.object = (struct tp_span){};
    if (!status)
        status = tp_file_write(get_temporary_path(arena, &keyed->job, "shard"),
                               (struct tp_span){"", 0}, err);
    return status ? status
                  : tp_file_write(get_temporary_path(arena, &keyed->job, "first"),
                                  tp_backend_result_encode(arena, &keyed->job, &first), err);
}

struct tp_backend_job tp_optimized_module_make_job(struct tp_arena *arena,
                                                   const struct tp_backend_job *job)
{
    struct tp_backend_job codegen_job = {.shard = get_temporary_path(arena, job, "shard"),
                                         .result_path = job->result_path,
                                         .module_ids = {.arena = arena},
                                         .module_paths = {.arena = arena}};
    tp_args_add(&codegen_job.module_ids, job->module_ids.items[0]);
    tp_args_add(&codegen_job.module_paths, get_temporary_path(arena, job, "bc"));
    return codegen_job;
}

/* Gives the payload's queries the results that they have with the layout. */
static enum tp_status update_payload(const struct tp_manifest *manifest, struct tp_span *encoded,
                                     struct tp_error *err)
{
    struct tp_cursor in = tp_cursor_create(CACHE_KIND, *encoded);
    struct tp_stage_payload payload;
    if (!tp_stage_payload_decode(&in, &payload))
        return tp_fail(err, TP_CORRUPT,
                       "a cached module's payload is corrupt; run 'thinprof cache clean --all'");
    enum tp_status status = tp_stage_inputs_repeat_queries(manifest->arena, manifest->settings,
                                                           &payload.dependencies, err);
    *encoded = tp_stage_payload_encode(manifest->arena, &payload);
    return status;
}

enum tp_status tp_optimized_module_complete_result(const struct tp_manifest *manifest,
                                                   const struct tp_backend_job *job,
                                                   struct tp_error *err)
{
    struct tp_arena *arena = manifest->arena;
    struct tp_span bytes;
    struct tp_backend_result result, generated;
    enum tp_status status = tp_backend_result_read(arena, get_temporary_path(arena, job, "first"),
                                                   &bytes, &result, err);
    if (!status)
        status = tp_backend_result_read(arena, job->result_path, &bytes, &generated, err);
    if (!status)
        status = update_payload(manifest, &result.payload, err);
    if (status)
        return status;
    struct tp_buffer *messages = tp_buffer_new(arena);
    tp_buffer_write_bytes(messages, result.messages.data, result.messages.size);
    tp_buffer_write_bytes(messages, generated.messages.data, generated.messages.size);
    result.messages = tp_buffer_get_span(messages);
    result.object = generated.object;
    return tp_backend_result_write(arena, job, &result, err);
}
