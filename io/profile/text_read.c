/* Reads LLVM's text format. Indentation gives the depth. As in LLVM, a line belongs to the latest
 * instance one level up, or to the deepest open one if it is indented further:
 *
 *     NAME:TOTAL:HEAD                      or [CALLER:LOCATION @ ... @ NAME]:TOTAL:HEAD
 *      LOCATION: COUNT [TARGET:COUNT]...   LOCATION is OFFSET or OFFSET.DISCRIMINATOR
 *      LOCATION: vtables [VTABLE:COUNT]...
 *      LOCATION: CALLEE:TOTAL              opens an inlined instance
 *      !CFGChecksum: N                     also !Attributes: N and !Flat
 *
 * Names may contain colons and spaces. A consume_ function removes what it parses from the start of
 * `text`, and a strip_ function from its end. */
#include "io/base/pages.h"
#include "io/profile/formats.h"
#include "io/profile/line_reader.h"

#include <stdckdint.h>

struct reader {
    struct tp_profile *profile;
    struct tp_packer *packer;
    struct tp_line_reader lines;
    size_t function_count;
    size_t numeric_callee_line; /* the first line whose callee starts with a digit, or 0 */
    /* A uint32_t for each name: its latest index among the targets of one line. */
    struct tp_buffer *target_indices;
    const char *error_message; /* of the first error */
    enum tp_status status;
};

/* Returns false. */
static bool set_error(struct reader *reader, enum tp_status status, const char *message)
{
    if (!reader->error_message) {
        reader->status = status;
        reader->error_message = message;
    }
    return false;
}

static bool set_syntax_error(struct reader *reader, const char *message)
{
    return set_error(reader, TP_CORRUPT, message);
}

static struct tp_span drop_front(struct tp_span text, size_t size_bytes)
{
    return (struct tp_span){text.data + size_bytes, text.size - size_bytes};
}

static bool consume_prefix(struct tp_span *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->size < length || memcmp(text->data, prefix, length) != 0)
        return false;
    *text = drop_front(*text, length);
    return true;
}

static void consume_blanks(struct tp_span *text)
{
    while (text->size && tp_char_is_blank(*text->data))
        *text = drop_front(*text, 1);
}

/* Returns false if there is no decimal number, or if it exceeds 64 bits. */
static inline bool consume_number(struct tp_span *text, uint64_t *number)
{
    uint64_t value = 0;
    size_t length = 0;
    for (; length < text->size && tp_char_is_digit(text->data[length]); length++)
        if (ckd_mul(&value, value, 10) ||
            ckd_add(&value, value, (uint64_t)(text->data[length] - '0')))
            return false;
    *number = value;
    *text = drop_front(*text, length);
    return length > 0;
}

/* Consumes a number that is a whole token, and the blanks after it. */
static inline bool consume_count(struct tp_span *text, uint64_t *count)
{
    struct tp_span remainder = *text;
    if (!consume_number(&remainder, count) ||
        (remainder.size && !tp_char_is_blank(*remainder.data)))
        return false;
    consume_blanks(&remainder);
    *text = remainder;
    return true;
}

/* Strips ":NUMBER". */
static bool strip_number(struct tp_span *text, uint64_t *number)
{
    const char *colon = memrchr(text->data, ':', text->size);
    if (!colon)
        return false;
    struct tp_span digits = drop_front(*text, (size_t)(colon + 1 - text->data));
    text->size -= digits.size + 1;
    return consume_number(&digits, number) && !digits.size;
}

static inline bool consume_location(struct reader *reader, struct tp_span *text, uint64_t *location)
{
    uint64_t line = 0, discriminator = 0;
    if (!consume_number(text, &line) ||
        (consume_prefix(text, ".") && !consume_number(text, &discriminator)))
        return set_syntax_error(reader, "expected OFFSET or OFFSET.DISCRIMINATOR");
    if (line > TP_MAX_LINE_OFFSET || discriminator > UINT32_MAX)
        return set_syntax_error(reader, "an offset must fit 16 bits, and a discriminator 32");
    *location = tp_key((uint32_t)line, (uint32_t)discriminator);
    return true;
}

static bool intern_name(struct reader *reader, struct tp_span text, uint32_t *name)
{
    if (text.size > TP_MAX_NAME_BYTES)
        return set_error(reader, TP_TOO_LARGE, "a name is longer than the limit of 1 MiB");
    uint32_t previous_count = reader->profile->name_count;
    *name = tp_profile_intern_name(reader->profile, text);
    if (*name < previous_count)
        return true;
    if (*name >= TP_MAX_NAMES)
        return set_error(reader, TP_TOO_LARGE, "more names than the limit of 67108864");
    tp_buffer_write_fixed(reader->target_indices, 0, sizeof(uint32_t));
    return !memchr(text.data, '\0', text.size) ||
           set_syntax_error(reader, "a name contains a NUL byte");
}

/* Strips ":LOCATION". Without one, the location is 0, as in LLVM. */
static bool strip_location(struct reader *reader, struct tp_span *frame, uint64_t *location)
{
    const char *colon = memrchr(frame->data, ':', frame->size);
    struct tp_span suffix =
        drop_front(*frame, colon ? (size_t)(colon + 1 - frame->data) : frame->size);
    if (!suffix.size || !tp_char_is_digit(*suffix.data))
        return true;
    frame->size -= suffix.size + 1;
    return (consume_location(reader, &suffix, location) && !suffix.size) ||
           set_syntax_error(reader, "expected CALLER:OFFSET before '@'");
}

/* Consumes every "CALLER:LOCATION @ ", and sets `*caller` to the last one's frame. */
static bool consume_callers(struct reader *reader, struct tp_span *text, uint64_t *caller)
{
    static const char separator[] = " @ ";
    for (const char *end; (end = memmem(text->data, text->size, separator, strlen(separator)));) {
        struct tp_span frame = {text->data, (size_t)(end - text->data)};
        *text = drop_front(*text, frame.size + strlen(separator));
        uint64_t location = 0;
        uint32_t name = 0;
        if (!strip_location(reader, &frame, &location) || !intern_name(reader, frame, &name))
            return false;
        *caller = tp_profile_intern_frame(reader->profile, (uint32_t)*caller, name, location);
        if (reader->profile->frames[*caller].depth >= TP_MAX_DEPTH || *caller >= TP_MAX_NAMES)
            return set_error(reader, TP_TOO_LARGE,
                             "more frames than the limit of 1024 in a context, or 67108864 in all");
    }
    return true;
}

static bool read_function_header(struct reader *reader, struct tp_span text)
{
    struct tp_instance_header header = {};
    if (!strip_number(&text, &header.head) || !strip_number(&text, &header.total) || !text.size)
        return set_syntax_error(reader, "expected NAME:TOTAL:HEAD, as in a sample profile");
    if (text.data[0] == '[' && text.data[text.size - 1] == ']') {
        reader->profile->flags.contexts = true;
        text = (struct tp_span){text.data + 1, text.size - 2};
        if (!consume_callers(reader, &text, &header.location))
            return false;
    }
    if (++reader->function_count > TP_MAX_NAMES)
        return set_error(reader, TP_TOO_LARGE, "more functions than the limit of 67108864");
    if (!intern_name(reader, text, &header.name))
        return false;
    tp_packer_open_instance(reader->packer, &header);
    return true;
}

static bool read_metadata(struct reader *reader, struct tp_span text)
{
    struct tp_instance_header *header = &tp_packer_get_current(reader->packer)->header;
    if (tp_span_equals(text, tp_span_from_string("!Flat")))
        return true;
    bool is_checksum = consume_prefix(&text, "!CFGChecksum:");
    if (!is_checksum && !consume_prefix(&text, "!Attributes:"))
        return set_syntax_error(reader, "expected !CFGChecksum, !Attributes or !Flat");
    uint64_t value = 0;
    consume_blanks(&text);
    if (!consume_number(&text, &value) || text.size || (!is_checksum && value > UINT16_MAX))
        return set_syntax_error(reader, "expected one number after the colon");
    if (is_checksum) {
        header->checksum = value;
        reader->profile->flags.probes |= value && tp_packer_get_depth(reader->packer) == 1;
    } else {
        header->attributes = (uint16_t)value;
        reader->profile->flags.preinlined |= (value & TP_ATTRIBUTE_SHOULD_INLINE) != 0;
    }
    return true;
}

/* Consumes "NAME:COUNT". The name ends at the first colon that is followed by a whole number. */
static bool consume_target(struct reader *reader, struct tp_span *text,
                           struct tp_target_count *target)
{
    struct tp_span remainder = *text;
    for (const char *colon; (colon = memchr(remainder.data, ':', remainder.size));) {
        struct tp_span name = {text->data, (size_t)(colon - text->data)};
        remainder = drop_front(*text, name.size + 1);
        if (name.size && consume_count(&remainder, &target->count)) {
            *text = remainder;
            return intern_name(reader, name, &target->name);
        }
    }
    return set_syntax_error(reader, "expected NAME:COUNT after the count");
}

/* As in LLVM, a name that is repeated on one line keeps its last count. */
static bool read_targets(struct reader *reader, struct tp_span text, uint64_t location,
                         struct tp_buffer *stack)
{
    size_t start = stack->size;
    for (uint32_t count = 0; text.size;) {
        struct tp_target_count target = {.location = location};
        if (!consume_target(reader, &text, &target))
            return false;
        struct tp_target_count *line_targets = (struct tp_target_count *)(stack->data + start);
        uint32_t *index = (uint32_t *)reader->target_indices->data + target.name;
        if (*index < count && line_targets[*index].name == target.name) {
            line_targets[*index] = target;
        } else {
            *index = count++;
            tp_sample_stack_push_target(stack, target);
        }
    }
    return true;
}

static bool read_call_site(struct reader *reader, struct tp_span text, uint64_t location)
{
    struct tp_instance_header header = {.location = location};
    if (!strip_number(&text, &header.total))
        return set_syntax_error(reader, "expected a count below 2^64, or CALLEE:TOTAL");
    if (text.size && tp_char_is_digit(*text.data) && !reader->numeric_callee_line)
        reader->numeric_callee_line = reader->lines.line_number;
    if (tp_packer_get_depth(reader->packer) >= TP_MAX_DEPTH)
        return set_error(reader, TP_TOO_LARGE, "nested deeper than the limit of 1024");
    if (!intern_name(reader, text, &header.name))
        return false;
    tp_packer_open_instance(reader->packer, &header);
    return true;
}

static bool read_body_line(struct reader *reader, struct tp_span text)
{
    struct tp_sample_stack *samples = &reader->packer->samples;
    uint64_t location = 0, count = 0;
    if (!consume_location(reader, &text, &location) || !consume_prefix(&text, ":"))
        return set_syntax_error(reader, "expected a colon after the offset");
    consume_blanks(&text);
    if (consume_count(&text, &count)) {
        tp_sample_stack_push_line(samples, (struct tp_body_sample){location, count});
        return read_targets(reader, text, location, samples->calls);
    }
    if (consume_prefix(&text, "vtables ")) {
        reader->profile->has_vtables = true;
        consume_blanks(&text);
        return read_targets(reader, text, location, samples->vtables);
    }
    return read_call_site(reader, text, location);
}

static bool read_line(struct reader *reader, struct tp_span text)
{
    size_t depth = 0;
    while (text.data[depth] == ' ')
        depth++;
    text = drop_front(text, depth);
    if (*text.data == '\t')
        return set_syntax_error(reader, "indented with a tab; expected one space per level");
    if (depth && !reader->function_count)
        return set_syntax_error(
            reader, "expected a function header NAME:TOTAL:HEAD before an indented sample line");
    while (tp_packer_get_depth(reader->packer) > depth)
        tp_packer_close_instance(reader->packer);
    if (depth == 0)
        return read_function_header(reader, text);
    return *text.data == '!' ? read_metadata(reader, text) : read_body_line(reader, text);
}

static bool parse_guid(struct tp_span text, uint64_t *guid)
{
    return text.size && *text.data != '0' && consume_number(&text, guid) && !text.size;
}

/* llvm-profdata writes MD5 names in decimal. No symbol's name is a number. */
static void detect_md5_names(struct tp_profile *profile)
{
    for (uint32_t i = 0; i < profile->name_count; i++)
        if (!parse_guid(profile->names[i].text, &(uint64_t){}))
            return;
    for (uint32_t i = 0; i < profile->name_count; i++)
        parse_guid(profile->names[i].text, &profile->names[i].guid);
    tp_profile_convert_to_guids(profile);
}

static enum tp_status fail_at_line(const struct reader *reader, const char *file_name,
                                   size_t line_number, struct tp_error *err)
{
    return tp_fail(err, reader->status, "%s:%zu: %s; fix the line or regenerate the profile",
                   file_name, line_number, reader->error_message);
}

enum tp_status tp_text_profile_read(struct tp_profile *profile, struct tp_packer *packer,
                                    struct tp_input input, enum tp_input_use use,
                                    struct tp_error *err)
{
    struct reader reader = {.profile = profile,
                            .packer = packer,
                            .lines = tp_line_reader_create(packer->scratch, input.bytes),
                            .target_indices = tp_buffer_new(packer->scratch)};
    const char *start = reader.lines.position;
    size_t discarded_end = TP_HEADER_SEARCH_BYTES;
    for (struct tp_span line; tp_line_reader_read_line(&reader.lines, &line);) {
        if (!read_line(&reader, line))
            return fail_at_line(&reader, input.name, reader.lines.line_number, err);
        size_t read_bytes = (size_t)(reader.lines.position - start);
        if (use == TP_INPUT_DISCARD && read_bytes > discarded_end)
            discarded_end += tp_pages_discard(start + discarded_end, read_bytes - discarded_end);
    }
    detect_md5_names(profile);
    if (reader.numeric_callee_line && !profile->flags.md5_names) {
        set_syntax_error(&reader, "expected a count, and a space before each target");
        return fail_at_line(&reader, input.name, reader.numeric_callee_line, err);
    }
    return TP_OK;
}
