#include "io/cache/eviction.h"

#include "io/base/count.h"
#include "io/base/lease.h"
#include "io/base/path.h"
#include "io/cache/layout.h"
#include "io/cache/shared_state.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

constexpr time_t HOUR_S = 60 * 60;
constexpr time_t DAY_S = 24 * HOUR_S;
constexpr time_t TEMPORARY_FILE_LIFETIME_S = DAY_S; /* after that, its writer has died */
constexpr time_t PIN_LIFETIME_S = 30 * DAY_S;
constexpr time_t ACTIVE_PIN_LIFETIME_S = HOUR_S; /* longer than a gap between a build's compiles */
constexpr uint64_t EVICTIONS_PER_LIMIT = 10;
constexpr uint64_t BLOCK_BYTES = 4096;

enum item_kind {
    ITEM_ENTRY,
    ITEM_FILE,
    ITEM_TEMPORARY,
    ITEM_SIDECAR, /* the empty timestamp or pin file of another item */
};

struct item {
    const char *path;
    enum item_kind kind;
    uint64_t size_bytes;
    struct timespec last_use;
    struct tp_disk_usage *category; /* `entries` or `files` of the scan's usage */
};

struct scan {
    struct tp_arena *arena;
    struct item *items;
    size_t item_count;
    struct tp_cache_usage usage;
};

static int compare_times(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? TP_COMPARE(a.tv_sec, b.tv_sec) : TP_COMPARE(a.tv_nsec, b.tv_nsec);
}

static struct timespec get_later_time(struct timespec a, struct timespec b)
{
    return compare_times(a, b) > 0 ? a : b;
}

static const char *format_sidecar_path(const struct scan *scan, const struct item *item,
                                       const char *suffix)
{
    return tp_arena_printf(scan->arena, "%s%s", item->path, suffix);
}

static struct timespec get_last_use(const struct scan *scan, const struct item *item,
                                    const struct stat *metadata)
{
    struct timespec last_use = get_later_time(metadata->st_atim, metadata->st_mtim);
    struct stat timestamp;
    if (item->kind == ITEM_FILE &&
        stat(format_sidecar_path(scan, item, TP_LEASE_TIMESTAMP_SUFFIX), &timestamp) == 0)
        return get_later_time(last_use, timestamp.st_mtim);
    return last_use;
}

static enum item_kind classify_item(const char *name, enum item_kind default_kind)
{
    const char *suffix = tp_path_get_suffix(name);
    if (strcmp(suffix, TP_LEASE_TIMESTAMP_SUFFIX) == 0 || strcmp(suffix, TP_CACHE_PIN_SUFFIX) == 0)
        return ITEM_SIDECAR;
    return strcmp(suffix, ".tmp") == 0 ? ITEM_TEMPORARY : default_kind;
}

static void add_usage(struct tp_disk_usage *usage, const struct item *item)
{
    usage->count++;
    usage->size_bytes += item->size_bytes;
}

static void add_item(struct scan *scan, const FTSENT *file, enum item_kind default_kind)
{
    const struct stat *metadata = file->fts_statp;
    struct item item = {
        .path = tp_arena_printf(scan->arena, "%s", file->fts_path),
        .kind = classify_item(file->fts_name, default_kind),
        .size_bytes = TP_MAX((uint64_t)metadata->st_blocks * 512, (uint64_t)metadata->st_size),
        .category = default_kind == ITEM_ENTRY ? &scan->usage.entries : &scan->usage.files};
    item.last_use = get_last_use(scan, &item, metadata);
    if (item.kind != ITEM_SIDECAR)
        add_usage(item.category, &item);
    *TP_PUSH(scan->arena, scan->items, scan->item_count) = item;
}

static void release_traversal(void *traversal)
{
    fts_close(traversal);
}

static void scan_subdirectory(struct scan *scan, const char *directory, const char *name,
                              enum item_kind default_kind)
{
    char *roots[] = {tp_arena_printf(scan->arena, "%s/%s", directory, name), nullptr};
    FTS *traversal = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, nullptr);
    if (!traversal)
        tp_arena_raise_no_memory(scan->arena);
    tp_arena_defer(scan->arena, release_traversal, traversal);
    for (const FTSENT *file; (file = fts_read(traversal));)
        if (file->fts_info == FTS_F)
            add_item(scan, file, default_kind);
}

static void scan_directory(struct scan *scan, const char *directory)
{
    scan_subdirectory(scan, directory, TP_CACHE_ENTRIES_DIRECTORY, ITEM_ENTRY);
    scan_subdirectory(scan, directory, TP_CACHE_FILES_DIRECTORY, ITEM_FILE);
}

struct tp_cache_usage tp_eviction_measure(struct tp_arena *arena,
                                          const struct tp_cache_settings *settings)
{
    struct scan scan = {.arena = tp_arena_new_child(arena)};
    scan_directory(&scan, settings->local_directory);
    tp_arena_free(scan.arena);
    return scan.usage;
}

/* Reads the file's state again, because it may have been pinned or used since the scan. */
static bool is_pinned(const struct scan *scan, const struct item *item, time_t pin_lifetime_s)
{
    struct stat metadata;
    return access(format_sidecar_path(scan, item, TP_CACHE_PIN_SUFFIX), F_OK) == 0 &&
           stat(item->path, &metadata) == 0 &&
           time(nullptr) - get_last_use(scan, item, &metadata).tv_sec < pin_lifetime_s;
}

static bool is_abandoned(const struct item *item)
{
    return item->kind == ITEM_TEMPORARY &&
           time(nullptr) - item->last_use.tv_sec > TEMPORARY_FILE_LIFETIME_S;
}

static enum tp_removal_outcome remove_item(const struct scan *scan, const struct item *item,
                                           time_t pin_lifetime_s)
{
    if (item->kind == ITEM_TEMPORARY ? !is_abandoned(item) : is_pinned(scan, item, pin_lifetime_s))
        return TP_REMOVAL_IN_USE;
    if (item->kind == ITEM_FILE)
        return tp_lease_remove_if_unused(item->path);
    return unlink(item->path) == 0 || errno == ENOENT ? TP_REMOVAL_DONE : TP_REMOVAL_FAILED;
}

static enum tp_status evict_item(struct scan *scan, const struct item *item, time_t pin_lifetime_s,
                                 struct tp_error *err)
{
    enum tp_removal_outcome outcome = remove_item(scan, item, pin_lifetime_s);
    if (outcome == TP_REMOVAL_FAILED)
        return tp_fail(err, TP_IO, "%s: cannot remove: %s; check its permissions", item->path,
                       strerror(errno));
    add_usage(outcome == TP_REMOVAL_DONE ? &scan->usage.removed : &scan->usage.in_use, item);
    if (outcome == TP_REMOVAL_DONE) {
        item->category->count--;
        item->category->size_bytes -= item->size_bytes;
    }
    return TP_OK;
}

static void remove_orphaned_sidecars(const struct scan *scan)
{
    for (const struct item *item = scan->items; item != scan->items + scan->item_count; item++)
        if (item->kind == ITEM_SIDECAR &&
            !tp_path_is_file(tp_path_replace_suffix(scan->arena, item->path, "")))
            unlink(item->path);
}

/* A limit of 0 removes empty files too. */
static bool exceeds_limit(const struct tp_cache_usage *usage, uint64_t limit_bytes)
{
    return limit_bytes == 0 || usage->entries.size_bytes + usage->files.size_bytes > limit_bytes;
}

static int compare_last_use(const void *a, const void *b)
{
    return compare_times(((const struct item *)a)->last_use, ((const struct item *)b)->last_use);
}

static enum tp_status evict_items(struct scan *scan, uint64_t limit_bytes, time_t pin_lifetime_s,
                                  struct tp_error *err)
{
    if (!scan->item_count)
        return TP_OK;
    qsort(scan->items, scan->item_count, sizeof *scan->items, compare_last_use);
    enum tp_status status = TP_OK;
    for (const struct item *item = scan->items; item != scan->items + scan->item_count; item++) {
        bool is_due = is_abandoned(item) || exceeds_limit(&scan->usage, limit_bytes);
        if (is_due && item->kind != ITEM_SIDECAR && evict_item(scan, item, pin_lifetime_s, err))
            status = TP_IO;
    }
    remove_orphaned_sidecars(scan);
    return status;
}

enum tp_status tp_eviction_clean(struct tp_arena *arena, const struct tp_cache_settings *settings,
                                 uint64_t limit_bytes, bool remove_all,
                                 struct tp_cache_usage *usage, struct tp_error *err)
{
    if (tp_cache_settings_is_local_read_only(settings))
        return tp_fail(err, TP_USAGE, "%s: cannot clean; unset THINPROF_CACHE_READ_ONLY",
                       settings->local_directory);
    struct scan scan = {.arena = tp_arena_new_child(arena)};
    scan_directory(&scan, settings->local_directory);
    enum tp_status status =
        evict_items(&scan, limit_bytes, remove_all ? ACTIVE_PIN_LIFETIME_S : PIN_LIFETIME_S, err);
    *usage = scan.usage;
    tp_arena_free(scan.arena);
    return status;
}

/* Of several processes that find an eviction due at once, one gets true. */
static bool claim_eviction(struct tp_arena *arena, const char *directory, uint64_t written_bytes,
                           uint64_t headroom_bytes)
{
    uint64_t block_count = (written_bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
    if (tp_counter_add(arena, directory, "written", block_count) * BLOCK_BYTES > headroom_bytes &&
        tp_counter_reset(arena, directory, "written"))
        return true;
    return !tp_marker_is_set(arena, directory, "evicted") &&
           tp_marker_set(arena, directory, "evicted", DAY_S);
}

enum tp_status tp_eviction_run_if_due(struct tp_arena *arena,
                                      const struct tp_cache_settings *settings,
                                      uint64_t written_bytes, struct tp_error *err)
{
    uint64_t headroom_bytes = settings->limit_bytes / EVICTIONS_PER_LIMIT;
    if (!claim_eviction(arena, settings->local_directory, written_bytes, headroom_bytes))
        return TP_OK;
    struct tp_cache_usage usage;
    return tp_eviction_clean(arena, settings, settings->limit_bytes - headroom_bytes, false, &usage,
                             err);
}
