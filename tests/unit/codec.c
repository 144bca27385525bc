#include "summary/codec/codec.h"
#include "io/base/file.h"
#include "io/base/hash.h"
#include "summary/codec/serializer.h"
#include "tests/support/summaries.h"
#include "tests/support/unit.h"

#include <zstd.h>

enum {
    HEADER_BYTES = 5,
    CHECKSUM_BYTES = 8,
    LARGE_SUMMARY_SEED = 5
};

static void assert_rejected(struct tp_arena *arena, struct tp_span bytes, enum tp_status status,
                            const char *expected_message)
{
    struct tp_summary *summary = nullptr;
    struct tp_error err;
    assert_int_equal(tp_summary_decode(arena, "x.tps", bytes, &summary, &err), status);
    assert_non_null(strstr(err.message, "x.tps: "));
    assert_non_null(strstr(err.message, expected_message));
}

static void every_field_round_trips(struct tp_arena *arena)
{
    for (uint64_t seed = 0; seed < 500; seed++) {
        struct tp_arena *scratch = tp_arena_new_child(arena);
        struct tp_summary *summary = make_random_summary(scratch, seed);
        struct tp_span bytes = tp_summary_encode(scratch, summary);
        struct tp_summary *decoded = nullptr;
        struct tp_error err;
        if (tp_summary_decode(scratch, "x.tps", bytes, &decoded, &err))
            fail_msg("%s", err.message);
        assert_summaries_equal(summary, decoded);
        assert_summaries_equal(summary, make_random_summary(scratch, seed));
        assert_true(tp_span_equals(tp_summary_encode(scratch, decoded), bytes));
        tp_arena_free(scratch);
    }
}

static void truncation_and_flipped_bits_are_rejected(struct tp_arena *arena)
{
    struct tp_span bytes = tp_summary_encode(arena, make_random_summary(arena, LARGE_SUMMARY_SEED));
    assert_true(bytes.size > 500);
    for (size_t offset = 0; offset < bytes.size; offset++) {
        assert_rejected(arena, (struct tp_span){bytes.data, offset}, TP_CORRUPT, "summary");
        char *copy = TP_COPY(arena, char, bytes.data, bytes.size);
        copy[offset] = (char)(copy[offset] ^ 1 << offset % 8);
        assert_rejected(arena, (struct tp_span){copy, bytes.size},
                        offset < HEADER_BYTES ? TP_UNSUPPORTED : TP_CORRUPT, "summary");
    }
}

static void other_files_and_versions_are_named(struct tp_arena *arena)
{
    assert_rejected(arena, tp_span_from_string("main:10:1\n"), TP_UNSUPPORTED,
                    "not a thinprof summary");
    assert_rejected(arena, tp_span_from_string("TPSM\x63........"), TP_UNSUPPORTED, "format 99");
}

static void oversized_frame_is_rejected_before_decompression(struct tp_arena *arena)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    tp_buffer_write_bytes(out, "TPSM", 4);
    tp_buffer_write_uleb(out, TP_SUMMARY_VERSION);
    tp_buffer_write_span(out, tp_span_from_string("x.c"));
    tp_buffer_write_fixed(out, ZSTD_MAGICNUMBER, 4);
    tp_buffer_write_fixed(out, 0xe0, 1); /* one segment, whose size takes 8 bytes */
    tp_buffer_write_fixed(out, (uint64_t)1 << 40, 8);
    tp_buffer_write_fixed(out, tp_hash_bytes(0, tp_buffer_get_span(out)), CHECKSUM_BYTES);
    assert_rejected(arena, tp_buffer_get_span(out), TP_TOO_LARGE, "MiB");
}

/* Corruption behind a valid checksum is either rejected, or gives a summary that round-trips. */
static void corrupt_columns_never_give_an_invalid_summary(struct tp_arena *arena)
{
    struct tp_span columns = decompress_columns(
        arena, tp_summary_encode(arena, make_random_summary(arena, LARGE_SUMMARY_SEED)));
    uint64_t seed = 1;
    size_t rejected_count = 0;
    for (size_t offset = 0; offset < columns.size; offset++) {
        struct tp_arena *scratch = tp_arena_new_child(arena);
        struct tp_summary *summary = nullptr;
        struct tp_summary *decoded_again = nullptr;
        struct tp_error err;
        char *copy = TP_COPY(scratch, char, columns.data, columns.size);
        assert_int_equal(tp_columns_decode(scratch, "x", TP_SUMMARY_VERSION,
                                           (struct tp_span){copy, offset}, &summary, &err),
                         TP_CORRUPT);
        copy[offset] = (char)unit_draw_random(&seed, 130);
        if (tp_columns_decode(scratch, "x", TP_SUMMARY_VERSION,
                              (struct tp_span){copy, columns.size}, &summary, &err)) {
            rejected_count++;
        } else {
            struct tp_span bytes = tp_summary_encode(scratch, summary);
            assert_int_equal(tp_summary_decode(scratch, "x", bytes, &decoded_again, &err), TP_OK);
            assert_summaries_equal(summary, decoded_again);
        }
        tp_arena_free(scratch);
    }
    assert_true(rejected_count > columns.size / 4);
}

/* tests/summaries/make.sh made these summaries from tests/e2e/report/program/main.c. */
static const struct tp_function *load_checked_in_function(struct tp_arena *arena, const char *path,
                                                          const char *name)
{
    struct tp_span bytes;
    struct tp_summary *summary = nullptr;
    struct tp_error err;
    if (tp_file_read(arena, path, &bytes, &err) ||
        tp_summary_decode(arena, path, bytes, &summary, &err))
        fail_msg("%s (if the format is meant to change, see tests/summaries/make.sh)", err.message);
    assert_true(tp_span_equals(summary->module, tp_span_from_string("main.c")));
    uint32_t index = 0;
    while (!tp_span_equals(summary->functions[index]->name, tp_span_from_string(name)))
        assert_true(++index < summary->function_count);
    return summary->functions[index];
}

static void format_1_still_opens(struct tp_arena *arena)
{
    const struct tp_function *decide =
        load_checked_in_function(arena, "summaries/v1.prelink", "decide");
    const struct tp_counts *counts = decide->counts[TP_SNAPSHOT_INITIAL];
    assert_int_equal(decide->line, 3);
    assert_int_equal(decide->match->total_samples, 30000);
    assert_int_equal(decide->bodies[TP_SNAPSHOT_INITIAL]->nblocks, 4);
    assert_in_range(counts->entry, 9900, 10100);
    assert_in_range(TP_MAX(counts->edges[0], counts->edges[1]), 8900, 9100);

    const struct tp_function *caller =
        load_checked_in_function(arena, "summaries/v1.postlink", "main");
    assert_int_equal(caller->decisions[0].guid, tp_guid_compute(tp_span_from_string("twice")));
    assert_int_equal(caller->decisions[0].promotion, TP_DECISION_DONE);
    assert_non_null(caller->bodies[TP_SNAPSHOT_PRE_CODEGEN]);
}

struct round_trip_context {
    struct tp_arena *arena;
    const struct tp_summary *summary;
};

static enum tp_status encode_and_decode(void *context, struct tp_error *err)
{
    struct round_trip_context *arguments = context;
    struct tp_summary *decoded = nullptr;
    struct tp_span bytes = tp_summary_encode(arguments->arena, arguments->summary);
    return tp_summary_decode(arguments->arena, "x", bytes, &decoded, err);
}

static void each_failed_allocation_is_an_error(struct tp_arena *arena)
{
    struct round_trip_context arguments = {.summary =
                                               make_random_summary(arena, LARGE_SUMMARY_SEED)};
    enum tp_status status = TP_NO_MEMORY;
    size_t allocation_index = 0;
    while (status == TP_NO_MEMORY) {
        struct tp_error err;
        arguments.arena = tp_arena_new();
        tp_arena_inject_failure(arguments.arena, ++allocation_index);
        status = tp_arena_guard(arguments.arena, encode_and_decode, &arguments, &err);
        tp_arena_free(arguments.arena);
    }
    assert_int_equal(status, TP_OK);
    assert_true(allocation_index > 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(every_field_round_trips),
        UNIT(truncation_and_flipped_bits_are_rejected),
        UNIT(other_files_and_versions_are_named),
        UNIT(oversized_frame_is_rejected_before_decompression),
        UNIT(corrupt_columns_never_give_an_invalid_summary),
        UNIT(format_1_still_opens),
        UNIT(each_failed_allocation_is_an_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
