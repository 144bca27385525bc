/* Workers take the next item from one atomic counter, which balances items of unequal cost. */
#include "io/base/parallel.h"

#include "io/base/count.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/sysinfo.h>

struct loop {
    tp_parallel_task *task;
    void *context;
    size_t item_count;
    atomic_size_t next_index;
};

struct worker_thread {
    struct tp_worker worker;
    struct loop *loop;
    pthread_t handle;
    size_t item_index; /* the item in progress, or the one that failed */
    enum tp_status status;
    struct tp_error err;
};

size_t tp_parallel_get_cpu_count(void)
{
    cpu_set_t cpus;
    return (size_t)(sched_getaffinity(0, sizeof cpus, &cpus) ? get_nprocs() : CPU_COUNT(&cpus));
}

static enum tp_status process_items(void *context, struct tp_error *err)
{
    struct worker_thread *thread = context;
    struct loop *loop = thread->loop;
    thread->worker.scratch = tp_arena_new_child(thread->worker.arena);
    enum tp_status status = TP_OK;
    while (status == TP_OK && (thread->item_index = loop->next_index++) < loop->item_count) {
        status = loop->task(loop->context, &thread->worker, thread->item_index, err);
        tp_arena_reset(thread->worker.scratch);
    }
    return status;
}

static void *run_worker(void *context)
{
    struct worker_thread *thread = context;
    thread->status = tp_arena_guard(thread->worker.arena, process_items, thread, &thread->err);
    if (thread->status != TP_OK)
        thread->loop->next_index = thread->loop->item_count;
    tp_arena_free(thread->worker.scratch);
    return nullptr;
}

static void release_arena(void *arena)
{
    tp_arena_free(arena);
}

static struct worker_thread *create_workers(struct tp_arena *arena, struct loop *loop,
                                            size_t worker_count)
{
    struct worker_thread *threads = TP_NEW(arena, struct worker_thread, worker_count);
    for (size_t i = 0; i < worker_count; i++) {
        threads[i].loop = loop;
        threads[i].worker = (struct tp_worker){.index = i, .arena = tp_arena_new()};
        if (!threads[i].worker.arena)
            tp_arena_raise_no_memory(arena);
        tp_arena_defer(arena, release_arena, threads[i].worker.arena);
    }
    return threads;
}

static enum tp_status get_first_failure(const struct worker_thread *threads, size_t worker_count,
                                        struct tp_error *err)
{
    const struct worker_thread *failed = nullptr;
    for (size_t i = 0; i < worker_count; i++)
        if (threads[i].status != TP_OK && (!failed || threads[i].item_index < failed->item_index))
            failed = &threads[i];
    if (!failed)
        return TP_OK;
    *err = failed->err;
    return failed->status;
}

enum tp_status tp_parallel_for(struct tp_arena *arena, size_t item_count, size_t max_worker_count,
                               tp_parallel_task *task, void *context, struct tp_error *err)
{
    struct loop loop = {task, context, item_count, 0};
    size_t worker_count = TP_MAX(TP_MIN(max_worker_count, item_count), 1);
    struct worker_thread *threads = create_workers(arena, &loop, worker_count);
    size_t started_count = 1;
    while (started_count < worker_count && pthread_create(&threads[started_count].handle, nullptr,
                                                          run_worker, &threads[started_count]) == 0)
        started_count++;
    run_worker(&threads[0]);
    for (size_t i = 1; i < started_count; i++)
        pthread_join(threads[i].handle, nullptr);
    return get_first_failure(threads, started_count, err);
}
