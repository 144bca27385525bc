/* A value as every backend stores it: compressed, checksummed and bound to its key, so that neither
 * a corrupt entry nor one under the wrong key is a hit. See docs/internals/cache-format.md. */
#ifndef TP_IO_CACHE_ENTRY_H
#define TP_IO_CACHE_ENTRY_H

#include "io/cache/key.h"

enum {
    TP_CACHE_VALUE_MAX_BYTES = 1 << 30,
    /* Allows for the header, and for the expansion of incompressible data. */
    TP_CACHE_ENTRY_MAX_BYTES = TP_CACHE_VALUE_MAX_BYTES + (TP_CACHE_VALUE_MAX_BYTES >> 7)
};

/* `value` is at most TP_CACHE_VALUE_MAX_BYTES long. The result lives as long as `arena`. */
struct tp_span tp_cache_entry_encode(struct tp_arena *arena, struct tp_digest key,
                                     struct tp_span value);

/* Returns false if `entry` is corrupt or has another key. `*value` lives as long as `arena`. */
bool tp_cache_entry_decode(struct tp_arena *arena, struct tp_digest key, struct tp_span entry,
                           struct tp_span *value);

#endif
