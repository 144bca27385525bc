/* The layout of LLVM's binary formats. Both start with a magic number and a version.
 *
 * In raw binary, a summary, a name table and the functions follow, up to the end of the file. In
 * extbinary, a table follows with each section's type, flags, offset and size as 64-bit numbers. */
#include "io/profile/binary.h"

#include <inttypes.h>
#include <stdcountof.h>
#include <zlib.h>

/* LLVM writes 7 sections, or 9 in the split layout. */
constexpr size_t MAX_SECTION_COUNT = 64;
/* Decompressed bytes per byte of the file. Real profiles reach about 10, and zlib 1032. */
constexpr uint64_t MAX_EXPANSION_RATIO = 400;
/* Up to this decompressed size any ratio is accepted, since the memory does not matter. */
constexpr uint64_t UNRESTRICTED_EXPANSION_BYTES = 4 << 20;

struct section {
    uint64_t type, offset, size_bytes;
    uint32_t common_flags, flags;
};

struct file_reader {
    struct tp_binary_reader reader;
    struct tp_input input;
    uint64_t decompressed_bytes; /* of the sections read so far */
    struct tp_error *err;
};

/* The sections that are read, in dependency order. The table of function offsets is needed only by
 * a reader that skips functions. */
static const struct section_kind {
    uint32_t type, known_flags;
    const char *name;
} section_kinds[] = {
    {TP_SECTION_SUMMARY, 0x3f, "summary"},          {TP_SECTION_NAMES, 7, "name table"},
    {TP_SECTION_CONTEXTS, 0, "context table"},      {TP_SECTION_FUNCTIONS, 0, "function section"},
    {TP_SECTION_METADATA, 3, "metadata"},           {TP_SECTION_SYMBOLS, 0, "symbol list"},
    {TP_SECTION_RECORDING, 0, "recording section"}, {TP_SECTION_RETAINED, 0, "retained records"},
};

bool tp_binary_profile_has_magic(struct tp_span bytes)
{
    struct tp_cursor in = tp_cursor_create("", bytes);
    return tp_cursor_read_uleb(&in) >> 8 == TP_BINARY_MAGIC >> 8;
}

/* Reports the failure of the reader's cursor, which is in the part of the file named `part`. */
static enum tp_status fail_in_part(const struct file_reader *file, const char *part)
{
    const struct tp_binary_reader *reader = &file->reader;
    bool is_decompressed = (const char *)reader->in.data != file->input.bytes.data;
    const char *qualifier = is_decompressed ? " of its decompressed form" : "";
    if (reader->exceeded_limit)
        return tp_fail(file->err, TP_TOO_LARGE,
                       "%s: the %s exceeds a limit at byte %zu%s: %s; trim or regenerate the "
                       "profile",
                       file->input.name, part, reader->in.pos, qualifier, reader->exceeded_limit);
    return tp_fail(file->err, TP_CORRUPT,
                   "%s: the %s is corrupt or truncated at byte %zu%s; copy or generate the profile "
                   "again",
                   file->input.name, part, reader->in.pos, qualifier);
}

static enum tp_status fail_unsupported(const struct file_reader *file, const char *feature,
                                       uint64_t number)
{
    return tp_fail(file->err, TP_UNSUPPORTED,
                   "%s: the profile has %s %" PRIu64 ", and thinprof reads versions %d and %d with "
                   "the sections that LLVM 22 writes; convert it with 'llvm-profdata merge "
                   "--sample --text' of the LLVM that wrote it",
                   file->input.name, feature, number, TP_BINARY_VERSION, TP_BINARY_MAX_VERSION);
}

static enum tp_status read_raw_format(struct file_reader *file)
{
    struct tp_binary_reader *reader = &file->reader;
    tp_binary_read_summary(reader);
    if (reader->in.failed)
        return fail_in_part(file, "summary");
    tp_binary_read_names(reader, 0);
    if (reader->in.failed)
        return fail_in_part(file, "name table");
    tp_binary_read_functions(reader);
    /* Only the count reveals a file that is truncated between two functions. */
    if (reader->in.failed || reader->function_count < reader->expected_function_count)
        return fail_in_part(file, "list of functions");
    return TP_OK;
}

/* Replaces the cursor over a compressed section with one over its contents, in `arena`. */
static void decompress_section(struct file_reader *file, struct tp_arena *arena)
{
    struct tp_binary_reader *reader = &file->reader;
    uint64_t size_bytes = tp_cursor_read_uleb(&reader->in);
    struct tp_span compressed = tp_cursor_read_span(&reader->in);
    if (reader->in.failed)
        return;
    reader->in.pos -= compressed.size;
    reader->in.failed = true;
    uint64_t max_bytes =
        TP_MAX(UNRESTRICTED_EXPANSION_BYTES, MAX_EXPANSION_RATIO * file->input.bytes.size);
    if (tp_count_add(file->decompressed_bytes, size_bytes) > TP_MIN(max_bytes, TP_FILE_MAX_BYTES)) {
        reader->exceeded_limit = "it expands to more than 400 times the file's size, or 8 GiB";
        return;
    }
    char *contents = TP_NEW(arena, char, size_bytes);
    uLongf actual_bytes = size_bytes;
    int result = uncompress((Bytef *)contents, &actual_bytes, (const Bytef *)compressed.data,
                            compressed.size);
    if (result == Z_MEM_ERROR)
        tp_arena_raise_no_memory(arena);
    if (result == Z_OK && actual_bytes == size_bytes)
        reader->in = tp_cursor_create(file->input.name, (struct tp_span){contents, size_bytes});
}

static void read_summary(struct tp_binary_reader *reader, uint32_t flags)
{
    struct tp_profile *profile = reader->profile;
    profile->flags.partial = flags & TP_SUMMARY_PARTIAL;
    profile->flags.contexts = flags & TP_SUMMARY_CONTEXTS;
    profile->flags.fs_discriminators = flags & TP_SUMMARY_FS_DISCRIMINATORS;
    profile->flags.preinlined = flags & TP_SUMMARY_PREINLINED;
    profile->has_vtables = flags & TP_SUMMARY_VTABLES;
    tp_binary_read_summary(reader);
}

static void read_symbols(struct tp_binary_reader *reader)
{
    struct tp_profile *profile = reader->profile;
    struct tp_span symbols =
        tp_cursor_read_bytes(&reader->in, tp_cursor_get_remaining(&reader->in));
    reader->in.failed |= profile->flags.symbol_list || symbols.data[symbols.size - 1] != '\0';
    symbols.data = TP_COPY(profile->arena, char, symbols.data, symbols.size);
    profile->symbols = symbols;
    profile->flags.symbol_list = true;
}

static struct tp_span copy_section(struct tp_binary_reader *reader)
{
    struct tp_span bytes = tp_cursor_read_bytes(&reader->in, tp_cursor_get_remaining(&reader->in));
    bytes.data = TP_COPY(reader->profile->arena, char, bytes.data, bytes.size);
    return bytes;
}

static void read_recording_section(struct tp_binary_reader *reader)
{
    reader->profile->recording_section = copy_section(reader);
    reader->profile->flags.unique_names = reader->profile->has_uniq_names;
}

/* Requires a section that is not empty. */
static void read_section_contents(struct tp_binary_reader *reader, const struct section *section)
{
    switch (section->type) {
    case TP_SECTION_SUMMARY:
        read_summary(reader, section->flags);
        break;
    case TP_SECTION_NAMES:
        tp_binary_read_names(reader, section->flags);
        break;
    case TP_SECTION_CONTEXTS:
        tp_binary_read_contexts(reader);
        break;
    case TP_SECTION_FUNCTIONS:
        tp_binary_read_functions(reader);
        break;
    case TP_SECTION_METADATA:
        tp_binary_read_metadata(reader, section->flags);
        break;
    case TP_SECTION_RETAINED:
        reader->profile->retained_section = copy_section(reader);
        break;
    case TP_SECTION_RECORDING:
        read_recording_section(reader);
        break;
    default:
        read_symbols(reader);
    }
}

static enum tp_status read_section(struct file_reader *file, const struct section *section,
                                   const struct section_kind *kind)
{
    if (section->flags & ~kind->known_flags)
        return fail_unsupported(file, "unknown section flags", section->flags);
    struct tp_arena *scratch = tp_arena_new_child(file->reader.profile->arena);
    struct tp_cursor *in = &file->reader.in;
    *in = tp_cursor_create(file->input.name, file->input.bytes);
    in->pos = section->offset;
    in->size = section->offset + section->size_bytes;
    if (section->common_flags & TP_SECTION_COMPRESSED)
        decompress_section(file, scratch);
    file->decompressed_bytes += tp_cursor_get_remaining(in);
    file->reader.discarded_end = in->pos;
    if (tp_cursor_get_remaining(in))
        read_section_contents(&file->reader, section);
    tp_binary_discard_input(&file->reader);
    enum tp_status status =
        in->failed || tp_cursor_get_remaining(in) ? fail_in_part(file, kind->name) : TP_OK;
    tp_arena_free(scratch);
    return status;
}

static bool do_sections_overlap(const struct section *a, const struct section *b)
{
    return a->size_bytes && b->size_bytes && a->offset < b->offset + b->size_bytes &&
           b->offset < a->offset + a->size_bytes;
}

static enum tp_status read_section_table(struct file_reader *file, struct section *sections,
                                         size_t *count)
{
    struct tp_cursor *in = &file->reader.in;
    *count = tp_cursor_read_fixed(in, sizeof(uint64_t));
    in->failed |= *count > MAX_SECTION_COUNT;
    for (size_t i = 0; i < *count && !in->failed; i++) {
        struct section *section = &sections[i];
        section->type = tp_cursor_read_fixed(in, sizeof(uint64_t));
        section->common_flags = (uint32_t)tp_cursor_read_fixed(in, sizeof(uint32_t));
        section->flags = (uint32_t)tp_cursor_read_fixed(in, sizeof(uint32_t));
        section->offset = tp_cursor_read_fixed(in, sizeof(uint64_t));
        section->size_bytes = tp_cursor_read_fixed(in, sizeof(uint64_t));
        if (section->size_bytes && tp_count_add(section->offset, section->size_bytes) > in->size)
            return tp_fail(file->err, TP_CORRUPT,
                           "%s: corrupt or truncated at byte %zu, before the end of a section; "
                           "copy or generate the profile again",
                           file->input.name, in->size);
        for (size_t earlier = 0; earlier < i; earlier++)
            in->failed |= do_sections_overlap(section, &sections[earlier]);
    }
    return in->failed ? fail_in_part(file, "section table") : TP_OK;
}

static enum tp_status read_extensible_format(struct file_reader *file)
{
    struct section sections[MAX_SECTION_COUNT] = {};
    size_t count = 0;
    enum tp_status status = read_section_table(file, sections, &count);
    for (size_t k = 0; k < countof(section_kinds); k++) {
        const struct section_kind *kind = &section_kinds[k];
        if (kind->type == TP_SECTION_METADATA && !file->reader.function_count)
            continue; /* metadata alone must not make the profile non-empty */
        for (size_t i = 0; i < count && status == TP_OK; i++)
            if (sections[i].type == kind->type && sections[i].size_bytes)
                status = read_section(file, &sections[i], kind);
    }
    /* Unknown sections are skipped, as in LLVM, unless they appear to contain all the samples. */
    for (size_t i = 0; i < count && status == TP_OK && !file->reader.function_count; i++)
        if (sections[i].size_bytes && sections[i].type > TP_SECTION_FUNCTIONS)
            return fail_unsupported(file, "its samples in a section of type", sections[i].type);
    return status;
}

enum tp_status tp_binary_profile_read(struct tp_profile *profile, struct tp_packer *packer,
                                      struct tp_input input, enum tp_input_use use,
                                      struct tp_error *err)
{
    struct file_reader file = {.reader = {.profile = profile,
                                          .packer = packer,
                                          .input_use = use,
                                          .in = tp_cursor_create(input.name, input.bytes)},
                               .input = input,
                               .err = err};
    uint64_t format = tp_cursor_read_uleb(&file.reader.in) & 0xff;
    uint64_t version = tp_cursor_read_uleb(&file.reader.in);
    if (file.reader.in.failed)
        return fail_in_part(&file, "header");
    if (version < TP_BINARY_VERSION || version > TP_BINARY_MAX_VERSION)
        return fail_unsupported(&file, "format version", version);
    if (format == TP_FORMAT_RAW)
        return read_raw_format(&file);
    if (format == TP_FORMAT_EXTENSIBLE)
        return read_extensible_format(&file);
    return fail_unsupported(&file,
                            format == TP_FORMAT_COMPACT ? "the obsolete compact encoding, number"
                                                        : "the unknown encoding",
                            format);
}
