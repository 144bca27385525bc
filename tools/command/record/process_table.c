#include "tools/command/record/process_table.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static size_t get_bucket_index(pid_t id)
{
    return (size_t)id % TP_PROCESS_TABLE_BUCKET_COUNT;
}

static void *allocate_entry(struct tp_process_table *table, size_t size_bytes)
{
    void *entry = calloc(1, size_bytes);
    if (!entry)
        tp_arena_raise_no_memory(table->arena);
    return entry;
}

static void free_process(struct tp_process_table *table, struct tp_traced_process *process)
{
    for (struct tp_traced_thread *thread = LIST_FIRST(&process->threads), *next; thread;
         thread = next) {
        next = LIST_NEXT(thread, in_process);
        tp_process_table_remove_thread(thread);
    }
    TAILQ_REMOVE(&table->processes, process, in_table);
    LIST_REMOVE(process, in_bucket);
    closedir(process->task_directory);
    free(process);
}

/* After an allocation failure, the shadows are released with their engine. */
static void free_entries(void *resource)
{
    struct tp_process_table *table = resource;
    for (struct tp_traced_process *process = TAILQ_FIRST(&table->processes), *next; process;
         process = next) {
        next = TAILQ_NEXT(process, in_table);
        free_process(table, process);
    }
}

struct tp_process_table *tp_process_table_new(struct tp_arena *arena,
                                              struct tp_shadow_engine *engine)
{
    struct tp_process_table *table = TP_NEW(arena, struct tp_process_table, 1);
    table->arena = arena;
    table->engine = engine;
    TAILQ_INIT(&table->processes);
    tp_arena_defer(arena, free_entries, table);
    return table;
}

void tp_process_table_clear(struct tp_process_table *table)
{
    struct tp_traced_process *process;
    TAILQ_FOREACH(process, &table->processes, in_table)
    tp_shadow_free(process->shadow);
    free_entries(table);
}

static struct tp_traced_process *find_process(const struct tp_process_table *table, pid_t pid)
{
    struct tp_traced_process *process;
    LIST_FOREACH(process, &table->process_buckets[get_bucket_index(pid)], in_bucket)
    if (process->pid == pid)
        break;
    return process;
}

static bool has_exited(const struct tp_traced_process *process)
{
    char name[16];
    snprintf(name, sizeof name, "%d", process->pid);
    return faccessat(dirfd(process->task_directory), name, F_OK, 0) != 0;
}

static DIR *open_task_directory(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    return opendir(path);
}

struct tp_traced_process *tp_process_table_add_process(struct tp_process_table *table, pid_t pid)
{
    struct tp_traced_process *process = find_process(table, pid);
    if (process && !has_exited(process))
        return process;
    DIR *task_directory = open_task_directory(pid);
    if (!task_directory)
        return nullptr;
    /* A stale entry of the same pid stays behind this one until a poll removes it. */
    process = allocate_entry(table, sizeof *process);
    process->pid = pid;
    process->task_directory = task_directory;
    TAILQ_INSERT_TAIL(&table->processes, process, in_table);
    LIST_INSERT_HEAD(&table->process_buckets[get_bucket_index(pid)], process, in_bucket);
    process->shadow = tp_shadow_new(table->engine, pid);
    return process;
}

void tp_process_table_remove_process(struct tp_process_table *table,
                                     struct tp_traced_process *process)
{
    tp_shadow_free(process->shadow);
    free_process(table, process);
}

pid_t tp_process_read_next_tid(struct tp_traced_process *process)
{
    pid_t tid = 0;
    for (const struct dirent *entry; tid == 0 && (entry = readdir(process->task_directory));)
        tid = (pid_t)strtol(entry->d_name, nullptr, 10);
    return tid;
}

struct tp_traced_thread *tp_process_table_find_thread(const struct tp_process_table *table,
                                                      pid_t tid)
{
    struct tp_traced_thread *thread;
    LIST_FOREACH(thread, &table->thread_buckets[get_bucket_index(tid)], in_bucket)
    if (thread->tid == tid)
        break;
    return thread;
}

struct tp_traced_thread *tp_process_table_add_thread(struct tp_process_table *table,
                                                     struct tp_traced_process *process, pid_t tid)
{
    struct tp_traced_thread *thread = tp_process_table_find_thread(table, tid);
    if (thread)
        tp_process_table_remove_thread(thread);
    thread = allocate_entry(table, sizeof *thread);
    thread->tid = tid;
    thread->process = process;
    process->is_multithreaded |= tid != process->pid;
    LIST_INSERT_HEAD(&process->threads, thread, in_process);
    LIST_INSERT_HEAD(&table->thread_buckets[get_bucket_index(tid)], thread, in_bucket);
    return thread;
}

void tp_process_table_remove_thread(struct tp_traced_thread *thread)
{
    LIST_REMOVE(thread, in_process);
    LIST_REMOVE(thread, in_bucket);
    free(thread);
}

void tp_process_table_reset_image(struct tp_process_table *table, struct tp_traced_process *process)
{
    tp_shadow_free(process->shadow);
    process->shadow = tp_shadow_new(table->engine, process->pid);
    process->last_stat = (struct tp_thread_stat){};
    process->is_multithreaded = false;
    process->call_calibration = (struct tp_call_calibration){};
}
