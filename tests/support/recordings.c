#include "tests/support/recordings.h"

#include "io/base/hash.h"
#include "io/profile/recording_section.h"
#include "tests/support/profiles.h"
#include "tests/support/unit.h"

#include <stdlib.h>

static struct tp_recorded_frame parse_frame(char *word)
{
    char *end = strrchr(word, ':');
    uint64_t guid = tp_guid_compute((struct tp_span){word, (size_t)(end - word)});
    uint32_t line = (uint32_t)strtoul(end + 1, &end, 10);
    uint32_t discriminator = *end == '.' ? (uint32_t)strtoul(end + 1, nullptr, 10) : 0;
    return (struct tp_recorded_frame){guid, tp_key(line, discriminator)};
}

static enum tp_recorded_site_kind parse_kind(const char *word)
{
    enum tp_recorded_site_kind kind = 0;
    while (strcmp(word, tp_recorded_site_kind_get_name(kind)) != 0)
        assert_true(++kind < TP_RECORDED_SITE_KIND_COUNT);
    return kind;
}

static struct tp_recorded_site parse_site(struct tp_arena *arena, char *line)
{
    struct tp_recorded_frame *frames = TP_NEW(arena, struct tp_recorded_frame, TP_MAX_SITE_FRAMES);
    struct tp_recorded_site site = {.frames = frames};
    const char *word = "@";
    while (strcmp(word, "@") == 0 || strcmp(word, "->") == 0) {
        if (*word == '-')
            site.caller_frame_count = site.frame_count;
        frames[site.frame_count++] = parse_frame(strsep(&line, " "));
        word = strsep(&line, " ");
    }
    site.kind = parse_kind(word);
    site.value = strtoull(strsep(&line, ":"), nullptr, 10);
    site.count = strtoull(line, nullptr, 10);
    return site;
}

struct tp_span unit_recording_create(struct tp_arena *arena, const char *profile_text,
                                     const char *sites)
{
    struct tp_profile *profile = unit_profile(arena, tp_span_from_string(profile_text));
    struct tp_recording_section section = {
        .arena = arena, .run_count = 2, .observed_instruction_count = 1000};
    struct tp_recorded_object *object = tp_recording_section_get_object(
        &section, tp_span_from_string("app"), tp_span_from_string("c0de"));
    *TP_PUSH(arena, object->edges, object->edge_count) = (struct tp_machine_edge){.count = 1};
    for (char *text = tp_arena_printf(arena, "%s", sites); text && *text;)
        *TP_PUSH(arena, section.sites, section.site_count) = parse_site(arena, strsep(&text, "\n"));
    profile->recording_section = tp_recording_section_encode(&section);
    return unit_profile_extbinary(profile, false);
}
