/* Event counts for each kind of entry, summed over all processes that used a local directory. In
 * each function, `directory` is that directory. */
#ifndef TP_IO_CACHE_STATISTICS_H
#define TP_IO_CACHE_STATISTICS_H

#include "io/base/arena.h"

#include <stdint.h>

/* Each lookup is one of the first four. */
enum tp_cache_event {
    TP_EVENT_LOCAL_HIT,
    TP_EVENT_SHARED_HIT,
    TP_EVENT_MISS,
    TP_EVENT_UNREACHABLE,
    TP_EVENT_CORRUPT,
    TP_EVENT_STORED,
    TP_EVENT_COUNT
};

/* These are the keys of `thinprof cache --json`, and part of the counters' file names. */
extern const char *const tp_cache_event_names[TP_EVENT_COUNT];

struct tp_cache_statistics {
    const char *kind;
    uint64_t events[TP_EVENT_COUNT];
};

void tp_cache_statistics_record(struct tp_arena *arena, const char *directory, const char *kind,
                                enum tp_cache_event event);

/* Returns the number of kinds. They are sorted by name, and live as long as `arena`. */
size_t tp_cache_statistics_read(struct tp_arena *arena, const char *directory,
                                struct tp_cache_statistics **kinds);

enum tp_status tp_cache_statistics_reset(struct tp_arena *arena, const char *directory,
                                         struct tp_error *err);

#endif
