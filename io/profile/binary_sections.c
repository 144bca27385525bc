/* The sections of a binary profile. Numbers are ULEB128, and names are indices in the name table.
 *
 *     function: head, name or context, body
 *     body:     total, lines, children, and vtable sites if the summary's flags announce them
 *     line:     offset, discriminator, count, (target, count)...
 *     child:    offset, discriminator, callee, body
 *
 * Every list starts with its length. */
#include "io/base/pages.h"
#include "io/profile/binary.h"
#include "io/profile/profile_summary.h"

/* The smallest encoding of each item, which bounds a list's length by the remaining input. */
enum {
    TARGET_MIN_BYTES = 2,
    FRAME_MIN_BYTES = 3,
    VTABLE_SITE_MIN_BYTES = 3,
    LINE_MIN_BYTES = 4,
    METADATA_MIN_BYTES = 4,
    CHILD_MIN_BYTES = 6,
};

/* Fails with `description` if `value` exceeds `max`. Returns false after any failure. */
static bool check_limit(struct tp_binary_reader *reader, size_t value, size_t max,
                        const char *description)
{
    if (value > max && !reader->in.failed) {
        reader->exceeded_limit = description;
        reader->in.failed = true;
    }
    return !reader->in.failed;
}

static inline uint32_t read_list_length(struct tp_binary_reader *reader, size_t item_min_bytes)
{
    size_t length = tp_cursor_read_count(&reader->in, item_min_bytes);
    return check_limit(reader, length, TP_MAX_NAMES, "a list has more than 67108864 items")
               ? (uint32_t)length
               : 0;
}

static inline uint64_t read_location(struct tp_cursor *in)
{
    uint64_t line = tp_cursor_read_uleb(in), discriminator = tp_cursor_read_uleb(in);
    in->failed |= line > TP_MAX_LINE_OFFSET || discriminator > UINT32_MAX;
    return tp_key((uint32_t)line, (uint32_t)discriminator);
}

static uint32_t read_name(struct tp_binary_reader *reader)
{
    uint64_t index = tp_cursor_read_bounded(&reader->in, reader->name_count);
    return reader->in.failed ? 0 : reader->names[index];
}

/* Reads the name or the calling context of a top-level instance. */
static struct tp_instance_header read_function_id(struct tp_binary_reader *reader)
{
    if (!reader->profile->flags.contexts)
        return (struct tp_instance_header){.name = read_name(reader)};
    uint64_t index = tp_cursor_read_bounded(&reader->in, reader->context_count);
    if (reader->in.failed)
        return (struct tp_instance_header){};
    return (struct tp_instance_header){.location = reader->contexts[index].caller,
                                       .name = reader->contexts[index].name};
}

/* Reads the location and the name of an inlined instance. */
static struct tp_instance_header read_call_site(struct tp_binary_reader *reader)
{
    uint64_t location = read_location(&reader->in);
    return (struct tp_instance_header){.location = location, .name = read_name(reader)};
}

void tp_binary_discard_input(struct tp_binary_reader *reader)
{
    if (reader->input_use == TP_INPUT_DISCARD && !reader->in.failed)
        reader->discarded_end += tp_pages_discard(reader->in.data + reader->discarded_end,
                                                  reader->in.pos - reader->discarded_end);
}

void tp_binary_read_summary(struct tp_binary_reader *reader)
{
    struct tp_thresholds *summary = TP_NEW(reader->profile->arena, struct tp_thresholds, 1);
    reader->profile->stored_summary =
        tp_thresholds_decode(&reader->in, summary) ? summary : nullptr;
    reader->expected_function_count = summary->function_count;
}

static uint32_t read_string_name(struct tp_binary_reader *reader)
{
    struct tp_cursor *in = &reader->in;
    size_t length = strnlen((const char *)in->data + in->pos, tp_cursor_get_remaining(in));
    check_limit(reader, length, TP_MAX_NAME_BYTES, "a name is longer than 1 MiB");
    struct tp_span text = tp_cursor_read_bytes(in, length + 1);
    return in->failed
               ? 0
               : tp_profile_intern_name(reader->profile, (struct tp_span){text.data, length});
}

void tp_binary_read_names(struct tp_binary_reader *reader, uint32_t flags)
{
    struct tp_profile *profile = reader->profile;
    struct tp_cursor *in = &reader->in;
    bool is_fixed_width = flags & TP_NAMES_FIXED_WIDTH;
    in->failed |= reader->names != nullptr; /* a second name table */
    profile->flags.md5_names = is_fixed_width || (flags & TP_NAMES_MD5);
    profile->has_uniq_names = flags & TP_NAMES_UNIQ;
    reader->name_count = read_list_length(reader, is_fixed_width ? sizeof(uint64_t) : 1);
    reader->names = TP_NEW(reader->packer->scratch, uint32_t, reader->name_count);
    for (size_t i = 0; i < reader->name_count && !in->failed; i++) {
        if (profile->flags.md5_names)
            reader->names[i] = tp_profile_intern_guid(
                profile, is_fixed_width ? tp_cursor_read_fixed(in, sizeof(uint64_t))
                                        : tp_cursor_read_uleb(in));
        else
            reader->names[i] = read_string_name(reader);
        tp_binary_discard_input(reader);
    }
}

static struct tp_context_table_entry read_context(struct tp_binary_reader *reader)
{
    struct tp_profile *profile = reader->profile;
    struct tp_context_table_entry context = {};
    uint32_t frame_count = read_list_length(reader, FRAME_MIN_BYTES);
    check_limit(reader, frame_count, TP_MAX_DEPTH, "a context has more than 1024 frames");
    check_limit(reader, profile->frame_count, TP_MAX_NAMES, "there are more than 67108864 frames");
    reader->in.failed |= frame_count == 0;
    for (; frame_count && !reader->in.failed; frame_count--) {
        context.name = read_name(reader);
        uint64_t location = read_location(&reader->in);
        if (frame_count > 1)
            context.caller =
                tp_profile_intern_frame(profile, context.caller, context.name, location);
    }
    return context;
}

void tp_binary_read_contexts(struct tp_binary_reader *reader)
{
    reader->context_count = read_list_length(reader, 1 + FRAME_MIN_BYTES);
    reader->contexts =
        TP_NEW(reader->packer->scratch, struct tp_context_table_entry, reader->context_count);
    for (size_t i = 0; i < reader->context_count && !reader->in.failed; i++)
        reader->contexts[i] = read_context(reader);
}

static void read_targets(struct tp_binary_reader *reader, uint64_t location,
                         struct tp_buffer *targets)
{
    uint32_t count = read_list_length(reader, TARGET_MIN_BYTES);
    for (; count && !reader->in.failed; count--) {
        struct tp_target_count target = {.location = location, .name = read_name(reader)};
        target.count = tp_cursor_read_uleb(&reader->in);
        tp_sample_stack_push_target(targets, target);
    }
}

static void read_lines(struct tp_binary_reader *reader)
{
    struct tp_cursor *in = &reader->in;
    struct tp_sample_stack *samples = &reader->packer->samples;
    for (uint32_t count = read_list_length(reader, LINE_MIN_BYTES); count && !in->failed; count--) {
        struct tp_body_sample line = {.location = read_location(in)};
        line.count = tp_cursor_read_uleb(in);
        tp_sample_stack_push_line(samples, line);
        if (tp_cursor_get_remaining(in) && in->data[in->pos] == 0)
            in->pos++; /* the fast path: most lines have no call targets */
        else
            read_targets(reader, line.location, samples->calls);
    }
}

static void read_vtables(struct tp_binary_reader *reader)
{
    uint32_t site_count = read_list_length(reader, VTABLE_SITE_MIN_BYTES);
    for (; site_count && !reader->in.failed; site_count--)
        read_targets(reader, read_location(&reader->in), reader->packer->samples.vtables);
}

static bool check_depth(struct tp_binary_reader *reader)
{
    return check_limit(reader, tp_packer_get_depth(reader->packer) + 1, TP_MAX_DEPTH,
                       "instances are nested more than 1024 deep");
}

static void read_body(struct tp_binary_reader *reader, struct tp_instance_header header)
{
    if (!check_depth(reader))
        return;
    header.total = tp_cursor_read_uleb(&reader->in);
    tp_packer_open_instance(reader->packer, &header);
    read_lines(reader);
    uint32_t child_count = read_list_length(reader, CHILD_MIN_BYTES);
    for (; child_count && !reader->in.failed; child_count--)
        read_body(reader, read_call_site(reader));
    if (reader->profile->has_vtables)
        read_vtables(reader);
    tp_packer_close_instance(reader->packer);
}

void tp_binary_read_functions(struct tp_binary_reader *reader)
{
    while (tp_cursor_get_remaining(&reader->in)) {
        uint64_t head = tp_cursor_read_uleb(&reader->in);
        struct tp_instance_header header = read_function_id(reader);
        header.head = head;
        read_body(reader, header);
        tp_binary_discard_input(reader);
        check_limit(reader, ++reader->function_count, TP_MAX_NAMES,
                    "there are more than 67108864 functions");
    }
}

/* Adds the metadata as an instance without samples. A merge then applies it to the instance with
 * the same location and name, or drops it if there is none. */
static void read_instance_metadata(struct tp_binary_reader *reader,
                                   struct tp_instance_header header, uint32_t flags)
{
    struct tp_cursor *in = &reader->in;
    if (!check_depth(reader))
        return;
    header.is_metadata = true;
    if (flags & TP_METADATA_PROBES)
        header.checksum = tp_cursor_read_uleb(in);
    if (flags & TP_METADATA_ATTRIBUTES)
        header.attributes = (uint16_t)tp_cursor_read_bounded(in, UINT16_MAX + 1);
    tp_packer_open_instance(reader->packer, &header);
    uint32_t child_count =
        reader->profile->flags.contexts ? 0 : read_list_length(reader, METADATA_MIN_BYTES);
    for (; child_count && !in->failed; child_count--)
        read_instance_metadata(reader, read_call_site(reader), flags);
    tp_packer_close_instance(reader->packer);
}

void tp_binary_read_metadata(struct tp_binary_reader *reader, uint32_t flags)
{
    reader->profile->flags.probes |= (flags & TP_METADATA_PROBES) != 0;
    for (size_t count = 1; tp_cursor_get_remaining(&reader->in); count++)
        if (check_limit(reader, count, TP_MAX_NAMES, "there are more than 67108864 functions"))
            read_instance_metadata(reader, read_function_id(reader), flags);
}
