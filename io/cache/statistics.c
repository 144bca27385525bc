/* Each count is the counter named KIND.EVENT. */
#include "io/cache/statistics.h"

#include "io/cache/shared_state.h"

#include <errno.h>
#include <string.h>

const char *const tp_cache_event_names[TP_EVENT_COUNT] = {"local_hits",  "shared_hits", "misses",
                                                          "unreachable", "damaged",     "stored"};

void tp_cache_statistics_record(struct tp_arena *arena, const char *directory, const char *kind,
                                enum tp_cache_event event)
{
    tp_counter_add(arena, directory,
                   tp_arena_printf(arena, "%s.%s", kind, tp_cache_event_names[event]), 1);
}

size_t tp_cache_statistics_read(struct tp_arena *arena, const char *directory,
                                struct tp_cache_statistics **kinds)
{
    struct tp_counter *counters;
    size_t counter_count = tp_counter_list(arena, directory, "*.*", &counters), kind_count = 0;
    *kinds = TP_NEW(arena, struct tp_cache_statistics, counter_count);
    for (size_t i = 0; i < counter_count; i++) {
        const char *name = counters[i].name, *dot = strrchr(name, '.');
        const char *kind = tp_arena_printf(arena, "%.*s", (int)(dot - name), name);
        if (kind_count == 0 || strcmp((*kinds)[kind_count - 1].kind, kind) != 0)
            (*kinds)[kind_count++].kind = kind;
        for (size_t event = 0; event < TP_EVENT_COUNT; event++)
            if (strcmp(dot + 1, tp_cache_event_names[event]) == 0)
                (*kinds)[kind_count - 1].events[event] = counters[i].value;
    }
    return kind_count;
}

enum tp_status tp_cache_statistics_reset(struct tp_arena *arena, const char *directory,
                                         struct tp_error *err)
{
    struct tp_counter *counters;
    size_t counter_count = tp_counter_list(arena, directory, "*.*", &counters);
    for (size_t i = 0; i < counter_count; i++)
        if (!tp_counter_reset(arena, directory, counters[i].name) && errno != ENOENT)
            return tp_fail(err, TP_IO, "%s: cannot reset the statistics: %s; check its permissions",
                           directory, strerror(errno));
    return TP_OK;
}
