/* Writes LLVM's extbinary format with its seven usual sections, and thinprof's recording section if
 * the profile has one. binary_read.c and binary_sections.c describe the layout. */
#include "io/profile/binary.h"
#include "io/profile/canonical_order.h"
#include "io/profile/profile_summary.h"

#include <stdlib.h>
#include <zlib.h>

enum {
    U64_BYTES = 8,
    U32_BYTES = 4,
    TABLE_ENTRY_BYTES = 32
};

/* In the order of the table, which is the order in which LLVM reads them. */
enum section_index {
    SUMMARY,
    NAMES,
    CONTEXTS,
    OFFSETS,
    FUNCTIONS,
    SYMBOLS,
    METADATA,
    RECORDING,
    RETAINED,
    SECTION_COUNT
};

struct section {
    enum tp_section_type type;
    uint32_t flags;
    struct tp_buffer *bytes;
};

struct writer {
    const struct tp_profile *profile;
    struct section sections[SECTION_COUNT];
};

static void write_location(struct tp_buffer *out, uint64_t location)
{
    tp_buffer_write_uleb(out, tp_location_get_line(location));
    tp_buffer_write_uleb(out, tp_location_get_discriminator(location));
}

/* Writes the targets at `location`, of which `*next` is the first, and advances `*next` past them.
 */
static void write_targets(struct tp_buffer *out, const struct tp_target_count *targets,
                          uint32_t target_count, uint64_t location, uint32_t *next)
{
    uint32_t count = tp_targets_count_at_location(targets, target_count, *next, location);
    tp_buffer_write_uleb(out, count);
    for (; count; count--, ++*next) {
        tp_buffer_write_uleb(out, targets[*next].name);
        tp_buffer_write_uleb(out, targets[*next].count);
    }
}

static void write_vtables(struct tp_buffer *out, const struct tp_function_samples *tree)
{
    uint32_t site_count = 0;
    for (uint32_t i = 0; i < tree->vtable_count; i++)
        site_count += !i || tree->vtables[i].location != tree->vtables[i - 1].location;
    tp_buffer_write_uleb(out, site_count);
    for (uint32_t i = 0; i < tree->vtable_count;) {
        write_location(out, tree->vtables[i].location);
        write_targets(out, tree->vtables, tree->vtable_count, tree->vtables[i].location, &i);
    }
}

static void write_body(const struct writer *writer, const struct tp_function_samples *tree)
{
    struct tp_buffer *out = writer->sections[FUNCTIONS].bytes;
    tp_buffer_write_uleb(out, tree->total);
    tp_buffer_write_uleb(out, tree->line_count);
    for (uint32_t i = 0, call = 0; i < tree->line_count; i++) {
        write_location(out, tree->lines[i].location);
        tp_buffer_write_uleb(out, tree->lines[i].count);
        write_targets(out, tree->calls, tree->call_count, tree->lines[i].location, &call);
    }
    tp_buffer_write_uleb(out, tree->child_count);
    for (uint32_t i = 0; i < tree->child_count; i++) {
        write_location(out, tree->children[i].location);
        tp_buffer_write_uleb(out, tree->children[i].name);
        write_body(writer, &tree->children[i]);
    }
    if (writer->profile->has_vtables)
        write_vtables(out, tree);
}

static void write_metadata(const struct writer *writer, const struct tp_function_samples *tree)
{
    const struct section *section = &writer->sections[METADATA];
    if (section->flags & TP_METADATA_PROBES)
        tp_buffer_write_uleb(section->bytes, tree->checksum);
    if (section->flags & TP_METADATA_ATTRIBUTES)
        tp_buffer_write_uleb(section->bytes, tree->attributes);
    if (writer->profile->flags.contexts)
        return; /* the format cannot store metadata of instances that are inlined in a context */
    tp_buffer_write_uleb(section->bytes, tree->child_count);
    for (uint32_t i = 0; i < tree->child_count; i++) {
        write_location(section->bytes, tree->children[i].location);
        tp_buffer_write_uleb(section->bytes, tree->children[i].name);
        write_metadata(writer, &tree->children[i]);
    }
}

static void write_context(const struct writer *writer, const struct tp_function_key *function)
{
    struct tp_buffer *out = writer->sections[CONTEXTS].bytes;
    struct tp_context_frame frames[TP_MAX_DEPTH];
    uint32_t count = tp_profile_get_context(writer->profile, function, frames);
    tp_buffer_write_uleb(out, count);
    for (uint32_t i = 0; i < count; i++) {
        tp_buffer_write_uleb(out, frames[i].name);
        write_location(out, frames[i].location);
    }
}

static int compare_by_context(const void *a, const void *b, void *profile)
{
    return tp_profile_compare_contexts(profile, a, b);
}

static void write_functions(const struct writer *writer, struct tp_function_list *functions)
{
    const struct tp_profile *profile = writer->profile;
    const struct section *sections = writer->sections;
    uint32_t count = functions->count;
    if (profile->flags.contexts)
        qsort_r(functions->keys, count, sizeof *functions->keys, compare_by_context,
                (void *)profile);
    tp_buffer_write_uleb(sections[CONTEXTS].bytes, profile->flags.contexts ? count : 0);
    tp_buffer_write_uleb(sections[OFFSETS].bytes, count);
    for (uint32_t i = 0; i < count; i++) {
        struct tp_function_samples tree = tp_function_list_unpack(functions, i);
        uint32_t index = profile->flags.contexts ? i : tree.name;
        if (profile->flags.contexts)
            write_context(writer, &functions->keys[i]);
        tp_buffer_write_uleb(sections[OFFSETS].bytes, index);
        tp_buffer_write_uleb(sections[OFFSETS].bytes, sections[FUNCTIONS].bytes->size);
        tp_buffer_write_uleb(sections[FUNCTIONS].bytes, tree.head);
        tp_buffer_write_uleb(sections[FUNCTIONS].bytes, index);
        write_body(writer, &tree);
        if (sections[METADATA].flags) {
            tp_buffer_write_uleb(sections[METADATA].bytes, index);
            write_metadata(writer, &tree);
        }
    }
}

static void write_names(const struct tp_profile *profile, struct section *section)
{
    static const char uniq[] = ".__uniq.";
    tp_buffer_write_uleb(section->bytes, profile->name_count);
    section->flags = (profile->flags.md5_names ? TP_NAMES_MD5 | TP_NAMES_FIXED_WIDTH : 0U) |
                     (profile->has_uniq_names ? TP_NAMES_UNIQ : 0U);
    for (uint32_t i = 0; i < profile->name_count; i++) {
        const struct tp_name *name = &profile->names[i];
        if (profile->flags.md5_names) {
            tp_buffer_write_fixed(section->bytes, name->guid, U64_BYTES);
            continue;
        }
        tp_buffer_write_bytes(section->bytes, name->text.data, name->text.size);
        tp_buffer_write_fixed(section->bytes, 0, 1);
        if (memmem(name->text.data, name->text.size, uniq, sizeof uniq - 1))
            section->flags |= TP_NAMES_UNIQ;
    }
}

static void write_summary(const struct tp_profile *profile, const struct tp_packed_samples *samples,
                          struct section *section)
{
    const struct tp_profile_flags *flags = &profile->flags;
    section->flags = (flags->partial ? TP_SUMMARY_PARTIAL : 0U) |
                     (flags->contexts ? TP_SUMMARY_CONTEXTS : 0U) |
                     (flags->fs_discriminators ? TP_SUMMARY_FS_DISCRIMINATORS : 0U) |
                     (flags->preinlined ? TP_SUMMARY_PREINLINED : 0U) |
                     (profile->has_vtables ? TP_SUMMARY_VTABLES : 0U);
    struct tp_thresholds thresholds = tp_profile_get_packed_thresholds(profile, samples);
    tp_thresholds_encode(section->bytes, &thresholds);
}

/* Whether any child has attributes; with `is_recursive`, any descendant. */
static bool has_attributes(const struct tp_packed_instance *instance, bool is_recursive)
{
    for (uint32_t i = 0; i < instance->child_count; i++) {
        struct tp_packed_instance child = tp_packed_instance_get_child(instance, i);
        if (child.header.attributes || (is_recursive && has_attributes(&child, true)))
            return true;
    }
    return false;
}

static struct tp_buffer *compress_section(const struct tp_buffer *contents)
{
    uLongf size_bytes = compressBound(contents->size);
    Bytef *compressed_bytes = TP_NEW(contents->arena, Bytef, size_bytes);
    if (compress(compressed_bytes, &size_bytes, (const Bytef *)contents->data, contents->size) !=
        Z_OK)
        tp_arena_raise_no_memory(contents->arena);
    struct tp_buffer *out = tp_buffer_new(contents->arena);
    tp_buffer_write_uleb(out, contents->size);
    tp_buffer_write_span(out, (struct tp_span){(const char *)compressed_bytes, size_bytes});
    return out;
}

static void write_file(struct section *sections, bool should_compress, struct tp_buffer *out)
{
    size_t count = RECORDING; /* thinprof's own sections are omitted if they are empty */
    for (size_t i = RECORDING; i < SECTION_COUNT; i++)
        if (sections[i].bytes->size)
            sections[count++] = sections[i];
    tp_buffer_write_uleb(out, TP_BINARY_MAGIC | TP_FORMAT_EXTENSIBLE);
    tp_buffer_write_uleb(out, TP_BINARY_VERSION);
    tp_buffer_write_fixed(out, count, U64_BYTES);
    uint64_t offset = out->size + count * TABLE_ENTRY_BYTES;
    for (struct section *section = sections; section < sections + count; section++) {
        if (should_compress && section->bytes->size)
            section->bytes = compress_section(section->bytes);
        tp_buffer_write_fixed(out, section->type, U64_BYTES);
        tp_buffer_write_fixed(out, should_compress ? TP_SECTION_COMPRESSED : 0, U32_BYTES);
        tp_buffer_write_fixed(out, section->flags, U32_BYTES);
        tp_buffer_write_fixed(out, offset, U64_BYTES);
        tp_buffer_write_fixed(out, section->bytes->size, U64_BYTES);
        offset += section->bytes->size;
    }
    for (const struct section *section = sections; section < sections + count; section++)
        tp_buffer_write_bytes(out, section->bytes->data, section->bytes->size);
}

void tp_extbinary_profile_write(struct tp_profile *profile, bool should_compress,
                                struct tp_buffer *out)
{
    struct tp_function_list functions = tp_profile_sort_functions(profile);
    const struct tp_packed_instance root = tp_packed_samples_get_root(&functions.samples);
    const struct tp_profile_flags *flags = &profile->flags;
    uint32_t metadata = (flags->probes ? TP_METADATA_PROBES : 0U) |
                        (has_attributes(&root, !flags->contexts) ? TP_METADATA_ATTRIBUTES : 0U);
    struct writer writer = {profile,
                            {[SUMMARY] = {.type = TP_SECTION_SUMMARY},
                             [NAMES] = {.type = TP_SECTION_NAMES},
                             [CONTEXTS] = {.type = TP_SECTION_CONTEXTS},
                             [OFFSETS] = {.type = TP_SECTION_OFFSETS,
                                          .flags = flags->contexts ? TP_OFFSETS_ORDERED : 0},
                             [FUNCTIONS] = {.type = TP_SECTION_FUNCTIONS},
                             [SYMBOLS] = {.type = TP_SECTION_SYMBOLS},
                             [METADATA] = {.type = TP_SECTION_METADATA, .flags = metadata},
                             [RECORDING] = {.type = TP_SECTION_RECORDING},
                             [RETAINED] = {.type = TP_SECTION_RETAINED}}};
    struct tp_arena *scratch = tp_arena_new_child(profile->arena);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        writer.sections[i].bytes = tp_buffer_new(scratch);
    write_summary(profile, &functions.samples, &writer.sections[SUMMARY]);
    write_names(profile, &writer.sections[NAMES]);
    write_functions(&writer, &functions);
    tp_function_list_free(&functions);
    tp_buffer_write_bytes(writer.sections[SYMBOLS].bytes, profile->symbols.data,
                          profile->symbols.size);
    tp_buffer_write_bytes(writer.sections[RECORDING].bytes, profile->recording_section.data,
                          profile->recording_section.size);
    tp_buffer_write_bytes(writer.sections[RETAINED].bytes, profile->retained_section.data,
                          profile->retained_section.size);
    write_file(writer.sections, should_compress, out);
    tp_arena_free(scratch);
}
