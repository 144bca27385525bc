/* Reading and writing LLVM's formats. tests/e2e/profiles compares them with llvm-profdata. */
#include "io/profile/binary.h"
#include "io/profile/sample_merger.h"
#include "tests/support/profiles.h"
#include "tests/support/unit.h"

#include <glob.h>

#define BYTES(literal) ((struct tp_span){literal, sizeof(literal) - 1})
#define RAW_HEADER "\xff\xe5\xd0\xb1\xf4\xc9\x94\xa8\x53\x67"

enum {
    TABLE_START = 18, /* of extbinary's sections */
    TABLE_ENTRY_BYTES = 32,
};

static const char clean[] = "main:30:1\n 1: 10 f:7 g:3\n 2.1: f:20\n  65516: 20\n";

static const char *convert_to_text(struct tp_arena *arena, struct tp_span bytes)
{
    return unit_profile_text(unit_profile(arena, bytes));
}

static void assert_rejected(struct tp_arena *arena, struct tp_span bytes, enum tp_status status,
                            const char *phrase)
{
    struct tp_profile *profile = nullptr;
    struct tp_error err = {"accepted"};
    enum tp_status actual = tp_profile_read(arena, (struct tp_input){"p", bytes}, &profile, &err);
    if (actual != status || !strstr(err.message, phrase))
        fail_msg("status %d, '%s'; expected %d, '%s'", actual, err.message, status, phrase);
}

static void text_reads_alike_however_it_was_saved(struct tp_arena *arena)
{
    static const char *const variants[] = {
        clean,
        "main:30:1\n  1: 10 f:7 g:3\n  2.1: f:20\n     65516:20\n",
        "main:30:1\r\n 1: 10 f:7 g:3\r\n 2.1: f:20\r\n  65516: 20\r\n",
        "main:30:1\r 1: 10 f:7 g:3\r 2.1: f:20\r  65516: 20\r",
        "\xef\xbb\xbfmain:30:1\n 1: 10 f:7 g:3\n 2.1: f:20\n  65516: 20",
        "\n# note\nmain:30:1 \n\t\n 1:  10  f:7\tg:3 \n   # note\n 2.1: f:20\t\n  65516: 20\n\n \n",
        "main:10:1\n 1: 4 g:3\nmain:20:0\n 1: 6 f:7\n 2.1: f:5\n 2.1: f:15\n  65516: 20\n",
        "main:30:1\n 1: 10 f:99 g:3 f:7\n 2.1: f:20\n  65516: 20\n !Flat\n",
    };
    for (size_t i = 0; i < sizeof variants / sizeof *variants; i++)
        assert_string_equal(convert_to_text(arena, tp_span_from_string(variants[i])), clean);
    assert_string_equal(convert_to_text(arena, BYTES("[a::f @ g]:1:1")), "[a::f:0 @ g]:1:1\n");
    char wide[2 * sizeof clean] = "\xff\xfe";
    for (size_t i = 0; clean[i]; i++)
        wide[2 + 2 * i] = clean[i];
    assert_string_equal(convert_to_text(arena, (struct tp_span){wide, sizeof wide}), clean);
}

static void names_may_contain_colons_and_spaces(struct tp_arena *arena)
{
    const char *text =
        "a::f(int, char):9:1\n 1: 5 b::g(int, x::y):3 -[c d:]:2\n 2: e<1, 2>::h():4\n";
    struct tp_profile *profile = unit_profile(arena, tp_span_from_string(text));
    assert_int_equal(profile->name_count, 4);
    assert_string_equal(unit_profile_text(profile), text);
}

static void a_name_that_text_would_misread_is_not_written(struct tp_arena *arena)
{
    static const char *const names[] = {"a\nb:1:1", "#a",        " a",       "a:1 b",
                                        "[a]",      "vtables a", "\xff\xfe", ""};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        struct tp_profile *profile = unit_profile(arena, tp_span_from_string(clean));
        profile->names[0].text = tp_span_from_string(names[i]);
        struct tp_error err;
        assert_int_equal(tp_text_profile_write(profile, tp_buffer_new(arena), &err),
                         TP_UNSUPPORTED);
    }
}

static void invalid_text_is_rejected_with_its_line(struct tp_arena *arena)
{
    static const char *const cases[][2] = {
        {"f:1\n", "p:1: expected NAME:TOTAL:HEAD"},
        {" 1: 5\n", "p:1: expected a function header"},
        {"f:1:1\n\t1: 5\n", "p:2: indented with a tab"},
        {"f:1:1\n 65536: 5\n", "p:2: an offset must fit 16 bits"},
        {"f:1:1\n 1: -5\n", "p:2: expected a count"},
        {"f:1:1\n 1: 1,000 g:5\n", "p:2: expected a count"},
        {"f:1:1\n 1: 18446744073709551616\n", "p:2: expected a count below 2^64"},
        {"f:1:1\n 1: 5g:3\n 2: 1\n", "p:2: expected a count"},
        {"f:1:1\n 1: 5 g\n", "p:2: expected NAME:COUNT"},
        {"f:1:1\n !Other: 1\n", "p:2: expected !CFGChecksum"},
        {"[f:1x @ g]:1:1\n", "p:1: expected CALLER:OFFSET"},
        {"# nothing\n", "p: the profile is empty"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_rejected(arena, tp_span_from_string(cases[i][0]), TP_CORRUPT, cases[i][1]);
}

static void other_formats_are_rejected_by_name(struct tp_arena *arena)
{
    assert_rejected(arena, BYTES(""), TP_CORRUPT, "is empty");
    assert_rejected(arena, BYTES("PERFILE2h\0\0\0"), TP_UNSUPPORTED, "perf.data");
    assert_rejected(arena, BYTES("adcg*704\0\0\0\0"), TP_UNSUPPORTED, "gcov");
    assert_rejected(arena, BYTES("\x81rforpl\xff\x0a\0"), TP_UNSUPPORTED, "instrumentation");
    assert_rejected(arena, BYTES("\xfflprofi\x81\x0d\0"), TP_UNSUPPORTED, "instrumentation");
    assert_rejected(arena, BYTES("version https://git-lfs.github.com/spec/v1\n"), TP_UNSUPPORTED,
                    "git lfs pull");
    assert_rejected(arena, BYTES(" 4005dc 0x4005dc/0x4005f0/P/-/-/0\n"), TP_UNSUPPORTED,
                    "perf script");
    assert_string_equal(convert_to_text(arena, BYTES("gcda_write:1:1\n")), "gcda_write:1:1\n");
}

/* The clean profile as extbinary, with one byte replaced. */
static struct tp_span patch_extbinary(struct tp_arena *arena, size_t offset, char byte)
{
    struct tp_span bytes =
        unit_profile_extbinary(unit_profile(arena, tp_span_from_string(clean)), false);
    ((char *)bytes.data)[offset] = byte;
    return bytes;
}

static void newer_formats_are_rejected_by_number(struct tp_arena *arena)
{
    assert_rejected(arena, patch_extbinary(arena, 9, 105), TP_UNSUPPORTED, "format version 105");
    assert_rejected(arena, patch_extbinary(arena, 0, (char)0x82), TP_UNSUPPORTED, "compact");
    assert_rejected(arena, patch_extbinary(arena, TABLE_START + 12, 64), TP_UNSUPPORTED,
                    "section flags 64");
    assert_rejected(arena, patch_extbinary(arena, TABLE_START + 4 * TABLE_ENTRY_BYTES, 33),
                    TP_UNSUPPORTED, "section of type 33");
    struct tp_span unknown = patch_extbinary(arena, TABLE_START + 3 * TABLE_ENTRY_BYTES, 63);
    assert_string_equal(convert_to_text(arena, unknown), clean);
}

/* The reader may have discarded a section's bytes by the time that it reads the next. */
static void overlapping_sections_are_corrupt(struct tp_arena *arena)
{
    enum {
        OFFSET_FIELD = 16
    };
    struct tp_span bytes = patch_extbinary(arena, 9, 103);
    char *table = (char *)bytes.data + TABLE_START;
    table[3 * TABLE_ENTRY_BYTES + OFFSET_FIELD]++; /* the unread offsets reach into the functions */
    assert_rejected(arena, bytes, TP_CORRUPT, "section table");
}

static void version_104_reads_like_103(struct tp_arena *arena)
{
    assert_string_equal(convert_to_text(arena, patch_extbinary(arena, 9, 104)), clean);
    assert_rejected(arena, patch_extbinary(arena, 9, 102), TP_UNSUPPORTED, "format version 102");
}

static void metadata_without_samples_adds_no_instance(struct tp_arena *arena)
{
    struct tp_packer packer = tp_packer_create(arena);
    const struct tp_instance_header headers[] = {{.name = 1, .checksum = 7, .is_metadata = true},
                                                 {.name = 2, .checksum = 8, .is_metadata = true},
                                                 {.name = 1, .total = 5}};
    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++) {
        tp_packer_open_instance(&packer, &headers[i]);
        tp_packer_close_instance(&packer);
    }
    struct tp_packed_samples samples = tp_packer_finish(&packer);
    tp_packed_samples_normalize(arena, &samples, UINT64_MAX);
    struct tp_function_samples root = tp_function_samples_unpack(arena, &samples);
    assert_int_equal(root.child_count, 1);
    assert_int_equal(root.children[0].total, 5);
    assert_int_equal(root.children[0].checksum, 7);
}

static void visit_corpus(struct tp_arena *arena, const char *pattern,
                         void (*visit)(struct tp_arena *arena, struct tp_span bytes))
{
    glob_t files;
    assert_int_equal(glob(pattern, 0, nullptr, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct tp_span bytes;
        struct tp_error err;
        assert_int_equal(tp_file_read(arena, files.gl_pathv[i], &bytes, &err), TP_OK);
        visit(arena, bytes);
    }
    globfree(&files);
}

static void assert_round_trips(struct tp_arena *arena, struct tp_span bytes)
{
    const char *text = convert_to_text(arena, bytes);
    assert_string_equal(convert_to_text(arena, tp_span_from_string(text)), text);
    for (int compressed = 0; compressed < 2; compressed++)
        assert_string_equal(
            convert_to_text(arena, unit_profile_extbinary(unit_profile(arena, bytes), compressed)),
            text);
}

static void every_format_round_trips(struct tp_arena *arena)
{
    /* A seed without an extension is an oddity that no tool writes. */
    visit_corpus(arena, "fuzz/corpus/profile/*.*", assert_round_trips);
}

static void assert_truncation_is_detected(struct tp_arena *arena, struct tp_span bytes)
{
    for (size_t size = 0; size < bytes.size; size++) {
        struct tp_arena *scratch = tp_arena_new_child(arena);
        struct tp_input truncated = {"p", {TP_COPY(scratch, char, bytes.data, size), size}};
        struct tp_profile *profile = nullptr;
        struct tp_error err;
        enum tp_status status = tp_profile_read(scratch, truncated, &profile, &err);
        /* Text has no end mark, so what is left of it may be a profile. */
        assert_true(status == TP_CORRUPT ||
                    (status == TP_OK && !tp_binary_profile_has_magic(bytes)));
        tp_arena_free(scratch);
    }
}

static void truncation_at_any_length_is_an_error(struct tp_arena *arena)
{
    visit_corpus(arena, "fuzz/corpus/profile/*", assert_truncation_is_detected);
}

static struct tp_span make_nested_text(struct tp_arena *arena, size_t depth)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    tp_buffer_write_bytes(out, "f:1:1\n", 6);
    for (int level = 1; level < (int)depth; level++)
        tp_buffer_write_bytes(out, tp_arena_printf(arena, "%*s1: f:1\n", level, ""),
                              (size_t)level + 7);
    return tp_buffer_get_span(out);
}

static struct tp_span repeat_middle(struct tp_arena *arena, struct tp_span start,
                                    struct tp_span middle, size_t repeat_count, struct tp_span end)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    tp_buffer_write_bytes(out, start.data, start.size);
    while (repeat_count--)
        tp_buffer_write_bytes(out, middle.data, middle.size);
    tp_buffer_write_bytes(out, end.data, end.size);
    return tp_buffer_get_span(out);
}

static void input_over_a_limit_is_rejected(struct tp_arena *arena)
{
    assert_round_trips(arena, make_nested_text(arena, TP_MAX_DEPTH));
    assert_rejected(arena, make_nested_text(arena, TP_MAX_DEPTH + 1), TP_TOO_LARGE, "1024");
    assert_round_trips(arena, repeat_middle(arena, BYTES("["), BYTES("f:1 @ "), TP_MAX_DEPTH - 1,
                                            BYTES("f]:1:1")));
    assert_rejected(
        arena, repeat_middle(arena, BYTES("["), BYTES("f:1 @ "), TP_MAX_DEPTH, BYTES("f]:1:1")),
        TP_TOO_LARGE, "1024");
    assert_rejected(arena,
                    repeat_middle(arena, BYTES("f"), BYTES("f"), TP_MAX_NAME_BYTES, BYTES(":1:1")),
                    TP_TOO_LARGE, "1 MiB");
    struct tp_span start = BYTES(RAW_HEADER "\0\0\0\0\0\0"
                                            "\1f\0"
                                            "\0\0");
    assert_rejected(arena,
                    repeat_middle(arena, start, BYTES("\0\0\1\0\0\0"), 100000, BYTES("\0\0\0")),
                    TP_TOO_LARGE, "1024");

    struct tp_profile *bomb = unit_profile(arena, tp_span_from_string(clean));
    bomb->symbols = (struct tp_span){TP_NEW(arena, char, 5 << 20), 5 << 20};
    assert_rejected(arena, unit_profile_extbinary(bomb, true), TP_TOO_LARGE, "expands");
}

static void the_summary_is_llvms(struct tp_arena *arena)
{
    struct tp_thresholds summary = tp_profile_get_thresholds(unit_profile(
        arena, BYTES("f:1:7\n 1: 9000\n 2: 900\n 3: 0\n 4: g:1\n  1: 90\n  2: 9\n  3: 1\n"
                     " 5: h:1\n  1: 5000\n  !Attributes: 4\n")));
    assert_int_equal(summary.total, 10000);
    assert_int_equal(summary.location_count, 6);
    assert_int_equal(summary.max_function_count, 7);
    assert_int_equal(summary.hot, 900);
    assert_int_equal(summary.cold, 9);
    summary = tp_profile_get_thresholds(unit_profile(arena, BYTES("f:1:1\n 1: 500\n")));
    assert_true(summary.hot == 500 && summary.cold == 499);
    summary = tp_profile_get_thresholds(unit_profile(arena, BYTES("f:0:0\n")));
    assert_true(summary.hot == 1 && summary.cold == 0);
}

static uint64_t get_hot_threshold_after_storing(struct tp_arena *arena, struct tp_thresholds stored)
{
    struct tp_profile *profile = unit_profile(arena, tp_span_from_string(clean));
    profile->stored_summary = &stored;
    return tp_profile_get_thresholds(unit_profile(arena, unit_profile_extbinary(profile, false)))
        .hot;
}

static void a_stored_summary_is_used_unless_it_would_abort_llvm(struct tp_arena *arena)
{
    struct tp_thresholds good = {.cutoff_count = 2, .cutoffs = {{990000, 77, 1}, {999999, 3, 2}}};
    assert_int_equal(get_hot_threshold_after_storing(arena, good), 77);
    struct tp_thresholds bad[] = {good, good, good, good, good};
    bad[0].cutoff_count = 0;
    bad[1].cutoff_count = 1;
    bad[2].cutoffs[1].per_million = 1000001;
    bad[3].cutoffs[1].min_count = 78;
    bad[4].cutoffs[0].per_million = 1000000;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(get_hot_threshold_after_storing(arena, bad[i]), 10);
}

static enum tp_status convert_twice(void *arena, struct tp_error *)
{
    struct tp_span text = BYTES("[m:1 @ f]:9:1\n 1: 5 g:2 h:3\n !Attributes: 1\n[m]:1:1\n 1: 1\n");
    convert_to_text(arena, unit_profile_extbinary(unit_profile(arena, text), true));
    return TP_OK;
}

static void a_failed_allocation_is_an_error(struct tp_arena *)
{
    unit_fail_each_allocation(convert_twice);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(text_reads_alike_however_it_was_saved),
        UNIT(names_may_contain_colons_and_spaces),
        UNIT(a_name_that_text_would_misread_is_not_written),
        UNIT(invalid_text_is_rejected_with_its_line),
        UNIT(other_formats_are_rejected_by_name),
        UNIT(newer_formats_are_rejected_by_number),
        UNIT(overlapping_sections_are_corrupt),
        UNIT(version_104_reads_like_103),
        UNIT(metadata_without_samples_adds_no_instance),
        UNIT(every_format_round_trips),
        UNIT(truncation_at_any_length_is_an_error),
        UNIT(input_over_a_limit_is_rejected),
        UNIT(the_summary_is_llvms),
        UNIT(a_stored_summary_is_used_unless_it_would_abort_llvm),
        UNIT(a_failed_allocation_is_an_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
