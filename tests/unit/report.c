/* The reports, on a summary directory that the real prelink stage fills without a compiler. */
#include "tools/command/report/report.h"
#include "summary/codec/codec.h"
#include "tests/support/unit.h"
#include "tools/command/report/coverage_report.h"
#include "tools/command/report/function_query.h"
#include "tools/command/report/ranked_list.h"
#include "tools/command/report/replay.h"
#include "tools/command/report/summary_dump.h"

#include <stdlib.h>

static const char build_profile[] = "f:2000:1000\n 1: 1000\n 2: 900\n 3: 100\n"
                                    "missing:500:5\n 1: 500\n";
static const char flipped_profile[] = "f:2000:1000\n 1: 1000\n 2: 100\n 3: 900\n";

#define assert_ok(call) assert_int_equal(call, TP_OK)

static const struct tp_index *load_profile(struct tp_arena *arena, const char *text)
{
    const struct tp_index *index = nullptr;
    struct tp_error err;
    unit_write_file(arena, "profile.txt", tp_span_from_string(text));
    assert_ok(tp_index_load(arena, "profile.txt", nullptr, &index, &err));
    return index;
}

/* The module a.c, whose f() at line 10 branches at line 11 to returns at lines 12 and 13. */
static struct tp_summary *make_module(struct tp_arena *arena)
{
    struct tp_body *body = TP_NEW(arena, struct tp_body, 1);
    body->entry_count = TP_UNKNOWN;
    *TP_PUSH(arena, body->frames, body->nframes) = (struct tp_frame){.parent = TP_NONE};
    for (uint32_t block = 0; block < 4; block++) {
        *TP_PUSH(arena, body->blocks, body->nblocks) =
            (struct tp_block){block, block ? 2 : 0, block ? TP_EXIT_RETURN : TP_EXIT_BRANCH, 0, 0};
        *TP_PUSH(arena, body->sites, body->nsites) =
            (struct tp_site){.key = tp_key(block + 1, 0),
                             .callee = TP_NONE,
                             .copies = 1,
                             .kind = block ? TP_SITE_STORE : TP_SITE_BRANCH};
    }
    body->size = body->nblocks = body->nsites = 3; /* the fourth block is the sentinel */
    for (uint32_t target = 1; target <= 2; target++)
        *TP_PUSH(arena, body->edges, body->nedges) = (struct tp_edge){target, 0};
    struct tp_function function = {.name = tp_span_from_string("f"),
                                   .file = tp_span_from_string("a.c"),
                                   .line = 10,
                                   .flags = TP_FUNCTION_DEFINED | TP_FUNCTION_DEBUG_INFO |
                                            TP_FUNCTION_PROFILED,
                                   .bodies = {body}};
    struct tp_summary *summary = TP_NEW(arena, struct tp_summary, 1);
    summary->module = function.file;
    summary->options = tp_options_default();
    *TP_PUSH(arena, summary->functions, summary->function_count) =
        TP_COPY(arena, struct tp_function, &function, 1);
    return summary;
}

/* Writes the summary directory "s" of a build with `build_profile`. The summary has the results for
 * `annotated_profile`, which simulates another algorithm if that differs. `producer` is NULL for
 * this version's. */
static void write_build(struct tp_arena *arena, const char *annotated_profile, const char *producer)
{
    struct tp_error err;
    const char *directory = unit_enter_temp_directory(arena);
    struct tp_replay_inputs inputs = {.index = load_profile(arena, annotated_profile)};
    struct tp_replay_result result;
    assert_ok(tp_stage_replay(arena, &inputs, make_module(arena), nullptr, &result, &err));
    if (producer)
        result.summary->producer = tp_span_from_string(producer);
    struct tp_index_file index_file;
    unit_write_file(arena, "build.txt", tp_span_from_string(build_profile));
    assert_ok(tp_index_ensure(arena, "build.txt", nullptr, directory, &index_file, &err));
    struct tp_linked_module module = {{tp_summary_encode(arena, result.summary)}};
    struct tp_linked_program program = {"program", index_file.path, &module, 1, nullptr,
                                        {},        nullptr};
    assert_ok(tp_summary_directory_write(arena, "s", &program, &err));
}

static struct tp_summary_set *open_build(struct tp_arena *arena)
{
    struct tp_summary_set *set = TP_NEW(arena, struct tp_summary_set, 1);
    struct tp_error err;
    assert_ok(
        tp_summary_set_open(arena, "s", nullptr, tp_json_report_create(arena, "test"), set, &err));
    return set;
}

/* `profile` is NULL for the build's own. */
static const json_t *replay_build(struct tp_arena *arena, const char *profile)
{
    struct tp_summary_set *set = open_build(arena);
    struct tp_replay_inputs inputs = {.index = profile ? load_profile(arena, profile) : nullptr};
    struct tp_error err;
    struct tp_sample_coverage *coverage = nullptr;
    assert_ok(tp_replay_build_report(set, &inputs, SIZE_MAX, &coverage, &err));
    return set->document;
}

static const char *get_first_string(const json_t *document, const char *key)
{
    const char *text = json_string_value(json_array_get(json_object_get(document, key), 0));
    return text ? text : "";
}

struct capture {
    struct tp_text_printer printer;
    char *text;
    size_t size;
};

static void begin_capture(struct tp_arena *arena, struct capture *capture)
{
    capture->printer =
        (struct tp_text_printer){arena, open_memstream(&capture->text, &capture->size)};
    assert_non_null(capture->printer.out);
}

static const char *end_capture(struct capture *capture)
{
    assert_int_equal(fclose(capture->printer.out), 0);
    tp_arena_defer(capture->printer.arena, free, capture->text);
    return capture->text;
}

static void unchanged_results_of_another_producer_have_no_cause(struct tp_arena *arena)
{
    write_build(arena, build_profile, "0.0+old");
    const json_t *document = replay_build(arena, nullptr);
    assert_true(tp_json_get_boolean(document, "identical"));
    assert_string_equal(tp_json_get_string(document, "cause"), "none");
    assert_string_equal(get_first_string(document, "build_producers"), "0.0+old");
    assert_string_equal(get_first_string(document, "warnings"), "");
    assert_string_equal(tp_json_get_string(replay_build(arena, flipped_profile), "cause"),
                        "inputs");
}

static void changed_algorithm_is_distinguished_from_changed_profile(struct tp_arena *arena)
{
    static const char even_profile[] = "f:2000:1000\n 1: 1000\n 2: 500\n 3: 500\n";
    write_build(arena, flipped_profile, "0.0+old");
    const json_t *document = replay_build(arena, nullptr);
    assert_string_equal(tp_json_get_string(document, "cause"), "algorithm");
    assert_non_null(strstr(get_first_string(document, "warnings"), "another version of thinprof"));
    struct capture capture;
    begin_capture(arena, &capture);
    tp_replay_print(&capture.printer, document);
    assert_non_null(strstr(end_capture(&capture), "algorithm. The build used version 0.0+old;"));
    assert_string_equal(tp_json_get_string(replay_build(arena, build_profile), "cause"),
                        "algorithm");
    assert_string_equal(tp_json_get_string(replay_build(arena, even_profile), "cause"), "both");
}

static void summary_without_producer_counts_as_another_version(struct tp_arena *arena)
{
    write_build(arena, flipped_profile, "");
    const json_t *document = replay_build(arena, nullptr);
    assert_string_equal(tp_json_get_string(document, "cause"), "algorithm");
    assert_string_equal(get_first_string(document, "build_producers"), "unknown");
}

static void difference_with_same_producer_is_due_to_inputs(struct tp_arena *arena)
{
    write_build(arena, flipped_profile, nullptr);
    const json_t *document = replay_build(arena, nullptr);
    assert_string_equal(tp_json_get_string(document, "cause"), "inputs");
    assert_non_null(strstr(get_first_string(document, "warnings"), "older than its profile"));
}

static void dump_prints_escaped_or_unknown_producer(struct tp_arena *arena)
{
    struct tp_summary *summary = make_module(arena);
    struct capture capture;
    begin_capture(arena, &capture);
    tp_summary_dump(arena, capture.printer.out, summary, nullptr);
    summary->producer = tp_span_from_string("1.2+\x1b");
    tp_summary_dump(arena, capture.printer.out, summary, nullptr);
    const char *text = end_capture(&capture);
    assert_non_null(strstr(text, "\n  producer unknown\n"));
    assert_non_null(strstr(text, "\n  producer 1.2+\\x1b\n"));
}

static void minimum_coverage_is_inclusive(struct tp_arena *arena)
{
    write_build(arena, build_profile, nullptr);
    struct tp_summary_set *set = open_build(arena);
    struct tp_sample_coverage *coverage = nullptr;
    struct tp_error err;
    assert_ok(tp_report_build(set, SIZE_MAX, &coverage, &err));
    const json_t *loss = json_array_get(json_object_get(set->document, "losses"), 0);
    assert_string_equal(tp_json_get_string(loss, "fate"), "absent");
    assert_int_equal(tp_json_get_count(loss, "samples"), 500);
    tp_coverage_check_minimum(coverage, 80);
    assert_string_equal(get_first_string(set->document, "errors"), "");
    tp_coverage_check_minimum(coverage, 80.01);
    assert_non_null(strstr(get_first_string(set->document, "errors"), "80.00% of the samples"));
}

static void write_item_row(const void *, const void *item, json_t *row)
{
    tp_json_add_members(row, "{so ss}", "samples",
                        tp_json_make_count(((const struct tp_ranked_item *)item)->samples), "name",
                        "\xc3\xa9");
}

static void ranked_list_keeps_hottest_copy_and_prints_truncated_table(struct tp_arena *arena)
{
    struct tp_summary_set set = {.arena = arena,
                                 .document = tp_json_report_create(arena, "test"),
                                 .directory.module_count = 2};
    struct tp_ranked_list *list = tp_ranked_list_create(&set, sizeof(struct tp_ranked_item));
    static const struct tp_ranked_item items[] = {{1, 5}, {1, 1200}, {2, 30}, {3, 7}};
    for (size_t i = 0; i < 4; i++)
        tp_ranked_list_add(list,
                           &(struct tp_module_task){.module_index = i % 2, .result_arena = arena},
                           items[i].id, items[i].samples);
    assert_int_equal(tp_ranked_list_write(list, "items", 2, write_item_row, nullptr), 3);
    static const struct tp_table_column columns[] = {
        {"name", "name"}, {"absent", "omitted"}, {"samples", "n"}, {}};
    struct capture capture;
    begin_capture(arena, &capture);
    tp_text_print_list(&capture.printer, set.document, "items", "Items", columns);
    assert_string_equal(end_capture(&capture), "\nItems (top 2 of 3)\n"
                                               "  name      n\n"
                                               "  \xc3\xa9     1,200\n"
                                               "  \xc3\xa9        30\n");
}

static void query_matches_names_at_scope_boundaries(struct tp_arena *arena)
{
    static const struct {
        const char *query;
        enum tp_query_match expected;
    } cases[] = {{"_ZN3geo3BoxIiE3getEi", TP_QUERY_MATCH_EXACT},
                 {"geo::Box<int>::get(int)", TP_QUERY_MATCH_EXACT},
                 {"Box::get", TP_QUERY_MATCH_PARTIAL},
                 {"ox::get", TP_QUERY_MATCH_NONE},
                 {"get(long)", TP_QUERY_MATCH_NONE}};
    struct tp_span symbol = tp_span_from_string(cases[0].query);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_int_equal(tp_function_query_match_name(arena, cases[i].query, symbol),
                         cases[i].expected);
}

static void query_matches_lines_within_function(struct tp_arena *arena)
{
    for (unsigned line = 9; line <= 14; line++) {
        struct tp_function_query query =
            tp_function_query_parse(arena, tp_arena_printf(arena, "src/a.c:%u", line));
        assert_int_equal(*tp_function_query_match_module(arena, &query, make_module(arena)),
                         line >= 10 && line <= 13 ? TP_QUERY_MATCH_EXACT : TP_QUERY_MATCH_NONE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(unchanged_results_of_another_producer_have_no_cause),
        UNIT(changed_algorithm_is_distinguished_from_changed_profile),
        UNIT(summary_without_producer_counts_as_another_version),
        UNIT(difference_with_same_producer_is_due_to_inputs),
        UNIT(dump_prints_escaped_or_unknown_producer),
        UNIT(minimum_coverage_is_inclusive),
        UNIT(ranked_list_keeps_hottest_copy_and_prints_truncated_table),
        UNIT(query_matches_names_at_scope_boundaries),
        UNIT(query_matches_lines_within_function),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
