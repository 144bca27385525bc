/* The recording section: its encoding, and what conversion and refresh do with it. */
#include "io/profile/recording_section.h"
#include "io/base/hash.h"
#include "io/profile/refresh.h"
#include "tests/support/profiles.h"
#include "tests/support/unit.h"

/* The example of docs/internals/recording-section.md. */
static const char example[] = "\x02\x00\x01\xe8\x07\xd0\x0f\x32"
                              "\x02\x11\0\0\0\0\0\0\0\x22\0\0\0\0\0\0\0"
                              "\x02"
                              "\x02\x00\x00\x03\x00\x01\x01\x02\x00\x01\x08\x5a"
                              "\x02\x02\x00\x01\x40\x0a"
                              "\x01\x03"
                              "app\x04"
                              "c0de\x02"
                              "\x00\x80\x20\x20\x64"
                              "\x01\x10\x1f\x63";
static const struct tp_span example_bytes = {example, sizeof example - 1};

static void add_site(struct tp_recording_section *section, struct tp_recorded_site site)
{
    *TP_PUSH(section->arena, section->sites, section->site_count) = site;
}

static struct tp_recording_section decode_section(struct tp_arena *arena, struct tp_span bytes)
{
    struct tp_recording_section section;
    struct tp_error err;
    if (tp_recording_section_decode(arena, (struct tp_input){"p", bytes}, &section, &err))
        fail_msg("%s", err.message);
    return section;
}

static void encoding_sorts_and_sums_into_the_documented_bytes(struct tp_arena *arena)
{
    const struct tp_recorded_frame frames[] = {{0x11, tp_key(3, 0)}, {0x22, tp_key(1, 2)}};
    struct tp_recording_section section = {.arena = arena,
                                           .run_count = 1,
                                           .observed_instruction_count = 1000,
                                           .estimated_instruction_count = 2000,
                                           .error_instruction_count = 50};
    add_site(&section, (struct tp_recorded_site){frames, 2, 0, TP_RECORDED_MEMORY_SIZE, 8, 50});
    add_site(&section, (struct tp_recorded_site){frames, 2, 0, TP_RECORDED_MEMORY_SIZE, 64, 10});
    add_site(&section, (struct tp_recorded_site){frames, 2, 0, TP_RECORDED_MEMORY_SIZE, 8, 40});
    struct tp_recorded_object *object = tp_recording_section_get_object(
        &section, tp_span_from_string("app"), tp_span_from_string("c0de"));
    *TP_PUSH(arena, object->edges, object->edge_count) =
        (struct tp_machine_edge){TP_MACHINE_EDGE_JUMP, 0x1010, 0x1000, 99};
    *TP_PUSH(arena, object->edges, object->edge_count) =
        (struct tp_machine_edge){TP_MACHINE_EDGE_RANGE, 0x1000, 0x1010, 100};
    assert_true(tp_span_equals(tp_recording_section_encode(&section), example_bytes));
}

static void decoding_round_trips(struct tp_arena *arena)
{
    struct tp_recording_section section = decode_section(arena, example_bytes);
    assert_true(section.site_count == 2 && section.sites[1].frames[1].guid == 0x22);
    assert_true(tp_span_equals(tp_recording_section_encode(&section), example_bytes));
    section.objects[0].edges[1].target = UINT64_MAX;
    section = decode_section(arena, tp_recording_section_encode(&section));
    assert_true(section.objects[0].edges[1].target == UINT64_MAX);
}

static void version_1_keeps_only_the_sites_whose_meaning_is_unchanged(struct tp_arena *arena)
{
    static const char bytes[] = "\x01\x00\x01\xe8\x07"
                                "\x01\x11\0\0\0\0\0\0\0"
                                "\x02"
                                "\x01\x00\x00\x03\x00\x00\x01\x08\x5a"
                                "\x01\x01\x00\x03\x01\x0a"
                                "\x00";
    struct tp_recording_section section =
        decode_section(arena, (struct tp_span){bytes, sizeof bytes - 1});
    assert_int_equal(section.estimated_instruction_count, 1000);
    assert_int_equal(section.site_count, 1);
    assert_int_equal(section.sites[0].kind, TP_RECORDED_MEMORY_SIZE);
}

static void truncation_and_later_versions_are_errors(struct tp_arena *arena)
{
    struct tp_recording_section section;
    struct tp_error err;
    for (size_t size = 0; size < example_bytes.size; size++)
        assert_int_equal(tp_recording_section_decode(arena, (struct tp_input){"p", {example, size}},
                                                     &section, &err),
                         TP_CORRUPT);
    assert_int_equal(
        tp_recording_section_decode(arena, (struct tp_input){"p", {"\3", 1}}, &section, &err),
        TP_UNSUPPORTED);
}

static void extbinary_keeps_the_section(struct tp_arena *arena)
{
    for (int is_compressed = 0; is_compressed < 2; is_compressed++) {
        struct tp_profile *profile = unit_profile(arena, tp_span_from_string("f:1:1\n 1: 1\n"));
        profile->recording_section = example_bytes;
        profile = unit_profile(arena, unit_profile_extbinary(profile, is_compressed));
        assert_true(tp_span_equals(profile->recording_section, example_bytes));
    }
}

/* A profile in which f and g each copy `size_bytes` 1000 times. */
static struct tp_profile *create_profile(struct tp_arena *arena, const char *text,
                                         uint64_t size_bytes)
{
    struct tp_profile *profile = unit_profile(arena, tp_span_from_string(text));
    struct tp_recording_section section = {.arena = arena, .run_count = 1};
    const struct tp_recorded_frame frames[] = {{tp_guid_compute(tp_span_from_string("f")), 0},
                                               {tp_guid_compute(tp_span_from_string("g")), 0}};
    for (size_t i = 0; i < 2; i++)
        add_site(&section, (struct tp_recorded_site){&frames[i], 1, 0, TP_RECORDED_MEMORY_SIZE,
                                                     size_bytes, 1000});
    profile->recording_section = tp_recording_section_encode(&section);
    return profile;
}

static const char old_text[] = "f:90000:0\n 1: 90000\ng:10000:0\n 1: 9000\n 2: 1000\n";

static void refresh_without_changes_keeps_the_old_section(struct tp_arena *arena)
{
    struct tp_profile *old = create_profile(arena, old_text, 8),
                      *current = create_profile(arena, old_text, 16);
    struct tp_span expected = old->recording_section;
    assert_int_equal(
        tp_profile_refresh(old, current, &(struct tp_refresh_options){.tolerance_percent = 10})
            .change_count,
        0);
    assert_true(tp_span_equals(current->recording_section, expected));
}

static void refresh_takes_scaled_sites_only_for_updated_functions(struct tp_arena *arena)
{
    struct tp_profile *current =
        create_profile(arena, "f:180000:0\n 1: 180000\ng:20000:0\n 1: 2000\n 2: 18000\n", 16);
    assert_int_equal(tp_profile_refresh(create_profile(arena, old_text, 8), current,
                                        &(struct tp_refresh_options){.tolerance_percent = 10})
                         .change_count,
                     1);
    struct tp_recording_section section = decode_section(arena, current->recording_section);
    assert_int_equal(section.site_count, 2);
    for (const struct tp_recorded_site *site = section.sites; site < section.sites + 2; site++) {
        bool is_kept = site->frames[0].guid == tp_guid_compute(tp_span_from_string("f"));
        assert_int_equal(site->value, is_kept ? 8 : 16);
        assert_int_equal(site->count, is_kept ? 1000 : 500);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(encoding_sorts_and_sums_into_the_documented_bytes),
        UNIT(decoding_round_trips),
        UNIT(version_1_keeps_only_the_sites_whose_meaning_is_unchanged),
        UNIT(truncation_and_later_versions_are_errors),
        UNIT(extbinary_keeps_the_section),
        UNIT(refresh_without_changes_keeps_the_old_section),
        UNIT(refresh_takes_scaled_sites_only_for_updated_functions),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
