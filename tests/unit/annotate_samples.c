/* Which samples describe a frame, an out-of-line instance and an indirect call. The module notation
 * is explained in tests/support/modules.h. */
#include "io/base/hash.h"
#include "summary/annotate/call_targets.h"
#include "summary/annotate/root_samples.h"
#include "summary/match/match.h"
#include "tests/support/indexes.h"
#include "tests/support/modules.h"
#include "tests/support/recordings.h"
#include "tests/support/unit.h"

#define CALLEE_PROFILE "g:200:100\n 1: 100\n 2: 25\n"
#define HOT_CONTEXT "f:200000:100000\n 1: g:200000\n  1: 100000\n  2: 100000\n"

static uint64_t make_location(uint32_t line)
{
    return (uint64_t)line << 32;
}

static uint32_t get_function(struct tp_run *run, const char *name)
{
    return module_ensure_function(run->arena, run->summary, name);
}

static struct tp_frame_samples get_root(struct tp_run *run, const char *name)
{
    return tp_frame_samples_get_root(run, run->arena, get_function(run, name));
}

static uint64_t get_line_count(struct tp_frame_samples samples, uint32_t line)
{
    double count = 0;
    assert_true(tp_frame_samples_get_count(&samples, make_location(line), &count));
    return tp_count_round(count);
}

/* The frame of `g` at line 1 of `f`. */
static struct tp_frame_samples get_inlined_callee(struct tp_arena *arena, const char *profile)
{
    struct tp_run *run = module_match(arena, nullptr, "f 1>g\ng 1 2", profile);
    struct tp_frame_samples caller = get_root(run, "f");
    return tp_frame_samples_get_inlined(run, arena, &caller, make_location(1),
                                        get_function(run, "g"));
}

/* The estimated targets of the call in `f`, which runs 1000 times if line 2 has that count. */
static struct tp_call_targets estimate_targets(struct tp_arena *arena, const char *extra_lines)
{
    const char *profile =
        tp_arena_printf(arena, "f:90000:9000\n 1: 9000 a:9000\n 3: 9000\n%s", extra_lines);
    struct tp_run *run = module_match(arena, nullptr, "f 1>a | 2* | 3 4 5", profile);
    const struct tp_body *body = tp_run_get_body(run, get_function(run, "f"), TP_SNAPSHOT_INITIAL);
    struct tp_frame_samples root = get_root(run, "f");
    assert_int_equal(root.source_count, 1);
    struct tp_body_samples samples = {.run = run,
                                      .arena = arena,
                                      .body = body,
                                      .frames =
                                          tp_frame_samples_expand_frames(run, arena, body, root)};
    return tp_call_targets_estimate(&samples, 1);
}

static void inlined_frame_uses_its_context(struct tp_arena *arena)
{
    struct tp_frame_samples frame = get_inlined_callee(arena, HOT_CONTEXT CALLEE_PROFILE);
    assert_int_equal(get_line_count(frame, 2), 100000);
    assert_true(frame.base_profile_entry_count == 0 && frame.shared_entry_count == 0);
}

/* The context has 30 of the 40 calls, and the base profile stands in for the other 10. */
static void frame_of_a_recorded_call_uses_its_call_context(struct tp_arena *arena)
{
    struct tp_run *run =
        module_create_run(arena, module_parse(arena, "a.c", "f 1>g\ng 1 2"), CALLEE_PROFILE);
    struct tp_span profile = unit_recording_create(arena, "f:40:40\n 1: 40 g:40\n" CALLEE_PROFILE,
                                                   "f:1 -> g:0 executions 1: 30\n"
                                                   "f:1 -> g:1 executions 0: 30\n"
                                                   "f:1 -> g:2 executions 0: 24");
    run->lookup = unit_lookup_over(arena, unit_index_bytes(arena, profile, nullptr));
    tp_match_module(run);
    struct tp_frame_samples caller = get_root(run, "f");
    struct tp_frame_samples frame =
        tp_frame_samples_get_inlined(run, arena, &caller, make_location(1), get_function(run, "g"));
    assert_int_equal(get_line_count(frame, 1), 40);
    assert_int_equal(get_line_count(frame, 2), 27);
    assert_true(frame.base_profile_entry_count == 10 && frame.shared_entry_count == 40);
}

static void frame_of_a_profiled_call_scales_the_base_profile(struct tp_arena *arena)
{
    struct tp_frame_samples frame =
        get_inlined_callee(arena, "f:40:40\n 1: 40 g:40\n" CALLEE_PROFILE);
    assert_int_equal(get_line_count(frame, 2), 10);
    assert_true(frame.shared_entry_count == 40);
}

static void call_count_is_clamped_to_the_head_count(struct tp_arena *arena)
{
    struct tp_frame_samples frame =
        get_inlined_callee(arena, "f:9000:9000\n 1: 9000 g:9000\n" CALLEE_PROFILE);
    assert_int_equal(get_line_count(frame, 1), 100);
}

static void line_zero_count_is_the_maximum_at_negative_offsets(struct tp_arena *arena)
{
    struct tp_run *run =
        module_match(arena, nullptr, "f 1", "f:99:90\n 1: 90\n 65526: 7\n 65526.1: 2\n");
    struct tp_frame_samples root = get_root(run, "f");
    double count = 0;
    assert_true(tp_frame_samples_get_line_zero_count(&root, &count));
    assert_true(count == 7);
}

static void callees_include_inlined_targets_and_are_sorted(struct tp_arena *arena)
{
    struct tp_run *run =
        module_match(arena, nullptr, "f 1*", "f:90:90\n 1: 40 a:30 b:10\n 1: b:50\n  1: 50\n");
    struct tp_frame_samples root = get_root(run, "f");
    uint32_t callee_count = 0;
    const struct tp_callee_samples *callees =
        tp_frame_samples_list_callees(arena, &root, make_location(1), &callee_count);
    assert_int_equal(callee_count, 2);
    assert_int_equal(callees[0].id.guid, tp_guid_compute(tp_span_from_string("b")));
    assert_true(callees[0].call_count == 10 && callees[0].inlined_count == 50);
}

static void refused_context_counts_once_towards_its_callee(struct tp_arena *arena)
{
    struct tp_run *run = module_match(arena, nullptr, "f 1>g\ng 1 2", HOT_CONTEXT CALLEE_PROFILE);
    assert_int_equal(get_line_count(get_root(run, "g"), 2), 25);
    const struct tp_node *context = get_root(run, "f").sources->node->children;
    tp_refused_contexts_add(run, context->function.guid, context);
    tp_refused_contexts_add(run, context->function.guid, context);
    assert_int_equal(get_line_count(get_root(run, "g"), 2), 100025);
}

static void remote_context_counts_if_the_base_profile_is_negligible(struct tp_arena *arena)
{
    struct tp_run *run = module_match(arena, nullptr, "g 1 2", HOT_CONTEXT CALLEE_PROFILE);
    assert_int_equal(get_line_count(get_root(run, "g"), 2), 100025);
    run =
        module_match(arena, nullptr, "g 1 2", HOT_CONTEXT "g:50000:40000\n 1: 40000\n 2: 10000\n");
    assert_int_equal(get_line_count(get_root(run, "g"), 2), 10000);
}

static void merged_call_gives_its_target(struct tp_arena *arena)
{
    assert_int_equal(estimate_targets(arena, " 65526: 900 b:900\n").callee_count, 1);
    assert_int_equal(estimate_targets(arena, " 2: 1000\n 2.1: 900 b:900\n").callee_count, 1);
}

static void call_on_another_line_is_not_a_target(struct tp_arena *arena)
{
    assert_int_equal(estimate_targets(arena, " 4: 900 b:900\n").callee_count, 0);
    assert_int_equal(estimate_targets(arena, " 4: b:9000\n  1: 9000\n").callee_count, 0);
}

static void direct_and_generated_callees_are_not_targets(struct tp_arena *arena)
{
    assert_int_equal(estimate_targets(arena, " 65526: 900 a:500 memcpy:400\n").callee_count, 0);
}

static void targets_do_not_exceed_the_call_count(struct tp_arena *arena)
{
    assert_int_equal(estimate_targets(arena, " 2: 1000\n 65526: 9000 b:9000\n").callee_count, 0);
    struct tp_call_targets targets = estimate_targets(arena, " 2: 1000\n 65526: 2000 b:2000\n");
    assert_int_equal(targets.callee_count, 1);
    assert_true(targets.total_count == 1000 && targets.callees[0].call_count == 1000);
}

static void value_profile_adds_up_to_the_block_count(struct tp_arena *arena)
{
    struct tp_callee_samples callee = {.id = {7, 7}, .call_count = 300};
    struct tp_call_targets targets = {.callee_count = 1, .callees = &callee, .total_count = 400};
    struct tp_counts counts = {};
    tp_call_targets_append_value_profile(arena, &(struct tp_body){}, 0, &targets, 100, &counts);
    assert_int_equal(counts.value_count, 2);
    assert_true(counts.values[0].guid == 7 && counts.values[0].count == 75);
    assert_true(counts.values[1].guid == 0 && counts.values[1].count == 25);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(inlined_frame_uses_its_context),
        UNIT(frame_of_a_recorded_call_uses_its_call_context),
        UNIT(frame_of_a_profiled_call_scales_the_base_profile),
        UNIT(call_count_is_clamped_to_the_head_count),
        UNIT(line_zero_count_is_the_maximum_at_negative_offsets),
        UNIT(callees_include_inlined_targets_and_are_sorted),
        UNIT(refused_context_counts_once_towards_its_callee),
        UNIT(remote_context_counts_if_the_base_profile_is_negligible),
        UNIT(merged_call_gives_its_target),
        UNIT(call_on_another_line_is_not_a_target),
        UNIT(direct_and_generated_callees_are_not_targets),
        UNIT(targets_do_not_exceed_the_call_count),
        UNIT(value_profile_adds_up_to_the_block_count),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
