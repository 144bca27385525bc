/* Storage in a directory. Each entry is a file whose modification time is that of its last use. */
#include "io/base/file.h"
#include "io/base/path.h"
#include "io/cache/layout.h"
#include "io/cache/storage.h"

#include <fcntl.h>
#include <sys/stat.h>

struct local_storage {
    const char *directory;
    bool read_only;
};

static enum tp_status get_entry(void *self, struct tp_arena *arena, struct tp_digest key,
                                struct tp_span *entry, struct tp_error *err)
{
    const struct local_storage *storage = self;
    const char *path = tp_cache_layout_format_entry_path(arena, storage->directory, key);
    enum tp_status status = tp_file_read(arena, path, entry, err);
    if (status == TP_OK && !storage->read_only)
        utimensat(AT_FDCWD, path, nullptr, 0);
    return status;
}

static enum tp_status put_entry(void *self, struct tp_arena *arena, struct tp_digest key,
                                struct tp_span entry, struct tp_error *err)
{
    const struct local_storage *storage = self;
    const char *path = tp_cache_layout_format_entry_path(arena, storage->directory, key);
    enum tp_status status = tp_file_make_directory(tp_path_get_directory(arena, path), err);
    return status == TP_OK ? tp_file_write(path, entry, err) : status;
}

struct tp_storage tp_local_storage_create(struct tp_arena *arena, const char *directory,
                                          bool read_only)
{
    struct local_storage *storage = TP_NEW(arena, struct local_storage, 1);
    *storage = (struct local_storage){directory, read_only};
    return (struct tp_storage){storage, get_entry, put_entry};
}
