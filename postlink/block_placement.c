/* ext-TSP orders the blocks that run. The others follow in their present order, which keeps their
 * fall-throughs. A hot jump that remains is replaced by a copy of its target, and the blocks are
 * then ordered again. Counts select only among equivalent layouts, so wrong ones cannot change what
 * the function computes. */
#include "postlink/block_placement.h"

#include "postlink/params.h"
#include "summary/annotate/params.h"

#include <stdlib.h>

/* ext-TSP takes integers and sums them, so the highest count is scaled to this. */
static constexpr double MAX_SCALED_COUNT = 0x1p40;

/* A duplicated instruction costs the same everywhere, so the taken branches that it must save are a
 * fixed fraction of the hot threshold. */
uint64_t tp_block_placement_get_min_saved_count(struct tp_run *run)
{
    uint64_t hot_count = tp_lookup_get_thresholds(run->lookup)->hot;
    return (hot_count / tp_postlink_params.duplicated_size_per_hot_count) + 1;
}

bool tp_machine_block_has_run(const struct tp_machine_function *function, uint32_t block_index)
{
    return block_index == 0 ||
           function->blocks[block_index].count >= tp_annotate_params.min_execution_count;
}

static double find_max_count(const struct tp_machine_function *function)
{
    double max_count = 1;
    for (uint32_t i = 0; i < function->block_count; i++) {
        const struct tp_machine_block *block = &function->blocks[i];
        max_count = TP_MAX(max_count, block->count);
        for (uint32_t k = 0; k < block->successor_count; k++)
            max_count = TP_MAX(max_count, block->edge_counts[k]);
    }
    return max_count;
}

static int compare_by_descending_count(const void *left_item, const void *right_item)
{
    const struct tp_machine_block *left = *(struct tp_machine_block *const *)left_item;
    const struct tp_machine_block *right = *(struct tp_machine_block *const *)right_item;
    return left->count != right->count ? TP_COMPARE(right->count, left->count)
                                       : TP_COMPARE(left, right);
}

/* Stores the entry block in `nodes`, and then the hottest blocks that run. Returns their number. */
static uint32_t select_blocks(const struct tp_machine_function *function,
                              struct tp_machine_block **nodes)
{
    uint32_t node_count = 0;
    for (uint32_t i = 0; i < function->block_count; i++)
        if (tp_machine_block_has_run(function, i))
            nodes[node_count++] = &function->blocks[i];
    if (node_count > tp_postlink_params.max_ordered_block_count)
        qsort(nodes + 1, node_count - 1, sizeof *nodes, compare_by_descending_count);
    return TP_MIN(node_count, tp_postlink_params.max_ordered_block_count);
}

/* ext-TSP would score an edge of an indirect jump as a fall-through, so those are omitted. It never
 * separates a block from its only successor, so an edge that leaves the graph is kept as a
 * self-edge, which has no score. `position` holds each block's node, or TP_NONE. */
static void add_edges(struct tp_arena *arena, const struct tp_machine_function *function,
                      const struct tp_machine_block *block, double scale,
                      struct tp_weighted_graph *graph)
{
    for (uint32_t k = 0; !block->has_indirect_branch && k < block->successor_count; k++) {
        uint32_t target = function->blocks[block->successors[k]].position;
        if (block->edge_counts[k] > 0)
            *TP_PUSH(arena, graph->edges, graph->edge_count) = (struct tp_weighted_edge){
                block->position, target == TP_NONE ? block->position : target,
                tp_count_round(block->edge_counts[k] * scale)};
    }
}

static struct tp_weighted_graph build_graph(struct tp_arena *arena,
                                            const struct tp_machine_function *function,
                                            struct tp_machine_block *const *nodes,
                                            uint32_t node_count)
{
    struct tp_weighted_graph graph = {.node_count = node_count,
                                      .sizes_bytes = TP_NEW(arena, uint64_t, node_count),
                                      .counts = TP_NEW(arena, uint64_t, node_count)};
    double scale = MAX_SCALED_COUNT / find_max_count(function);
    for (uint32_t i = 0; i < node_count; i++)
        nodes[i]->position = i;
    for (uint32_t i = 0; i < node_count; i++) {
        graph.sizes_bytes[i] =
            (uint64_t)nodes[i]->instruction_count * tp_postlink_params.instruction_size_bytes;
        graph.counts[i] = tp_count_round(nodes[i]->count * scale);
        add_edges(arena, function, nodes[i], scale, &graph);
    }
    return graph;
}

static void order_blocks(struct tp_arena *arena, struct tp_machine_function *function)
{
    struct tp_machine_block **nodes =
        TP_NEW(arena, struct tp_machine_block *, function->block_count);
    uint32_t node_count = select_blocks(function, nodes);
    for (uint32_t i = 0; i < function->block_count; i++)
        function->blocks[i].position = TP_NONE;
    struct tp_weighted_graph graph = build_graph(arena, function, nodes, node_count);
    uint64_t *order = TP_NEW(arena, uint64_t, node_count);
    function->order_nodes(&graph, order);
    for (uint32_t i = 0; i < node_count; i++)
        nodes[order[i]]->position = i;
    for (uint32_t i = 0; i < function->block_count; i++)
        if (function->blocks[i].position == TP_NONE)
            function->blocks[i].position = node_count++;
}

static bool is_fall_through(const struct tp_machine_function *function,
                            const struct tp_machine_block *block, uint32_t successor_index)
{
    return !block->has_indirect_branch &&
           function->blocks[block->successors[successor_index]].position == block->position + 1;
}

static double get_taken_fraction(const struct tp_machine_function *function,
                                 const struct tp_machine_block *block)
{
    for (uint32_t k = 0; k < block->successor_count; k++)
        if (is_fall_through(function, block, k) && block->count > 0)
            return 1 - (block->edge_counts[k] / block->count);
    return 1;
}

/* A copy of the jump's target leaves by one taken branch at most. It saves the jump whenever the
 * target would have left by a taken branch too. */
static bool should_duplicate_successor(const struct tp_machine_function *function,
                                       const struct tp_machine_block *block, double min_saved_count)
{
    if (block->successor_count != 1 || block->has_indirect_branch ||
        is_fall_through(function, block, 0))
        return false;
    const struct tp_machine_block *tail = &function->blocks[block->successors[0]];
    return tail != block && tail->instruction_count <= tp_postlink_params.max_duplicated_size &&
           block->count * get_taken_fraction(function, tail) >=
               min_saved_count * TP_MAX(tail->instruction_count, 1U);
}

/* Moves the share of `block` in the counts of `tail` to the copy that now ends `block`. */
static void append_copy(struct tp_arena *arena, struct tp_machine_block *block,
                        struct tp_machine_block *tail)
{
    double share = block->count < tail->count ? block->count / tail->count : 1;
    block->instruction_count += tail->instruction_count;
    block->has_indirect_branch = tail->has_indirect_branch;
    block->successor_count = tail->successor_count;
    block->successors = tail->successors;
    block->edge_counts = TP_NEW(arena, double, tail->successor_count);
    for (uint32_t k = 0; k < tail->successor_count; k++) {
        block->edge_counts[k] = tail->edge_counts[k] * share;
        tail->edge_counts[k] *= 1 - share;
    }
    tail->count *= 1 - share;
}

/* Returns whether it duplicated any block. */
static bool duplicate_tails(struct tp_arena *arena, struct tp_machine_function *function,
                            double min_saved_count)
{
    bool has_duplicated = false;
    for (uint32_t i = 0; i < function->block_count; i++) {
        struct tp_machine_block *block = &function->blocks[i];
        if (!should_duplicate_successor(function, block, min_saved_count) ||
            !function->duplicate_successor(function->self, i))
            continue;
        append_copy(arena, block, &function->blocks[block->successors[0]]);
        has_duplicated = true;
    }
    return has_duplicated;
}

/* Aligns the first block of a hot loop, if the padding before it seldom runs. */
static void align_loops(struct tp_arena *arena, struct tp_machine_function *function)
{
    double *backward_counts = TP_NEW(arena, double, function->block_count);
    double *fall_through_counts = TP_NEW(arena, double, function->block_count);
    for (uint32_t i = 0; i < function->block_count; i++) {
        const struct tp_machine_block *block = &function->blocks[i];
        for (uint32_t k = 0; k < block->successor_count; k++) {
            uint32_t target = block->successors[k];
            if (function->blocks[target].position <= block->position)
                backward_counts[target] += block->edge_counts[k];
            else if (is_fall_through(function, block, k))
                fall_through_counts[target] += block->edge_counts[k];
        }
    }
    double min_count = tp_postlink_params.min_aligned_share * find_max_count(function);
    for (uint32_t i = 1; i < function->block_count; i++)
        function->blocks[i].is_aligned =
            backward_counts[i] >= min_count &&
            backward_counts[i] >=
                tp_postlink_params.min_aligned_trip_count * fall_through_counts[i];
}

static uint32_t find_hottest_successor(const struct tp_machine_block *block)
{
    uint32_t successor = TP_NONE;
    double max_count = 0;
    for (uint32_t k = 0; k < block->successor_count; k++)
        if (block->edge_counts[k] > max_count) {
            max_count = block->edge_counts[k];
            successor = block->successors[k];
        }
    return successor;
}

void tp_block_placement_plan(struct tp_arena *arena, struct tp_machine_function *function,
                             double min_saved_count)
{
    order_blocks(arena, function);
    if (duplicate_tails(arena, function, min_saved_count))
        order_blocks(arena, function);
    align_loops(arena, function);
    for (uint32_t i = 0; i < function->block_count; i++)
        function->blocks[i].hottest_successor = find_hottest_successor(&function->blocks[i]);
}

static double *find_edge_count(const struct tp_machine_block *block, uint32_t target)
{
    for (uint32_t k = 0; k < block->successor_count; k++)
        if (block->successors[k] == target)
            return &block->edge_counts[k];
    return nullptr;
}

/* If a jump table has holes, LLVM gives half of the switch's default to them, and half to the range
 * check before the table. A hot default is mostly out of range. */
static void correct_range_check(struct tp_machine_function *function,
                                struct tp_machine_block *check, uint32_t table_index)
{
    struct tp_machine_block *table = &function->blocks[check->successors[table_index]];
    uint32_t default_index = 1 - table_index;
    double *hole_count =
        table->has_range_check ? find_edge_count(table, check->successors[default_index]) : nullptr;
    if (!hole_count)
        return;
    double moved_count = *hole_count * tp_postlink_params.moved_hole_fraction;
    *hole_count -= moved_count;
    table->count -= moved_count;
    check->edge_counts[table_index] -= moved_count;
    check->edge_counts[default_index] += moved_count;
}

static void correct_estimates(struct tp_machine_function *function)
{
    for (uint32_t i = 0; i < function->block_count; i++)
        for (uint32_t k = 0; function->blocks[i].successor_count == 2 && k < 2; k++)
            correct_range_check(function, &function->blocks[i], k);
}

struct placement_request {
    struct tp_arena *arena;
    struct tp_machine_function *function;
    double min_saved_count;
};

static enum tp_status run_request(void *context, struct tp_error *)
{
    const struct placement_request *request = context;
    correct_estimates(request->function);
    tp_block_placement_plan(request->arena, request->function, request->min_saved_count);
    return TP_OK;
}

enum tp_status tp_block_placement_compute(struct tp_machine_function *function,
                                          double min_saved_count, struct tp_error *err)
{
    struct placement_request request = {tp_arena_new(), function, min_saved_count};
    if (!request.arena)
        return tp_fail(err, TP_NO_MEMORY, "out of memory; raise the limit");
    enum tp_status status = tp_arena_guard(request.arena, run_request, &request, err);
    tp_arena_free(request.arena);
    return status;
}
