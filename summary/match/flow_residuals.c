/* Runs flow inference on the counts that the alignment assigns. They were sampled before the new
 * code existed, so they must balance with zero flow on every side exit of that code. */
#include "summary/match/flow_residuals.h"

#include "summary/infer/infer.h"
#include "summary/match/count_comparison.h"

struct residual_problem {
    struct tp_arena *arena;
    const struct tp_probe_insertion_model *insertion_model;
    struct tp_observation_set set; /* each observation has one copy */
    uint32_t owner_count;
    uint32_t *owners; /* per observation: the IR item whose pair implies it */
};

static void add_observation(struct residual_problem *problem, uint32_t owner, uint64_t count,
                            struct tp_code_copy copy)
{
    struct tp_observation_set *set = &problem->set;
    struct tp_observation observation = {.count = (double)count,
                                         .relative_error = tp_match_params.flow.relative_error,
                                         .weight = 1,
                                         .first_copy = set->copy_count,
                                         .copy_count = 1};
    *TP_PUSH(problem->arena, set->observations, set->observation_count) = observation;
    *TP_PUSH(problem->arena, set->copies, set->copy_count) = copy;
    *TP_PUSH(problem->arena, problem->owners, problem->owner_count) = owner;
}

static void observe_side_exits(struct residual_problem *problem, uint32_t owner,
                               struct tp_probe_insertion insertion)
{
    struct tp_code_copy exits[TP_MAX_SIDE_EXITS];
    uint32_t count = tp_probe_insertion_list_side_exits(problem->insertion_model, insertion, exits);
    for (uint32_t i = 0; i < count; i++)
        add_observation(problem, owner, 0, exits[i]);
}

static void observe_pairs(struct residual_problem *problem,
                          const struct tp_function_alignment *alignment, const uint32_t *partners)
{
    int64_t previous_growth = 0;
    for (uint32_t i = 0, first_unpaired = 0; i < alignment->ir.count; i++) {
        if (partners[i] == TP_NONE)
            continue;
        const struct tp_ir_location *current = &alignment->ir.items[i];
        const struct tp_profile_location *profiled = &alignment->profile.items[partners[i]];
        if (current->kind == TP_SITE_PROBE)
            add_observation(problem, i, profiled->count,
                            (struct tp_code_copy){current->block, TP_NONE, 1});
        int64_t growth = (int64_t)tp_location_get_line(current->location) -
                         tp_location_get_line(profiled->location);
        observe_side_exits(problem, first_unpaired ? first_unpaired - 1 : i,
                           tp_probe_insertion_find(problem->insertion_model, first_unpaired, i,
                                                   growth - previous_growth));
        previous_growth = growth;
        first_unpaired = i + 1;
    }
}

const uint8_t *tp_flow_residuals_compute(struct tp_arena *arena,
                                         const struct tp_function_alignment *alignment,
                                         const struct tp_probe_insertion_model *insertion_model,
                                         const uint32_t *partners)
{
    struct residual_problem problem = {.arena = arena, .insertion_model = insertion_model};
    observe_pairs(&problem, alignment, partners);
    const struct tp_flow_graph *graph = tp_flow_graph_build(arena, alignment->ir.body);
    struct tp_loops loops = tp_loops_find(arena, graph);
    struct tp_flow flow = tp_flow_infer(arena, graph, &loops, &problem.set);
    uint8_t *residuals = TP_NEW(arena, uint8_t, alignment->ir.count);
    for (uint32_t i = 0; i < problem.owner_count; i++) {
        struct tp_code_copy copy = problem.set.copies[i];
        uint64_t observed = tp_count_round(problem.set.observations[i].count);
        uint64_t inferred =
            tp_count_round(copy.edge == TP_NONE ? flow.blocks[copy.block] : flow.edges[copy.edge]);
        int32_t level =
            tp_count_get_excess_level(TP_MAX(observed, inferred), TP_MIN(observed, inferred));
        residuals[problem.owners[i]] = (uint8_t)TP_MAX(residuals[problem.owners[i]], level);
    }
    return residuals;
}
