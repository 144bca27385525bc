#include "io/base/buffer.h"

#include <malloc.h>
#include <stdlib.h>

enum {
    MIN_GROWTH_BYTES = 256
};

static void release_buffer(void *buffer)
{
    free(((struct tp_buffer *)buffer)->data);
}

struct tp_buffer *tp_buffer_new(struct tp_arena *arena)
{
    struct tp_buffer *out = TP_NEW(arena, struct tp_buffer, 1);
    out->arena = arena;
    tp_arena_defer(arena, release_buffer, out);
    return out;
}

void tp_buffer_grow(struct tp_buffer *out, size_t size_bytes)
{
    size_t capacity = out->size + out->size / 2 + size_bytes + MIN_GROWTH_BYTES;
    char *data = size_bytes < SIZE_MAX / 4 ? realloc(out->data, capacity) : nullptr;
    if (!data)
        tp_arena_raise_no_memory(out->arena);
    out->data = data;
    out->capacity = capacity;
    tp_memory_advise_huge_pages(data, malloc_usable_size(data));
}

void tp_buffer_write_span(struct tp_buffer *out, struct tp_span span)
{
    tp_buffer_write_uleb(out, span.size);
    tp_buffer_write_bytes(out, span.data, span.size);
}
