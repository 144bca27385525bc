#include "tools/plugin/interface/settings.h"

#include "io/base/buffer.h"
#include "io/base/file.h"
#include "io/base/hash.h"
#include "io/profile/line_reader.h"

#include <inttypes.h>
#include <stdlib.h>

enum setting_type {
    STRING,       /* a const char * in struct tp_settings */
    NUMBER,       /* a uint32_t in struct tp_options */
    NEGATIVE_FLAG /* a bool in struct tp_options, which the setting clears */
};

struct setting_spec {
    const char *name;
    size_t offset; /* in the struct that `type` names */
    enum setting_type type;
    uint32_t max_value;
};

#define SETTING(member) offsetof(struct tp_settings, member)
#define OPTION(member) offsetof(struct tp_options, member)

static const struct setting_spec specs[] = {
    {"plugin", SETTING(plugin), STRING, 0},
    {"launcher", SETTING(launcher), STRING, 0},
    {"profile", SETTING(profile), STRING, 0},
    {"remapping-file", SETTING(remapping), STRING, 0},
    {"profile-digest", SETTING(profile_digest), STRING, 0},
    {"cache", SETTING(cache), STRING, 0},
    {"index", SETTING(index), STRING, 0},
    {"baseline", SETTING(baseline), STRING, 0},
    {"only", SETTING(only), STRING, 0},
    {"only-digest", SETTING(only_digest), STRING, 0},
    {"exclude", SETTING(exclude), STRING, 0},
    {"exclude-digest", SETTING(exclude_digest), STRING, 0},
    {"keep", SETTING(keep), STRING, 0},
    {"payload-directory", SETTING(payload_directory), STRING, 0},
    {"layout", SETTING(layout), STRING, 0},
    {"address-map", SETTING(address_map), STRING, 0},
    {"opt-out", SETTING(opt_out), STRING, 0},
    {"no-overwrite", OPTION(overwrite), NEGATIVE_FLAG, 0},
    {"no-match-stale", OPTION(match_stale), NEGATIVE_FLAG, 0},
    {"min-confidence", OPTION(min_confidence), NUMBER, 100},
    {"max-promotions", OPTION(max_promotions), NUMBER, 64},
    {"inline-growth", OPTION(inline_growth), NUMBER, 10000},
    {"hint-tolerance", OPTION(hint_tolerance), NUMBER, 100},
};

constexpr size_t SPEC_COUNT = sizeof specs / sizeof specs[0];
static_assert(SPEC_COUNT <= 32, "explicit_mask has one bit per setting");

struct tp_settings tp_settings_create_default(void)
{
    return (struct tp_settings){.options = tp_options_default()};
}

static bool is_explicit(const struct tp_settings *settings, size_t spec_index)
{
    return settings->explicit_mask >> spec_index & 1;
}

/* Returns SPEC_COUNT for an unknown name. */
static size_t find_spec(struct tp_span name)
{
    size_t index = 0;
    while (index < SPEC_COUNT && !tp_span_equals(name, tp_span_from_string(specs[index].name)))
        index++;
    return index;
}

static enum tp_status parse_number(const struct setting_spec *spec, const char *value,
                                   uint32_t *result, struct tp_error *err)
{
    size_t digit_count = strspn(value, "0123456789");
    unsigned long number = strtoul(value, nullptr, 10);
    if (digit_count == 0 || value[digit_count] || number > spec->max_value)
        return tp_fail(err, TP_USAGE, "--%s requires an integer from 0 to %" PRIu32 ", not '%s'",
                       spec->name, spec->max_value, value);
    *result = (uint32_t)number;
    return TP_OK;
}

enum tp_status tp_settings_set(struct tp_arena *arena, struct tp_settings *settings,
                               struct tp_span name, const char *value, struct tp_error *err)
{
    size_t index = find_spec(name);
    if (index == SPEC_COUNT)
        return tp_fail(err, TP_USAGE,
                       "'%.*s' is not a setting of this plugin; run 'thinprof flags' again",
                       TP_SPAN_ARGS(name));
    const struct setting_spec *spec = &specs[index];
    if (spec->type != NEGATIVE_FLAG && (!value || !*value))
        return tp_fail(err, TP_USAGE, "option '--%s' requires a value", spec->name);
    if (spec->type == STRING) {
        *(const char **)((char *)settings + spec->offset) = tp_arena_printf(arena, "%s", value);
        return TP_OK;
    }
    settings->explicit_mask |= 1U << index;
    void *option = (char *)&settings->options + spec->offset;
    if (spec->type == NUMBER)
        return parse_number(spec, value, option, err);
    *(bool *)option = false;
    return TP_OK;
}

enum tp_status tp_settings_parse(struct tp_arena *arena, struct tp_settings *settings,
                                 const char *setting, struct tp_error *err)
{
    struct tp_span name = {setting, strcspn(setting, "=")};
    const char *value = setting[name.size] ? setting + name.size + 1 : nullptr;
    return tp_settings_set(arena, settings, name, value, err);
}

/* Returns NULL if the setting is not set. */
static const char *format_setting(struct tp_arena *arena, const struct tp_settings *settings,
                                  size_t spec_index)
{
    const struct setting_spec *spec = &specs[spec_index];
    if (spec->type == STRING) {
        const char *value = *(const char *const *)((const char *)settings + spec->offset);
        return value ? tp_arena_printf(arena, "%s=%s", spec->name, value) : nullptr;
    }
    if (!is_explicit(settings, spec_index))
        return nullptr;
    if (spec->type == NEGATIVE_FLAG)
        return spec->name;
    uint32_t value = *(const uint32_t *)((const char *)&settings->options + spec->offset);
    return tp_arena_printf(arena, "%s=%" PRIu32, spec->name, value);
}

const char **tp_settings_format(struct tp_arena *arena, const struct tp_settings *settings)
{
    const char **strings = TP_NEW(arena, const char *, SPEC_COUNT + 1);
    size_t string_count = 0;
    for (size_t i = 0; i < SPEC_COUNT; i++) {
        const char *string = format_setting(arena, settings, i);
        if (string)
            strings[string_count++] = string;
    }
    return strings;
}

enum tp_status tp_settings_fail_outdated(const char *path, struct tp_error *err)
{
    return tp_fail(err, TP_USAGE,
                   "%s has changed since these flags were printed; run 'thinprof flags' again, or "
                   "build through 'thinprof cc', which follows such changes",
                   path);
}

/* Returns one name per line, without blanks or comments. A list without names becomes a single
 * newline, since an empty span would mean that no list was given. */
static struct tp_span normalize_name_list(struct tp_arena *arena, struct tp_span contents)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    struct tp_line_reader lines = tp_line_reader_create(arena, contents);
    for (struct tp_span line; tp_line_reader_read_line(&lines, &line);) {
        while (tp_char_is_blank(*line.data))
            line = (struct tp_span){line.data + 1, line.size - 1};
        tp_buffer_write_bytes(out, line.data, line.size);
        tp_buffer_write_bytes(out, "\n", 1);
    }
    return out->size ? tp_buffer_get_span(out) : tp_span_from_string("\n");
}

static enum tp_status read_name_list(struct tp_arena *arena, const char *path, const char **digest,
                                     struct tp_span *list, struct tp_error *err)
{
    if (!path)
        return TP_OK;
    enum tp_status status = tp_file_read(arena, path, list, err);
    if (status)
        return status;
    *list = normalize_name_list(arena, *list);
    const char *actual_digest = tp_arena_printf(arena, "%016" PRIx64, tp_hash_bytes(0, *list));
    if (*digest && strcmp(*digest, actual_digest) != 0)
        return tp_settings_fail_outdated(path, err);
    *digest = actual_digest;
    return TP_OK;
}

enum tp_status tp_settings_read_lists(struct tp_arena *arena, struct tp_settings *settings,
                                      struct tp_error *err)
{
    enum tp_status status =
        read_name_list(arena, settings->only, &settings->only_digest, &settings->options.only, err);
    return status ? status
                  : read_name_list(arena, settings->exclude, &settings->exclude_digest,
                                   &settings->options.exclude, err);
}

void tp_settings_override_options(const struct tp_settings *settings, struct tp_options *options)
{
    for (size_t i = 0; i < SPEC_COUNT; i++)
        if (is_explicit(settings, i))
            memcpy((char *)options + specs[i].offset,
                   (const char *)&settings->options + specs[i].offset,
                   specs[i].type == NUMBER ? sizeof(uint32_t) : sizeof(bool));
    if (settings->only)
        options->only = settings->options.only;
    if (settings->exclude)
        options->exclude = settings->options.exclude;
}
