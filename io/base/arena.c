/* A bump allocator over a list of chunks. Under AddressSanitizer every allocation is a chunk of
 * its own, so that overruns are caught. */
#include "io/base/arena.h"

#include <assert.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdckdint.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef TP_SANITIZE
#define CHUNK_BYTES ((size_t)0)
#define ALIGNMENT ((size_t)1)
#else
#define CHUNK_BYTES ((size_t)64 << 10)
#define ALIGNMENT ((size_t)8)
#endif

enum {
    INITIAL_CAPACITY = 4,
    HUGE_PAGE_THRESHOLD_BYTES = 4 << 20,
    MAX_CHUNK_BYTES = 32 << 20,
};

struct chunk {
    struct chunk *next;
    size_t size_bytes;
    unsigned char bytes[];
};

struct deferred_call {
    struct deferred_call *next;
    void (*release)(void *resource);
    void *resource;
};

struct tp_arena {
    struct chunk *chunks;
    struct chunk *current_chunk; /* serves small allocations */
    size_t used_bytes;
    size_t total_chunk_bytes; /* of all chunks that served small allocations */
    struct deferred_call *deferred;
    struct tp_arena *root, *children, *sibling;
    struct tp_arena **incoming_link; /* the pointer to this arena in its parent's list */
    jmp_buf *guard;                  /* used only in the root, like the next field */
    size_t allocations_until_failure;
};

struct tp_arena *tp_arena_new(void)
{
    struct tp_arena *arena = calloc(1, sizeof *arena);
    if (arena)
        arena->root = arena;
    return arena;
}

void tp_arena_raise_no_memory(struct tp_arena *arena)
{
    assert(arena->root->guard && "allocation outside tp_arena_guard()");
    longjmp(*arena->root->guard, 1);
}

struct tp_arena *tp_arena_new_child(struct tp_arena *parent)
{
    struct tp_arena *child = tp_arena_new();
    if (!child)
        tp_arena_raise_no_memory(parent);
    child->root = parent->root;
    child->sibling = parent->children;
    child->incoming_link = &parent->children;
    if (child->sibling)
        child->sibling->incoming_link = &child->sibling;
    parent->children = child;
    return child;
}

static void destroy_arena(struct tp_arena *arena)
{
    tp_arena_reset(arena);
    free(arena->chunks);
    free(arena);
}

void tp_arena_reset(struct tp_arena *arena)
{
    for (struct tp_arena *child = arena->children, *next; child; child = next) {
        next = child->sibling;
        destroy_arena(child);
    }
    for (struct deferred_call *deferred = arena->deferred, *next; deferred; deferred = next) {
        next = deferred->next;
        deferred->release(deferred->resource);
        free(deferred);
    }
    for (struct chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        if (chunk != arena->current_chunk)
            free(chunk);
    }
    if (arena->current_chunk)
        arena->current_chunk->next = nullptr;
    arena->chunks = arena->current_chunk;
    arena->used_bytes = arena->total_chunk_bytes = 0;
    arena->children = nullptr;
    arena->deferred = nullptr;
}

void tp_arena_free(struct tp_arena *arena)
{
    if (!arena)
        return;
    if (arena->incoming_link)
        *arena->incoming_link = arena->sibling;
    if (arena->sibling)
        arena->sibling->incoming_link = arena->incoming_link;
    destroy_arena(arena);
}

enum tp_status tp_arena_guard(struct tp_arena *arena,
                              enum tp_status (*callback)(void *context, struct tp_error *err),
                              void *context, struct tp_error *err)
{
    jmp_buf guard;
    jmp_buf *outer_guard = arena->root->guard;
    if (setjmp(guard)) {
        arena->root->guard = outer_guard;
        return tp_fail(err, TP_NO_MEMORY, "out of memory; raise the limit or run fewer jobs");
    }
    arena->root->guard = &guard;
    enum tp_status status = callback(context, err);
    arena->root->guard = outer_guard;
    return status;
}

void tp_arena_defer(struct tp_arena *arena, void (*release)(void *resource), void *resource)
{
    struct deferred_call *deferred = malloc(sizeof *deferred);
    if (!deferred) {
        release(resource);
        tp_arena_raise_no_memory(arena);
    }
    *deferred = (struct deferred_call){arena->deferred, release, resource};
    arena->deferred = deferred;
}

void tp_arena_inject_failure(struct tp_arena *arena, size_t allocation_number)
{
    arena->root->allocations_until_failure = allocation_number;
}

void tp_memory_advise_huge_pages(void *memory, size_t size_bytes)
{
    if (size_bytes < HUGE_PAGE_THRESHOLD_BYTES)
        return;
    size_t page_offset = (uintptr_t)memory % (size_t)getpagesize();
    madvise((char *)memory - page_offset, page_offset + size_bytes, MADV_HUGEPAGE);
}

static struct chunk *add_chunk(struct tp_arena *arena, struct chunk *chunk, size_t size_bytes)
{
    if (!chunk)
        tp_arena_raise_no_memory(arena);
    tp_memory_advise_huge_pages(chunk, sizeof *chunk + size_bytes);
    chunk->next = arena->chunks;
    chunk->size_bytes = size_bytes;
    arena->chunks = chunk;
    return chunk;
}

static inline void *allocate_array(struct tp_arena *arena, size_t count, size_t size_bytes,
                                   bool zeroed)
{
    size_t total_bytes = 0;
    if (ckd_mul(&total_bytes, count, size_bytes) || total_bytes > SIZE_MAX / 4 ||
        (arena->root->allocations_until_failure && --arena->root->allocations_until_failure == 0))
        tp_arena_raise_no_memory(arena);
    total_bytes = (total_bytes + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
    if (total_bytes + 1 > CHUNK_BYTES / 4) {
        size_t chunk_bytes = sizeof(struct chunk) + total_bytes;
        return add_chunk(arena, zeroed ? calloc(1, chunk_bytes) : malloc(chunk_bytes), total_bytes)
            ->bytes;
    }
    if (!arena->current_chunk ||
        total_bytes > arena->current_chunk->size_bytes - arena->used_bytes) {
        size_t chunk_bytes = arena->total_chunk_bytes < HUGE_PAGE_THRESHOLD_BYTES ? CHUNK_BYTES
                             : arena->total_chunk_bytes < MAX_CHUNK_BYTES ? arena->total_chunk_bytes
                                                                          : MAX_CHUNK_BYTES;
        arena->current_chunk =
            add_chunk(arena, malloc(sizeof(struct chunk) + chunk_bytes), chunk_bytes);
        arena->total_chunk_bytes += chunk_bytes;
        arena->used_bytes = 0;
    }
    void *memory = arena->current_chunk->bytes + arena->used_bytes;
    arena->used_bytes += total_bytes;
    return zeroed ? memset(memory, 0, total_bytes) : memory;
}

void *tp_arena_alloc(struct tp_arena *arena, size_t count, size_t size_bytes)
{
    return allocate_array(arena, count, size_bytes, true);
}

void *tp_arena_copy(struct tp_arena *arena, const void *items, size_t count, size_t size_bytes)
{
    void *copy = allocate_array(arena, count, size_bytes, false);
    return count ? memcpy(copy, items, count * size_bytes) : copy;
}

char *tp_arena_printf(struct tp_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size_bytes = (size_t)vsnprintf(nullptr, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = TP_NEW(arena, char, size_bytes);
    va_start(arguments, format);
    (void)vsnprintf(text, size_bytes, format, arguments);
    va_end(arguments);
    return text;
}

void *tp_arena_grow(struct tp_arena *arena, void *items, size_t count, size_t size_bytes)
{
    if (!items)
        return tp_arena_alloc(arena, INITIAL_CAPACITY, size_bytes);
    if (count < INITIAL_CAPACITY || (count & (count - 1)))
        return items;
    return memcpy(tp_arena_alloc(arena, 2 * count, size_bytes), items, count * size_bytes);
}
