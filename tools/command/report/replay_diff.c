/* Both runs of a pair have the same bodies, so functions, blocks and edges are compared by index. A
 * function's counts are compared after postlink if that could be replayed, and else after prelink.
 */
#include "tools/command/report/replay_diff.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "tools/command/report/format.h"
#include "tools/command/report/ranked_list.h"
#include "tools/command/report/stage_replay.h"

/* Below this count, a branch's edge counts are too coarse to show its direction. */
constexpr uint64_t MIN_BRANCH_COUNT = 10;

enum side {
    BEFORE,
    AFTER,
    SIDE_COUNT
};

enum change_kind {
    CHANGE_MODULE,
    CHANGE_BRANCH,
    CHANGE_HOTNESS,
    CHANGE_INLINING,
    CHANGE_PROMOTION,
    CHANGE_IMPORT,
    CHANGE_KIND_COUNT
};

struct change {
    struct tp_ranked_item header;
    enum change_kind kind;
    bool is_estimate;
    const char *module, *stage;
    struct tp_span symbol;        /* the function that changes, if any */
    struct tp_span source_symbol; /* the function whose source contains `location`, if any */
    struct tp_span callee;
    uint64_t location, callee_guid;
    const char *states[SIDE_COUNT];
    double probabilities[SIDE_COUNT]; /* of a flipped branch's previously likeliest edge */
};

struct tp_replay_diff {
    const struct tp_sample_coverage *coverage;
    struct tp_thresholds thresholds[SIDE_COUNT];
    struct tp_ranked_list *lists[CHANGE_KIND_COUNT];
};

/* The comparison of one pair, or of one function in it. */
struct comparison {
    struct tp_replay_diff *diff;
    struct tp_module_task *task;
    const struct tp_replay_pair *pair;
    const struct tp_function *functions[SIDE_COUNT]; /* NULL for the whole pair */
};

struct tp_replay_diff *tp_replay_diff_create(const struct tp_sample_coverage *coverage,
                                             const struct tp_index *index)
{
    struct tp_summary_set *set = coverage->set;
    struct tp_replay_diff *diff = TP_NEW(set->arena, struct tp_replay_diff, 1);
    diff->coverage = coverage;
    diff->thresholds[BEFORE] = *tp_lookup_get_thresholds(tp_lookup_new(set->arena, set->index));
    diff->thresholds[AFTER] = *tp_lookup_get_thresholds(tp_lookup_new(set->arena, index));
    for (size_t kind = 0; kind < CHANGE_KIND_COUNT; kind++)
        diff->lists[kind] = tp_ranked_list_create(set, sizeof(struct change));
    return diff;
}

static struct change *add_change(const struct comparison *comparison, enum change_kind kind,
                                 uint64_t id, uint64_t samples)
{
    struct tp_module_task *task = comparison->task;
    struct change *change = tp_ranked_list_add(comparison->diff->lists[kind], task, id, samples);
    change->kind = kind;
    change->is_estimate = comparison->pair->is_estimate;
    change->module = task->module->name;
    change->stage = tp_format_stage(comparison->pair->after->stage);
    if (comparison->functions[BEFORE])
        change->symbol = tp_module_task_copy_text(task, comparison->functions[BEFORE]->name);
    return change;
}

static uint32_t find_likeliest_edge(const struct tp_body *body, const struct tp_counts *counts,
                                    uint32_t block)
{
    uint32_t likeliest = body->blocks[block].first_edge;
    for (uint32_t edge = likeliest; edge < body->blocks[block + 1].first_edge; edge++)
        if (counts->edges[edge] > counts->edges[likeliest])
            likeliest = edge;
    return likeliest;
}

static struct tp_site get_last_site(const struct tp_body *body, uint32_t block)
{
    uint32_t end_site = body->blocks[block + 1].first_site;
    return end_site > body->blocks[block].first_site ? body->sites[end_site - 1]
                                                     : (struct tp_site){.key = TP_NO_LOCATION};
}

/* A flipped branch is ranked by the executions that its previously likeliest edge loses. */
static void compare_branch(const struct comparison *comparison, const struct tp_body *body,
                           const struct tp_counts *before, const struct tp_counts *after,
                           uint32_t block)
{
    if (tp_body_get_successor_count(body, block) < 2 ||
        TP_MIN(before->blocks[block], after->blocks[block]) < MIN_BRANCH_COUNT)
        return;
    uint32_t old_edge = find_likeliest_edge(body, before, block);
    uint32_t new_edge = find_likeliest_edge(body, after, block);
    if (before->edges[old_edge] == before->edges[new_edge] ||
        after->edges[old_edge] == after->edges[new_edge])
        return;
    struct tp_site site = get_last_site(body, block);
    const struct tp_function *source_function =
        comparison->pair->after->functions[body->frames[site.frame].function];
    double old_probability = (double)before->edges[old_edge] / (double)before->blocks[block];
    double new_probability = (double)after->edges[old_edge] / (double)after->blocks[block];
    struct change *change = add_change(
        comparison, CHANGE_BRANCH, tp_ranked_item_compute_id(source_function, site.key),
        tp_count_round((old_probability - new_probability) * (double)after->blocks[block]));
    change->source_symbol = tp_module_task_copy_text(comparison->task, source_function->name);
    change->location = site.key;
    change->probabilities[BEFORE] = old_probability;
    change->probabilities[AFTER] = new_probability;
}

static void compare_branches(const struct comparison *comparison)
{
    const struct tp_function *const *functions = comparison->functions;
    enum tp_snapshot snapshot = tp_function_get_final_snapshot(functions[BEFORE]);
    const struct tp_body *body = functions[BEFORE]->bodies[snapshot];
    const struct tp_counts *before = tp_function_get_known_counts(functions[BEFORE], snapshot);
    const struct tp_counts *after = tp_function_get_known_counts(functions[AFTER], snapshot);
    for (uint32_t block = 0; before && after && block < body->nblocks; block++)
        compare_branch(comparison, body, before, after, block);
}

/* As in LLVM, a function is as hot as its hottest block. Raises `*max_count` to that count. */
static const char *classify_hotness(const struct tp_function *function,
                                    const struct tp_thresholds *thresholds, uint64_t *max_count)
{
    enum tp_snapshot snapshot = tp_function_get_final_snapshot(function);
    const struct tp_counts *counts = tp_function_get_known_counts(function, snapshot);
    if (!counts)
        return "unknown";
    uint64_t count = 0;
    for (uint32_t block = 0; block < function->bodies[snapshot]->nblocks; block++)
        count = TP_MAX(count, counts->blocks[block]);
    *max_count = TP_MAX(*max_count, count);
    return count && count >= thresholds->hot ? "hot" : count <= thresholds->cold ? "cold" : "warm";
}

static void compare_hotness(const struct comparison *comparison)
{
    uint64_t max_count = 0;
    const char *states[SIDE_COUNT];
    for (enum side side = BEFORE; side < SIDE_COUNT; side++)
        states[side] = classify_hotness(comparison->functions[side],
                                        &comparison->diff->thresholds[side], &max_count);
    if (strcmp(states[BEFORE], states[AFTER]) == 0)
        return;
    uint64_t id = tp_ranked_item_compute_id(comparison->functions[BEFORE], 0);
    struct change *change = add_change(comparison, CHANGE_HOTNESS, id, max_count);
    change->states[BEFORE] = states[BEFORE];
    change->states[AFTER] = states[AFTER];
}

/* `kind` is CHANGE_INLINING or CHANGE_PROMOTION. `decision` may be NULL. */
static enum tp_decision_status get_decision_status(const struct tp_decision *decision,
                                                   enum change_kind kind)
{
    if (!decision)
        return TP_DECISION_NOT_CONSIDERED;
    return kind == CHANGE_INLINING ? decision->inlining : decision->promotion;
}

static uint64_t hash_call_target(const struct tp_decision *decision)
{
    return tp_hash_add(decision->inline_stack_hash, decision->guid);
}

/* Adds a change if `decision`, of `side`, performs `kind` and `opposite`, which may be NULL, does
 * not. */
static void compare_decision(const struct comparison *comparison, enum side side,
                             enum change_kind kind, const struct tp_decision *decision,
                             const struct tp_decision *opposite)
{
    enum tp_decision_status opposite_status = get_decision_status(opposite, kind);
    if (get_decision_status(decision, kind) != TP_DECISION_DONE ||
        opposite_status == TP_DECISION_DONE)
        return;
    struct tp_function *const *functions = comparison->pair->after->functions;
    struct change *change = add_change(
        comparison, kind,
        tp_ranked_item_compute_id(comparison->functions[side], hash_call_target(decision) + side),
        TP_MAX(kind == CHANGE_INLINING ? decision->context_samples : 0, decision->count));
    change->source_symbol =
        tp_module_task_copy_text(comparison->task, functions[decision->caller]->name);
    change->location = decision->location;
    change->callee_guid = decision->guid;
    if (decision->callee != TP_NONE)
        change->callee =
            tp_module_task_copy_text(comparison->task, functions[decision->callee]->name);
    change->states[side] = tp_format_decision_status(TP_DECISION_DONE);
    change->states[!side] = tp_format_decision_status(opposite_status);
}

/* Lists the inlinings and promotions that only `side` performs. */
static void compare_decisions(const struct comparison *comparison, enum side side)
{
    const struct tp_function *function = comparison->functions[side];
    const struct tp_function *opposite = comparison->functions[!side];
    struct tp_map opposite_by_target = {.arena = comparison->task->scratch};
    for (uint32_t i = 0; i < opposite->decision_count; i++)
        *tp_map_get_or_insert(&opposite_by_target, hash_call_target(&opposite->decisions[i])) = i;
    for (uint32_t i = 0; i < function->decision_count; i++) {
        const struct tp_decision *decision = &function->decisions[i];
        uint32_t index = tp_map_get(&opposite_by_target, hash_call_target(decision));
        for (enum change_kind kind = CHANGE_INLINING; kind <= CHANGE_PROMOTION; kind++)
            compare_decision(comparison, side, kind, decision,
                             index == TP_NONE ? nullptr : &opposite->decisions[index]);
    }
}

static void add_import_change(const struct comparison *comparison, enum side side, uint64_t guid)
{
    const struct tp_record_info *record = tp_coverage_find_record(comparison->diff->coverage, guid);
    struct change *change =
        add_change(comparison, CHANGE_IMPORT, tp_hash_add(guid, comparison->task->module_index),
                   record ? record->self_samples : 0);
    change->callee_guid = guid;
    change->states[side] = "imported";
    change->states[!side] = "unasked";
}

/* Lists the imports that only `side` requests. */
static void compare_imports(const struct comparison *comparison, enum side side)
{
    const struct tp_summary *summaries[] = {comparison->pair->before, comparison->pair->after};
    struct tp_map opposite_imports = {.arena = comparison->task->scratch};
    for (uint32_t index = 0; index < summaries[!side]->function_count; index++) {
        const struct tp_function *function = summaries[!side]->functions[index];
        for (uint32_t i = 0; i < function->import_count; i++)
            *tp_map_get_or_insert(&opposite_imports, function->imports[i]) = 0;
    }
    for (uint32_t index = 0; index < summaries[side]->function_count; index++) {
        const struct tp_function *function = summaries[side]->functions[index];
        for (uint32_t i = 0; i < function->import_count; i++)
            if (tp_map_get(&opposite_imports, function->imports[i]) == TP_NONE)
                add_import_change(comparison, side, function->imports[i]);
    }
}

/* `compared_functions` is the set of functions whose counts a later stage has already compared. */
static void compare_pair(const struct comparison *pair_comparison,
                         struct tp_map *compared_functions)
{
    const struct tp_replay_pair *pair = pair_comparison->pair;
    for (uint32_t i = 0; i < pair->before->function_count; i++) {
        const struct tp_function *function = pair->before->functions[i];
        if (!tp_function_is_own_definition(function) || !function->bodies[TP_SNAPSHOT_INITIAL])
            continue;
        const struct comparison comparison = {pair_comparison->diff,
                                              pair_comparison->task,
                                              pair,
                                              {function, pair->after->functions[i]}};
        uint32_t *slot =
            tp_map_get_or_insert(compared_functions, tp_ranked_item_compute_id(function, 0));
        if (*slot == TP_NONE) {
            compare_hotness(&comparison);
            compare_branches(&comparison);
        }
        *slot = 0;
        compare_decisions(&comparison, BEFORE);
        compare_decisions(&comparison, AFTER);
    }
    compare_imports(pair_comparison, BEFORE);
    compare_imports(pair_comparison, AFTER);
}

static uint64_t sum_applied_samples(const struct tp_summary *summary)
{
    uint64_t samples = 0;
    for (uint32_t i = 0; i < summary->function_count; i++)
        if (tp_function_is_own_definition(summary->functions[i]) && summary->functions[i]->match)
            samples = tp_count_add(samples, summary->functions[i]->match->applied_samples);
    return samples;
}

static struct change *add_module_change(const struct comparison *comparison)
{
    const struct tp_module_task *task = comparison->task;
    uint64_t prelink_hash = task->module->hashes[TP_STAGE_PRELINK];
    uint64_t id = tp_hash_add_span(prelink_hash ? prelink_hash : task->module_index,
                                   tp_span_from_string(task->module->name));
    uint64_t samples_before = sum_applied_samples(comparison->pair->before);
    uint64_t samples_after = sum_applied_samples(comparison->pair->after);
    return add_change(comparison, CHANGE_MODULE, id, TP_MAX(samples_before, samples_after));
}

void tp_replay_diff_collect(struct tp_replay_diff *diff, struct tp_module_task *task,
                            const struct tp_replay_pair pairs[TP_STAGE_COUNT])
{
    struct tp_map compared_functions = {.arena = task->scratch};
    struct comparison earliest_changed = {};
    size_t changed_stage_count = 0;
    for (size_t stage = TP_STAGE_COUNT; stage-- > 0;) {
        if (!pairs[stage].after)
            continue;
        struct comparison comparison = {.diff = diff, .task = task, .pair = &pairs[stage]};
        compare_pair(&comparison, &compared_functions);
        if (!tp_replay_is_identical(pairs[stage].before, pairs[stage].after)) {
            earliest_changed = comparison;
            changed_stage_count++;
        }
    }
    if (changed_stage_count == 0)
        return;
    struct change *change = add_module_change(&earliest_changed);
    if (changed_stage_count > 1)
        change->stage = "both";
    change->is_estimate =
        pairs[TP_STAGE_PRELINK].is_estimate || pairs[TP_STAGE_POSTLINK].is_estimate;
}

static void write_change_row(const void *context, const void *item, json_t *row)
{
    const struct tp_sample_coverage *coverage = context;
    const struct change *change = item;
    struct tp_arena *arena = coverage->set->arena;
    struct tp_span callee = change->callee;
    if (!callee.size && change->callee_guid)
        callee = tp_coverage_get_symbol(coverage, change->callee_guid);
    tp_json_add_members(row, "{so ss ss sb ss* ss*}", "samples",
                        tp_json_make_count(change->header.samples), "module", change->module,
                        "stage", change->stage, "estimate", change->is_estimate, "before",
                        change->states[BEFORE], "after", change->states[AFTER]);
    if (change->kind == CHANGE_BRANCH)
        tp_json_add_members(row, "{sf sf}", "before", 100 * change->probabilities[BEFORE], "after",
                            100 * change->probabilities[AFTER]);
    if (change->symbol.size)
        tp_json_add_function_name(arena, row, change->symbol);
    if (change->source_symbol.size)
        tp_json_add_members(
            row, "{ss}", "source",
            tp_coverage_format_location(coverage, change->source_symbol, change->location));
    if (callee.size)
        tp_json_add_members(row, "{ss}", "callee", tp_format_function_name(arena, callee));
}

size_t tp_replay_diff_add_lists(const struct tp_replay_diff *diff, size_t max_rows)
{
    static const char *const keys[CHANGE_KIND_COUNT] = {
        "changed_modules", "flipped_branches", "heat", "inlining", "promotions", "imports"};
    size_t change_count = 0;
    for (size_t kind = 0; kind < CHANGE_KIND_COUNT; kind++)
        change_count += tp_ranked_list_write(diff->lists[kind], keys[kind], max_rows,
                                             write_change_row, diff->coverage);
    return change_count;
}
