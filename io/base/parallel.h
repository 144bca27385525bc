/* A parallel loop over independent items, in which each thread has its own arenas. */
#ifndef TP_IO_BASE_PARALLEL_H
#define TP_IO_BASE_PARALLEL_H

#include "io/base/arena.h"

/* One thread of a loop. Its arenas have their own root, so they need no lock. */
struct tp_worker {
    size_t index;             /* 0 is the thread that called tp_parallel_for() */
    struct tp_arena *arena;   /* for results; lives as long as the caller's arena */
    struct tp_arena *scratch; /* reset after each item */
    void *state;              /* for the callback, such as a connection; initially NULL */
};

/* Processes one item, inside a guard of `worker->arena`. It must not allocate from the arena that
 * was passed to tp_parallel_for(), and may modify only what belongs to its item or its worker. */
typedef enum tp_status tp_parallel_task(void *context, struct tp_worker *worker, size_t item_index,
                                        struct tp_error *err);

/* The number of processors that this process may run on; at least 1. */
size_t tp_parallel_get_cpu_count(void);

/* Calls `task` once for each index below `item_count`, on at most `max_worker_count` threads, and
 * returns when all calls have returned. Items start in increasing order, and none starts after a
 * failure. The result is that of the failed item with the lowest index, so it does not depend on
 * scheduling. If a thread cannot be created, the other workers process its share. */
enum tp_status tp_parallel_for(struct tp_arena *arena, size_t item_count, size_t max_worker_count,
                               tp_parallel_task *task, void *context, struct tp_error *err);

#endif
