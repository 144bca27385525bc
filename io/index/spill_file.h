/* An unnamed temporary file that holds chunks of bytes until they are needed again. It is created
 * on first use, and belongs to one thread. */
#ifndef TP_IO_INDEX_SPILL_FILE_H
#define TP_IO_INDEX_SPILL_FILE_H

#include "io/base/buffer.h"

struct tp_spill_file;

/* The file lives as long as `arena`. `directory` must outlive it. */
struct tp_spill_file *tp_spill_file_new(struct tp_arena *arena, const char *directory);

/* Moves the contents of `chunk` to the file. If that fails, they stay in `chunk`, and so do those
 * of all later calls. */
void tp_spill_file_append(struct tp_spill_file *file, struct tp_buffer *chunk);

/* Calls `visit` for each chunk in order. It stops if one cannot be read. */
void tp_spill_file_visit_chunks(struct tp_spill_file *file,
                                void (*visit)(void *context, struct tp_span chunk), void *context);

/* Fails with TP_IO if some chunk could not be read. */
enum tp_status tp_spill_file_get_status(const struct tp_spill_file *file, struct tp_error *err);

#endif
