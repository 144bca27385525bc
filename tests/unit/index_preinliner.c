/* The record to which the index attributes each sample. */
#include "io/base/buffer.h"
#include "io/base/count.h"
#include "io/index/record.h"
#include "tests/support/indexes.h"
#include "tests/support/unit.h"

/* With this function in a profile, and nothing else as heavy, the hot threshold is 1000. */
#define DOMINANT_FUNCTION                                                                          \
    "z:1000000:1\n 1: 500000\n 2: 1000\n 3: 1000\n 4: 1000\n 5: 1000\n 6: 1000\n 7: 1000\n 8: "    \
    "1000\n"

#define assert_base_profile(lookup, name, text)                                                    \
    assert_string_equal(unit_node_text(arena, unit_record(lookup, name)->base_profile), text)
#define assert_inlined(lookup, name, text)                                                         \
    assert_string_equal(unit_node_text(arena, unit_record(lookup, name)->inlined_profile), text)

static void hot_context_is_inlined_and_cold_one_is_merged(struct tp_arena *arena)
{
    struct tp_lookup *lookup =
        unit_lookup(arena,
                    DOMINANT_FUNCTION "m:5000:2\n 1: 2\n"
                                      " 2: f:4000\n  1: 2000\n  2: g:5\n   1: 5\n"
                                      " 3: f:7\n  1: 7\n  4: 0\n"
                                      "f:10:4\n 1: 4\n",
                    nullptr);
    assert_int_equal(tp_lookup_get_thresholds(lookup)->hot, 1000);
    assert_base_profile(lookup, "m",
                        "m entry=2 {1:2 | 2: f inline entry~2000 {1:2000 | 2: g entry~5 {1:5}}"
                        " | 3: f entry~7 {1:7 4:0}}");
    assert_base_profile(lookup, "f", "f entry~11 {1:11 4:0}");
    assert_inlined(lookup, "f", "f entry~2000 {1:2000 2:5 >g:5}");
    assert_base_profile(lookup, "g", "g entry~5 {1:5}");
    assert_inlined(lookup, "g", "-");
    assert_int_equal(unit_record(lookup, "f")->self_samples, 2011);
}

static void child_of_merged_context_is_added_to_inlined_child(struct tp_arena *arena)
{
    struct tp_lookup *lookup = unit_lookup(
        arena,
        DOMINANT_FUNCTION "m:20:2\n 2: f:20\n  1: 6\n  2: g:5\n   1: 5\n  3: h:3\n   1: 3\n"
                          "f:5000:2000\n 1: 2000\n 2: g:2000\n  1: 2000\n",
        nullptr);
    assert_base_profile(lookup, "f",
                        "f entry=2006 {1:2006 2:2005 3:3 >h:3 | 2: g inline entry~2005 {1:2005}}");
    assert_base_profile(lookup, "g", "-");
    assert_base_profile(lookup, "h", "h entry~3 {1:3}");
}

static void nothing_is_inlined_below_a_merged_context(struct tp_arena *arena)
{
    struct tp_lookup *lookup = unit_lookup(
        arena, DOMINANT_FUNCTION "m:20:2\n 2: f:20\n  1: 6\n  2: g:5000\n   1: 5000\n 3: h:0\n",
        nullptr);
    assert_base_profile(lookup, "g", "g entry~5000 {1:5000}");
    assert_base_profile(lookup, "h", "h entry~0 {}");
}

static void a_context_that_the_profile_duplicated_is_counted_once(struct tp_arena *arena)
{
    struct tp_lookup *lookup = unit_lookup(
        arena, DOMINANT_FUNCTION "m:7:1\n 2: f:7\n  1: 7\n  !Attributes: 4\nf:7:7\n 1: 7\n",
        nullptr);
    assert_base_profile(lookup, "f", "f entry=7 {1:7}");
    assert_int_equal(unit_record(lookup, "f")->self_samples, 7);
}

static void preinlined_profile_decides_what_is_inlined(struct tp_arena *arena)
{
    struct tp_lookup *lookup = unit_lookup(
        arena,
        DOMINANT_FUNCTION "m:7:1\n 2: f:7\n  1: 7\n  !Attributes: 2\n 3: g:9000\n  1: 9000\n",
        nullptr);
    assert_true(tp_lookup_get_profile_flags(lookup)->preinlined);
    assert_base_profile(lookup, "m",
                        "m entry=1 { | 2: f inline entry~7 {1:7} | 3: g entry~9000 {1:9000}}");
}

static void an_entered_context_has_an_entry_count(struct tp_arena *arena)
{
    struct tp_lookup *lookup =
        unit_lookup(arena, "m:9:0\n 2: f:10000\n  1: 0\n  2: 10000\n", nullptr);
    assert_base_profile(lookup, "m", "m entry~1 { | 2: f inline entry~1 {1:0 2:10000}}");
}

static void context_with_another_checksum_is_not_merged(struct tp_arena *arena)
{
    struct tp_lookup *lookup =
        unit_lookup(arena,
                    DOMINANT_FUNCTION "m:9:1\n 2: f:7\n  1: 7\n  !CFGChecksum: 8\n"
                                      " 3: f:2\n  1: 2\n  !CFGChecksum: 9\n"
                                      "f:3:3\n 1: 3\n !CFGChecksum: 9\n",
                    nullptr);
    assert_true(tp_lookup_get_profile_flags(lookup)->probes);
    assert_base_profile(lookup, "f", "f entry=5 {1:5}");
    assert_int_equal(unit_record(lookup, "f")->base_profile->checksum, 9);
}

static void calling_contexts_nest_and_no_call_counts_twice(struct tp_arena *arena)
{
    struct tp_lookup *lookup =
        unit_lookup(arena,
                    DOMINANT_FUNCTION "[m]:2010:1\n 1: 1\n 3: 2009 f:2004 h:5\n"
                                      "[m:3 @ f]:2000:2000\n 1: 2000\n"
                                      "[m:3 @ f:2.1 @ g:1 @ h]:6:3\n 1: 6\n",
                    nullptr);
    assert_true(tp_lookup_get_profile_flags(lookup)->contexts);
    assert_base_profile(lookup, "m",
                        "m entry=1 {1:1 3:2009 >h:5 >f:4 | 3: f inline entry=2000 {1:2000"
                        " | 2.1: g entry~3 { | 1: h entry=3 {1:6}}}}");
    assert_int_equal(unit_record(lookup, "m")->base_profile->total, 4016);
    assert_base_profile(lookup, "h", "h entry=3 {1:6}");
}

static void flow_sensitive_discriminators_are_masked_and_summed(struct tp_arena *arena)
{
    struct tp_lookup *lookup = unit_lookup(
        arena,
        "f:9:1\n 1.1: 2 g:2\n 1.257: 3 g:3\n 1.8192: 4\n 2.256: h:5\n  1: 5\n 2: h:1\n  1: 1\n",
        nullptr);
    assert_true(tp_lookup_get_profile_flags(lookup)->fs_discriminators);
    assert_base_profile(lookup, "f", "f entry=1 {1:4 1.1:5 >g:5 | 2: h inline entry~6 {1:6}}");
    lookup = unit_lookup(arena, "f:9:1\n 1.1: 2\n 1.4095: 3\n", nullptr);
    assert_base_profile(lookup, "f", "f entry=1 {1.1:2 1.4095:3}");
}

static void a_long_list_of_targets_is_bounded_and_keeps_its_total(struct tp_arena *arena)
{
    struct tp_buffer *text = tp_buffer_new(arena);
    tp_buffer_write_bytes(text, "f:1:1\n 1: 1", 11);
    for (unsigned i = 1; i <= 5000; i++) {
        const char *target = tp_arena_printf(arena, " t%u:%u", i, i);
        tp_buffer_write_bytes(text, target, strlen(target));
    }
    struct tp_lookup *lookup =
        unit_lookup_over(arena, unit_index_bytes(arena, tp_buffer_get_span(text), nullptr));
    const struct tp_sample *sample = unit_record(lookup, "f")->base_profile->samples;
    uint64_t total = 0;
    for (uint32_t i = 0; i < sample->target_count; i++)
        total += sample->targets[i].count;
    assert_int_equal(sample->target_count, TP_MAX_TARGETS);
    assert_int_equal(sample->targets[0].count, 5000);
    assert_int_equal(sample->targets[TP_MAX_TARGETS - 1].callee.guid, 0);
    assert_int_equal(total, 5000 * 5001 / 2);
}

static void sums_saturate(struct tp_arena *arena)
{
    struct tp_lookup *lookup = unit_lookup(
        arena, "f:1:18446744073709551615\n 1: 18446744073709551615\nf:1:9\n 1: 9\n", nullptr);
    assert_base_profile(lookup, "f", "f entry=18446744073709551615 {1:18446744073709551615}");
}

/* Line 0 occurs in every instance and has no call, so merging preserves its sum. */
static uint64_t write_random_body(struct tp_buffer *text, uint64_t *seed, int depth)
{
    uint64_t total =
        unit_draw_random(seed, 4) ? unit_draw_random(seed, 9) : unit_draw_random(seed, 9000);
    const char *line = tp_arena_printf(text->arena, "%*s0: %u\n", depth, "", (unsigned)total);
    tp_buffer_write_bytes(text, line, strlen(line));
    for (uint32_t n = depth < 4 ? unit_draw_random(seed, 4) : 0; n; n--) {
        uint32_t key = 1 + unit_draw_random(seed, 2), name = unit_draw_random(seed, 3);
        line = tp_arena_printf(text->arena, "%*s%u: %c:%u\n", depth, "", key, 'a' + name,
                               unit_draw_random(seed, 3000));
        tp_buffer_write_bytes(text, line, strlen(line));
        total += write_random_body(text, seed, depth + 1);
    }
    return total;
}

static uint64_t count_attributed_samples(const struct tp_node *node)
{
    uint64_t total = node->samples[0].count;
    for (uint32_t i = 0; i < node->child_count; i++)
        total += node->children[i].should_inline ? count_attributed_samples(&node->children[i]) : 0;
    return total;
}

static void every_sample_is_attributed_exactly_once(struct tp_arena *arena)
{
    for (uint64_t round = 0; round < 200; round++, tp_arena_reset(arena)) {
        uint64_t seed = round, expected = 0, attributed = 0;
        struct tp_buffer *text = tp_buffer_new(arena);
        for (uint32_t n = 1 + unit_draw_random(&seed, 4); n; n--) {
            tp_buffer_write_bytes(
                text, tp_arena_printf(arena, "%c:1:1\n", 'a' + unit_draw_random(&seed, 3)), 6);
            expected += write_random_body(text, &seed, 1);
        }
        struct tp_input bytes = {"test",
                                 unit_index_bytes(arena, tp_buffer_get_span(text), nullptr)};
        const struct tp_index *index = nullptr;
        struct tp_record_table record_table;
        struct tp_error err;
        assert_int_equal(tp_index_open_memory(arena, bytes, &index, &err), TP_OK);
        assert_int_equal(tp_index_list_records(arena, index, &record_table, &err), TP_OK);
        struct tp_lookup *lookup = tp_lookup_new(arena, index);
        for (uint32_t i = 0; i < record_table.record_count; i++) {
            const struct tp_node *own =
                tp_lookup_get_record(lookup, record_table.records[i].function.guid)->base_profile;
            attributed += own ? count_attributed_samples(own) : 0;
        }
        assert_int_equal(attributed, expected);
        assert_int_equal(record_table.total_samples, expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(hot_context_is_inlined_and_cold_one_is_merged),
        UNIT(child_of_merged_context_is_added_to_inlined_child),
        UNIT(nothing_is_inlined_below_a_merged_context),
        UNIT(a_context_that_the_profile_duplicated_is_counted_once),
        UNIT(preinlined_profile_decides_what_is_inlined),
        UNIT(an_entered_context_has_an_entry_count),
        UNIT(context_with_another_checksum_is_not_merged),
        UNIT(calling_contexts_nest_and_no_call_counts_twice),
        UNIT(flow_sensitive_discriminators_are_masked_and_summed),
        UNIT(a_long_list_of_targets_is_bounded_and_keeps_its_total),
        UNIT(sums_saturate),
        UNIT(every_sample_is_attributed_exactly_once),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
