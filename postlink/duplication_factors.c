/* A peeled iteration consists of the blocks between two consecutive copies of the exit test. */
#include "postlink/duplication_factors.h"

/* Two tests may be a guard and the loop's own, without any peeling. */
constexpr uint32_t MIN_CHAIN_LENGTH = 3;
/* The searches may visit the average edge this often, which keeps the time linear. */
constexpr uint64_t MAX_VISITS_PER_EDGE = 4;

struct factor_builder {
    const struct tp_flow_graph *graph;
    uint8_t *factors;        /* per block */
    uint32_t *region_blocks; /* the result of the latest search */
    uint32_t *visit_marks;   /* per block: the number of the latest search that visited it */
    uint32_t search_number;
    uint64_t remaining_visits;
};

/* Lists the blocks on the paths from `start` to `end`, without `start` unless both are a loop's
 * header. Returns their number, or 0 if they have another entry. */
static uint32_t find_region(struct factor_builder *builder, uint32_t start, uint32_t end)
{
    const struct tp_flow_graph *graph = builder->graph;
    const struct tp_groups *predecessors = &graph->predecessors;
    uint32_t block_count = 0;
    builder->region_blocks[block_count++] = end;
    builder->visit_marks[start] = builder->visit_marks[end] = ++builder->search_number;
    for (uint32_t i = 0; i < block_count; i++) {
        uint32_t block = builder->region_blocks[i];
        uint32_t predecessor_count = tp_flow_graph_count_predecessors(graph, block);
        if (graph->rpo_index[block] < graph->rpo_index[start] ||
            builder->remaining_visits < predecessor_count)
            return 0;
        builder->remaining_visits -= predecessor_count;
        for (uint32_t p = predecessors->offsets[block]; p < predecessors->offsets[block + 1]; p++) {
            uint32_t predecessor = predecessors->items[p];
            if (block == start && graph->rpo_index[predecessor] < graph->rpo_index[start])
                continue;
            if (builder->visit_marks[predecessor] != builder->search_number)
                builder->region_blocks[block_count++] = predecessor;
            builder->visit_marks[predecessor] = builder->search_number;
        }
    }
    return block_count;
}

static void multiply_region(struct factor_builder *builder, uint32_t start, uint32_t end,
                            uint32_t multiplier)
{
    for (uint32_t i = find_region(builder, start, end); i-- > 0;) {
        uint8_t *factor = &builder->factors[builder->region_blocks[i]];
        *factor = (uint8_t)TP_MIN(TP_MAX(*factor, 1U) * multiplier, UINT8_MAX);
    }
}

static uint32_t count_peeled_iterations(const struct tp_exit_test_chain *chain)
{
    return chain->test_count - chain->has_guard - 1;
}

static void number_iterations(struct factor_builder *builder, const struct tp_flow *flow,
                              const struct tp_exit_test_chain *chain, uint32_t header)
{
    const struct tp_exit_test *tests = chain->tests + chain->has_guard;
    for (uint32_t iteration = 2; iteration <= count_peeled_iterations(chain); iteration++)
        multiply_region(builder, tests[iteration - 2].block, tests[iteration - 1].block, iteration);
    /* A remaining loop that is colder than the single peeled iteration would not show in the
     * profile, so a loop that once seemed to have one iteration always would. */
    if (chain->has_guard && count_peeled_iterations(chain) == 1 &&
        flow->blocks[header] < flow->blocks[tests->block])
        multiply_region(builder, header, header, 2);
}

/* Per loop header: the longest of the chains, of which each exit has one. NULL if there is none. */
static const struct tp_exit_test_chain **find_longest_chains(struct tp_arena *arena,
                                                             uint32_t block_count,
                                                             const struct tp_loops *loops,
                                                             const struct tp_loop_tests *loop_tests)
{
    const struct tp_exit_test_chain **longest = nullptr;
    for (uint32_t i = 0; i < loop_tests->chain_count; i++) {
        const struct tp_exit_test_chain *chain = &loop_tests->chains[i];
        if (chain->test_count < MIN_CHAIN_LENGTH)
            continue;
        if (!longest)
            longest = TP_NEW(arena, const struct tp_exit_test_chain *, block_count);
        uint32_t header = loops->innermost[chain->tests[chain->test_count - 1].block];
        if (!longest[header] ||
            count_peeled_iterations(chain) >= count_peeled_iterations(longest[header]))
            longest[header] = chain;
    }
    return longest;
}

const uint8_t *tp_duplication_factors_compute(struct tp_arena *arena, struct tp_arena *scratch,
                                              const struct tp_flow *flow,
                                              const struct tp_loops *loops,
                                              const struct tp_loop_tests *loop_tests)
{
    const struct tp_body *body = flow->graph->body;
    const struct tp_exit_test_chain **chains =
        find_longest_chains(scratch, body->nblocks, loops, loop_tests);
    if (!chains)
        return nullptr;
    struct factor_builder builder = {.graph = flow->graph,
                                     .factors = TP_NEW(arena, uint8_t, body->nblocks),
                                     .region_blocks = TP_NEW(scratch, uint32_t, body->nblocks),
                                     .visit_marks = TP_NEW(scratch, uint32_t, body->nblocks),
                                     .remaining_visits = MAX_VISITS_PER_EDGE * body->nedges};
    for (uint32_t header = 0; header < body->nblocks; header++)
        if (chains[header])
            number_iterations(&builder, flow, chains[header], header);
    return builder.factors;
}
