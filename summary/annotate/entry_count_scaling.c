/* A callee's scale depends on those of its callers, so the scales are iterated to a fixed point. */
#include "summary/annotate/entry_count_scaling.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "summary/annotate/callee_samples.h"

/* Each iteration propagates one level down the call graph, and deeper levels change little. */
constexpr int ITERATION_COUNT = 8;
/* Later iterations move only halfway, since recursion would make the scales oscillate. */
constexpr int UNDAMPED_ITERATION_COUNT = 2;

/* `caller` and `callee` are indexes of instances. */
struct call_edge {
    uint32_t caller, callee;
    double entry_count; /* into the callee, if the caller's scale is 1 */
    bool is_inlined;
};

struct call_graph {
    struct tp_run *run;
    struct tp_arena *arena;
    struct tp_map instance_by_guid;
    uint32_t edge_count;
    struct call_edge *edges;
};

/* The entries into one function, at its callers' current scales. */
struct entry_counts {
    double inlined, called;
    double self_inlined; /* if its own scale is 1 */
};

static void add_edge(struct call_graph *graph, uint32_t caller, uint64_t callee_guid,
                     double entry_count, bool is_inlined)
{
    uint32_t callee = entry_count > 0 ? tp_map_get(&graph->instance_by_guid, callee_guid) : TP_NONE;
    if (callee != TP_NONE)
        *TP_PUSH(graph->arena, graph->edges, graph->edge_count) =
            (struct call_edge){caller, callee, entry_count, is_inlined};
}

static void add_edges(struct call_graph *graph, const struct tp_instance *instance, uint32_t caller)
{
    const struct tp_body *body = instance->body;
    for (uint32_t i = 1; i < body->nframes; i++)
        if (instance->frames[i].source_count)
            add_edge(graph, caller, instance->frames[i].match->record.guid,
                     instance->frames[i].shared_entry_count, true);
    /* A call's count is the sum over its copies, so only the first copy adds an edge. */
    struct tp_map visited_calls = {.arena = graph->arena};
    for (uint32_t s = 0; s < body->nsites; s++) {
        const struct tp_site *site = &body->sites[s];
        if (site->kind != TP_SITE_CALL)
            continue;
        struct tp_callee_samples callee = tp_frame_samples_get_callee(
            graph->run, &instance->frames[site->frame], site->key, site->callee);
        if (tp_callee_samples_get_total(&callee) == 0)
            continue;
        uint32_t *copy = tp_map_get_or_insert(
            &visited_calls, tp_hash_add(tp_hash_add(site->key, site->frame), site->callee));
        if (*copy == TP_NONE)
            add_edge(graph, caller, callee.id.guid, tp_callee_samples_get_total(&callee), false);
        *copy = s;
    }
}

static bool is_in_call_graph(const struct tp_instance *instance)
{
    return instance->frames && tp_function_is_emitted(instance->flags);
}

static struct call_graph build_call_graph(struct tp_run *run, struct tp_arena *arena,
                                          struct tp_instance_list instances)
{
    struct call_graph graph = {.run = run, .arena = arena, .instance_by_guid = {.arena = arena}};
    for (uint32_t i = 0; i < instances.count; i++)
        if (is_in_call_graph(&instances.items[i]))
            *tp_map_get_or_insert(&graph.instance_by_guid,
                                  instances.items[i].frames->match->record.guid) = i;
    for (uint32_t i = 0; i < instances.count; i++)
        if (is_in_call_graph(&instances.items[i]))
            add_edges(&graph, &instances.items[i], i);
    return graph;
}

static const struct entry_counts *sum_entries(const struct call_graph *graph,
                                              struct tp_instance_list instances)
{
    struct entry_counts *sums = TP_NEW(graph->arena, struct entry_counts, instances.count);
    for (uint32_t e = 0; e < graph->edge_count; e++) {
        const struct call_edge *edge = &graph->edges[e];
        struct entry_counts *sum = &sums[edge->callee];
        if (edge->caller != edge->callee)
            *(edge->is_inlined ? &sum->inlined : &sum->called) +=
                edge->entry_count * instances.items[edge->caller].scale;
        else if (edge->is_inlined)
            sum->self_inlined += edge->entry_count;
    }
    return sums;
}

/* An instance keeps the entries that were not inlined, and at least the calls that remain. */
static double compute_scale(const struct tp_instance *instance, struct entry_counts sum)
{
    double entry_count = sum.inlined + sum.self_inlined > 0 ? instance->frames->entry_count : 0;
    if (!(entry_count > 0))
        return 1;
    double not_inlined = (entry_count - sum.inlined) / (entry_count + sum.self_inlined);
    return TP_MIN(TP_MAX(not_inlined, sum.called / entry_count), 1);
}

void tp_instances_scale_entry_counts(struct tp_run *run, struct tp_arena *scratch,
                                     struct tp_instance_list instances)
{
    struct call_graph graph = build_call_graph(run, scratch, instances);
    for (int iteration = 0; iteration < ITERATION_COUNT; iteration++) {
        const struct entry_counts *sums = sum_entries(&graph, instances);
        for (uint32_t i = 0; i < instances.count; i++) {
            struct tp_instance *instance = &instances.items[i];
            double scale = compute_scale(instance, sums[i]);
            instance->scale =
                iteration < UNDAMPED_ITERATION_COUNT ? scale : (scale + instance->scale) / 2;
        }
    }
}
