#include "summary/store/summary_directory.h"
#include "io/base/file.h"
#include "summary/codec/codec.h"
#include "summary/store/module_list.h"
#include "summary/store/summary_archive.h"
#include "tests/support/summaries.h"
#include "tests/support/unit.h"

#include <glob.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t count_files(const char *pattern)
{
    glob_t matches = {};
    glob(pattern, 0, nullptr, &matches);
    size_t count = matches.gl_pathc;
    globfree(&matches);
    return count;
}

/* Every module has the same name, which is not a valid file name. */
static struct tp_span encode_random_summary(struct tp_arena *arena, uint64_t seed,
                                            enum tp_stage stage)
{
    struct tp_summary *summary = make_random_summary(arena, seed);
    summary->module = tp_span_from_string("../my util.c");
    summary->stage = stage;
    return tp_summary_encode(arena, summary);
}

/* A program of two modules, the second of which is a library's. */
static enum tp_status link_program(struct tp_arena *arena, const char *output, uint64_t seed,
                                   const char *index)
{
    struct tp_linked_module modules[] = {
        {{encode_random_summary(arena, seed, TP_STAGE_PRELINK),
          encode_random_summary(arena, seed, TP_STAGE_POSTLINK)}},
        {{encode_random_summary(arena, 0, TP_STAGE_PRELINK),
          encode_random_summary(arena, seed + 1000, TP_STAGE_POSTLINK)}},
    };
    struct tp_error err;
    return tp_summary_directory_write(
        arena, "s", &(struct tp_linked_program){output, index, modules, 2, nullptr, {}, nullptr},
        &err);
}

static struct tp_summary_directory open_and_load_all(struct tp_arena *arena, const char *path)
{
    struct tp_summary_directory directory;
    struct tp_error err;
    assert_int_equal(tp_summary_directory_open(arena, path, nullptr, &directory, &err), TP_OK);
    for (size_t i = 0; i < directory.module_count; i++) {
        for (enum tp_stage stage = 0; stage <= TP_STAGE_POSTLINK; stage++) {
            struct tp_summary *summary = nullptr;
            if (directory.modules[i].hashes[stage] &&
                tp_summary_directory_load(arena, &directory, &directory.modules[i], stage, &summary,
                                          &err))
                fail_msg("%s", err.message);
        }
    }
    return directory;
}

static void programs_and_sources_with_equal_names_are_distinct(struct tp_arena *arena)
{
    struct tp_error err;
    unit_enter_temp_directory(arena);
    assert_int_equal(tp_file_make_directory("a", &err), TP_OK);
    assert_int_equal(link_program(arena, "test", 1, nullptr), TP_OK);
    assert_int_equal(link_program(arena, "a/test", 2, nullptr), TP_OK);
    assert_int_equal(link_program(arena, "a/../test", 1, nullptr), TP_OK);
    struct tp_summary_directory directory = open_and_load_all(arena, "s");
    assert_int_equal(directory.program_count, 2);
    assert_int_equal(directory.module_count, 4);
    size_t source_count = 0;
    for (size_t i = 0; i < directory.module_count; i++)
        source_count += directory.modules[i].has_distinct_prelink;
    assert_int_equal(source_count, 3);
}

static void relink_removes_old_files_unless_a_reader_is_open(struct tp_arena *arena)
{
    struct tp_error err;
    unit_enter_temp_directory(arena);
    assert_int_equal(tp_file_write("1.tpi", tp_span_from_string("one"), &err), TP_OK);
    assert_int_equal(link_program(arena, "p", 1, "1.tpi"), TP_OK);
    assert_int_equal(tp_file_write("s/modules/notes", tp_span_from_string("mine"), &err), TP_OK);

    struct tp_arena *reader = tp_arena_new_child(arena);
    assert_string_equal(open_and_load_all(reader, "s").programs[0].index_name, "1.tpi");
    assert_int_equal(link_program(arena, "p", 2, nullptr), TP_OK);
    assert_int_equal(count_files("s/modules/*link"), 7);
    assert_int_equal(count_files("s/profiles/*"), 1);
    assert_int_equal(open_and_load_all(reader, "s").module_count, 2);
    tp_arena_free(reader);

    assert_int_equal(link_program(arena, "p", 3, nullptr), TP_OK);
    assert_int_equal(count_files("s/modules/*link"), 4);
    assert_int_equal(count_files("s/profiles/*"), 0);
    assert_int_equal(count_files("s/modules/notes"), 1);
}

static void concurrent_links_are_all_recorded(struct tp_arena *arena)
{
    unit_enter_temp_directory(arena);
    for (uint64_t child = 0; child < 4; child++) {
        if (fork())
            continue;
        const char *output = tp_arena_printf(arena, "p%d", (int)child);
        bool failed = false;
        for (uint64_t round = 0; round < 20; round++)
            failed = failed || link_program(arena, output, 1 + (child + round) % 5, nullptr);
        _exit(failed);
    }
    for (int status = 0; wait(&status) > 0;)
        assert_int_equal(status, 0);
    assert_int_equal(open_and_load_all(arena, "s").program_count, 4);
}

static void truncated_module_list_is_rejected(struct tp_arena *arena)
{
    struct tp_listed_module module = {"a.c", {1, UINT64_MAX}, true};
    struct tp_span list = tp_module_list_encode(
        arena, &(struct tp_listed_program){"p", "0.tpi", "1.baseline", nullptr, &module, 1});
    struct tp_listed_program program;
    struct tp_error err;
    for (size_t size = 0; size < list.size; size++)
        assert_int_equal(
            tp_module_list_decode(arena, "l", (struct tp_span){list.data, size}, &program, &err),
            TP_CORRUPT);
    assert_int_equal(tp_module_list_decode(arena, "l", list, &program, &err), TP_OK);
    assert_true(tp_span_equals(tp_module_list_encode(arena, &program), list));
}

static void archive_preserves_the_digest_and_rejects_truncation(struct tp_arena *arena)
{
    unit_enter_temp_directory(arena);
    assert_int_equal(link_program(arena, "p", 1, nullptr), TP_OK);
    assert_int_equal(link_program(arena, "q", 2, nullptr), TP_OK);
    struct tp_summary_directory directory = open_and_load_all(arena, "s");
    struct tp_span archive;
    struct tp_error err;
    assert_int_equal(tp_summary_archive_encode(arena, &directory, &archive, &err), TP_OK);
    for (size_t size = 0; size < archive.size; size++)
        assert_int_equal(
            tp_summary_archive_extract(arena, "b", (struct tp_span){archive.data, size}, "t", &err),
            TP_CORRUPT);
    assert_int_equal(tp_summary_archive_extract(arena, "b", archive, "t", &err), TP_OK);
    struct tp_summary_directory extracted = open_and_load_all(arena, "t");
    assert_int_equal(extracted.module_count, 3);
    assert_int_equal(tp_summary_directory_compute_digest(&extracted),
                     tp_summary_directory_compute_digest(&directory));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(programs_and_sources_with_equal_names_are_distinct),
        UNIT(relink_removes_old_files_unless_a_reader_is_open),
        UNIT(concurrent_links_are_all_recorded),
        UNIT(truncated_module_list_is_rejected),
        UNIT(archive_preserves_the_digest_and_rejects_truncation),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
