/* The steps of annotation and the stages' policies, without a host. The module notation is
 * explained in tests/support/modules.h. */
#include "postlink/inline_benefit.h"
#include "postlink/loop_metadata.h"
#include "prelink/imports.h"
#include "prelink/loop_rotation.h"
#include "summary/annotate/edit_application.h"
#include "summary/annotate/edit_planning.h"
#include "summary/annotate/hot_call_limit.h"
#include "summary/annotate/inline_budget.h"
#include "summary/annotate/observation_builder.h"
#include "summary/annotate/observation_weights.h"
#include "summary/annotate/top_down_order.h"
#include "tests/support/modules.h"
#include "tests/support/unit.h"

#define BRANCH_MODULE "f 1 | 2>a | 3"
#define BRANCH_PROFILE "f:2300:1000\n 1: 1000\n 2: 300 a:300\n 3: 1000\n"
#define CONTEXT_PROFILE "f:2000:1000\n 1: g:2000\n  1: 1000\n"

static struct tp_function *get_function(struct tp_run *run, const char *name)
{
    return run->summary->functions[module_ensure_function(run->arena, run->summary, name)];
}

static struct tp_body *get_body(struct tp_run *run, const char *name)
{
    return get_function(run, name)->bodies[TP_SNAPSHOT_INITIAL];
}

static struct tp_edits *plan_edits(struct tp_run *run, struct tp_instance_list instances,
                                   bool replaces_weights)
{
    struct tp_arena *scratch = tp_arena_new_child(run->arena);
    struct tp_edits *edits = TP_NEW(run->arena, struct tp_edits, instances.count);
    for (uint32_t i = 0; i < instances.count; i++)
        edits[i] = tp_edits_plan(
            run, tp_counts_infer(run, scratch, &instances.items[i], &(struct tp_ir_model){}),
            (struct tp_overwrite_policy){.replaces_weights = replaces_weights});
    return edits;
}

/* Entry, a header that exits or goes to the latch, the latch, and the exit. */
static const struct tp_flow_graph *build_loop_graph(struct tp_arena *arena)
{
    static struct tp_block blocks[] = {{.exit = TP_EXIT_JUMP},
                                       {.first_edge = 1, .exit = TP_EXIT_BRANCH},
                                       {.first_edge = 3, .exit = TP_EXIT_JUMP},
                                       {.first_edge = 4, .exit = TP_EXIT_RETURN},
                                       {.first_edge = 4}};
    static struct tp_edge edges[] = {{1, 0}, {2, 0}, {3, 0}, {1, 0}};
    static const struct tp_body body = {
        .nblocks = 4, .nedges = 4, .blocks = blocks, .edges = edges};
    return tp_flow_graph_build(arena, &body);
}

static void copies_are_summed_or_maximised(struct tp_arena *arena)
{
    struct tp_observation_builder builder =
        tp_observation_builder_create(arena, &(struct tp_body){.nsites = 2, .nblocks = 2});
    tp_observation_builder_add(&builder, (struct tp_observation){.is_sum = true});
    tp_observation_builder_add(&builder, (struct tp_observation){});
    for (uint32_t i = 0; i < 8; i++)
        assert_true(tp_observation_builder_add_copy(&builder, i % 2, i / 4, 1));
    const double *flows = tp_observation_builder_combine_flows(&builder, (double[]){3, 4});
    assert_true(flows[0] == 7 && flows[1] == 4);
    struct tp_observation_set set = tp_observation_builder_finish(&builder);
    assert_int_equal(set.copy_count, 4);
    assert_int_equal(set.copies[set.observations[0].first_copy].factor, 2);
    assert_int_equal(set.copies[set.observations[1].first_copy].factor, 1);
}

static void only_movable_observations_are_downweighted_in_a_preheader(struct tp_arena *arena)
{
    const struct tp_flow_graph *graph = build_loop_graph(arena);
    struct tp_loops loops = tp_loops_find(arena, graph);
    struct tp_observation observations[] = {
        {.weight = 3, .copy_count = 1},
        {.kind = TP_OBSERVATION_PINNED, .weight = 0.5, .copy_count = 1},
        {.kind = TP_OBSERVATION_MOVABLE, .weight = 2, .copy_count = 1}};
    struct tp_observation_set set = {.observation_count = 3,
                                     .copy_count = 1,
                                     .observations = observations,
                                     .copies = &(struct tp_code_copy){0, TP_NONE, 1}};
    tp_observations_adjust_weights(arena, graph, &loops, &set);
    assert_true(observations[1].weight == 0.5 && !observations[1].may_undercount);
    assert_true(observations[2].weight < 2 && observations[2].may_undercount);
}

static void inferred_counts_follow_the_samples(struct tp_arena *arena)
{
    struct tp_run *run =
        module_match(arena, nullptr, BRANCH_MODULE "\nunsampled 1", BRANCH_PROFILE);
    struct tp_instance_list instances = tp_instances_collect(run, arena);
    assert_int_equal(instances.count, 1);
    struct tp_edits *edits = plan_edits(run, instances, true);
    assert_true(edits->counts->entry > 980 && edits->counts->entry < 1020);
    assert_true(edits->counts->blocks[1] > 290 && edits->counts->blocks[1] < 310);
    assert_int_equal(edits->counts->origins[0], TP_ORIGIN_SAMPLED);
    tp_edits_apply(run, instances, edits);
    assert_int_not_equal(run->summary->plan_digest, 0);
}

static enum tp_origin plan_origin(struct tp_arena *arena, const char *profile, uint8_t block_flags,
                                  bool replaces_weights)
{
    struct tp_run *run = module_match(arena, nullptr, BRANCH_MODULE, profile);
    get_body(run, "f")->blocks[0].flags = block_flags;
    return plan_edits(run, tp_instances_collect(run, arena), replaces_weights)->counts->origins[0];
}

static void existing_weights_follow_the_overwrite_policy(struct tp_arena *arena)
{
    constexpr uint8_t hinted = TP_BLOCK_WEIGHTED | TP_BLOCK_HINTED;
    assert_int_equal(plan_origin(arena, BRANCH_PROFILE, TP_BLOCK_WEIGHTED, false), TP_ORIGIN_KEPT);
    assert_int_equal(plan_origin(arena, BRANCH_PROFILE, 0, false), TP_ORIGIN_SAMPLED);
    assert_int_equal(plan_origin(arena, BRANCH_PROFILE, hinted, true), TP_ORIGIN_SAMPLED);
    assert_int_equal(plan_origin(arena, "f:20:10\n 1: 10\n 3: 10\n", hinted, true), TP_ORIGIN_HINT);
}

static void callers_precede_the_callees_of_their_contexts(struct tp_arena *arena)
{
    static const char *const modules[] = {"f 1>g\ng 1", "g 1\nf 1>g"};
    for (size_t i = 0; i < 2; i++) {
        struct tp_run *run = module_match(arena, nullptr, modules[i], CONTEXT_PROFILE);
        uint32_t function_count = 0;
        const uint32_t *order = tp_top_down_order_compute(run, arena, &function_count);
        assert_int_equal(function_count, 2);
        assert_ptr_equal(run->summary->functions[order[0]], get_function(run, "f"));
    }
}

static enum tp_decision_status decide_inlining(struct tp_arena *arena, const char *module,
                                               uint32_t callee_size)
{
    struct tp_run *run = module_match(arena, nullptr, module, CONTEXT_PROFILE);
    if (get_body(run, "g"))
        get_body(run, "g")->size = callee_size;
    tp_prelink_inline_contexts(run);
    assert_int_equal(get_function(run, "f")->decision_count, 1);
    return get_function(run, "f")->decisions->inlining;
}

static void prelink_inlines_within_its_budget(struct tp_arena *arena)
{
    assert_int_equal(decide_inlining(arena, "f 1>g\ng 1", 100), TP_DECISION_DONE);
    assert_int_equal(decide_inlining(arena, "f 1>g\ng 1", 100000), TP_DECISION_BUDGET);
    assert_int_equal(decide_inlining(arena, "f 1>g\ng/l 1", 100000), TP_DECISION_DONE);
    assert_int_equal(decide_inlining(arena, "f 1>g", 0), TP_DECISION_DEFERRED);
}

static void budget_follows_inline_growth(struct tp_arena *arena)
{
    struct tp_run *run = module_match(arena, nullptr, BRANCH_MODULE, BRANCH_PROFILE);
    assert_int_equal(tp_inline_budget_compute(run, 0), 500);
    assert_true(tp_inline_budget_compute(run, 10000) > 500);
    run->summary->options.inline_growth = 0;
    assert_int_equal(tp_inline_budget_compute(run, 10000), 0);
}

static void recursion_is_inlined_once_and_only_if_hot_for_its_size(struct tp_arena *arena)
{
    struct tp_run *run = module_match(arena, nullptr, "f 1>f", "f:1000:1000\n 1: 1000 f:1000\n");
    struct tp_call_instance call = {.decision.count = 2000};
    assert_false(tp_inline_benefit_justifies_call(run, &call, 20)); /* a self-call counts half */
    call.decision.count = 4000;
    assert_true(tp_inline_benefit_justifies_call(run, &call, 20));
    assert_false(tp_inline_benefit_justifies_call(run, &call, 200));
    call.in_beneficial_copy = true;
    assert_false(tp_inline_benefit_justifies_call(run, &call, 20));
}

static void only_a_callee_that_llvm_refuses_is_inlined_by_benefit(struct tp_arena *arena)
{
    struct tp_run *run = module_match(arena, nullptr, "f 1>g 2>h\ng 1>g\nh 1", "f:10:10\n 1: 10\n");
    struct tp_call_instance call = {
        .decision = {.count = 100000, .callee = module_ensure_function(arena, run->summary, "g")}};
    assert_true(tp_inline_benefit_justifies_call(run, &call, 20));
    call.decision.callee = module_ensure_function(arena, run->summary, "h");
    assert_false(tp_inline_benefit_justifies_call(run, &call, 20));
    get_body(run, "h")->size = 1000;
    assert_true(tp_inline_benefit_justifies_call(run, &call, 1000));
    call.decision.count = 100;
    assert_false(tp_inline_benefit_justifies_call(run, &call, 1000));
}

static void a_large_callee_is_not_inlined_into_a_wrapper(struct tp_arena *arena)
{
    struct tp_run *run =
        module_match(arena, nullptr, "f 1>g\ng 1", "f:9000:9000\n 1: 9000\nh:1:0\n 1: 100\n");
    struct tp_call_instance call = {
        .decision = {.count = 9000, .callee = module_ensure_function(arena, run->summary, "g")}};
    get_body(run, "g")->size = 1000;
    assert_false(tp_inline_benefit_justifies_call(run, &call, 1000));
    get_body(run, "f")->size = 100;
    assert_true(tp_inline_benefit_justifies_call(run, &call, 1000));
}

/* Whether a call with about the hot threshold as its count is capped. */
static bool is_call_capped(struct tp_arena *arena, uint32_t callee_size, uint32_t inline_growth)
{
    struct tp_run *run = module_match(arena, nullptr, "f 1>g\ng 1",
                                      "f:1000:1000\n 1: 1000 g:1000\ng:900:900\n 1: 900\n");
    run->summary->options.inline_growth = inline_growth;
    get_body(run, "g")->size = callee_size;
    struct tp_instance_list instances = tp_instances_collect(run, arena);
    struct tp_edits *edits = plan_edits(run, instances, true);
    tp_hot_calls_limit(run, arena, instances, edits);
    return edits->count_capped != nullptr;
}

static void a_barely_hot_call_to_a_large_callee_is_capped(struct tp_arena *arena)
{
    assert_true(is_call_capped(arena, 400, 100));
}

static void hot_calls_beyond_the_budget_are_capped(struct tp_arena *arena)
{
    assert_true(is_call_capped(arena, 200, 0));
    assert_false(is_call_capped(arena, 200, 100));
}

static void rotation_copies_the_header_to_both_incoming_edges(struct tp_arena *arena)
{
    const struct tp_flow_graph *graph = build_loop_graph(arena);
    struct tp_loops loops = tp_loops_find(arena, graph);
    const struct tp_loop_rotation *rotations = tp_loop_rotations_find(arena, graph, &loops);
    assert_int_equal(rotations[1].copy_count, 2);
    assert_true(rotations[1].copies[0].edge == 0 && rotations[1].copies[1].edge == 3);
    assert_int_equal(rotations[2].copy_count, 0);
}

static uint8_t compute_loop_options(struct tp_arena *arena, double trip_count)
{
    struct tp_flow flow = {.graph = build_loop_graph(arena),
                           .blocks = (double[]){1, trip_count, trip_count - 1, 1},
                           .edges = (double[]){1, trip_count - 1, 1, trip_count - 1}};
    struct tp_loops loops = tp_loops_find(arena, flow.graph);
    const uint8_t *options = tp_loop_metadata_compute(arena, &loops, &flow);
    return options ? options[1] : 0;
}

static void short_loops_get_loop_options(struct tp_arena *arena)
{
    assert_int_equal(compute_loop_options(arena, 3),
                     TP_LOOP_NO_RUNTIME_UNROLL | TP_LOOP_NO_VECTORIZE);
    assert_int_equal(compute_loop_options(arena, 4), TP_LOOP_NO_RUNTIME_UNROLL);
    assert_int_equal(compute_loop_options(arena, 8), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(copies_are_summed_or_maximised),
        UNIT(only_movable_observations_are_downweighted_in_a_preheader),
        UNIT(inferred_counts_follow_the_samples),
        UNIT(existing_weights_follow_the_overwrite_policy),
        UNIT(callers_precede_the_callees_of_their_contexts),
        UNIT(prelink_inlines_within_its_budget),
        UNIT(budget_follows_inline_growth),
        UNIT(recursion_is_inlined_once_and_only_if_hot_for_its_size),
        UNIT(only_a_callee_that_llvm_refuses_is_inlined_by_benefit),
        UNIT(a_large_callee_is_not_inlined_into_a_wrapper),
        UNIT(a_barely_hot_call_to_a_large_callee_is_capped),
        UNIT(hot_calls_beyond_the_budget_are_capped),
        UNIT(rotation_copies_the_header_to_both_incoming_edges),
        UNIT(short_loops_get_loop_options),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
