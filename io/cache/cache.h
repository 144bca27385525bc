/* The cache: values by key, and files that compilers map. docs/shared-caches.md is the manual.
 *
 * There is always a local directory, and there may be shared storage behind it: an HTTP or Redis
 * server, or a read-only directory. The cache never fails a build and never returns corrupt bytes.
 * A storage error costs a bounded wait and one warning, and the caller recomputes the value. Both
 * bounds hold across all processes that use the same local directory.
 *
 * The size limit, read-only mode, credentials and timeout come from the THINPROF_CACHE_* variables,
 * so child processes inherit them. A `struct tp_cache` belongs to one thread; any number of threads
 * and processes may open the same location. */
#ifndef TP_IO_CACHE_CACHE_H
#define TP_IO_CACHE_CACHE_H

#include "io/cache/key.h"

struct tp_cache;

struct tp_cache_options {
    /* A directory or an http://, https:// or redis:// URL. NULL means $THINPROF_CACHE, or else
     * thinprof/ under $XDG_CACHE_HOME. A URL that contains a password is rejected, so a location
     * that opens is safe to put in flags. */
    const char *location;

    /* Receives each warning: one line, without a prefix or a newline. May be NULL. */
    void (*warn)(void *context, const char *message);
    void *context;
};

enum tp_cache_outcome {
    TP_CACHE_HIT,
    TP_CACHE_MISS,        /* the entry does not exist or is corrupt */
    TP_CACHE_UNREACHABLE, /* there is no local copy, and the shared storage did not respond */
};

/* Fails only if a setting is invalid; it neither writes nor connects. Closes with `arena`. */
enum tp_status tp_cache_open(struct tp_arena *arena, const struct tp_cache_options *options,
                             struct tp_cache **cache, struct tp_error *err);

/* The location as a URL or an absolute path, for a process with another working directory. */
const char *tp_cache_get_location(const struct tp_cache *cache);

/* Entries. `kind` is a short lowercase word, such as "backend", under which statistics are counted.
 * After a hit, `*value` lives as long as `arena`, which must have the same root as the cache's. */

/* Looks up `key` in the local directory, then in the shared storage. */
enum tp_cache_outcome tp_cache_get(struct tp_cache *cache, struct tp_arena *arena, const char *kind,
                                   struct tp_digest key, struct tp_span *value);

/* The same for an entry that other machines may have replaced: it queries the shared storage first.
 */
enum tp_cache_outcome tp_cache_get_latest(struct tp_cache *cache, struct tp_arena *arena,
                                          const char *kind, struct tp_digest key,
                                          struct tp_span *value);

/* Adds or replaces an entry, in the local directory and in the shared storage. */
void tp_cache_put(struct tp_cache *cache, const char *kind, struct tp_digest key,
                  struct tp_span value);

/* Like tp_cache_put(), but fails unless the storage that `location` names has stored the entry. */
enum tp_status tp_cache_publish(struct tp_cache *cache, const char *kind, struct tp_digest key,
                                struct tp_span value, struct tp_error *err);

/* Named entries. A user chooses `name`, so its value differs between locations, and another machine
 * may replace it. A lookup therefore queries the shared storage first, and otherwise returns the
 * value that this machine last saw at the same location. It pins that copy, which may be the only
 * one. */
enum tp_cache_outcome tp_cache_get_named(struct tp_cache *cache, struct tp_arena *arena,
                                         const char *kind, const char *name, struct tp_span *value);
enum tp_status tp_cache_publish_named(struct tp_cache *cache, const char *kind, const char *name,
                                      struct tp_span value, struct tp_error *err);

/* Local files that are used in place, such as profile indexes. They count towards the size limit,
 * and are evicted like entries unless they are leased (see io/base/lease.h) or pinned. The cache
 * neither verifies them nor changes their modification times. */

/* The absolute path of their directory, which may not exist yet, and may have subdirectories. */
const char *tp_cache_get_file_directory(const struct tp_cache *cache);

/* False if the local directory is read-only. */
bool tp_cache_can_write_files(const struct tp_cache *cache);

/* Sets `*path` to the absolute path of the file with the base name `name`, and holds a lease on it;
 * both last as long as the cache. If the file is missing, `create` writes it with tp_file_write(),
 * while other processes that need it wait. Fails if `create` fails or the directory is unwritable.
 */
enum tp_status tp_cache_ensure_file(struct tp_cache *cache, const char *name,
                                    enum tp_status (*create)(void *context, const char *path,
                                                             struct tp_error *err),
                                    void *context, const char **path, struct tp_error *err);

/* Accounts for a file that was written under the file directory without tp_cache_ensure_file(), and
 * evicts others if it is new and the cache is full. The caller should hold a lease on it. */
void tp_cache_register_file(struct tp_cache *cache, const char *path);

/* Protects a file that a later process will need and cannot recreate; see eviction.h for how long.
 * Does nothing if `path` is NULL. */
void tp_cache_pin_file(struct tp_cache *cache, const char *path);

#endif
