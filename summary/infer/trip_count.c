/* Finds chains of exit tests, and gives them a plausible trip count distribution.
 *
 * A chain is a loop's exiting branch, with the branches that have the same location and inline
 * stack, lie one loop level further out, and lead to it. Their previous weights give the mean trip
 * count, but the distribution that they imply is an artefact of LLVM's transformations:
 *
 * - Peeled tests with equal weights imply a geometric distribution, whereas most counted loops run
 *   about the same number of iterations every time. Exits are concentrated near the mean.
 * - LoopRotate assumes that a loop with under one iteration per entry never iterates twice. Exits
 *   are dispersed towards the geometric distribution. */
#include "summary/infer/trip_count.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "summary/infer/infer_params.h"

constexpr auto PARAMS = TP_INFER_PARAMS.trip_count;

/* LLVM peels at most 7 iterations. */
constexpr uint32_t MAX_CHAIN_LENGTH = 10;

/* Returns the site that identifies the conditional branch of `block_index`, or NULL if the block
 * has none with ordinary weights. With pseudo-probes a branch has no location, so the probe before
 * it is used. */
static const struct tp_site *get_test_site(const struct tp_body *body, uint32_t block_index)
{
    const struct tp_block *block = &body->blocks[block_index];
    if (block->exit != TP_EXIT_BRANCH || block->flags != TP_BLOCK_WEIGHTED ||
        block->first_site == block[1].first_site)
        return nullptr;
    const struct tp_site *site = &body->sites[block[1].first_site - 1];
    bool identifies_test = site->kind == TP_SITE_BRANCH || site->kind == TP_SITE_PROBE;
    return identifies_test && site->key != TP_NO_LOCATION ? site : nullptr;
}

static uint32_t get_successor(const struct tp_body *body, uint32_t block, uint32_t successor_index)
{
    return body->edges[body->blocks[block].first_edge + successor_index].target;
}

/* Returns the index of the only successor of `block` that leads to `destination`, or TP_NONE. */
static uint32_t find_edge_towards(const struct tp_flow_graph *graph, uint32_t block,
                                  uint32_t destination)
{
    bool leads_there[2];
    for (uint32_t i = 0; i < 2; i++) {
        uint32_t successor = get_successor(graph->body, block, i);
        leads_there[i] = successor != block &&
                         tp_flow_graph_is_descendant(graph, successor, block) &&
                         tp_flow_graph_is_descendant(graph, destination, successor);
    }
    return leads_there[0] == leads_there[1] ? TP_NONE : leads_there[1];
}

/* Whether block `copy` duplicates more of block `latch` than its test, such as the increment of a
 * counter. It then ends a peeled iteration, and is not a guard. */
static bool is_latch_copy(const struct tp_body *body, uint32_t copy, uint32_t latch)
{
    const struct tp_site *copy_test = get_test_site(body, copy);
    const struct tp_site *latch_test = get_test_site(body, latch);
    if (copy_test == &body->sites[body->blocks[copy].first_site])
        return false;
    const struct tp_site *preceding = copy_test - 1;
    for (const struct tp_site *site = &body->sites[body->blocks[latch].first_site];
         site < latch_test; site++)
        if (site->frame == preceding->frame && site->key == preceding->key)
            return true;
    return false;
}

static bool is_peeled(const struct tp_exit_test_chain *chain)
{
    return chain->test_count - chain->has_guard > 1;
}

/* Returns the chain that ends in `latch`. For each block with a test, `previous_copies` gives the
 * preceding block in reverse postorder whose test has the same location, or TP_NONE. */
static struct tp_exit_test_chain
build_chain(struct tp_arena *arena, const struct tp_flow_graph *graph, const struct tp_loops *loops,
            const uint32_t *previous_copies, struct tp_exit_test latch)
{
    struct tp_exit_test tests[MAX_CHAIN_LENGTH];
    uint32_t start = MAX_CHAIN_LENGTH - 1;
    tests[start] = latch;
    for (uint32_t block = previous_copies[latch.block]; block != TP_NONE && start;
         block = previous_copies[block]) {
        uint32_t continue_edge = find_edge_towards(graph, block, tests[start].block);
        if (continue_edge == TP_NONE || loops->depth[block] + 1 != loops->depth[latch.block])
            break;
        tests[--start] = (struct tp_exit_test){block, continue_edge};
    }
    uint32_t test_count = MAX_CHAIN_LENGTH - start;
    return (struct tp_exit_test_chain){
        test_count, TP_COPY(arena, struct tp_exit_test, tests + start, test_count),
        !is_latch_copy(graph->body, tests[start].block, latch.block)};
}

/* Returns the successor index that stays in the loop if exactly one leaves it, or else TP_NONE. */
static uint32_t find_continue_edge(const struct tp_flow_graph *graph, const struct tp_loops *loops,
                                   uint32_t block)
{
    bool is_exit[2];
    for (uint32_t i = 0; i < 2; i++)
        is_exit[i] = tp_loops_is_exit(loops, graph, block, get_successor(graph->body, block, i));
    return is_exit[0] == is_exit[1] ? TP_NONE : is_exit[0];
}

static void add_chain(struct tp_arena *arena, struct tp_loop_tests *loop_tests, uint32_t header,
                      struct tp_exit_test_chain chain)
{
    *TP_PUSH(arena, loop_tests->chains, loop_tests->chain_count) = chain;
    loop_tests->is_guard[chain.tests[0].block] = chain.has_guard;
    uint8_t *peeled_test_count = &loop_tests->peeled_test_count[header];
    if (is_peeled(&chain))
        *peeled_test_count = (uint8_t)TP_MAX(*peeled_test_count, chain.test_count);
}

struct tp_loop_tests tp_loop_tests_find(struct tp_arena *arena, const struct tp_flow_graph *graph,
                                        const struct tp_loops *loops)
{
    const struct tp_body *body = graph->body;
    struct tp_loop_tests result = {.is_guard = TP_NEW(arena, bool, body->nblocks),
                                   .peeled_test_count = TP_NEW(arena, uint8_t, body->nblocks)};
    struct tp_map last_block_by_location = {.arena = arena};
    uint32_t *previous_copies = TP_NEW(arena, uint32_t, body->nblocks);
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        uint32_t block = graph->rpo_blocks[i];
        const struct tp_site *site = get_test_site(body, block);
        if (!site)
            continue;
        uint32_t *slot =
            tp_map_get_or_insert(&last_block_by_location, tp_hash_add(site->key, site->frame));
        previous_copies[block] = *slot;
        *slot = block;
        struct tp_exit_test latch = {block, find_continue_edge(graph, loops, block)};
        if (previous_copies[block] == TP_NONE || latch.continue_edge == TP_NONE)
            continue;
        struct tp_exit_test_chain chain = build_chain(arena, graph, loops, previous_copies, latch);
        if (chain.test_count > 1)
            add_chain(arena, &result, loops->innermost[block], chain);
    }
    for (uint32_t block = 0; block < body->nblocks; block++)
        if (loops->depth[block])
            result.peeled_test_count[block] = result.peeled_test_count[loops->innermost[block]];
    return result;
}

/* One chain, and the prior in which its tests are adjusted. */
struct chain_prior {
    const struct tp_flow_graph *graph;
    const struct tp_exit_test_chain *chain;
    double *probabilities, *pseudo_counts;
};

static double get_continue_probability(const struct chain_prior *prior, uint32_t test_index)
{
    struct tp_exit_test test = prior->chain->tests[test_index];
    uint32_t block_arc = prior->graph->rpo_index[test.block];
    return prior->probabilities[prior->graph->first_edge_arc[block_arc] + test.continue_edge];
}

static void set_continue_probability(const struct chain_prior *prior, uint32_t test_index,
                                     double probability)
{
    struct tp_exit_test test = prior->chain->tests[test_index];
    uint32_t block_arc = prior->graph->rpo_index[test.block];
    double *probabilities = &prior->probabilities[prior->graph->first_edge_arc[block_arc]];
    probability = TP_MAX(TP_MIN(probability, 1 - PARAMS.min_probability), PARAMS.min_probability);
    probabilities[test.continue_edge] = probability;
    probabilities[!test.continue_edge] = 1 - probability;
    prior->pseudo_counts[block_arc] *= PARAMS.pseudo_count_factor;
}

static bool is_pointer_loop(const struct chain_prior *prior)
{
    uint32_t latch = prior->chain->tests[prior->chain->test_count - 1].block;
    uint8_t comparison = prior->graph->body->blocks[latch].test;
    return comparison == TP_TEST_POINTER_EQUAL || comparison == TP_TEST_POINTER_UNEQUAL;
}

/* Moves the exits of peeled iterations towards the mean trip count. The remaining loop gets the
 * probability that preserves the mean. */
static void concentrate_exits(const struct chain_prior *prior, double backedge_probability)
{
    const struct tp_exit_test_chain *chain = prior->chain;
    double mean = 1 / (1 - backedge_probability);
    double regularity =
        is_pointer_loop(prior) ? PARAMS.pointer_regularity : PARAMS.counted_regularity;
    double reach_probability = 1; /* of the next iteration */
    double remaining_mean = mean;
    for (uint32_t i = chain->has_guard, iteration = 1; i + 1 < chain->test_count;
         i++, iteration++) {
        double regular = TP_MAX(TP_MIN(0.5 + (PARAMS.snap_slope * (mean - iteration - 0.5)), 1), 0);
        set_continue_probability(
            prior, i, backedge_probability + (regularity * (regular - backedge_probability)));
        remaining_mean -= reach_probability;
        reach_probability *= get_continue_probability(prior, i);
    }
    set_continue_probability(
        prior, chain->test_count - 1,
        remaining_mean > reach_probability
            ? TP_MIN(1 - (reach_probability / remaining_mean), backedge_probability)
            : 0);
}

/* Makes the guard of a rarely entered loop pass less often, and its backedge be taken more often.
 */
static void disperse_exits(const struct chain_prior *prior, double backedge_probability)
{
    bool is_pointer = is_pointer_loop(prior);
    double entry_probability = get_continue_probability(prior, 0);
    double mean = entry_probability / (1 - backedge_probability);
    if (mean < PARAMS.min_mean ||
        mean > (is_pointer ? PARAMS.pointer_max_mean : PARAMS.counted_max_mean))
        return;
    double dispersion = is_pointer ? PARAMS.pointer_dispersion : PARAMS.counted_dispersion;
    entry_probability += dispersion * ((mean / (1 + mean)) - entry_probability);
    for (uint32_t i = 0; i < prior->chain->test_count; i++)
        set_continue_probability(prior, i, i ? 1 - (entry_probability / mean) : entry_probability);
}

void tp_loop_tests_adjust_prior(const struct tp_loop_tests *loop_tests,
                                const struct tp_flow_graph *graph, double *probabilities,
                                double *pseudo_counts)
{
    for (uint32_t i = 0; i < loop_tests->chain_count; i++) {
        const struct tp_exit_test_chain *chain = &loop_tests->chains[i];
        const struct chain_prior prior = {graph, chain, probabilities, pseudo_counts};
        double backedge_probability = get_continue_probability(&prior, chain->has_guard);
        /* A loop whose mean trip count exceeds any chain seldom exits in a peeled iteration. */
        if (backedge_probability > 1 - (1 / (double)MAX_CHAIN_LENGTH))
            continue;
        if (is_peeled(chain) && backedge_probability >= PARAMS.min_backedge_probability)
            concentrate_exits(&prior, backedge_probability);
        else if (chain->has_guard)
            disperse_exits(&prior, backedge_probability);
    }
}
