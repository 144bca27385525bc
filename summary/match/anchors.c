/* A label that recurs, such as one callee at many sites, may still be unique as an n-gram: together
 * with the next labels and their distances. The ordered anchors are found by patience sorting. */
#include "summary/match/anchors.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "io/index/samples.h"

constexpr uint32_t NGRAM_LENGTH = 4;
constexpr uint32_t REPEATED = TP_NONE - 1; /* in place of an item index */

/* Returns the hash of the n-gram that starts at each item, or 0 if the item has no label. */
static uint64_t *hash_ngrams(struct tp_arena *arena, struct tp_sequence sequence)
{
    uint64_t *ngrams = TP_NEW(arena, uint64_t, sequence.count);
    const struct tp_sequence_item *window[NGRAM_LENGTH] = {};
    for (uint32_t i = sequence.count; i--;) {
        if (!sequence.items[i].label)
            continue;
        memmove((void *)&window[1], (void *)window, sizeof window - sizeof window[0]);
        window[0] = &sequence.items[i];
        for (uint32_t n = 0; n < NGRAM_LENGTH && window[n]; n++) {
            uint32_t distance = tp_location_get_line(window[n]->location) -
                                tp_location_get_line(window[0]->location);
            ngrams[i] = tp_hash_add(ngrams[i] + distance, window[n]->label);
        }
    }
    return ngrams;
}

static void add_occurrence(struct tp_map *index_by_label, uint64_t label, uint32_t item_index)
{
    uint32_t *index = tp_map_get_or_insert(index_by_label, label);
    *index = *index == TP_NONE ? item_index : REPEATED;
}

/* Maps each label and each n-gram to the index of its only item, or to REPEATED. */
static struct tp_map index_labels(struct tp_arena *arena, struct tp_sequence sequence,
                                  const uint64_t *ngrams)
{
    struct tp_map index_by_label = {.arena = arena};
    for (uint32_t i = 0; i < sequence.count; i++) {
        if (sequence.items[i].label) {
            add_occurrence(&index_by_label, sequence.items[i].label, i);
            add_occurrence(&index_by_label, ngrams[i], i);
        }
    }
    return index_by_label;
}

struct tp_anchors tp_anchors_find_all(struct tp_arena *arena, struct tp_sequence current,
                                      struct tp_sequence profiled)
{
    const uint64_t *ngrams = hash_ngrams(arena, current);
    struct tp_map current_indexes = index_labels(arena, current, ngrams);
    struct tp_map profiled_indexes = index_labels(arena, profiled, hash_ngrams(arena, profiled));
    struct tp_aligned_pair *pairs = TP_NEW(arena, struct tp_aligned_pair, current.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < current.count; i++) {
        uint64_t label = current.items[i].label;
        if (!label)
            continue;
        if (tp_map_get(&current_indexes, label) != i ||
            tp_map_get(&profiled_indexes, label) >= REPEATED)
            label = ngrams[i];
        uint32_t partner = tp_map_get(&profiled_indexes, label);
        if (tp_map_get(&current_indexes, label) == i && partner < REPEATED)
            pairs[count++] = (struct tp_aligned_pair){i, partner};
    }
    return (struct tp_anchors){count, pairs};
}

struct tp_anchors tp_anchors_find_ordered(struct tp_arena *arena, struct tp_sequence current,
                                          struct tp_sequence profiled)
{
    struct tp_anchors anchors = tp_anchors_find_all(arena, current, profiled);
    uint32_t *tails = TP_NEW(arena, uint32_t, anchors.count); /* by subsequence length minus 1 */
    uint32_t *predecessors = TP_NEW(arena, uint32_t, anchors.count);
    uint32_t length = 0;
    for (uint32_t a = 0; a < anchors.count; a++) {
        uint32_t low = 0, high = length;
        while (low < high) {
            uint32_t middle = low + (high - low) / 2;
            if (anchors.pairs[tails[middle]].profiled < anchors.pairs[a].profiled)
                low = middle + 1;
            else
                high = middle;
        }
        predecessors[a] = low ? tails[low - 1] : TP_NONE;
        tails[low] = a;
        length = TP_MAX(length, low + 1);
    }
    struct tp_aligned_pair *ordered = TP_NEW(arena, struct tp_aligned_pair, length);
    for (uint32_t n = length, a = length ? tails[length - 1] : 0; n--; a = predecessors[a])
        ordered[n] = anchors.pairs[a];
    return (struct tp_anchors){length, ordered};
}
