/* Each table is indexed by a site and a history of one length. The matching entry with the longest
 * history predicts, and a misprediction allocates an entry with a longer one. */
#include "tools/command/record/shadow/branch_predictor.h"

enum {
    TABLE_COUNT = 4,
    INDEX_BITS = 13,
    TAG_BITS = 16,
    /* Counters saturate at these values, and predict true unless they are negative. */
    MIN_COUNTER = -4,
    MAX_COUNTER = 3,
};

/* In bits: a geometric series up to the width of the history. */
static constexpr unsigned HISTORY_LENGTHS[TABLE_COUNT] = {4, 10, 26, 64};

struct table_entry {
    uint16_t tag;
    int8_t counter;
    bool is_useful; /* it was right when the site's own counter was wrong */
};

struct tp_branch_predictor {
    uint64_t history; /* of conditional and indirect branches; the latest is the lowest bit */
    struct table_entry tables[TABLE_COUNT][1 << INDEX_BITS];
};

/* The entries that one site and history select. */
struct table_slots {
    struct table_entry *entries[TABLE_COUNT];
    uint16_t tags[TABLE_COUNT];
    int longest_match; /* a table index, or -1 */
};

struct tp_branch_predictor *tp_branch_predictor_new(struct tp_arena *arena)
{
    return TP_NEW(arena, struct tp_branch_predictor, 1);
}

/* The high bits of the result depend on all bits of both arguments. */
static uint64_t mix_bits(uint64_t hash, uint64_t value)
{
    return (hash ^ hash >> 32 ^ value ^ value >> 32) * 0x9e3779b97f4a7c15U;
}

static struct table_slots find_slots(struct tp_branch_predictor *predictor, uint32_t site_index,
                                     uint64_t move_history)
{
    struct table_slots slots = {.longest_match = -1};
    for (int table = 0; table < TABLE_COUNT; table++) {
        uint64_t mask = UINT64_MAX >> (64 - HISTORY_LENGTHS[table]);
        uint64_t hash = mix_bits(mix_bits(mix_bits(0, site_index), predictor->history & mask),
                                 move_history & mask);
        slots.entries[table] = &predictor->tables[table][hash >> (64 - INDEX_BITS)];
        slots.tags[table] = (uint16_t)(hash >> (64 - INDEX_BITS - TAG_BITS));
        if (slots.entries[table]->tag == slots.tags[table])
            slots.longest_match = table;
    }
    return slots;
}

static void train_counter(int8_t *counter, bool condition)
{
    *counter =
        (int8_t)(condition ? TP_MIN(*counter + 1, MAX_COUNTER) : TP_MAX(*counter - 1, MIN_COUNTER));
}

/* A useful entry survives one attempt to replace it. */
static void allocate_entry(const struct table_slots *slots, bool condition)
{
    for (int table = slots->longest_match + 1; table < TABLE_COUNT; table++) {
        struct table_entry *entry = slots->entries[table];
        if (!entry->is_useful) {
            *entry = (struct table_entry){.tag = slots->tags[table], .counter = condition ? 0 : -1};
            return;
        }
        entry->is_useful = false;
    }
}

static bool is_weak(const struct table_entry *entry)
{
    return !entry->is_useful && (entry->counter == 0 || entry->counter == -1);
}

/* Returns whether the prediction was wrong. A new entry does not yet override the site's counter.
 */
static bool train_entry(const struct table_slots *slots, bool condition, bool is_site_wrong)
{
    struct table_entry *entry = slots->entries[slots->longest_match];
    bool is_entry_wrong = (entry->counter >= 0) != condition;
    bool is_wrong = is_weak(entry) ? is_site_wrong : is_entry_wrong;
    if (is_entry_wrong != is_site_wrong)
        entry->is_useful = is_site_wrong;
    train_counter(&entry->counter, condition);
    if (is_wrong && is_entry_wrong)
        allocate_entry(slots, condition);
    return is_wrong;
}

static void predict_condition(struct tp_branch_predictor *predictor, struct tp_code_cache *cache,
                              uint32_t site_index, bool condition, uint64_t weight)
{
    struct tp_branch_site *site = &cache->sites[site_index];
    struct table_slots slots = find_slots(predictor, site_index, site->move_history);
    bool is_wrong = (site->prediction_counter >= 0) != condition;
    train_counter(&site->prediction_counter, condition);
    if (slots.longest_match >= 0)
        is_wrong = train_entry(&slots, condition, is_wrong);
    else if (is_wrong)
        allocate_entry(&slots, condition);
    site->prediction_counts[is_wrong] += weight;
}

/* No branch of the recorded program can see the condition of a move, so only the move's own history
 * has it. */
static void predict_moves(struct tp_branch_predictor *predictor, struct tp_code_cache *cache,
                          const uint32_t *record, uint64_t weight)
{
    const struct tp_code_block *block = &cache->blocks[*record];
    for (uint32_t i = 0; i < block->move_count; i++) {
        uint32_t site_index = cache->move_site_indexes[block->first_move + i];
        bool condition = ((const uint8_t *)(record + 1))[i] & 1;
        predict_condition(predictor, cache, site_index, condition, weight);
        struct tp_branch_site *site = &cache->sites[site_index];
        site->move_history = site->move_history << 1 | condition;
    }
}

static void predict_exit(struct tp_branch_predictor *predictor, struct tp_code_cache *cache,
                         const struct tp_code_block *block, uint32_t next_index, uint64_t weight)
{
    constexpr int target_bits = 3;
    if (block->exit == TP_EXIT_CONDITIONAL_JUMP) {
        bool is_taken = block->target_index == next_index;
        predict_condition(predictor, cache, block->site_index, is_taken, weight);
        predictor->history = predictor->history << 1 | is_taken;
    } else if (block->flags & TP_BLOCK_INDIRECT) {
        predictor->history =
            predictor->history << target_bits | mix_bits(0, next_index) >> (64 - target_bits);
    }
}

void tp_branch_predictor_add_chunk(struct tp_branch_predictor *predictor,
                                   struct tp_code_cache *cache, const uint32_t *words,
                                   size_t word_count, uint64_t weight)
{
    for (size_t i = 0; i < word_count;) {
        const struct tp_code_block *block = &cache->blocks[words[i]];
        predict_moves(predictor, cache, words + i, weight);
        i += 1U + block->payload_word_count;
        if (i < word_count)
            predict_exit(predictor, cache, block, words[i], weight);
    }
}
