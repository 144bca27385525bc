/* A lookup's digest, its extracted index, and its handling of a corrupt index. */
#include "io/base/hash.h"
#include "tests/support/indexes.h"
#include "tests/support/profiles.h"
#include "tests/support/unit.h"

#define SHARED "f:900:9\n 1: 900 g:5\n 2: h:1\n  1: 1\n_Z1ki:5:5\n 1: 5\nu.__uniq.1:1:1\n"

static const char rules[] = "name 1k 1j\n";

/* Makes one query of each kind except thresholds, and returns the results as text. */
static const char *run_queries(struct tp_arena *arena, struct tp_lookup *lookup)
{
    const struct tp_record *record = unit_record(lookup, "f");
    return tp_arena_printf(arena, "%s %d %d %d %d %u %d %d",
                           unit_node_text(arena, record ? record->base_profile : nullptr),
                           tp_lookup_resolve_name(lookup, tp_span_from_string("_Z1ji")).kind,
                           tp_lookup_resolve_name(lookup, tp_span_from_string("u")).kind,
                           tp_lookup_resolve_name(lookup, tp_span_from_string("h")).kind,
                           tp_lookup_resolve_name(lookup, tp_span_from_string("absent")).kind,
                           tp_lookup_find_similar(lookup, tp_span_from_string("_Z1kl")).count,
                           tp_lookup_is_known_cold(lookup, tp_span_from_string("g")),
                           tp_lookup_get_profile_flags(lookup)->probes);
}

static uint64_t get_digest_after_queries(struct tp_arena *arena, const char *profile)
{
    struct tp_lookup *lookup = unit_lookup(arena, profile, rules);
    run_queries(arena, lookup);
    return tp_lookup_get_digest(lookup);
}

static void digest_covers_every_result_and_nothing_else(struct tp_arena *arena)
{
    uint64_t digest = get_digest_after_queries(arena, SHARED);
    assert_int_equal(get_digest_after_queries(arena, "other:7:7\n 1: 7 f:7\nh:1:1\n" SHARED),
                     digest);
    static const char *const changes[] = {"f:0:0\n 3: 0\n",
                                          "m:1:1\n 1: f:1\n  1: 1\n",
                                          "_Z1ji:1:1\n",
                                          "u.__uniq.2:1:1\n",
                                          "absent:1:1\n",
                                          "_Z1kc:1:1\n",
                                          "m:1:1\n !CFGChecksum: 1\n"};
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++)
        assert_int_not_equal(
            get_digest_after_queries(arena, tp_arena_printf(arena, SHARED "%s", changes[i])),
            digest);

    struct tp_lookup *a = unit_lookup(arena, SHARED, nullptr);
    struct tp_lookup *b = unit_lookup(arena, SHARED "m:1:1\n 1: 1\n", nullptr);
    tp_lookup_get_thresholds(a);
    tp_lookup_get_thresholds(b);
    assert_int_not_equal(tp_lookup_get_digest(a), tp_lookup_get_digest(b));
}

static void digest_ignores_order_and_repetition_of_queries(struct tp_arena *arena)
{
    struct tp_lookup *a = unit_lookup(arena, SHARED, rules), *b = unit_lookup(arena, SHARED, rules);
    run_queries(arena, a);
    tp_lookup_get_profile_flags(b);
    tp_lookup_resolve_name(b, tp_span_from_string("u"));
    run_queries(arena, b);
    run_queries(arena, b);
    assert_int_equal(tp_lookup_get_digest(a), tp_lookup_get_digest(b));
    assert_true(tp_span_equals(tp_lookup_encode_queries(a), tp_lookup_encode_queries(b)));
    assert_true(tp_span_equals(tp_lookup_extract_index(a), tp_lookup_extract_index(b)));
}

static void replayed_queries_give_the_same_digest(struct tp_arena *arena)
{
    struct tp_lookup *first = unit_lookup(arena, SHARED, rules);
    run_queries(arena, first);
    struct tp_span queries = tp_lookup_encode_queries(first);
    const char *changed = SHARED "f:1:1\n";
    struct tp_lookup *again = unit_lookup(arena, changed, rules);
    assert_true(tp_lookup_replay_queries(again, queries));
    assert_int_equal(tp_lookup_get_digest(again), get_digest_after_queries(arena, changed));
    while (queries.size--)
        assert_false(tp_lookup_replay_queries(tp_lookup_new(arena, nullptr), queries));
}

static void extracted_index_has_only_the_queried_entries(struct tp_arena *arena)
{
    struct tp_lookup *whole = unit_lookup(arena, SHARED "other:1:1\n 1: 1\n", rules);
    const char *results = run_queries(arena, whole);
    uint64_t hot = tp_lookup_get_thresholds(whole)->hot;
    struct tp_lookup *asked_again = unit_lookup(arena, SHARED "other:1:1\n 1: 1\n", rules);
    assert_true(tp_lookup_replay_queries(asked_again, tp_lookup_encode_queries(whole)));
    struct tp_span extracted = tp_lookup_extract_index(asked_again);
    assert_null(memmem(extracted.data, extracted.size, "other", 5));

    struct tp_lookup *part = unit_lookup_over(arena, extracted);
    struct tp_error err;
    assert_string_equal(run_queries(arena, part), results);
    assert_int_equal(tp_lookup_get_thresholds(part)->hot, hot);
    assert_int_equal(tp_lookup_get_digest(part), tp_lookup_get_digest(whole));
    assert_int_equal(tp_lookup_get_status(part, &err), TP_OK);
}

static void null_index_is_empty(struct tp_arena *arena)
{
    struct tp_lookup *lookup = tp_lookup_new(arena, nullptr);
    assert_string_equal(run_queries(arena, lookup), "- 0 0 0 0 0 0 0");
    assert_int_equal(tp_lookup_get_thresholds(lookup)->cutoffs[15].per_million, 999999);
    assert_string_equal(
        run_queries(arena, unit_lookup_over(arena, tp_lookup_extract_index(lookup))),
        "- 0 0 0 0 0 0 0");
}

static void corruption_is_reported_or_changes_no_result(struct tp_arena *arena)
{
    struct tp_span bytes = unit_index_bytes(arena, tp_span_from_string(SHARED), rules);
    const char *results = run_queries(arena, unit_lookup_over(arena, bytes));
    for (size_t at = 0; at < bytes.size; at++) {
        struct tp_arena *scratch = tp_arena_new_child(arena);
        const struct tp_index *index = nullptr;
        struct tp_record_table record_table;
        struct tp_error err;
        struct tp_input truncated = {"i", {TP_COPY(scratch, char, bytes.data, at), at}};
        assert_int_equal(tp_index_open_memory(scratch, truncated, &index, &err), TP_CORRUPT);

        char *copy = TP_COPY(scratch, char, bytes.data, bytes.size);
        copy[at] = (char)(copy[at] ^ 1 << at % 8);
        if (tp_index_open_memory(scratch, (struct tp_input){"i", {copy, bytes.size}}, &index,
                                 &err) == TP_OK) {
            struct tp_lookup *lookup = tp_lookup_new(scratch, index);
            if (strcmp(run_queries(scratch, lookup), results) != 0)
                assert_int_equal(tp_lookup_get_status(lookup, &err), TP_CORRUPT);
            assert_int_equal(tp_index_list_records(scratch, index, &record_table, &err),
                             TP_CORRUPT);
        }
        tp_arena_free(scratch);
    }
}

static void the_deepest_profile_can_be_indexed(struct tp_arena *arena)
{
    struct tp_buffer *text = tp_buffer_new(arena);
    tp_buffer_write_bytes(text, "[", 1);
    for (int i = 1; i < TP_MAX_DEPTH; i++)
        tp_buffer_write_bytes(text, "f:1 @ ", 6);
    tp_buffer_write_bytes(text, "f]:9:1\n 1: 9\n[f]:1:1\n", 21);
    struct tp_lookup *lookup =
        unit_lookup_over(arena, unit_index_bytes(arena, tp_buffer_get_span(text), nullptr));
    size_t depth = 1;
    for (const struct tp_node *node = unit_record(lookup, "f")->base_profile; node->child_count;
         node = node->children)
        depth++;
    assert_int_equal(depth, TP_MAX_DEPTH);
}

/* If this fails, raise TP_INDEX_VERSION and update the example in docs/internals/index-format.md.
 */
static void the_documented_example_is_what_is_written(struct tp_arena *arena)
{
    struct tp_lookup *lookup =
        unit_lookup(arena, "f:30:3\n 1: 10 g:7\n 2.1: g:20\n  0: 20\n", nullptr);
    tp_lookup_get_record(lookup, tp_guid_compute(tp_span_from_string("f")));
    struct tp_span extracted = tp_lookup_extract_index(lookup);
    const char *hex = "";
    for (size_t i = 0; i < extracted.size; i++)
        hex = tp_arena_printf(arena, "%s%02x", hex, (unsigned char)extracted.data[i]);
    assert_string_equal(
        hex, "5450494e4445580a030000000000000001000000000000007a0000000000000031d231541bb8bc46"
             "028fa14cdd754f91cc01660a048fa14cdd754f91cc1e0301060a0100b2f5ff47436671b60701"
             "020102b2f5ff47436671b6141401001400"
             "008fa14cdd754f91cc3728c927e233de60c940808a51b910c1302d"
             "5f000000000000007a00000000000000");
}

/* Stored summaries hold their build's index, and the digests of its records. */
static void an_index_of_version_1_gives_the_same_record(struct tp_arena *arena)
{
    struct tp_span bytes;
    struct tp_error err;
    assert_int_equal(tp_file_read(arena, "summaries/v1.tpi", &bytes, &err), TP_OK);
    struct tp_lookup *old = unit_lookup_over(arena, bytes);
    struct tp_lookup *now =
        unit_lookup(arena, "f:30:3\n 1: 10 g:7\n 2.1: g:20\n  0: 20\n", nullptr);
    assert_int_equal(unit_record(old, "f")->digest, unit_record(now, "f")->digest);
    assert_true(tp_lookup_has_out_of_line_instance(old, tp_span_from_string("g")));
    assert_false(tp_lookup_has_out_of_line_instance(now, tp_span_from_string("g")));
}

static void an_index_of_version_2_gives_the_same_record(struct tp_arena *arena)
{
    struct tp_span bytes;
    struct tp_error err;
    assert_int_equal(tp_file_read(arena, "summaries/v2.tpi", &bytes, &err), TP_OK);
    struct tp_lookup *now =
        unit_lookup(arena, "f:30:3\n 1: 10 g:7\n 2.1: g:20\n  0: 20\n", nullptr);
    assert_int_equal(unit_record(unit_lookup_over(arena, bytes), "f")->digest,
                     unit_record(now, "f")->digest);
}

static enum tp_status build_and_extract_index(void *arena, struct tp_error *)
{
    struct tp_lookup *lookup =
        unit_lookup(arena, SHARED "f.cold:1:1\n 9.8192: 1\n[m:1 @ f]:1:1\n", rules);
    run_queries(arena, lookup);
    tp_lookup_encode_queries(lookup);
    tp_lookup_extract_index(lookup);
    return TP_OK;
}

static void a_failed_allocation_is_an_error(struct tp_arena *)
{
    unit_fail_each_allocation(build_and_extract_index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(digest_covers_every_result_and_nothing_else),
        UNIT(digest_ignores_order_and_repetition_of_queries),
        UNIT(replayed_queries_give_the_same_digest),
        UNIT(extracted_index_has_only_the_queried_entries),
        UNIT(null_index_is_empty),
        UNIT(corruption_is_reported_or_changes_no_result),
        UNIT(the_deepest_profile_can_be_indexed),
        UNIT(the_documented_example_is_what_is_written),
        UNIT(an_index_of_version_1_gives_the_same_record),
        UNIT(an_index_of_version_2_gives_the_same_record),
        UNIT(a_failed_allocation_is_an_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
