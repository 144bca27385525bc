#include "io/base/file.h"

#include "io/base/buffer.h"
#include "io/base/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

constexpr size_t STREAM_CHUNK_BYTES = 1 << 16;
constexpr int MAX_READ_ATTEMPTS = 8;
constexpr long FIRST_RETRY_DELAY_NS = 5'000'000; /* doubles with each attempt */

constexpr size_t TEMPORARY_PATH_BYTES = PATH_MAX + 32;

struct open_file {
    int descriptor;
    void *mapping;
    size_t mapping_bytes;
};

static enum tp_status fail_errno(struct tp_error *err, const char *path, const char *action)
{
    int cause = errno;
    const char *remedy = cause == ENOSPC || cause == EDQUOT ? "free some space"
                         : cause == ENOMEM                  ? "raise the memory limit"
                                                            : "check the path and its permissions";
    return tp_fail(err, cause == ENOENT ? TP_NOT_FOUND : TP_IO, "%s: cannot %s: %s; %s", path,
                   action, strerror(cause), remedy);
}

static enum tp_status fail_too_large(struct tp_error *err, const char *path)
{
    return tp_fail(err, TP_TOO_LARGE,
                   "%s: larger than the limit of %d GiB; check the path, or reduce the file", path,
                   (int)(TP_FILE_MAX_BYTES >> 30));
}

static void close_descriptor(struct open_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
}

static void release_file(void *resource)
{
    struct open_file *file = resource;
    if (file->mapping)
        munmap(file->mapping, file->mapping_bytes);
    close_descriptor(file);
}

/* Returns a record without a descriptor. What is stored in it is released with `arena`. */
static struct open_file *create_file_record(struct tp_arena *arena)
{
    struct open_file *file = TP_NEW(arena, struct open_file, 1);
    file->descriptor = -1;
    tp_arena_defer(arena, release_file, file);
    return file;
}

/* Appends to `out` until the end of the file. */
static enum tp_status read_to_end(int descriptor, const char *path, struct tp_buffer *out,
                                  struct tp_error *err)
{
    while (out->size <= TP_FILE_MAX_BYTES) {
        if (out->size == out->capacity)
            tp_buffer_reserve(out, STREAM_CHUNK_BYTES);
        ssize_t read_bytes = read(descriptor, out->data + out->size, out->capacity - out->size);
        if (read_bytes == 0)
            return TP_OK;
        if (read_bytes > 0)
            out->size += (size_t)read_bytes;
        else if (errno != EINTR)
            return fail_errno(err, path, "read");
    }
    return fail_too_large(err, path);
}

static bool is_modified(int descriptor, const struct stat *before)
{
    struct stat after;
    return S_ISREG(before->st_mode) && fstat(descriptor, &after) == 0 &&
           (after.st_size != before->st_size || after.st_mtim.tv_sec != before->st_mtim.tv_sec ||
            after.st_mtim.tv_nsec != before->st_mtim.tv_nsec);
}

/* Reads until one pass completes without a concurrent write, which could mix two versions. */
static enum tp_status read_snapshot(struct tp_arena *arena, int descriptor, const char *path,
                                    struct tp_span *bytes, struct tp_error *err)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    for (int attempt = 0; attempt < MAX_READ_ATTEMPTS; attempt++) {
        struct stat metadata;
        if (fstat(descriptor, &metadata))
            return fail_errno(err, path, "read");
        if ((uint64_t)metadata.st_size > TP_FILE_MAX_BYTES)
            return fail_too_large(err, path);
        out->size = 0;
        tp_buffer_reserve(out, (size_t)metadata.st_size);
        enum tp_status status = read_to_end(descriptor, path, out, err);
        *bytes = tp_buffer_get_span(out);
        if (status != TP_OK || !is_modified(descriptor, &metadata))
            return status;
        nanosleep(&(struct timespec){.tv_nsec = FIRST_RETRY_DELAY_NS << attempt}, nullptr);
        lseek(descriptor, 0, SEEK_SET);
    }
    return tp_fail(err, TP_IO, "%s: the file keeps changing; wait until it is complete", path);
}

enum tp_status tp_file_read(struct tp_arena *arena, const char *path, struct tp_span *bytes,
                            struct tp_error *err)
{
    struct open_file *file = create_file_record(arena);
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (file->descriptor < 0)
        return fail_errno(err, path, "read");
    enum tp_status status = read_snapshot(arena, file->descriptor, path, bytes, err);
    close_descriptor(file);
    return status;
}

static enum tp_status map_descriptor(struct open_file *file, const char *path, size_t size_bytes,
                                     struct tp_span *bytes, struct tp_error *err)
{
    void *mapping = mmap(nullptr, size_bytes, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
    if (mapping == MAP_FAILED)
        return fail_errno(err, path, "map");
    file->mapping = mapping;
    file->mapping_bytes = size_bytes;
    *bytes = (struct tp_span){mapping, size_bytes};
    return TP_OK;
}

enum tp_status tp_file_map(struct tp_arena *arena, const char *path, struct tp_span *bytes,
                           struct tp_error *err)
{
    struct open_file *file = create_file_record(arena);
    struct stat metadata;
    file->descriptor = tp_lease_open(path);
    if (file->descriptor < 0 || fstat(file->descriptor, &metadata))
        return fail_errno(err, path, "read");
    enum tp_status status = S_ISREG(metadata.st_mode) && metadata.st_size > 0
                                ? map_descriptor(file, path, (size_t)metadata.st_size, bytes, err)
                                : read_snapshot(arena, file->descriptor, path, bytes, err);
    close_descriptor(file); /* the mapping keeps the lease */
    return status;
}

static bool write_all(int descriptor, struct tp_span bytes)
{
    size_t offset = 0;
    while (offset < bytes.size) {
        ssize_t written_bytes = write(descriptor, bytes.data + offset, bytes.size - offset);
        if (written_bytes > 0)
            offset += (size_t)written_bytes;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

/* `replaced` is NULL, or describes a user's file that this one will replace. Its permissions are
 * then copied, and the new contents are flushed to disk before the old ones are removed. */
static bool write_and_close(int descriptor, struct tp_span bytes, const struct stat *replaced)
{
    if (descriptor < 0)
        return false;
    if (replaced) /* fails on a file system without permissions */
        (void)fchmod(descriptor, replaced->st_mode & ACCESSPERMS);
    bool written = write_all(descriptor, bytes) && (!replaced || fsync(descriptor) == 0);
    return close(descriptor) == 0 && written;
}

/* Creates a new file beside `path`, and stores its name. Returns -1 and sets errno on failure. */
static int create_temporary_file(const char *path, mode_t mode,
                                 char temporary_path[TEMPORARY_PATH_BYTES])
{
    unsigned long long nonce = 0;
    if (getentropy(&nonce, sizeof nonce))
        return -1;
    (void)snprintf(temporary_path, TEMPORARY_PATH_BYTES, "%s.%016llx.tmp", path, nonce);
    return open(temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

/* Unless `lease` is NULL, it receives a lease that began before the file had its name. */
static enum tp_status write_and_rename(const char *path, struct tp_span bytes,
                                       const struct stat *replaced, struct tp_error *err)
{
    char temporary_path[TEMPORARY_PATH_BYTES] = "";
    int descriptor = create_temporary_file(path, replaced ? 0600 : 0666, temporary_path);
    bool written = write_and_close(descriptor, bytes, replaced);
    if (written && rename(temporary_path, path) == 0)
        return TP_OK;
    enum tp_status status = fail_errno(err, path, "write");
    unlink(temporary_path);
    return status;
}

enum tp_status tp_file_write(const char *path, struct tp_span bytes, struct tp_error *err)
{
    struct stat metadata;
    if (stat(path, &metadata) || S_ISREG(metadata.st_mode))
        return write_and_rename(path, bytes, nullptr, err);
    return write_and_close(open(path, O_WRONLY | O_CLOEXEC), bytes, nullptr)
               ? TP_OK
               : fail_errno(err, path, "write");
}

struct tp_file_writer {
    const char *path;
    struct open_file *output, *lease;
    int error_number;                          /* of the first failure, or 0 */
    char temporary_path[TEMPORARY_PATH_BYTES]; /* empty once it has been renamed */
};

static void remove_temporary_file(void *resource)
{
    const struct tp_file_writer *writer = resource;
    if (*writer->temporary_path)
        unlink(writer->temporary_path);
}

struct tp_file_writer *tp_file_writer_new(struct tp_arena *arena, const char *path)
{
    struct tp_file_writer *writer = TP_NEW(arena, struct tp_file_writer, 1);
    writer->path = path;
    writer->output = create_file_record(arena);
    writer->lease = create_file_record(arena);
    tp_arena_defer(arena, remove_temporary_file, writer);
    return writer;
}

void tp_file_writer_write(struct tp_file_writer *writer, uint64_t offset, struct tp_span bytes)
{
    int *descriptor = &writer->output->descriptor;
    if (writer->error_number)
        return;
    if (*descriptor < 0)
        *descriptor = create_temporary_file(writer->path, 0666, writer->temporary_path);
    if (*descriptor < 0 || lseek(*descriptor, (off_t)offset, SEEK_SET) < 0 ||
        !write_all(*descriptor, bytes))
        writer->error_number = errno;
}

enum tp_status tp_file_writer_commit(struct tp_file_writer *writer, struct tp_error *err)
{
    tp_file_writer_write(writer, 0, (struct tp_span){}); /* creates the file if it is empty */
    errno = writer->error_number;
    if (writer->error_number)
        return fail_errno(err, writer->path, "write");
    int descriptor = writer->output->descriptor;
    writer->output->descriptor = -1;
    if (close(descriptor))
        return fail_errno(err, writer->path, "write");
    writer->lease->descriptor = tp_lease_open(writer->temporary_path);
    if (rename(writer->temporary_path, writer->path))
        return fail_errno(err, writer->path, "write");
    *writer->temporary_path = '\0';
    return TP_OK;
}

static bool is_standard_output(const struct stat *file)
{
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file->st_dev &&
           output.st_ino == file->st_ino;
}

enum tp_status tp_file_save(const char *path, struct tp_span bytes, struct tp_error *err)
{
    struct stat metadata;
    char target[PATH_MAX];
    if (stat(path, &metadata) || !S_ISREG(metadata.st_mode))
        return tp_file_write(path, bytes, err);
    if (is_standard_output(&metadata))
        return write_all(STDOUT_FILENO, bytes) ? TP_OK : fail_errno(err, path, "write");
    return realpath(path, target) ? write_and_rename(target, bytes, &metadata, err)
                                  : fail_errno(err, path, "write");
}

enum tp_status tp_file_make_directory(const char *path, struct tp_error *err)
{
    char prefix[PATH_MAX];
    size_t length = strlen(path);
    if (length == 0 || length >= sizeof prefix)
        return tp_fail(err, TP_USAGE, "'%s': not a usable directory name; choose another", path);
    for (size_t end = 1; end <= length; end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        memcpy(prefix, path, end);
        prefix[end] = '\0';
        if (mkdir(prefix, 0777) && errno != EEXIST)
            return fail_errno(err, prefix, "create the directory");
    }
    return TP_OK;
}

void tp_file_lock(struct tp_arena *arena, const char *path)
{
    struct open_file *file = create_file_record(arena);
    file->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    while (flock(file->descriptor, LOCK_EX) && errno == EINTR)
        continue;
}
