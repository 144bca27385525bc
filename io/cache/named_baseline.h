/* Baselines that are published under a name. The name is a small entry with the digest of the
 * contents, which are a second entry. A name can be published again, so each process queries the
 * shared storage for those 32 bytes, but downloads the contents only if they are new. */
#ifndef TP_IO_CACHE_NAMED_BASELINE_H
#define TP_IO_CACHE_NAMED_BASELINE_H

#include "io/cache/cache.h"

/* Fails as tp_cache_publish() does. */
enum tp_status tp_named_baseline_publish(struct tp_cache *cache, const char *name,
                                         struct tp_span contents, struct tp_error *err);

/* Sets `*path`, as tp_cache_ensure_file() does, to a local file with the contents that
 * tp_cache_get_named() finds for `name`. Equal contents have equal file names. Fails with
 * TP_NOT_FOUND for a miss, and with TP_IO if the shared storage is unreachable. `arena` is for
 * scratch, and must have the same root as the cache's. */
enum tp_status tp_named_baseline_fetch(struct tp_cache *cache, struct tp_arena *arena,
                                       const char *name, const char **path, struct tp_error *err);

#endif
