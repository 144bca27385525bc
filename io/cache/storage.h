/* The interface of a storage backend, which holds encoded entries (see entry.h) by key. A backend
 * only transfers bytes; cache.c verifies them and handles errors. Its messages never contain a
 * credential, and child programs do not inherit its connections. It belongs to one thread. */
#ifndef TP_IO_CACHE_STORAGE_H
#define TP_IO_CACHE_STORAGE_H

#include "io/cache/key.h"
#include "io/cache/settings.h"

struct tp_storage {
    void *self;

    /* TP_NOT_FOUND is a miss and TP_CORRUPT a corrupt entry; after any other failure the backend is
     * not used again. `*entry` lives as long as `arena`. */
    enum tp_status (*get)(void *self, struct tp_arena *arena, struct tp_digest key,
                          struct tp_span *entry, struct tp_error *err);

    /* Adds or replaces an entry. TP_TOO_LARGE means that the server rejects only entries of this
     * size. `arena` is for scratch. */
    enum tp_status (*put)(void *self, struct tp_arena *arena, struct tp_digest key,
                          struct tp_span entry, struct tp_error *err);
};

/* Each backend lives as long as `arena`, borrows its arguments, and connects on first use. */
struct tp_storage tp_local_storage_create(struct tp_arena *arena, const char *directory,
                                          bool read_only);
struct tp_storage tp_http_storage_create(struct tp_arena *arena,
                                         const struct tp_cache_settings *settings);
struct tp_storage tp_redis_storage_create(struct tp_arena *arena,
                                          const struct tp_cache_settings *settings);

/* The time until the deadline of a request that began at the monotonic time `start_ms`. The
 * deadline grows with `transferred_bytes`, so that only a transfer below 500 kB/s can time out. */
int64_t tp_storage_get_remaining_ms(const struct tp_cache_settings *settings, int64_t start_ms,
                                    int64_t transferred_bytes);

/* The error for a request that passed its deadline. */
enum tp_status tp_storage_fail_timeout(const struct tp_cache_settings *settings,
                                       struct tp_error *err);

#endif
