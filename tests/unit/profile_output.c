/* The files and the report that `convert` and `refresh` write, and the index as a streamed file. */
#include "io/index/build.h"
#include "io/profile/write.h"
#include "tests/support/indexes.h"
#include "tests/support/profiles.h"
#include "tests/support/unit.h"
#include "tools/command/report/refresh_report.h"

#include <unistd.h>

static bool is_equivalent(struct tp_arena *arena, const char *path, const char *text,
                          enum tp_profile_format format)
{
    const struct tp_profile_encoding encoding = {.format = format};
    struct tp_span bytes;
    struct tp_error err;
    assert_int_equal(
        tp_profile_encode(unit_profile(arena, tp_span_from_string(text)), encoding, &bytes, &err),
        TP_OK);
    return tp_profile_file_is_equivalent(arena, path, bytes, encoding);
}

static void equivalent_file_has_the_same_profile_in_an_allowed_format(struct tp_arena *arena)
{
    unit_enter_temp_directory(arena);
    unit_write_file(arena, "old", tp_span_from_string("# comment\nf:9:1\n 2: 4\n 1: 5\n"));
    const char *same = "f:9:1\n 1: 5\n 2: 4\n";
    assert_true(is_equivalent(arena, "old", same, TP_PROFILE_FORMAT_DEFAULT));
    assert_true(is_equivalent(arena, "old", same, TP_PROFILE_FORMAT_TEXT));
    assert_false(is_equivalent(arena, "old", same, TP_PROFILE_FORMAT_EXTBINARY));
    assert_false(is_equivalent(arena, "old", "f:9:1\n 1: 4\n 2: 5\n", TP_PROFILE_FORMAT_DEFAULT));
    assert_false(is_equivalent(arena, "missing", same, TP_PROFILE_FORMAT_DEFAULT));
}

static void assert_streamed_index_is_equal(struct tp_arena *arena, struct tp_span profile)
{
    unit_write_file(arena, "profile", profile);
    struct tp_index_file file;
    struct tp_span streamed;
    struct tp_error err;
    assert_int_equal(tp_index_ensure(arena, "profile", nullptr, "cache", &file, &err), TP_OK);
    assert_int_equal(tp_file_read(arena, file.path, &streamed, &err), TP_OK);
    assert_true(tp_span_equals(streamed, unit_index_bytes(arena, profile, nullptr)));
}

static void streamed_index_equals_the_one_built_in_memory(struct tp_arena *arena)
{
    unit_enter_temp_directory(arena);
    struct tp_buffer *text = tp_buffer_new(arena);
    for (int i = 0; i < 30000; i++) { /* enough to flush, to spill and to discard input */
        const char *function = tp_arena_printf(arena, "f%d:200:1\n 1: 200 f%d:7\n", i, i + 1);
        tp_buffer_write_bytes(text, function, strlen(function));
    }
    assert_streamed_index_is_equal(arena, tp_buffer_get_span(text));
    struct tp_profile *profile = unit_profile(arena, tp_buffer_get_span(text));
    assert_streamed_index_is_equal(arena, unit_profile_extbinary(profile, false));
    assert_streamed_index_is_equal(arena, unit_profile_extbinary(profile, true));
}

static void cached_index_is_found_only_for_an_unchanged_profile(struct tp_arena *arena)
{
    unit_enter_temp_directory(arena);
    unit_write_file(arena, "profile", tp_span_from_string("f:9:1\n 1: 5\n"));
    assert_null(tp_index_find_cached(arena, "profile", nullptr, "cache"));
    struct tp_index_file file;
    struct tp_error err;
    /* A digest is cached only once the profile's timestamp is in the past. */
    for (int i = 0; i < 500 && !tp_index_find_cached(arena, "profile", nullptr, "cache"); i++) {
        usleep(10'000);
        assert_int_equal(tp_index_ensure(arena, "profile", nullptr, "cache", &file, &err), TP_OK);
    }
    assert_non_null(tp_index_find_cached(arena, "profile", nullptr, "cache"));
    unit_write_file(arena, "profile", tp_span_from_string("f:9:1\n 1: 6\n"));
    assert_null(tp_index_find_cached(arena, "profile", nullptr, "cache"));
}

static void report_lists_the_largest_changes_first(struct tp_arena *)
{
    struct tp_function_change changes[22];
    for (uint32_t i = 0; i < 22; i++)
        changes[i] =
            (struct tp_function_change){.name.guid = 1000 + i, .in_new = true, .new_total = i};
    changes[21].name.text = tp_span_from_string("a\nb");
    struct tp_refresh_result result = {.comparable = true, .change_count = 22, .changes = changes};
    char report[4096] = "";
    FILE *out = fmemopen(report, sizeof report - 1, "w");
    assert_non_null(out);
    tp_refresh_report_print(out, &(struct tp_refresh_outcome){.changes = result}, false);
    assert_int_equal(fclose(out), 0);
    assert_non_null(strstr(report, "0 changed, 22 added, 0 removed"));
    assert_non_null(strstr(report, "function\nadded                 0             21  a?b\n"));
    assert_non_null(strstr(report, "  1002\nand 2 more"));
}

static void line_offsets_are_signed_16_bit_integers(struct tp_arena *)
{
    assert_true(tp_location_get_signed_offset(tp_key(0x7fff, 1)) == 32767);
    assert_true(tp_location_get_signed_offset(tp_key(0x8000, 0)) == -32768);
    assert_true(tp_location_get_signed_offset(tp_key(65516, 3)) == -20);
    assert_false(tp_location_has_negative_offset(TP_NO_LOCATION));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(equivalent_file_has_the_same_profile_in_an_allowed_format),
        UNIT(streamed_index_equals_the_one_built_in_memory),
        UNIT(cached_index_is_found_only_for_an_unchanged_profile),
        UNIT(report_lists_the_largest_changes_first),
        UNIT(line_offsets_are_signed_16_bit_integers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
