#include "io/profile/write.h"

#include "io/base/path.h"
#include "io/profile/formats.h"
#include "io/profile/read.h"

enum tp_status tp_profile_encode(struct tp_profile *profile, struct tp_profile_encoding encoding,
                                 struct tp_span *bytes, struct tp_error *err)
{
    struct tp_buffer *out = tp_buffer_new(profile->arena);
    enum tp_status status = TP_OK;
    if (encoding.format == TP_PROFILE_FORMAT_TEXT)
        status = tp_text_profile_write(profile, out, err);
    else
        tp_extbinary_profile_write(profile, encoding.is_compressed, out);
    *bytes = tp_buffer_get_span(out);
    return status;
}

/* Whether the options that the user gave permit a file in the format of `contents`. */
static bool allows_format(struct tp_profile_encoding encoding, struct tp_span contents)
{
    enum tp_profile_format format = tp_binary_profile_has_magic(contents)
                                        ? TP_PROFILE_FORMAT_EXTBINARY
                                        : TP_PROFILE_FORMAT_TEXT;
    return !encoding.is_compressed &&
           (encoding.format == TP_PROFILE_FORMAT_DEFAULT || encoding.format == format);
}

static bool has_same_profile(struct tp_arena *arena, struct tp_input file, struct tp_span bytes,
                             struct tp_profile_encoding encoding)
{
    struct tp_profile *profile = nullptr;
    struct tp_span encoded;
    struct tp_error ignored;
    return allows_format(encoding, file.bytes) &&
           tp_profile_parse_packed(arena, file, &profile, &ignored) == TP_OK &&
           tp_profile_encode(profile, encoding, &encoded, &ignored) == TP_OK &&
           tp_span_equals(encoded, bytes);
}

bool tp_profile_file_is_equivalent(struct tp_arena *arena, const char *path, struct tp_span bytes,
                                   struct tp_profile_encoding encoding)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_input file = {.name = path};
    struct tp_error ignored;
    bool is_equivalent =
        tp_path_is_file(path) && tp_file_read(scratch, path, &file.bytes, &ignored) == TP_OK &&
        (tp_span_equals(file.bytes, bytes) || has_same_profile(scratch, file, bytes, encoding));
    tp_arena_free(scratch);
    return is_equivalent;
}

size_t tp_profile_list_text_losses(const struct tp_profile *profile,
                                   const char *descriptions[TP_MAX_TEXT_LOSSES])
{
    size_t count = 0;
    if (profile->flags.symbol_list)
        descriptions[count++] = "text omits the symbol list";
    if (profile->flags.partial)
        descriptions[count++] = "text cannot mark the profile as partial";
    if (profile->flags.fs_discriminators)
        descriptions[count++] = "text cannot mark the discriminators as flow-sensitive";
    if (profile->flags.md5_names)
        descriptions[count++] = "LLVM cannot read MD5 names from text";
    if (profile->recording_section.size)
        descriptions[count++] = "text omits the recording section";
    if (profile->retained_section.size)
        descriptions[count++] = "text omits the retained records";
    return count;
}
