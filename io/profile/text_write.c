/* Writes LLVM's text format (see text_read.c) byte for byte as llvm-profdata does: functions by
 * descending total, and the targets of a call by descending count. */
#include "io/profile/canonical_order.h"
#include "io/profile/formats.h"
#include "io/profile/line_reader.h"

#include <stdlib.h>

enum {
    MAX_DIGITS = 20
};

struct writer {
    const struct tp_profile *profile;
    struct tp_buffer *out;
    struct tp_arena *scratch;
};

static void write_string(const struct writer *writer, const char *text)
{
    tp_buffer_write_bytes(writer->out, text, strlen(text));
}

static void write_number(const struct writer *writer, const char *prefix, uint64_t number)
{
    char digits[MAX_DIGITS];
    size_t position = sizeof digits;
    do
        digits[--position] = (char)('0' + number % 10);
    while (number /= 10);
    write_string(writer, prefix);
    tp_buffer_write_bytes(writer->out, digits + position, sizeof digits - position);
}

static void write_name(const struct writer *writer, const char *prefix, uint32_t index)
{
    const struct tp_name *name = &writer->profile->names[index];
    write_string(writer, prefix);
    if (writer->profile->flags.md5_names)
        write_number(writer, "", name->guid);
    else
        tp_buffer_write_bytes(writer->out, name->text.data, name->text.size);
}

static void write_location(const struct writer *writer, const char *prefix, uint64_t location)
{
    write_number(writer, prefix, tp_location_get_line(location));
    if (tp_location_get_discriminator(location))
        write_number(writer, ".", tp_location_get_discriminator(location));
}

static void start_line(const struct writer *writer, size_t depth)
{
    char *position = tp_buffer_reserve(writer->out, depth + 1);
    position[0] = '\n';
    memset(position + 1, ' ', depth);
    writer->out->size += depth + 1;
}

static int compare_by_count_and_name(const void *a, const void *b)
{
    const struct tp_target_count *x = a, *y = b;
    return x->count != y->count ? TP_COMPARE(y->count, x->count) : TP_COMPARE(x->name, y->name);
}

static void write_targets(const struct writer *writer, const struct tp_target_count *targets,
                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        write_name(writer, " ", targets[i].name);
        write_number(writer, ":", targets[i].count);
    }
}

/* Writes the call targets at `location`, of which `*next` is the first, and moves past them. */
static void write_calls(const struct writer *writer, const struct tp_function_samples *tree,
                        uint64_t location, uint32_t *next)
{
    uint32_t count = tp_targets_count_at_location(tree->calls, tree->call_count, *next, location);
    if (!count)
        return;
    struct tp_target_count *calls = &tree->calls[*next];
    if (count > 1) {
        calls = TP_COPY(writer->scratch, struct tp_target_count, calls, count);
        qsort(calls, count, sizeof *calls, compare_by_count_and_name);
    }
    write_targets(writer, calls, count);
    *next += count;
}

/* Writes the vtables from `*next` up to location `last_location`: those whose location has a line,
 * or the others. */
static void write_vtables(const struct writer *writer, const struct tp_function_samples *tree,
                          size_t depth, uint32_t *next, uint64_t last_location, bool with_line)
{
    while (*next < tree->vtable_count && tree->vtables[*next].location <= last_location) {
        uint64_t location = tree->vtables[*next].location;
        uint32_t count =
            tp_targets_count_at_location(tree->vtables, tree->vtable_count, *next, location);
        if ((tp_function_samples_find_line(tree, location) != nullptr) == with_line) {
            start_line(writer, depth);
            write_location(writer, "", location);
            write_string(writer, ": vtables");
            write_targets(writer, &tree->vtables[*next], count);
            write_string(writer, " ");
        }
        *next += count;
    }
}

static void write_body(const struct writer *writer, const struct tp_function_samples *tree,
                       size_t depth)
{
    for (uint32_t i = 0, call = 0, next = 0; i < tree->line_count; i++) {
        start_line(writer, depth);
        write_location(writer, "", tree->lines[i].location);
        write_number(writer, ": ", tree->lines[i].count);
        write_calls(writer, tree, tree->lines[i].location, &call);
        write_vtables(writer, tree, depth, &next, tree->lines[i].location, true);
    }
    uint32_t vtable = 0;
    for (uint32_t i = 0; i < tree->child_count; i++) {
        const struct tp_function_samples *child = &tree->children[i];
        start_line(writer, depth);
        write_location(writer, "", child->location);
        write_name(writer, ": ", child->name);
        write_number(writer, ":", child->total);
        write_body(writer, child, depth + 1);
        if (i + 1 == tree->child_count || child[1].location != child->location)
            write_vtables(writer, tree, depth, &vtable, child->location, false);
    }
    write_vtables(writer, tree, depth, &vtable, TP_NO_LOCATION, false);
    if (writer->profile->flags.probes) {
        start_line(writer, depth);
        write_number(writer, "!CFGChecksum: ", tree->checksum);
    }
    if (tree->attributes) {
        start_line(writer, depth);
        write_number(writer, "!Attributes: ", tree->attributes);
    }
}

static void write_function(const struct writer *writer, const struct tp_function_key *key,
                           const struct tp_function_samples *tree)
{
    bool has_contexts = writer->profile->flags.contexts;
    struct tp_context_frame frames[TP_MAX_DEPTH];
    uint32_t count = tp_profile_get_context(writer->profile, key, frames);
    write_string(writer, has_contexts ? "[" : "");
    for (uint32_t i = 0; i < count; i++) {
        write_name(writer, i ? " @ " : "", frames[i].name);
        if (i + 1 < count)
            write_location(writer, ":", frames[i].location);
    }
    write_number(writer, has_contexts ? "]:" : ":", tree->total);
    write_number(writer, ":", tree->head);
    write_body(writer, tree, 1);
    write_string(writer, "\n");
}

static bool starts_with(struct tp_span text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

/* Whether `name` is parsed back unchanged in every position. The format has no quoting. */
static bool is_representable(struct tp_span name, bool has_contexts)
{
    if (!name.size || tp_char_is_blank(*name.data) || tp_char_is_digit(*name.data) ||
        *name.data == '#' || (*name.data == '[' && name.data[name.size - 1] == ']') ||
        starts_with(name, "vtables ") || starts_with(name, "\xef\xbb\xbf") ||
        (unsigned char)*name.data >= 0xfe || tp_binary_profile_has_magic(name) ||
        memchr(name.data, '\n', name.size) ||
        (has_contexts && memmem(name.data, name.size, " @", 2)))
        return false;
    size_t digits = 0; /* 1 plus the number of digits since a colon, or 0 */
    for (size_t i = 0; i < name.size; i++) {
        char c = name.data[i];
        if (digits > 1 && tp_char_is_blank(c))
            return false;
        digits = c == ':' ? 1 : digits && tp_char_is_digit(c) ? digits + 1 : 0;
    }
    return true;
}

static int compare_by_total_and_context(const void *a, const void *b, void *profile)
{
    const struct tp_function_key *x = a, *y = b;
    return x->total != y->total ? TP_COMPARE(y->total, x->total)
                                : tp_profile_compare_contexts(profile, x, y);
}

enum tp_status tp_text_profile_write(struct tp_profile *profile, struct tp_buffer *out,
                                     struct tp_error *err)
{
    struct tp_function_list functions = tp_profile_sort_functions(profile);
    for (uint32_t i = 0; i < profile->name_count && !profile->flags.md5_names; i++) {
        struct tp_span name = profile->names[i].text;
        if (!is_representable(name, profile->flags.contexts))
            return tp_fail(
                err, TP_UNSUPPORTED,
                "the text format cannot represent the name '%.*s'; use --format extbinary",
                (int)TP_MIN(name.size, 200), name.data);
    }
    qsort_r(functions.keys, functions.count, sizeof *functions.keys, compare_by_total_and_context,
            profile);
    const struct writer writer = {profile, out, functions.function_arena};
    for (uint32_t i = 0; i < functions.count; i++) {
        struct tp_function_samples tree = tp_function_list_unpack(&functions, i);
        write_function(&writer, &functions.keys[i], &tree);
    }
    tp_function_list_free(&functions);
    return TP_OK;
}
