/* Keeps the local cache directory within its size limit, by removing the least recently used
 * entries and files. Other processes may use the directory meanwhile.
 *
 * Everything counts towards the limit, but a running build must not fail, so these are not removed:
 * a file with a lease, a temporary file that is less than a day old, and a pinned entry or file
 * that was used in the last 30 days (in the last hour, for tp_eviction_clean() with `remove_all`).
 */
#ifndef TP_IO_CACHE_EVICTION_H
#define TP_IO_CACHE_EVICTION_H

#include "io/cache/settings.h"

struct tp_disk_usage {
    uint64_t count, size_bytes;
};

struct tp_cache_usage {
    struct tp_disk_usage entries, files; /* that remain */
    struct tp_disk_usage in_use;         /* the part of those that was due for removal */
    struct tp_disk_usage removed;
};

/* In each of these, `arena` is for scratch. They fail if a file cannot be removed. */

struct tp_cache_usage tp_eviction_measure(struct tp_arena *arena,
                                          const struct tp_cache_settings *settings);

/* Evicts until at most `limit_bytes` remain. Also fails if the directory is read-only. */
enum tp_status tp_eviction_clean(struct tp_arena *arena, const struct tp_cache_settings *settings,
                                 uint64_t limit_bytes, bool remove_all,
                                 struct tp_cache_usage *usage, struct tp_error *err);

/* Records that `written_bytes` were added. Scanning the directory is slow, so it evicts only once a
 * day and after every tenth of the size limit, and then leaves that tenth free. */
enum tp_status tp_eviction_run_if_due(struct tp_arena *arena,
                                      const struct tp_cache_settings *settings,
                                      uint64_t written_bytes, struct tp_error *err);

#endif
