/* Sums the counts of each hinted source branch over its copies, and compares them with the hint. */
#include "prelink/hints.h"

#include "io/base/hash.h"
#include "io/base/map.h"

#include <inttypes.h>

/* With fewer executions, a few misattributed samples could contradict a correct hint. */
constexpr uint64_t MIN_EXECUTION_COUNT = 100;

struct hinted_branch {
    struct tp_hint hint;
    double expected_fraction; /* of the executions that the hint gives to its likely edges */
    uint32_t function, block; /* one copy, for the warning's source location */
};

struct branch_table {
    const struct tp_summary *summary;
    struct tp_arena *arena;
    struct tp_map index_by_source_location;
    uint32_t count;
    struct hinted_branch *branches;
};

/* The instantiations of a template are different functions with one source location. */
static uint64_t hash_source_location(const struct tp_summary *summary, struct tp_hint hint)
{
    const struct tp_function *function = summary->functions[hint.function];
    return tp_hash_add(hint.location, function->line
                                          ? tp_hash_add_span(function->line, function->file)
                                          : hint.function);
}

static struct hinted_branch *get_or_add_branch(struct branch_table *table, uint32_t function,
                                               const struct tp_body *body, uint32_t block)
{
    const struct tp_site *site = &body->sites[body->blocks[block + 1].first_site - 1];
    struct tp_hint hint = {.function = body->frames[site->frame].function, .location = site->key};
    uint32_t *index = tp_map_get_or_insert(&table->index_by_source_location,
                                           hash_source_location(table->summary, hint));
    if (*index == TP_NONE) {
        *index = table->count;
        *TP_PUSH(table->arena, table->branches, table->count) =
            (struct hinted_branch){.hint = hint, .function = function, .block = block};
    }
    return &table->branches[*index];
}

static void add_edge_counts(struct hinted_branch *branch, const struct tp_body *body,
                            const struct tp_counts *counts, uint32_t block)
{
    double likely_weight = 0;
    double total_weight = 0;
    for (uint32_t e = body->blocks[block].first_edge; e < body->blocks[block + 1].first_edge; e++) {
        total_weight += tp_edge_get_relative_weight(&body->edges[e]);
        branch->hint.total_count = tp_count_add(branch->hint.total_count, counts->edges[e]);
        if (body->edges[e].neg_log_weight == 0) {
            likely_weight += 1;
            branch->hint.agreeing_count =
                tp_count_add(branch->hint.agreeing_count, counts->edges[e]);
        }
    }
    branch->expected_fraction = likely_weight / total_weight;
}

static void add_function(struct branch_table *table, uint32_t function_index)
{
    const struct tp_function *function = table->summary->functions[function_index];
    enum tp_snapshot snapshot =
        function->counts[TP_SNAPSHOT_POST_INLINE] ? TP_SNAPSHOT_POST_INLINE : TP_SNAPSHOT_INITIAL;
    const struct tp_counts *counts = function->counts[snapshot];
    const struct tp_body *body = function->bodies[snapshot];
    for (uint32_t b = 0; counts && b < body->nblocks; b++)
        if ((body->blocks[b].flags & TP_BLOCK_HINTED) && tp_origin_is_written(counts->origins[b]) &&
            body->blocks[b + 1].first_site > body->blocks[b].first_site)
            add_edge_counts(get_or_add_branch(table, function_index, body, b), body, counts, b);
}

static void check_branch(struct tp_run *run, struct tp_arena *scratch,
                         const struct hinted_branch *branch)
{
    struct tp_summary *summary = run->summary;
    struct tp_hint hint = branch->hint;
    if (hint.total_count < MIN_EXECUTION_COUNT)
        return;
    double percent = 100 * (double)hint.agreeing_count / (double)hint.total_count;
    if (percent >= (100 * branch->expected_fraction) - summary->options.hint_tolerance)
        return;
    *TP_PUSH(run->arena, summary->hints, summary->hint_count) = hint;
    if (run->host)
        run->host->warn_hint(run->host->self, branch->function, branch->block,
                             tp_arena_printf(scratch, "%.2f%% (%" PRIu64 " / %" PRIu64 ")", percent,
                                             hint.agreeing_count, hint.total_count));
}

void tp_hints_check_branches(struct tp_run *run)
{
    struct tp_arena *arena = tp_arena_new_child(run->arena);
    struct branch_table table = {
        .summary = run->summary, .arena = arena, .index_by_source_location = {.arena = arena}};
    for (uint32_t f = 0; f < run->summary->function_count; f++)
        add_function(&table, f);
    for (uint32_t i = 0; i < table.count; i++)
        check_branch(run, arena, &table.branches[i]);
    tp_arena_free(arena);
}
