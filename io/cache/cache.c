/* Combines the local directory and the shared storage as two tiers, verifies what they return, and
 * keeps their errors from slowing a build of many short processes or flooding it with warnings. */
#include "io/cache/cache.h"

#include "io/base/clock.h"
#include "io/base/count.h"
#include "io/base/file.h"
#include "io/base/lease.h"
#include "io/cache/entry.h"
#include "io/cache/eviction.h"
#include "io/cache/layout.h"
#include "io/cache/shared_state.h"
#include "io/cache/statistics.h"
#include "io/cache/storage.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A warning is repeated only after its error has not occurred for this long. */
constexpr int64_t WARNING_INTERVAL_S = 10 * 60;

/* After a failure that took SLOW_FAILURE_MS or more, the shared tier is skipped for BACKOFF_FACTOR
 * times that duration, so that waiting is a small share of even a long build. */
constexpr int64_t SLOW_FAILURE_MS = 250;
constexpr int64_t BACKOFF_FACTOR = 30;
constexpr int64_t MAX_BACKOFF_S = 60 * 60;

/* How often a file is created again if eviction removes it before it is leased. */
constexpr int MAX_CREATE_ATTEMPTS = 8;

struct tier {
    struct tp_storage storage; /* its functions are NULL if there is no such tier */
    const char *location;
    bool read_only;
    bool gets_disabled, puts_disabled; /* after a failure, for the rest of this process */
};

struct tp_cache {
    struct tp_arena *arena, *scratch;
    struct tp_cache_options options;
    struct tp_cache_settings settings;
    struct tier local, shared;
    const char *file_directory;
};

static struct tp_storage create_shared_storage(struct tp_arena *arena,
                                               const struct tp_cache_settings *settings)
{
    switch (settings->shared_kind) {
    case TP_SHARED_DIRECTORY:
        return tp_local_storage_create(arena, settings->location, true);
    case TP_SHARED_HTTP:
        return tp_http_storage_create(arena, settings);
    case TP_SHARED_REDIS:
        return tp_redis_storage_create(arena, settings);
    case TP_SHARED_NONE:
        break;
    }
    return (struct tp_storage){};
}

enum tp_status tp_cache_open(struct tp_arena *arena, const struct tp_cache_options *options,
                             struct tp_cache **result, struct tp_error *err)
{
    struct tp_cache *cache = TP_NEW(arena, struct tp_cache, 1);
    const struct tp_cache_settings *settings = &cache->settings;
    enum tp_status status = tp_cache_settings_read(arena, options->location, &cache->settings, err);
    if (status != TP_OK)
        return status;
    const char *directory = settings->local_directory;
    bool read_only = tp_cache_settings_is_local_read_only(settings);
    cache->arena = arena;
    cache->scratch = tp_arena_new_child(arena);
    cache->options = *options;
    cache->file_directory = tp_arena_printf(arena, "%s/" TP_CACHE_FILES_DIRECTORY, directory);
    cache->local = (struct tier){.storage = tp_local_storage_create(arena, directory, read_only),
                                 .location = directory,
                                 .read_only = read_only};
    cache->shared = (struct tier){.storage = create_shared_storage(arena, settings),
                                  .location = settings->location,
                                  .read_only = settings->read_only};
    *result = cache;
    return TP_OK;
}

const char *tp_cache_get_location(const struct tp_cache *cache)
{
    return cache->settings.location;
}

/* Errors. */

static const char *format_marker_name(struct tp_cache *cache, const char *condition,
                                      const struct tier *tier)
{
    return tp_arena_printf(cache->scratch, "%s %s", condition, tier->location);
}

static void warn_once(struct tp_cache *cache, const char *condition, const struct tier *tier,
                      const char *message)
{
    if (cache->options.warn &&
        tp_marker_set(cache->scratch, cache->local.location,
                      format_marker_name(cache, condition, tier), WARNING_INTERVAL_S))
        cache->options.warn(cache->options.context,
                            tp_arena_printf(cache->scratch, "cache: %s", message));
}

static void report_failure(struct tp_cache *cache, const struct tier *tier, int64_t start_ms,
                           const struct tp_error *err)
{
    int64_t elapsed_ms = tp_clock_get_monotonic_ms() - start_ms;
    if (tier == &cache->shared && elapsed_ms >= TP_MIN(SLOW_FAILURE_MS, cache->settings.timeout_ms))
        tp_marker_set(cache->scratch, cache->local.location,
                      format_marker_name(cache, "backoff", tier),
                      TP_MIN(elapsed_ms * BACKOFF_FACTOR / 1000 + 1, MAX_BACKOFF_S));
    warn_once(cache, "failed", tier, err->message);
}

static bool is_backing_off(struct tp_cache *cache, const struct tier *tier)
{
    return tier == &cache->shared && tp_marker_is_set(cache->scratch, cache->local.location,
                                                      format_marker_name(cache, "backoff", tier));
}

static void record_event(struct tp_cache *cache, const char *kind, enum tp_cache_event event)
{
    tp_cache_statistics_record(cache->scratch, cache->local.location, kind, event);
}

/* Writing. */

/* Creates the empty file `path` + `suffix`. Returns false if it exists, cannot be created, or would
 * be outside the local directory. */
static bool create_sidecar(struct tp_cache *cache, const char *path, const char *suffix)
{
    size_t prefix_length = strlen(cache->local.location);
    if (cache->local.read_only || strncmp(path, cache->local.location, prefix_length) != 0)
        return false;
    int descriptor = open(tp_arena_printf(cache->scratch, "%s%s", path, suffix),
                          O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return descriptor >= 0 && close(descriptor) == 0;
}

static void account_for_write(struct tp_cache *cache, uint64_t size_bytes)
{
    struct tp_error err;
    if (tp_eviction_run_if_due(cache->scratch, &cache->settings, size_bytes, &err) != TP_OK)
        warn_once(cache, "failed", &cache->local, err.message);
}

static enum tp_status write_entry(struct tp_cache *cache, struct tier *tier, struct tp_digest key,
                                  struct tp_span entry, struct tp_error *err)
{
    enum tp_status status = tier->storage.put(tier->storage.self, cache->scratch, key, entry, err);
    if (status == TP_OK && tier == &cache->local)
        account_for_write(cache, entry.size);
    return status;
}

/* Returns whether `tier` stored the entry. A failure is only a warning. */
static bool try_write_entry(struct tp_cache *cache, struct tier *tier, struct tp_digest key,
                            struct tp_span entry)
{
    if (!tier->storage.put || tier->read_only || tier->puts_disabled || is_backing_off(cache, tier))
        return false;
    struct tp_error err;
    int64_t start_ms = tp_clock_get_monotonic_ms();
    enum tp_status status = write_entry(cache, tier, key, entry, &err);
    if (status == TP_TOO_LARGE) {
        warn_once(cache, "too large", tier, err.message);
    } else if (status != TP_OK) {
        tier->puts_disabled = true;
        report_failure(cache, tier, start_ms, &err);
    }
    return status == TP_OK;
}

void tp_cache_put(struct tp_cache *cache, const char *kind, struct tp_digest key,
                  struct tp_span value)
{
    if (value.size > TP_CACHE_VALUE_MAX_BYTES)
        return;
    struct tp_span entry = tp_cache_entry_encode(cache->scratch, key, value);
    bool stored_locally = try_write_entry(cache, &cache->local, key, entry);
    if (try_write_entry(cache, &cache->shared, key, entry) || stored_locally)
        record_event(cache, kind, TP_EVENT_STORED);
    tp_arena_reset(cache->scratch);
}

/* An entry's key in each tier. They differ only for named entries. */
struct tier_keys {
    struct tp_digest local, shared;
};

/* `entry` is `value` as the shared tier stores it. */
static void write_local_copy(struct tp_cache *cache, const struct tier_keys *keys,
                             struct tp_span value, struct tp_span entry)
{
    if (!tp_digest_equals(keys->local, keys->shared))
        entry = tp_cache_entry_encode(cache->scratch, keys->local, value);
    try_write_entry(cache, &cache->local, keys->local, entry);
}

static enum tp_status publish_value(struct tp_cache *cache, const char *kind,
                                    const struct tier_keys *keys, struct tp_span value,
                                    struct tp_error *err)
{
    struct tier *tier = cache->shared.storage.put ? &cache->shared : &cache->local;
    if (tier->read_only)
        return tp_fail(err, TP_USAGE, "%s: cannot publish; unset THINPROF_CACHE_READ_ONLY",
                       tier->location);
    if (value.size > TP_CACHE_VALUE_MAX_BYTES)
        return tp_fail(err, TP_TOO_LARGE,
                       "%s: a value of %zu bytes exceeds the limit of 1 GiB; share it as files",
                       tier->location, value.size);
    struct tp_digest key = tier == &cache->shared ? keys->shared : keys->local;
    struct tp_span entry = tp_cache_entry_encode(cache->scratch, key, value);
    enum tp_status status = write_entry(cache, tier, key, entry, err);
    if (status == TP_OK && tier == &cache->shared)
        write_local_copy(cache, keys, value, entry);
    if (status == TP_OK)
        record_event(cache, kind, TP_EVENT_STORED);
    tp_arena_reset(cache->scratch);
    return status;
}

enum tp_status tp_cache_publish(struct tp_cache *cache, const char *kind, struct tp_digest key,
                                struct tp_span value, struct tp_error *err)
{
    return publish_value(cache, kind, &(struct tier_keys){key, key}, value, err);
}

/* Reading. */

struct lookup {
    struct tp_arena *arena;
    const char *kind;
    struct tier_keys keys;
    struct tp_span *value;
    bool hit, unreachable;
    enum tp_cache_event hit_event;
};

/* Fails with TP_NOT_FOUND, TP_CORRUPT, or the status of a storage error. */
static enum tp_status read_value(struct tp_cache *cache, struct tier *tier,
                                 const struct lookup *lookup, struct tp_error *err)
{
    struct tp_digest key = tier == &cache->shared ? lookup->keys.shared : lookup->keys.local;
    struct tp_span entry;
    enum tp_status status = tier->storage.get(tier->storage.self, cache->scratch, key, &entry, err);
    if (status != TP_OK)
        return status;
    if (!tp_cache_entry_decode(lookup->arena, key, entry, lookup->value))
        return TP_CORRUPT;
    if (tier == &cache->shared)
        write_local_copy(cache, &lookup->keys, *lookup->value, entry);
    return TP_OK;
}

static void report_corrupt_entry(struct tp_cache *cache, const struct tier *tier, const char *kind)
{
    record_event(cache, kind, TP_EVENT_CORRUPT);
    warn_once(cache, "corrupt", tier,
              tp_arena_printf(cache->scratch, "%s: an entry is corrupt, and counts as a miss",
                              tier->location));
}

/* Updates `lookup` with the result from `tier`. Does nothing after a hit. */
static void query_tier(struct tp_cache *cache, struct tier *tier, struct lookup *lookup)
{
    if (lookup->hit || !tier->storage.get)
        return;
    if (tier->gets_disabled || is_backing_off(cache, tier)) {
        lookup->unreachable = true;
        return;
    }
    struct tp_error err;
    int64_t start_ms = tp_clock_get_monotonic_ms();
    enum tp_status status = read_value(cache, tier, lookup, &err);
    if (status == TP_OK) {
        lookup->hit = true;
        lookup->hit_event = tier == &cache->local ? TP_EVENT_LOCAL_HIT : TP_EVENT_SHARED_HIT;
    } else if (status == TP_CORRUPT) {
        report_corrupt_entry(cache, tier, lookup->kind);
    } else if (status != TP_NOT_FOUND) {
        lookup->unreachable = tier->gets_disabled = tier->puts_disabled = true;
        report_failure(cache, tier, start_ms, &err);
    }
}

static enum tp_cache_outcome finish_lookup(struct tp_cache *cache, const struct lookup *lookup)
{
    enum tp_cache_event miss_event = lookup->unreachable ? TP_EVENT_UNREACHABLE : TP_EVENT_MISS;
    record_event(cache, lookup->kind, lookup->hit ? lookup->hit_event : miss_event);
    tp_arena_reset(cache->scratch);
    if (lookup->hit)
        return TP_CACHE_HIT;
    return lookup->unreachable ? TP_CACHE_UNREACHABLE : TP_CACHE_MISS;
}

enum tp_cache_outcome tp_cache_get(struct tp_cache *cache, struct tp_arena *arena, const char *kind,
                                   struct tp_digest key, struct tp_span *value)
{
    struct lookup lookup = {.arena = arena, .kind = kind, .keys = {key, key}, .value = value};
    query_tier(cache, &cache->local, &lookup);
    query_tier(cache, &cache->shared, &lookup);
    return finish_lookup(cache, &lookup);
}

enum tp_cache_outcome tp_cache_get_latest(struct tp_cache *cache, struct tp_arena *arena,
                                          const char *kind, struct tp_digest key,
                                          struct tp_span *value)
{
    struct lookup lookup = {.arena = arena, .kind = kind, .keys = {key, key}, .value = value};
    query_tier(cache, &cache->shared, &lookup);
    query_tier(cache, &cache->local, &lookup);
    return finish_lookup(cache, &lookup);
}

/* Named entries. */

/* `scope` may be NULL. */
static struct tp_digest compute_name_key(const char *kind, const char *name, const char *scope)
{
    struct tp_cache_key key = tp_cache_key_create(kind);
    tp_cache_key_add_string(&key, "name", name);
    if (scope)
        tp_cache_key_add_string(&key, "scope", scope);
    return tp_cache_key_get_digest(&key);
}

/* One local directory has copies from many locations, so their keys include the location. Keys on
 * an HTTP server include the URL's path, because some servers, such as bazel-remote, ignore it. */
static struct tier_keys compute_name_keys(const struct tp_cache_settings *settings,
                                          const char *kind, const char *name)
{
    const char *local_scope =
        settings->shared_kind == TP_SHARED_NONE ? nullptr : settings->location;
    return (struct tier_keys){.local = compute_name_key(kind, name, local_scope),
                              .shared = compute_name_key(kind, name, settings->http_path)};
}

enum tp_status tp_cache_publish_named(struct tp_cache *cache, const char *kind, const char *name,
                                      struct tp_span value, struct tp_error *err)
{
    struct tier_keys keys = compute_name_keys(&cache->settings, kind, name);
    return publish_value(cache, kind, &keys, value, err);
}

enum tp_cache_outcome tp_cache_get_named(struct tp_cache *cache, struct tp_arena *arena,
                                         const char *kind, const char *name, struct tp_span *value)
{
    struct tier_keys keys = compute_name_keys(&cache->settings, kind, name);
    struct lookup lookup = {.arena = arena, .kind = kind, .keys = keys, .value = value};
    query_tier(cache, &cache->shared, &lookup);
    if (cache->settings.http_path) { /* version 0.1.0 published without the path in the key */
        lookup.keys.shared = compute_name_key(kind, name, nullptr);
        query_tier(cache, &cache->shared, &lookup);
    }
    query_tier(cache, &cache->local, &lookup);
    if (lookup.hit)
        create_sidecar(
            cache,
            tp_cache_layout_format_entry_path(cache->scratch, cache->local.location, keys.local),
            TP_CACHE_PIN_SUFFIX);
    return finish_lookup(cache, &lookup);
}

/* Files. */

const char *tp_cache_get_file_directory(const struct tp_cache *cache)
{
    return cache->file_directory;
}

bool tp_cache_can_write_files(const struct tp_cache *cache)
{
    return !cache->local.read_only;
}

static void release_lease(void *descriptor)
{
    close(*(int *)descriptor);
}

/* Returns whether `path` is readable. If so, leases it and updates its access time. */
static bool lease_file(struct tp_cache *cache, const char *path)
{
    int *descriptor = TP_NEW(cache->arena, int, 1);
    *descriptor = tp_lease_open(path);
    if (*descriptor < 0)
        return false;
    tp_arena_defer(cache->arena, release_lease, descriptor);
    futimens(*descriptor, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}});
    return true;
}

static void account_for_file(struct tp_cache *cache, const char *path)
{
    struct stat metadata;
    if (!cache->local.read_only && stat(path, &metadata) == 0)
        account_for_write(cache, (uint64_t)metadata.st_size);
    tp_arena_reset(cache->scratch);
}

enum tp_status tp_cache_ensure_file(struct tp_cache *cache, const char *name,
                                    enum tp_status (*create)(void *context, const char *path,
                                                             struct tp_error *err),
                                    void *context, const char **path, struct tp_error *err)
{
    *path = tp_arena_printf(cache->arena, "%s/%s", cache->file_directory, name);
    if (lease_file(cache, *path))
        return TP_OK;
    enum tp_status status = tp_file_make_directory(cache->file_directory, err);
    struct tp_arena *lock = tp_arena_new_child(cache->arena);
    tp_file_lock(lock, tp_arena_printf(lock, "%s.lock", *path));
    int attempt_count = 0;
    while (status == TP_OK && !lease_file(cache, *path))
        status = attempt_count++ < MAX_CREATE_ATTEMPTS
                     ? create(context, *path, err)
                     : tp_fail(err, TP_IO, "%s: cannot open after writing; check the umask", *path);
    tp_arena_free(lock);
    if (status == TP_OK && attempt_count)
        account_for_file(cache, *path);
    return status;
}

void tp_cache_register_file(struct tp_cache *cache, const char *path)
{
    if (create_sidecar(cache, path, TP_LEASE_TIMESTAMP_SUFFIX))
        account_for_file(cache, path);
}

void tp_cache_pin_file(struct tp_cache *cache, const char *path)
{
    if (!path)
        return;
    create_sidecar(cache, path, TP_LEASE_TIMESTAMP_SUFFIX);
    create_sidecar(cache, path, TP_CACHE_PIN_SUFFIX);
}
