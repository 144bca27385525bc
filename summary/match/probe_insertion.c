/* Precomputes the number of entries into each short range of IR items. */
#include "summary/match/probe_insertion.h"

#include "summary/match/match_params.h"

/* These limits make the model's size, and each query's time, constant per item. */
enum {
    MAX_RANGE_LENGTH = 16,
    MAX_RANGE_STARTS = 12,
    MAX_PREDECESSORS = 8,
    MAX_DISTINCT_BLOCKS = 3,
};

struct tp_probe_insertion_model {
    const struct tp_ir_locations *ir;
    const struct tp_flow_graph *graph;
    uint32_t *first_items, *last_items;       /* per block; TP_NONE if it has no item */
    uint8_t (*range_costs)[MAX_RANGE_LENGTH]; /* by first item, and by length minus 1 */
};

/* Saturates at MAX_DISTINCT_BLOCKS. */
struct block_set {
    uint32_t count, blocks[MAX_DISTINCT_BLOCKS];
};

/* The edges into a range. Edges that share their source, or their target, count as one entry. */
struct entry_edges {
    struct block_set sources, targets;
};

static void add_block(struct block_set *set, uint32_t block)
{
    for (uint32_t i = 0; i < set->count; i++)
        if (set->blocks[i] == block)
            return;
    if (set->count < MAX_DISTINCT_BLOCKS)
        set->blocks[set->count++] = block;
}

static void add_edge(struct entry_edges *edges, uint32_t source, uint32_t target)
{
    add_block(&edges->sources, source);
    add_block(&edges->targets, target);
}

/* A block without items, such as a landing pad, is neither inside nor outside a range. */
static bool is_outside_range(uint32_t item, uint32_t first, uint32_t end)
{
    return item != TP_NONE && (item < first || item >= end);
}

static void add_edges_into_block(const struct tp_probe_insertion_model *model, uint32_t block,
                                 uint32_t first, uint32_t end, struct entry_edges *edges)
{
    const struct tp_groups *predecessors = &model->graph->predecessors;
    uint32_t count = tp_flow_graph_count_predecessors(model->graph, block);
    for (uint32_t i = 0; i < TP_MIN(count, MAX_PREDECESSORS); i++) {
        uint32_t source = predecessors->items[predecessors->offsets[block] + i];
        if (is_outside_range(model->last_items[source], first, end))
            add_edge(edges, source, block);
    }
}

static struct entry_edges find_entry_edges(const struct tp_probe_insertion_model *model,
                                           uint32_t first, uint32_t end)
{
    struct entry_edges edges = {};
    for (uint32_t item = first; item < end; item++) {
        uint32_t block = model->ir->items[item].block;
        if (item == model->first_items[block])
            add_edges_into_block(model, block, first, end, &edges);
        else if (item == first) /* the range starts inside a block */
            add_edge(&edges, block, block);
    }
    return edges;
}

static uint8_t compute_range_cost(const struct tp_probe_insertion_model *model, uint32_t first,
                                  uint32_t end)
{
    struct entry_edges edges = find_entry_edges(model, first, end);
    int32_t entry_count = (int32_t)TP_MIN(edges.sources.count, edges.targets.count);
    return (uint8_t)(tp_match_params.probe.extra_entry_cost * (TP_MAX(entry_count, 1) - 1));
}

const struct tp_probe_insertion_model *
tp_probe_insertion_model_create(struct tp_arena *arena, const struct tp_ir_locations *ir)
{
    uint32_t block_count = ir->body->nblocks;
    struct tp_probe_insertion_model *model = TP_NEW(arena, struct tp_probe_insertion_model, 1);
    *model = (struct tp_probe_insertion_model){
        ir, tp_flow_graph_build(arena, ir->body), TP_NEW(arena, uint32_t, block_count),
        TP_NEW(arena, uint32_t, block_count),
        tp_arena_alloc(arena, ir->count, sizeof *model->range_costs)};
    memset(model->first_items, 0xff, block_count * sizeof *model->first_items);
    memset(model->last_items, 0xff, block_count * sizeof *model->last_items);
    for (uint32_t i = 0; i < ir->count; i++) {
        uint32_t block = ir->items[i].block;
        model->first_items[block] = TP_MIN(model->first_items[block], i);
        model->last_items[block] = i;
    }
    for (uint32_t i = 0; i < ir->count; i++)
        for (uint32_t n = 0; n < TP_MIN(MAX_RANGE_LENGTH, ir->count - i); n++)
            model->range_costs[i][n] = compute_range_cost(model, i, i + n + 1);
    return model;
}

static int64_t get_probe_id(const struct tp_probe_insertion_model *model, uint32_t item)
{
    return tp_location_get_line(model->ir->items[item].location);
}

/* An id has no item if its block was folded away before prelink. Profiled code that has an item is
 * usually paired, so of two ranges with equal cost, the one with more unpaired items is likelier.
 */
struct tp_probe_insertion tp_probe_insertion_find(const struct tp_probe_insertion_model *model,
                                                  uint32_t first, uint32_t end, int64_t growth)
{
    if (growth <= 0 || growth > MAX_RANGE_LENGTH)
        return (struct tp_probe_insertion){};
    int64_t min_start_id = first ? get_probe_id(model, first - 1) + 1 : 1;
    int64_t max_start_id = get_probe_id(model, end) - growth;
    if (max_start_id < min_start_id || max_start_id - min_start_id >= MAX_RANGE_STARTS)
        return (struct tp_probe_insertion){};
    struct tp_probe_insertion best = {.cost = INT32_MAX}, range = {first, first, 0};
    for (int64_t start_id = min_start_id; start_id <= max_start_id; start_id++) {
        while (get_probe_id(model, range.first) < start_id)
            range.first++;
        while (get_probe_id(model, range.end) < start_id + growth)
            range.end++;
        uint32_t length = TP_MIN(range.end - range.first, MAX_RANGE_LENGTH);
        range.cost = length ? model->range_costs[range.first][length - 1] : 0;
        if (range.cost < best.cost || (range.cost == best.cost && length > best.end - best.first))
            best = range;
    }
    return best;
}

static bool has_predecessor_outside(const struct tp_probe_insertion_model *model,
                                    struct tp_probe_insertion insertion, uint32_t block)
{
    struct entry_edges edges = {};
    add_edges_into_block(model, block, insertion.first, insertion.end, &edges);
    return edges.sources.count ||
           tp_flow_graph_count_predecessors(model->graph, block) > MAX_PREDECESSORS;
}

/* A statement that splits a block may leave the profiled id with the first half. The insertion then
 * has several entry blocks, and its last block has the profiled terminator, so it has no side exit.
 */
uint32_t tp_probe_insertion_list_side_exits(const struct tp_probe_insertion_model *model,
                                            struct tp_probe_insertion insertion,
                                            struct tp_code_copy exits[TP_MAX_SIDE_EXITS])
{
    const struct tp_body *body = model->ir->body;
    if (find_entry_edges(model, insertion.first, insertion.end).targets.count != 1)
        return 0;
    uint32_t exit_count = 0;
    bool has_main_exit = false; /* to profiled code that has no other predecessor */
    for (uint32_t i = insertion.first; i < insertion.end; i++) {
        uint32_t b = model->ir->items[i].block;
        if (i != model->last_items[b] || body->blocks[b].exit > TP_EXIT_BRANCH)
            continue;
        for (uint32_t e = body->blocks[b].first_edge; e < body->blocks[b + 1].first_edge; e++) {
            uint32_t target = body->edges[e].target;
            if (!is_outside_range(model->first_items[target], insertion.first, insertion.end))
                continue;
            if (!has_predecessor_outside(model, insertion, target))
                has_main_exit = true;
            else if (exit_count < TP_MAX_SIDE_EXITS)
                exits[exit_count++] = (struct tp_code_copy){b, e, 1};
        }
    }
    return has_main_exit ? exit_count : 0;
}

/* LLVM's checksum has the number of calls from bit 48, and 4 times that of edges from bit 32. */
static int64_t get_call_count(uint64_t checksum)
{
    return (int64_t)(checksum >> 48);
}

static int64_t get_edge_count(uint64_t checksum)
{
    return (uint16_t)(checksum >> 32) / 4;
}

/* A statement adds one block per edge, minus one per conditional branch. At most half of its edges
 * are the second edge of such a branch. */
void tp_probe_insertion_bound_growth(uint64_t profiled_checksum, uint64_t current_checksum,
                                     struct tp_aligner *aligner)
{
    int64_t added_calls = get_call_count(current_checksum) - get_call_count(profiled_checksum);
    int64_t added_edges = get_edge_count(current_checksum) - get_edge_count(profiled_checksum);
    aligner->has_growth_bounds = profiled_checksum >> 32 && current_checksum >> 32;
    aligner->min_growth = added_calls + TP_MIN(added_edges, added_edges / 2);
    aligner->max_growth = added_calls + TP_MAX(added_edges, added_edges / 2);
}
