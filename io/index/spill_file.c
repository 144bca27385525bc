#include "io/index/spill_file.h"

#include <fcntl.h>
#include <unistd.h>

struct tp_spill_file {
    struct tp_arena *arena;
    const char *directory;
    int descriptor;
    bool has_write_failed, has_read_failed;
    size_t chunk_count, *chunk_sizes;
    struct tp_buffer *read_buffer;
};

static void close_file(void *resource)
{
    const struct tp_spill_file *file = resource;
    if (file->descriptor >= 0)
        close(file->descriptor);
}

struct tp_spill_file *tp_spill_file_new(struct tp_arena *arena, const char *directory)
{
    struct tp_spill_file *file = TP_NEW(arena, struct tp_spill_file, 1);
    *file = (struct tp_spill_file){.arena = arena,
                                   .directory = directory,
                                   .descriptor = -1,
                                   .read_buffer = tp_buffer_new(arena)};
    tp_arena_defer(arena, close_file, file);
    return file;
}

void tp_spill_file_append(struct tp_spill_file *file, struct tp_buffer *chunk)
{
    if (file->has_write_failed)
        return;
    if (file->descriptor < 0)
        file->descriptor = open(file->directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    file->has_write_failed = file->descriptor < 0 || write(file->descriptor, chunk->data,
                                                           chunk->size) != (ssize_t)chunk->size;
    if (file->has_write_failed)
        return;
    *TP_PUSH(file->arena, file->chunk_sizes, file->chunk_count) = chunk->size;
    chunk->size = 0;
}

void tp_spill_file_visit_chunks(struct tp_spill_file *file,
                                void (*visit)(void *context, struct tp_span chunk), void *context)
{
    off_t offset = 0;
    for (size_t i = 0; i < file->chunk_count && !file->has_read_failed; i++) {
        size_t size_bytes = file->chunk_sizes[i];
        char *bytes = tp_buffer_reserve(file->read_buffer, size_bytes);
        file->has_read_failed =
            pread(file->descriptor, bytes, size_bytes, offset) != (ssize_t)size_bytes;
        if (!file->has_read_failed)
            visit(context, (struct tp_span){bytes, size_bytes});
        offset += (off_t)size_bytes;
    }
}

enum tp_status tp_spill_file_get_status(const struct tp_spill_file *file, struct tp_error *err)
{
    if (!file->has_read_failed)
        return TP_OK;
    return tp_fail(err, TP_IO, "%s: cannot read a temporary file back; check the file system",
                   file->directory);
}
