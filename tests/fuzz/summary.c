/* A summary, encoded or as uncompressed columns of each format. Whatever decodes must round-trip,
 * and be safe to run. */
#include "io/index/build.h"
#include "summary/codec/codec.h"
#include "summary/codec/serializer.h"
#include "tests/support/fuzzing.h"
#include "tools/command/report/format.h"
#include "tools/command/report/stage_replay.h"

#include <assert.h>

/* For the functions of the corpus. */
static const char profile[] = "main:60000:1\n 2: 1\n 3: 10000\n 4: decide:9000\n  2: 3000\n"
                              "  3: first:6000\n   2: 3000\n 5: 10000 twice:9000 halve:1000\n"
                              " 5: halve:5000\n  0: 5000\n 6: order:20000\n  2: 10000\n"
                              "decide:30000:10000\n 2: 10000\n 3: 9000 first:9000\n 4: 1000\n"
                              "check:20000:10000\n 2: 10000\n 3: 100 rare:100\n 4: 9900\n"
                              "first:18000:9000\n 2: helper:9000\n  2: 9000\n 3: 9000 check:9000\n"
                              "twice:9000:9000\n 0: 9000\n";

static enum tp_status open_profile(struct tp_arena *arena, const struct tp_index **index,
                                   struct tp_error *err)
{
    struct tp_input text = {"profile", tp_span_from_string(profile)};
    struct tp_input built = {.name = "index"};
    enum tp_status status = tp_index_build(arena, text, nullptr, &built.bytes, err);
    return status ? status : tp_index_open_memory(arena, built, index, err);
}

static void assert_round_trip(struct tp_arena *arena, const struct tp_summary *summary)
{
    struct tp_span bytes = tp_summary_encode(arena, summary);
    struct tp_summary *decoded = nullptr;
    struct tp_error err;
    enum tp_status status = tp_summary_decode(arena, "again", bytes, &decoded, &err);
    assert(status == TP_OK && tp_replay_is_identical(summary, decoded));
}

static void check_summary(struct tp_arena *arena, struct tp_span input, struct tp_error *err)
{
    struct tp_summary *summary = nullptr;
    if (tp_summary_decode(arena, "input", input, &summary, err) &&
        tp_columns_decode(arena, "input", TP_SUMMARY_VERSION, input, &summary, err) &&
        tp_columns_decode(arena, "input", 1, input, &summary, err))
        return;
    assert_round_trip(arena, summary);
    for (uint32_t i = 0; i < summary->function_count; i++)
        tp_format_printable(arena, summary->functions[i]->name);

    struct tp_replay_inputs inputs = {};
    struct tp_replay_result result;
    enum tp_status status = open_profile(arena, &inputs.index, err);
    assert(status == TP_OK);
    if (tp_stage_replay(arena, &inputs, summary, nullptr, &result, err) == TP_OK)
        assert_round_trip(arena, result.summary);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, check_summary);
}
