/* Encodes a profile in the format that a user chose, and compares it with an existing file. */
#ifndef TP_IO_PROFILE_WRITE_H
#define TP_IO_PROFILE_WRITE_H

#include "io/profile/profile.h"

enum tp_profile_format {
    TP_PROFILE_FORMAT_DEFAULT, /* extbinary, but the user did not ask for it */
    TP_PROFILE_FORMAT_EXTBINARY,
    TP_PROFILE_FORMAT_TEXT,
};

struct tp_profile_encoding {
    enum tp_profile_format format;
    bool is_compressed; /* never with text */
};

/* `*bytes` live as long as the profile's arena. Changes and fails as the writers in formats.h do.
 */
enum tp_status tp_profile_encode(struct tp_profile *profile, struct tp_profile_encoding encoding,
                                 struct tp_span *bytes, struct tp_error *err);

/* Whether replacing `path` with `bytes`, a result of tp_profile_encode(), would change nothing: the
 * file is regular, and has the same bytes, or the same profile in a format that `encoding` allows.
 */
bool tp_profile_file_is_equivalent(struct tp_arena *arena, const char *path, struct tp_span bytes,
                                   struct tp_profile_encoding encoding);

enum {
    TP_MAX_TEXT_LOSSES = 6
};

/* Describes what LLVM would not read back from `profile` as text. Returns the number of items. */
size_t tp_profile_list_text_losses(const struct tp_profile *profile,
                                   const char *descriptions[TP_MAX_TEXT_LOSSES]);

#endif
