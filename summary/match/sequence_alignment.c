/* Sparse dynamic programming over chains of pairs that ascend on both sides.
 *
 * A cell is the best chain that ends in one pair. Each current item is tried against three windows
 * of profiled items: where the anchors predict it, where the best chain so far ends, and where the
 * densest chain ends, because the best one may have run ahead by skipping profiled items. A cell
 * extends the best of a few others: the latest cells of the two preceding profiled items, the best
 * cell with the same shift, and the best cell overall. The items that one chain leaves unpaired are
 * aligned again, which finds reordered code. */
#include "summary/match/sequence_alignment.h"

#include "io/base/count.h"
#include "io/base/map.h"
#include "io/index/samples.h"
#include "summary/match/anchors.h"
#include "summary/match/match_params.h"

enum {
    RECENT_CELL_COUNT = 3, /* per profiled item */
    DIAGONAL_COUNT = 1024, /* slots of the direct-mapped table from a shift to its best cell */
    LOG_COST_OF_2 = 7,     /* 10 ln 2 */
    LOG_COST_OF_1_5 = 4,   /* 10 ln 1.5 */
};

/* The items of one side that earlier chains left, and their indexes in the full sequence. */
struct subsequence {
    struct tp_sequence sequence;
    uint32_t *full_indexes;
};

/* Cell 0 is the function's start, so index 0 also means "no cell". */
struct cell {
    struct tp_aligned_pair pair;
    int32_t score;
    uint32_t predecessor;
};

struct chain_search {
    struct tp_arena *arena;
    const struct tp_aligner *aligner;
    struct subsequence current, profiled;
    int32_t shift_cost;
    bool is_first_chain; /* it starts at shift 0; a later chain may start at any shift */
    const int32_t *repetition_costs; /* per item of the full profiled sequence */
    uint32_t cell_count, best_cell;
    uint32_t densest_cell; /* the best after a cost for each profiled item up to its pair */
    struct cell *cells;
    uint32_t (*recent_cells)[RECENT_CELL_COUNT]; /* per profiled item, latest first */
    uint32_t *prefix_best_cells; /* a Fenwick tree of the best cell below each profiled item */
    uint32_t diagonals[DIAGONAL_COUNT];
};

struct position {
    int64_t line;  /* in the current source */
    int64_t shift; /* the profiled line minus `line` */
};

/* Returns the number of items below `location`. */
static uint32_t find_lower_bound(struct tp_sequence sequence, uint64_t location)
{
    uint32_t low = 0, high = sequence.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (sequence.items[middle].location < location)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct position get_position(const struct chain_search *search, struct tp_aligned_pair pair)
{
    int64_t line = tp_location_get_line(search->current.sequence.items[pair.current].location);
    return (struct position){
        line, tp_location_get_line(search->profiled.sequence.items[pair.profiled].location) - line};
}

static struct tp_aligned_pair get_full_pair(const struct chain_search *search,
                                            struct tp_aligned_pair pair)
{
    return (struct tp_aligned_pair){search->current.full_indexes[pair.current],
                                    search->profiled.full_indexes[pair.profiled]};
}

/* Approximates 10 ln `value`, for a positive `value`. */
static int32_t compute_log_cost(uint64_t value)
{
    int32_t exponent = 63 - __builtin_clzll(value);
    bool has_next_bit = exponent && (value >> (exponent - 1) & 1);
    return (LOG_COST_OF_2 * exponent) + (has_next_bit ? LOG_COST_OF_1_5 : 0);
}

/* A long edit is rarer than a short one, and a wide gap is likelier to contain an edit. */
static int32_t compute_shift_cost(int32_t base_cost, struct position from, struct position to)
{
    int64_t change = to.shift - from.shift;
    if (!change)
        return 0;
    int32_t cost = base_cost + compute_log_cost((uint64_t)(change < 0 ? -change : change));
    int64_t gap_lines = to.line - from.line + TP_MIN(change, 0);
    if (gap_lines <= 0)
        return cost + tp_match_params.alignment.no_gap_cost;
    return cost -
           compute_log_cost(TP_MIN((uint64_t)gap_lines, tp_match_params.alignment.max_gap_lines));
}

/* Scores `pair` as the successor of the chain that ends in the cell `predecessor`. */
static int32_t score_transition(const struct chain_search *search, uint32_t predecessor,
                                struct tp_aligned_pair pair)
{
    const struct tp_aligner *aligner = search->aligner;
    if (!aligner->lookback)
        return 0;
    struct tp_aligned_pair chain[TP_ALIGN_MAX_LOOKBACK + 1];
    uint32_t length = 1;
    chain[0] = get_full_pair(search, pair);
    for (uint32_t c = predecessor; c && length <= aligner->lookback;
         c = search->cells[c].predecessor)
        chain[length++] = get_full_pair(search, search->cells[c].pair);
    return aligner->score_transition(aligner->context, chain, length);
}

/* Makes `candidate` the predecessor of `cell`, at `position`, if that raises its score. */
static void try_predecessor(const struct chain_search *search, uint32_t candidate,
                            struct position position, struct cell *cell)
{
    const struct cell *previous = &search->cells[candidate];
    if (!candidate || candidate == cell->predecessor ||
        previous->pair.profiled >= cell->pair.profiled)
        return;
    int32_t score =
        previous->score -
        compute_shift_cost(search->shift_cost, get_position(search, previous->pair), position);
    if (score + TP_ALIGN_MAX_TRANSITION_SCORE <= cell->score)
        return;
    score += score_transition(search, candidate, cell->pair);
    if (score > cell->score) {
        cell->score = score;
        cell->predecessor = candidate;
    }
}

/* Prefers `first` in a tie. */
static uint32_t choose_better_cell(const struct chain_search *search, uint32_t first,
                                   uint32_t second)
{
    return !first || (second && search->cells[second].score > search->cells[first].score) ? second
                                                                                          : first;
}

static uint32_t find_best_cell_below(const struct chain_search *search, uint32_t profiled_index)
{
    uint32_t best_cell = 0;
    for (uint32_t node = profiled_index; node; node &= node - 1)
        best_cell = choose_better_cell(search, best_cell, search->prefix_best_cells[node]);
    return best_cell;
}

static void choose_predecessor(const struct chain_search *search, struct cell *cell)
{
    struct position position = get_position(search, cell->pair);
    uint32_t profiled = cell->pair.profiled;
    cell->score = search->is_first_chain
                      ? score_transition(search, 0, cell->pair) -
                            compute_shift_cost(search->shift_cost, (struct position){}, position)
                      : -search->shift_cost;
    try_predecessor(search, search->diagonals[(uint64_t)position.shift % DIAGONAL_COUNT], position,
                    cell);
    try_predecessor(search, find_best_cell_below(search, profiled), position, cell);
    for (uint32_t r = 0; profiled >= 1 && r < RECENT_CELL_COUNT; r++)
        try_predecessor(search, search->recent_cells[profiled - 1][r], position, cell);
    if (profiled >= 2)
        try_predecessor(search, search->recent_cells[profiled - 2][0], position, cell);
}

static void add_cell(struct chain_search *search, struct tp_aligned_pair pair)
{
    const struct tp_aligner *aligner = search->aligner;
    struct tp_aligned_pair full_pair = get_full_pair(search, pair);
    int32_t pair_score = aligner->score_pair(aligner->context, full_pair);
    if (pair_score <= TP_ALIGN_FORBIDDEN ||
        (!search->is_first_chain && pair_score < aligner->min_reordered_score))
        return;
    struct cell cell = {.pair = pair};
    choose_predecessor(search, &cell);
    cell.score +=
        pair_score - (search->is_first_chain ? 0 : search->repetition_costs[full_pair.profiled]);
    *TP_PUSH(search->arena, search->cells, search->cell_count) = cell;
}

static int64_t compute_density(const struct cell *cell)
{
    return cell->score -
           ((int64_t)tp_match_params.alignment.skipped_item_cost * cell->pair.profiled);
}

/* Makes a cell available as a predecessor for later current items. */
static void index_cell(struct chain_search *search, uint32_t cell)
{
    struct tp_aligned_pair pair = search->cells[cell].pair;
    uint32_t *recent = search->recent_cells[pair.profiled];
    for (uint32_t r = RECENT_CELL_COUNT - 1; r; r--)
        recent[r] = recent[r - 1];
    recent[0] = cell;
    for (uint32_t node = pair.profiled + 1; node <= search->profiled.sequence.count;
         node += node & -node) {
        if (choose_better_cell(search, search->prefix_best_cells[node], cell) != cell)
            break;
        search->prefix_best_cells[node] = cell;
    }
    int64_t shift = get_position(search, pair).shift;
    uint32_t *diagonal = &search->diagonals[(uint64_t)shift % DIAGONAL_COUNT];
    if (*diagonal && get_position(search, search->cells[*diagonal].pair).shift != shift)
        *diagonal = 0;
    *diagonal = choose_better_cell(search, cell, *diagonal);
    if (search->cells[cell].score > search->cells[search->best_cell].score)
        search->best_cell = cell;
    if (compute_density(&search->cells[cell]) >
        compute_density(&search->cells[search->densest_cell]))
        search->densest_cell = cell;
}

static void sort_two(uint32_t *low, uint32_t *high)
{
    uint32_t min = TP_MIN(*low, *high);
    *high = TP_MAX(*low, *high);
    *low = min;
}

/* Adds the cells of the item `current`, whose partner the anchors predict at `predicted`. */
static void add_row(struct chain_search *search, uint32_t current, uint32_t predicted)
{
    const uint32_t radius = tp_match_params.alignment.window_radius;
    uint32_t centers[] = {predicted, search->cells[search->best_cell].pair.profiled,
                          search->cells[search->densest_cell].pair.profiled};
    sort_two(&centers[0], &centers[1]);
    sort_two(&centers[1], &centers[2]);
    sort_two(&centers[0], &centers[1]);
    uint32_t first_cell = search->cell_count, profiled = 0;
    for (uint32_t c = 0; c < 3; c++) {
        profiled = TP_MAX(profiled, centers[c] - TP_MIN(centers[c], radius));
        for (; profiled < search->profiled.sequence.count && profiled <= centers[c] + radius;
             profiled++)
            add_cell(search, (struct tp_aligned_pair){current, profiled});
    }
    for (uint32_t cell = first_cell; cell < search->cell_count; cell++)
        index_cell(search, cell);
}

/* Predicts the partner of the item `current` by interpolating the shift between two anchors. */
static uint32_t predict_partner(const struct chain_search *search, uint32_t current,
                                struct position from, struct position to)
{
    uint64_t location = search->current.sequence.items[current].location;
    int64_t line = tp_location_get_line(location);
    double fraction =
        line < to.line ? (double)(line - from.line) / (double)(to.line - from.line) : 1;
    line += from.shift + (int64_t)(fraction * (double)(to.shift - from.shift));
    line = TP_MIN(TP_MAX(line, 0), UINT32_MAX);
    return find_lower_bound(search->profiled.sequence,
                            tp_key((uint32_t)line, tp_location_get_discriminator(location)));
}

static void fill_cells(struct chain_search *search)
{
    uint32_t profiled_count = search->profiled.sequence.count;
    struct tp_anchors anchors = {};
    if (profiled_count > tp_match_params.alignment.window_radius)
        anchors = tp_anchors_find_ordered(search->arena, search->current.sequence,
                                          search->profiled.sequence);
    search->recent_cells =
        tp_arena_alloc(search->arena, profiled_count, sizeof *search->recent_cells);
    search->prefix_best_cells = TP_NEW(search->arena, uint32_t, (size_t)profiled_count + 1);
    *TP_PUSH(search->arena, search->cells, search->cell_count) = (struct cell){};
    struct position from = {};
    for (uint32_t current = 0, next = 0; current < search->current.sequence.count; current++) {
        if (next < anchors.count && anchors.pairs[next].current < current)
            from = get_position(search, anchors.pairs[next++]);
        struct position to =
            next < anchors.count ? get_position(search, anchors.pairs[next]) : from;
        add_row(search, current, predict_partner(search, current, from, to));
    }
}

/* A chain whose final shift is outside the growth bounds implies one more edit. */
static void apply_growth_bounds(struct chain_search *search)
{
    const struct tp_aligner *aligner = search->aligner;
    for (uint32_t c = 1; c < search->cell_count; c++) {
        int64_t growth = -get_position(search, search->cells[c].pair).shift;
        int64_t excess = TP_MAX(aligner->min_growth - growth, growth - aligner->max_growth);
        if (excess > 0)
            search->cells[c].score -= aligner->shift_cost + compute_log_cost((uint64_t)excess);
    }
    for (uint32_t c = 1; c < search->cell_count; c++)
        search->best_cell = choose_better_cell(search, search->best_cell, c);
}

/* Code that occurs often in a function, such as an error check, is as likely to be new as to have
 * been reordered. Returns the cost by which that lowers each item's score in later chains. */
static const int32_t *compute_repetition_costs(struct tp_arena *arena, struct tp_sequence profiled)
{
    struct tp_map count_by_label = {.arena = arena};
    for (uint32_t i = 0; i < profiled.count; i++) {
        uint32_t *count = tp_map_get_or_insert(&count_by_label, profiled.items[i].label);
        *count = *count == TP_NONE ? 1 : *count + 1;
    }
    int32_t *costs = TP_NEW(arena, int32_t, profiled.count);
    for (uint32_t i = 0; i < profiled.count; i++)
        if (profiled.items[i].label)
            costs[i] = compute_log_cost(tp_map_get(&count_by_label, profiled.items[i].label));
    return costs;
}

/* The pairs of the chains so far, from one side. */
struct pairing {
    uint32_t *partners;
    bool *is_final; /* later chains leave the item alone */
};

static struct pairing create_pairing(struct tp_arena *arena, uint32_t count)
{
    struct pairing pairing = {TP_NEW(arena, uint32_t, count), TP_NEW(arena, bool, count)};
    memset(pairing.partners, 0xff, count * sizeof *pairing.partners);
    return pairing;
}

static struct subsequence select_open_items(struct tp_arena *arena, struct tp_sequence full,
                                            const struct pairing *pairing)
{
    struct tp_sequence_item *items = TP_NEW(arena, struct tp_sequence_item, full.count);
    struct subsequence selected = {{0, items}, TP_NEW(arena, uint32_t, full.count)};
    for (uint32_t i = 0; i < full.count; i++) {
        if (!pairing->is_final[i]) {
            items[selected.sequence.count] = full.items[i];
            selected.full_indexes[selected.sequence.count++] = i;
        }
    }
    return selected;
}

static void assign_pair(struct tp_aligned_pair pair, struct pairing *current,
                        struct pairing *profiled)
{
    if (current->partners[pair.current] != TP_NONE)
        profiled->partners[current->partners[pair.current]] = TP_NONE;
    if (profiled->partners[pair.profiled] != TP_NONE)
        current->partners[profiled->partners[pair.profiled]] = TP_NONE;
    current->partners[pair.current] = pair.profiled;
    profiled->partners[pair.profiled] = pair.current;
}

static void assign_best_chain(const struct chain_search *search, struct pairing *current,
                              struct pairing *profiled)
{
    const struct tp_aligner *aligner = search->aligner;
    for (uint32_t cell = search->best_cell; cell; cell = search->cells[cell].predecessor) {
        struct tp_aligned_pair pair = get_full_pair(search, search->cells[cell].pair);
        assign_pair(pair, current, profiled);
        current->is_final[pair.current] = profiled->is_final[pair.profiled] =
            aligner->score_pair(aligner->context, pair) >= aligner->min_reordered_score;
    }
}

static bool has_isolated_score(const struct tp_aligner *aligner, struct tp_aligned_pair pair)
{
    return aligner->score_pair(aligner->context, pair) >= aligner->min_isolated_score;
}

/* The score of one reordered call does not cover the cost of a chain. It is paired all the same if
 * its label is unique among the remaining items of both sides. */
static void assign_isolated_pairs(struct tp_arena *arena, const struct tp_aligner *aligner,
                                  struct pairing *current, struct pairing *profiled)
{
    memset(profiled->is_final, 0, aligner->profiled.count);
    for (uint32_t i = 0; i < aligner->current.count; i++) {
        struct tp_aligned_pair pair = {i, current->partners[i]};
        current->is_final[i] =
            pair.profiled != TP_NONE &&
            (aligner->current.items[i].label == aligner->profiled.items[pair.profiled].label ||
             has_isolated_score(aligner, pair));
        if (current->is_final[i])
            profiled->is_final[pair.profiled] = true;
    }
    struct chain_search remaining = {.current = select_open_items(arena, aligner->current, current),
                                     .profiled =
                                         select_open_items(arena, aligner->profiled, profiled)};
    struct tp_anchors anchors =
        tp_anchors_find_all(arena, remaining.current.sequence, remaining.profiled.sequence);
    for (uint32_t a = 0; a < anchors.count; a++) {
        struct tp_aligned_pair pair = get_full_pair(&remaining, anchors.pairs[a]);
        if (has_isolated_score(aligner, pair))
            assign_pair(pair, current, profiled);
    }
}

struct tp_alignment tp_aligner_run(struct tp_arena *arena, const struct tp_aligner *aligner)
{
    struct pairing current = create_pairing(arena, aligner->current.count);
    struct pairing profiled = create_pairing(arena, aligner->profiled.count);
    struct tp_alignment alignment = {current.partners, 0};
    const int32_t *repetition_costs = compute_repetition_costs(arena, aligner->profiled);
    struct tp_arena *scratch = tp_arena_new_child(arena);
    bool is_too_long = aligner->current.count > tp_match_params.alignment.max_item_count;
    for (uint32_t chain = 0; !is_too_long && chain < tp_match_params.alignment.max_chain_count;
         chain++) {
        tp_arena_reset(scratch);
        struct chain_search search = {
            .arena = scratch,
            .aligner = aligner,
            .current = select_open_items(scratch, aligner->current, &current),
            .profiled = select_open_items(scratch, aligner->profiled, &profiled),
            .shift_cost = aligner->shift_cost + (chain ? aligner->reorder_cost : 0),
            .is_first_chain = !chain,
            .repetition_costs = repetition_costs,
        };
        fill_cells(&search);
        if (!chain && aligner->has_growth_bounds)
            apply_growth_bounds(&search);
        if (!search.best_cell)
            break;
        alignment.score += search.cells[search.best_cell].score;
        assign_best_chain(&search, &current, &profiled);
    }
    if (aligner->min_isolated_score)
        assign_isolated_pairs(scratch, aligner, &current, &profiled);
    tp_arena_free(scratch);
    return alignment;
}

int64_t tp_aligner_score_identity(const struct tp_aligner *aligner)
{
    int64_t total_score = 0;
    struct tp_aligned_pair chain[TP_ALIGN_MAX_LOOKBACK + 1] = {};
    uint32_t length = 0;
    for (uint32_t profiled = 0; profiled < aligner->profiled.count; profiled++) {
        uint64_t location = aligner->profiled.items[profiled].location;
        struct tp_aligned_pair pair = {find_lower_bound(aligner->current, location), profiled};
        if (pair.current == aligner->current.count ||
            aligner->current.items[pair.current].location != location)
            continue;
        int32_t score = aligner->score_pair(aligner->context, pair);
        memmove(chain + 1, chain, aligner->lookback * sizeof *chain);
        chain[0] = pair;
        length = TP_MIN(length, aligner->lookback) + 1;
        if (aligner->lookback)
            score += aligner->score_transition(aligner->context, chain, length);
        total_score += TP_MAX(score, 0);
    }
    return total_score;
}
