/* State that the processes of a build share: counters, and markers that expire. It is stored in the
 * sizes and modification times of small files, so no process waits for a lock, and a killed process
 * leaves nothing inconsistent. If nothing can be written, updates are lost and nothing fails.
 *
 * In each function, `directory` is the local cache directory, and `arena` is for scratch. */
#ifndef TP_IO_CACHE_SHARED_STATE_H
#define TP_IO_CACHE_SHARED_STATE_H

#include "io/base/arena.h"

#include <stdint.h>

/* Adds to a counter and returns its new value. `name` must be usable as a file name. */
uint64_t tp_counter_add(struct tp_arena *arena, const char *directory, const char *name,
                        size_t amount);

/* Sets a counter to zero. Of several processes that do so at once, one gets true. */
bool tp_counter_reset(struct tp_arena *arena, const char *directory, const char *name);

struct tp_counter {
    const char *name;
    uint64_t value;
};

/* Lists the counters whose names match the shell pattern, sorted by name, and returns their number.
 * They live as long as `arena`. */
size_t tp_counter_list(struct tp_arena *arena, const char *directory, const char *pattern,
                       struct tp_counter **counters);

/* A marker records a condition until it expires. `name` is any text. If `directory` is unwritable,
 * markers go to the temporary directory, so that this error too is reported only once. */
bool tp_marker_is_set(struct tp_arena *arena, const char *directory, const char *name);

/* Sets or renews a marker. Of several processes that set a new one at once, one gets true. */
bool tp_marker_set(struct tp_arena *arena, const char *directory, const char *name,
                   int64_t lifetime_s);

#endif
