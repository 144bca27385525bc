#include "io/cache/named_baseline.h"

#include "io/base/file.h"

#define KIND "baseline"

/* The contents are stored first, so a name never refers to contents that are yet to arrive. */
enum tp_status tp_named_baseline_publish(struct tp_cache *cache, const char *name,
                                         struct tp_span contents, struct tp_error *err)
{
    struct tp_digest digest = tp_digest_compute(contents);
    enum tp_status status = tp_cache_publish(cache, KIND, digest, contents, err);
    if (status != TP_OK)
        return status;
    return tp_cache_publish_named(cache, KIND, name, tp_digest_get_span(&digest), err);
}

struct fetch_request {
    struct tp_cache *cache;
    struct tp_arena *arena;
    const char *name;
    struct tp_digest digest;
};

static enum tp_status fail_fetch(const struct fetch_request *request, enum tp_cache_outcome outcome,
                                 struct tp_error *err)
{
    const char *location = tp_cache_get_location(request->cache);
    if (outcome == TP_CACHE_UNREACHABLE)
        return tp_fail(err, TP_IO,
                       "%s: cannot fetch the baseline '%s': the cache is unreachable; check the "
                       "server",
                       location, request->name);
    return tp_fail(err, TP_NOT_FOUND,
                   "%s: no baseline '%s'; publish it with 'thinprof cache publish'", location,
                   request->name);
}

static enum tp_status download_contents(void *context, const char *path, struct tp_error *err)
{
    const struct fetch_request *request = context;
    struct tp_span contents;
    enum tp_cache_outcome outcome =
        tp_cache_get(request->cache, request->arena, KIND, request->digest, &contents);
    return outcome == TP_CACHE_HIT ? tp_file_write(path, contents, err)
                                   : fail_fetch(request, outcome, err);
}

enum tp_status tp_named_baseline_fetch(struct tp_cache *cache, struct tp_arena *arena,
                                       const char *name, const char **path, struct tp_error *err)
{
    struct fetch_request request = {.cache = cache, .arena = arena, .name = name};
    struct tp_span digest;
    enum tp_cache_outcome outcome = tp_cache_get_named(cache, arena, KIND, name, &digest);
    if (outcome != TP_CACHE_HIT || digest.size != sizeof request.digest.bytes)
        return fail_fetch(&request, outcome, err);
    memcpy(request.digest.bytes, digest.data, digest.size);
    const char *file_name =
        tp_arena_printf(arena, "%s.published", tp_digest_format_hex(arena, request.digest));
    enum tp_status status =
        tp_cache_ensure_file(cache, file_name, download_contents, &request, path, err);
    if (status == TP_OK) /* a build's later compiles need it, and no server may have it */
        tp_cache_pin_file(cache, *path);
    return status;
}
