/* Arenas: memory that has one lifetime and is released all at once.
 *
 * Arenas form trees, and each tree belongs to one thread. Allocation never returns NULL: when
 * memory runs out, it unwinds by longjmp() to the tree's innermost tp_arena_guard(), which returns
 * TP_NO_MEMORY. Guarded code must therefore register every other resource with tp_arena_defer(). */
#ifndef TP_IO_BASE_ARENA_H
#define TP_IO_BASE_ARENA_H

#include "io/base/error.h"

#include <stddef.h>

struct tp_arena;

/* Creates the root of a tree. Returns NULL if there is no memory. */
struct tp_arena *tp_arena_new(void);

/* An arena for a shorter lifetime. It is released with its parent, unless freed earlier. */
struct tp_arena *tp_arena_new_child(struct tp_arena *parent);

/* Releases the arena and its children, after calling their deferred functions. Accepts NULL. */
void tp_arena_free(struct tp_arena *arena);

/* Like tp_arena_free(), but the arena stays usable and keeps one chunk. */
void tp_arena_reset(struct tp_arena *arena);

/* Runs `callback`, and returns its status or TP_NO_MEMORY. Every allocation needs a guard around
 * it. */
enum tp_status tp_arena_guard(struct tp_arena *arena,
                              enum tp_status (*callback)(void *context, struct tp_error *err),
                              void *context, struct tp_error *err);

/* Unwinds to the guard as a failed allocation does. Call it when another allocator has failed. */
void tp_arena_raise_no_memory(struct tp_arena *arena) __attribute__((noreturn));

/* Calls `release(resource)` when the arena is freed or reset, in reverse order of registration. If
 * memory runs out here, it is called before unwinding. */
void tp_arena_defer(struct tp_arena *arena, void (*release)(void *resource), void *resource);

/* For tests: makes one later allocation in the tree fail. 1 is the next, and 0 is none. */
void tp_arena_inject_failure(struct tp_arena *arena, size_t allocation_number);

/* These return memory that is aligned to 8 bytes; tp_arena_alloc() zeroes it. */
void *tp_arena_alloc(struct tp_arena *arena, size_t count, size_t size_bytes)
    __attribute__((returns_nonnull, malloc));
void *tp_arena_copy(struct tp_arena *arena, const void *items, size_t count, size_t size_bytes)
    __attribute__((returns_nonnull));
char *tp_arena_printf(struct tp_arena *arena, const char *format, ...)
    __attribute__((returns_nonnull, format(printf, 2, 3)));

/* Returns `items`, or a larger copy, with capacity for one more element. The capacity follows from
 * `count`, so the array must have been grown by this function alone, from NULL. */
void *tp_arena_grow(struct tp_arena *arena, void *items, size_t count, size_t size_bytes)
    __attribute__((returns_nonnull));

/* Requests huge pages for a large block that will be filled, which avoids most page faults. */
void tp_memory_advise_huge_pages(void *memory, size_t size_bytes);

#define TP_NEW(arena, type, count) ((type *)tp_arena_alloc(arena, count, sizeof(type)))
#define TP_COPY(arena, type, items, count)                                                         \
    ((type *)tp_arena_copy(arena, (const void *)(items), count, sizeof(type)))

/* Appends to an array and yields the new element's address: `*TP_PUSH(arena, list, n) = value`. */
#define TP_PUSH(arena, items, count)                                                               \
    ((items) = (__typeof__(items))tp_arena_grow(arena, (void *)(items), count,                     \
                                                sizeof(__typeof__(*(items)))),                     \
     &(items)[(count)++])

#endif
