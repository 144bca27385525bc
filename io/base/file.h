/* Reading and writing whole files. A file is written under a temporary name and then renamed, so no
 * reader sees it half written. Any thread may call these functions with its own arena. */
#ifndef TP_IO_BASE_FILE_H
#define TP_IO_BASE_FILE_H

#include "io/base/arena.h"
#include "io/base/span.h"

#include <stdint.h>

#define TP_FILE_MAX_BYTES (UINT64_C(8) << 30)

/* A file's contents, and its name for messages. */
struct tp_input {
    const char *name;
    struct tp_span bytes;
};

/* Copies a file into memory that lives as long as `arena`, so later changes to the file have no
 * effect. A file that is modified during the copy is read again, and a pipe is read to its end.
 * Fails with TP_NOT_FOUND if the file is missing, and with TP_TOO_LARGE, before reading a regular
 * file, if it exceeds TP_FILE_MAX_BYTES. */
enum tp_status tp_file_read(struct tp_arena *arena, const char *path, struct tp_span *bytes,
                            struct tp_error *err);

/* Maps a file, and holds a lease on it (see lease.h), as long as `arena` lives. Accessing a mapping
 * of a truncated file raises SIGBUS, so use this only for a large file that is read in part and is
 * never modified in place, such as an index. Fails with TP_NOT_FOUND if the file is missing. */
enum tp_status tp_file_map(struct tp_arena *arena, const char *path, struct tp_span *bytes,
                           struct tp_error *err);

/* Replaces `path` atomically; a failure leaves it unchanged. A device or a pipe is written in
 * place.
 */
enum tp_status tp_file_write(const char *path, struct tp_span bytes, struct tp_error *err);

/* Like tp_file_write(), for a cached file that is too large to hold in memory. It holds a lease
 * from the moment that the file appears, for as long as `arena` lives. `path` must outlive the
 * writer. tp_file_writer_commit() publishes the file, or reports the first write that failed. A
 * file that has not been published is removed when `arena` is released. */
struct tp_file_writer;
struct tp_file_writer *tp_file_writer_new(struct tp_arena *arena, const char *path);
void tp_file_writer_write(struct tp_file_writer *writer, uint64_t offset, struct tp_span bytes);
enum tp_status tp_file_writer_commit(struct tp_file_writer *writer, struct tp_error *err);

/* Like tp_file_write(), for an output that the user named: it follows a symbolic link, keeps the
 * file's permissions, and leaves the old contents or the new after a power failure. If standard
 * output is redirected to `path`, it writes to standard output. */
enum tp_status tp_file_save(const char *path, struct tp_span bytes, struct tp_error *err);

/* Creates a directory and any missing parents. */
enum tp_status tp_file_make_directory(const char *path, struct tp_error *err);

/* Waits for an exclusive lock on `path`, creating the file, and holds it as long as `arena` lives.
 * If locking fails it returns without the lock, so use it only to avoid duplicate work. */
void tp_file_lock(struct tp_arena *arena, const char *path);

#endif
