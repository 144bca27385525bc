#include "tools/command/backend/object_cache.h"

#include "io/base/file.h"
#include "io/base/parallel.h"
#include "tools/command/backend/backend_miss.h"
#include "tools/command/backend/diagnostics.h"
#include "tools/command/backend/interrupt.h"
#include "tools/command/backend/optimized_module.h"

static constexpr char CACHE_KIND[] = "backend";
static constexpr size_t MAX_THREADS = 16;
static constexpr size_t JOBS_PER_THREAD = 16;

/* One thread's access to the cache for one job. */
struct job_access {
    const struct tp_backend_miss_context *miss_context;
    struct tp_keyed_job *keyed;
    struct tp_manifest manifest, module_manifest;
};

struct cache_loop {
    struct tp_object_cache *cache;
    enum tp_status (*process_job)(const struct job_access *access, struct tp_error *err);
    const struct tp_backend_miss_context *miss_context; /* only while results are stored */
};

/* `messages` are those of a run of the job, at least up to importing. */
static struct tp_digest compute_result_key(const struct tp_keyed_job *keyed,
                                           struct tp_span messages, uint64_t results_digest)
{
    const char *import_digest = tp_diagnostics_find_text(messages, TP_BACKEND_IMPORT_DIGEST);
    struct tp_cache_key key = tp_cache_key_create("object");
    tp_cache_key_add_span(&key, "job",
                          tp_digest_get_span(import_digest ? &keyed->module_key : &keyed->key));
    tp_cache_key_add_string(&key, "imports", import_digest ? import_digest : "");
    tp_cache_key_add_u64(&key, "query results", results_digest);
    return tp_cache_key_get_digest(&key);
}

/* Keys have no paths, so the stored messages may name modules by the paths of another link. */
static bool is_result_usable(struct tp_arena *arena, const struct tp_backend_job *job,
                             const struct tp_backend_result *result)
{
    return !result->mentioned_ids.size ||
           tp_span_equals(result->mentioned_ids, tp_backend_job_format_ids(arena, job));
}

/* Each job calls this once, so the statistics count it once. A hit sets `*result`. */
static enum tp_status fetch_result(const struct job_access *access, struct tp_digest key,
                                   struct tp_backend_result *result, struct tp_error *err)
{
    struct tp_arena *arena = access->manifest.arena;
    struct tp_keyed_job *keyed = access->keyed;
    struct tp_span bytes;
    struct tp_error ignored;
    keyed->is_cache_hit =
        tp_cache_get(access->manifest.cache, arena, CACHE_KIND, key, &bytes) == TP_CACHE_HIT &&
        tp_backend_result_decode(arena, CACHE_KIND, bytes, result, &ignored) == TP_OK &&
        is_result_usable(arena, &keyed->job, result);
    return keyed->is_cache_hit ? tp_file_write(keyed->job.result_path, bytes, err) : TP_OK;
}

static enum tp_status get_result(const struct job_access *access, struct tp_error *err)
{
    struct tp_keyed_job *keyed = access->keyed;
    struct tp_backend_result result;
    const struct tp_manifest_entry *entry = tp_manifest_find_result(&access->manifest);
    if (entry)
        return fetch_result(access, entry->result_key, &result, err);
    if (keyed->job.module_ids.count > 1)
        entry = tp_manifest_find_result(&access->module_manifest);
    if (!entry) /* this key is never stored */
        return fetch_result(access, tp_digest_compute(tp_digest_get_span(&keyed->key)), &result,
                            err);
    keyed->needs_import_digest = true;
    keyed->results_digest = entry->dependencies.results_digest;
    return TP_OK;
}

/* Returns false if `result` has no payload: postlink does not run at -O0. */
static bool make_entry(const struct tp_keyed_job *keyed, const struct tp_backend_result *result,
                       struct tp_manifest_entry *entry)
{
    struct tp_cursor in = tp_cursor_create(keyed->job.result_path, result->payload);
    struct tp_stage_payload payload;
    if (!tp_stage_payload_decode(&in, &payload))
        return false;
    *entry = (struct tp_manifest_entry){
        compute_result_key(keyed, result->messages, payload.dependencies.results_digest),
        payload.dependencies};
    return true;
}

static enum tp_status get_result_by_imports(const struct job_access *access, struct tp_error *err)
{
    struct tp_keyed_job *keyed = access->keyed;
    if (!keyed->needs_import_digest)
        return TP_OK;
    struct tp_span bytes;
    struct tp_backend_result result;
    enum tp_status status = tp_backend_result_read(access->manifest.arena, keyed->job.result_path,
                                                   &bytes, &result, err);
    if (!status)
        status =
            fetch_result(access, compute_result_key(keyed, result.messages, keyed->results_digest),
                         &result, err);
    struct tp_manifest_entry entry;
    if (!status && keyed->is_cache_hit && make_entry(keyed, &result, &entry))
        tp_manifest_add_result(&access->manifest, &entry);
    return status;
}

static enum tp_status get_optimized_module(const struct job_access *access, struct tp_error *err)
{
    return tp_optimized_module_get(&access->manifest, access->keyed, err);
}

/* Returns NULL, and sets `*entry`, if the result can be cached. */
static const char *explain_uncacheable(const struct tp_keyed_job *keyed,
                                       const struct tp_backend_result *result,
                                       struct tp_manifest_entry *entry)
{
    if (tp_diagnostics_has_kind(result->messages, TP_BACKEND_ERROR))
        return "not cacheable: it has an error";
    if (tp_diagnostics_has_kind(result->messages, TP_BACKEND_UNCACHEABLE))
        return "not cacheable: its inline assembly reads a file, or LLVM printed text";
    return make_entry(keyed, result, entry)
               ? nullptr
               : "not cacheable: postlink does not run at -O0, or on an empty or unused module";
}

static enum tp_status put_result(const struct job_access *access, struct tp_error *err)
{
    struct tp_span bytes;
    struct tp_backend_result result;
    const struct tp_backend_job *job = &access->keyed->job;
    enum tp_status status = access->keyed->has_optimized_module
                                ? tp_optimized_module_complete_result(&access->manifest, job, err)
                                : TP_OK;
    if (!status)
        status =
            tp_backend_result_read(access->manifest.arena, job->result_path, &bytes, &result, err);
    if (status)
        return status;
    struct tp_miss miss =
        tp_backend_miss_describe(access->miss_context, &access->manifest, access->keyed);
    struct tp_manifest_entry entry;
    const char *reason = explain_uncacheable(access->keyed, &result, &entry);
    if (reason) {
        tp_miss_log_reason(&miss, reason);
        return TP_OK;
    }
    if (result.optimized_module.size) {
        tp_optimized_module_put(&access->manifest, entry.result_key, job, result);
        result.optimized_module = (struct tp_span){};
        bytes = tp_backend_result_encode(access->manifest.arena, job, &result);
    }
    tp_cache_put(access->manifest.cache, CACHE_KIND, entry.result_key, bytes);
    tp_manifest_add_result(&access->manifest, &entry);
    if (tp_diagnostics_has_kind(result.messages, TP_BACKEND_IMPORT_DIGEST))
        tp_manifest_add_result(&access->module_manifest, &entry);
    tp_miss_add_dependencies(&miss, &entry.dependencies);
    tp_miss_log_changes(&miss, "its result was evicted, or its messages name other paths");
    return TP_OK;
}

static enum tp_status process_item(void *context, struct tp_worker *worker, size_t job_index,
                                   struct tp_error *err)
{
    const struct cache_loop *loop = context;
    struct tp_keyed_job *keyed = &loop->cache->jobs[job_index];
    if (keyed->is_cache_hit)
        return TP_OK;
    struct tp_manifest manifest = {worker->scratch, worker->state, loop->cache->settings,
                                   keyed->key};
    struct tp_cache_options options = {.location = tp_cache_get_location(loop->cache->cache),
                                       .warn = tp_warning_print};
    enum tp_status status = tp_interrupt_check(err);
    if (!status && !manifest.cache)
        status = tp_cache_open(worker->arena, &options, &manifest.cache, err);
    worker->state = manifest.cache;
    struct job_access access = {loop->miss_context, keyed, manifest, manifest};
    access.module_manifest.key = keyed->module_key;
    return status ? status : loop->process_job(&access, err);
}

static enum tp_status run_loop(struct cache_loop loop, struct tp_error *err)
{
    size_t job_count = loop.cache->job_count;
    struct tp_arena *arena = tp_arena_new_child(loop.cache->arena);
    enum tp_status status =
        tp_parallel_for(arena, job_count, TP_MIN(job_count / JOBS_PER_THREAD + 1, MAX_THREADS),
                        process_item, &loop, err);
    tp_arena_free(arena);
    return status;
}

enum tp_status tp_object_cache_get(struct tp_object_cache *cache, struct tp_error *err)
{
    return run_loop((struct cache_loop){cache, get_result, nullptr}, err);
}

enum tp_status tp_object_cache_get_by_imports(struct tp_object_cache *cache, struct tp_error *err)
{
    return run_loop((struct cache_loop){cache, get_result_by_imports, nullptr}, err);
}

enum tp_status tp_object_cache_get_optimized(struct tp_object_cache *cache, struct tp_error *err)
{
    /* With the setting `keep`, the optimised module embeds the payload of the first run. */
    return cache->settings->layout && !cache->settings->keep
               ? run_loop((struct cache_loop){cache, get_optimized_module, nullptr}, err)
               : TP_OK;
}

enum tp_status tp_object_cache_put(struct tp_object_cache *cache, struct tp_error *err)
{
    struct tp_backend_miss_context miss_context = tp_backend_miss_create_context(
        cache->arena, cache->program, cache->common_hash, cache->jobs, cache->job_count);
    return run_loop((struct cache_loop){cache, put_result, &miss_context}, err);
}
