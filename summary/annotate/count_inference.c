/* Connects the observations of a body to the flow solver. */
#include "summary/annotate/count_inference.h"

#include "summary/annotate/context_usage.h"
#include "summary/annotate/new_call_sites.h"
#include "summary/annotate/observation_weights.h"
#include "summary/annotate/observations.h"

struct tp_counts *tp_counts_reset(struct tp_run *run, const struct tp_instance *instance)
{
    const struct tp_body *body = instance->body;
    struct tp_counts *counts = TP_NEW(run->arena, struct tp_counts, 1);
    *counts = (struct tp_counts){.entry = instance->is_known_cold ? 0 : TP_UNKNOWN,
                                 .blocks = TP_NEW(run->arena, uint64_t, body->nblocks),
                                 .edges = TP_NEW(run->arena, uint64_t, body->nedges),
                                 .origins = TP_NEW(run->arena, uint8_t, body->nblocks),
                                 .samples = TP_NEW(run->arena, uint64_t, body->nblocks),
                                 .weights = TP_NEW(run->arena, uint32_t, body->nedges),
                                 .confirms_hint = TP_NEW(run->arena, bool, body->nblocks)};
    for (uint32_t block = 0; block < body->nblocks; block++)
        counts->samples[block] = TP_UNKNOWN;
    run->summary->functions[instance->function]->counts[instance->snapshot] = counts;
    return counts;
}

static void solve_flow(struct tp_inference *inference, const struct tp_flow_graph *graph,
                       const struct tp_ir_model *model)
{
    struct tp_arena *scratch = inference->samples.arena;
    struct tp_observation_set set =
        tp_observations_collect(&inference->samples, graph, &inference->loops, model);
    tp_observations_get_block_samples(scratch, &set, graph->body->nblocks,
                                      inference->counts->samples);
    inference->flow = tp_flow_infer(scratch, graph, &inference->loops, &set);
    inference->loop_tests = set.loop_tests;
    inference->has_block_samples = set.observation_count > 1;
}

struct tp_inference *tp_counts_infer(struct tp_run *run, struct tp_arena *scratch,
                                     const struct tp_instance *instance,
                                     const struct tp_ir_model *model)
{
    tp_arena_reset(scratch);
    struct tp_counts *counts = tp_counts_reset(run, instance);
    struct tp_inference *inference = TP_NEW(scratch, struct tp_inference, 1);
    *inference = (struct tp_inference){.instance = instance, .counts = counts};
    if (!instance->frames)
        return inference;
    inference->samples = (struct tp_body_samples){.run = run,
                                                  .arena = scratch,
                                                  .body = instance->body,
                                                  .frames = instance->frames,
                                                  .is_outdated = instance->is_outdated};
    const struct tp_flow_graph *graph = tp_flow_graph_build(scratch, instance->body);
    inference->loops = tp_loops_find(scratch, graph);
    solve_flow(inference, graph, model);
    if (tp_new_call_sites_add_samples(&inference->samples, inference->flow.blocks))
        solve_flow(inference, graph, model);
    if (tp_function_is_emitted(instance->flags))
        tp_context_usage_record(&inference->samples);
    tp_flow_round(scratch, &inference->flow, instance->scale, counts->blocks, counts->edges);
    counts->entry = counts->blocks[0];
    return inference;
}
