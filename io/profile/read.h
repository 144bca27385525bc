/* Reads a sample profile in any of LLVM's formats. The format is recognized from the contents.
 *
 * These functions fail with TP_CORRUPT for a corrupt or empty profile, TP_TOO_LARGE for one past a
 * limit, and TP_UNSUPPORTED for another kind of file, which the message names. */
#ifndef TP_IO_PROFILE_READ_H
#define TP_IO_PROFILE_READ_H

#include "io/base/file.h"
#include "io/profile/profile.h"

/* `*profile` lives as long as `arena`. */
enum tp_status tp_profile_read(struct tp_arena *arena, struct tp_input input,
                               struct tp_profile **profile, struct tp_error *err);
enum tp_status tp_profile_load(struct tp_arena *arena, const char *path,
                               struct tp_profile **profile, struct tp_error *err);

/* Like those two, but leave the instances in the profile's `packed_samples`. */
enum tp_status tp_profile_parse_packed(struct tp_arena *arena, struct tp_input input,
                                       struct tp_profile **profile, struct tp_error *err);
enum tp_status tp_profile_load_packed(struct tp_arena *arena, const char *path,
                                      struct tp_profile **profile, struct tp_error *err);

/* Like tp_profile_read(), but leaves the profile's `root` empty, and returns the instances in
 * `*samples`. Those may need a merge, which can wait until `input` has been released. */
enum tp_status tp_profile_read_packed(struct tp_arena *arena, struct tp_input input,
                                      enum tp_input_use use, struct tp_profile **profile,
                                      struct tp_packed_samples *samples, struct tp_error *err);

/* tp_file_read(), with a remedy for a profile that is too large. */
enum tp_status tp_profile_read_file(struct tp_arena *arena, const char *path,
                                    struct tp_input *input, struct tp_error *err);

#endif
