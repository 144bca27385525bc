/* The reader and the writer of each format. Most callers read through read.h instead. */
#ifndef TP_IO_PROFILE_FORMATS_H
#define TP_IO_PROFILE_FORMATS_H

#include "io/base/file.h"
#include "io/profile/profile.h"
#include "io/profile/sample_packer.h"

enum {
    /* The header of a text file that another tool wrote lies within this many bytes. The text
     * reader never discards them. */
    TP_HEADER_SEARCH_BYTES = 4096
};

/* Whether `bytes` start with the magic number of LLVM's binary sample profiles. */
bool tp_binary_profile_has_magic(struct tp_span bytes);

/* Each fills in an empty `profile`, and adds the instances to a new `packer`. `use` says whether
 * they may discard the part of `input` that they have read. */
enum tp_status tp_text_profile_read(struct tp_profile *profile, struct tp_packer *packer,
                                    struct tp_input input, enum tp_input_use use,
                                    struct tp_error *err);
enum tp_status tp_binary_profile_read(struct tp_profile *profile, struct tp_packer *packer,
                                      struct tp_input input, enum tp_input_use use,
                                      struct tp_error *err);

/* Both writers append to `out`, and first apply tp_profile_sort_functions() to `profile`.
 *
 * Writes text as llvm-profdata does. Text cannot store a summary, a symbol list, or the flags
 * `partial` and `fs_discriminators`. Fails with TP_UNSUPPORTED if a name would not read back. */
enum tp_status tp_text_profile_write(struct tp_profile *profile, struct tp_buffer *out,
                                     struct tp_error *err);

/* Writes extbinary, which stores everything. */
void tp_extbinary_profile_write(struct tp_profile *profile, bool should_compress,
                                struct tp_buffer *out);

#endif
