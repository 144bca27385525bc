/* Runs the steps that turn a profile into an index. */
#ifndef TP_IO_INDEX_INDEX_WRITER_H
#define TP_IO_INDEX_INDEX_WRITER_H

#include "io/base/file.h"

struct tp_index_inputs {
    struct tp_input profile;
    struct tp_input remapping; /* its name is NULL if there is none */
    /* NULL, or an arena that holds only the profile's bytes. Indexing releases them as it parses
     * them, which lowers its peak memory by the size of the file. */
    struct tp_arena *profile_arena;
    const char *spill_directory; /* NULL, or where indexing may keep temporary data */
};

/* Reads the files into memory that is released with `arena`. `remapping_path` may be NULL. */
enum tp_status tp_index_inputs_read(struct tp_arena *arena, const char *profile_path,
                                    const char *remapping_path, struct tp_index_inputs *inputs,
                                    struct tp_error *err);

/* Writes the index to `file`, without committing it. If `file` is NULL, returns it in `*bytes`,
 * which live as long as `arena`. Fails as tp_profile_read() and tp_remapping_read() do. */
enum tp_status tp_index_write(struct tp_arena *arena, struct tp_index_inputs inputs,
                              struct tp_file_writer *file, struct tp_span *bytes,
                              struct tp_error *err);

#endif
