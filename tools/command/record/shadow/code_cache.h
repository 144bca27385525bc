/* The translated blocks of one shadow process, and their counters.
 *
 * Translations are never removed, since they depend only on a module's contents. Direct branches
 * within a module are linked to their targets. A cache lives as long as its arena. */
#ifndef TP_TOOLS_COMMAND_RECORD_SHADOW_CODE_CACHE_H
#define TP_TOOLS_COMMAND_RECORD_SHADOW_CODE_CACHE_H

#include "tools/command/record/x86_64/translator.h"

enum {
    /* The index of a block and of a site that stand for code that is unknown or not recordable. */
    TP_EXTERNAL_INDEX = 0,
};

enum tp_block_flags : uint8_t {
    TP_BLOCK_RECORDABLE = 1, /* in a recordable object, but not in its PLT */
    TP_BLOCK_PLT = 2,
    TP_BLOCK_INDIRECT = 4, /* ends in a jump or call that has no `target_index` */
    TP_BLOCK_HAS_SIZE = 8,
    TP_BLOCK_HAS_MOVES = 16,
    TP_BLOCK_PAUSES = 32,
    /* Such a block needs more than its own count and that of its branch. */
    TP_BLOCK_DETAILS = TP_BLOCK_PLT | TP_BLOCK_HAS_SIZE | TP_BLOCK_HAS_MOVES | TP_BLOCK_PAUSES,
};

/* The units of four counts in one word, so that one addition updates them all. */
enum : uint64_t {
    TP_PACKED_COUNT_LIMIT = 1 << 14,
    TP_PACKED_BLOCK = 1,
    TP_PACKED_LOOKUP = TP_PACKED_BLOCK * TP_PACKED_COUNT_LIMIT,
    TP_PACKED_STORE_BLOCK = TP_PACKED_LOOKUP * TP_PACKED_COUNT_LIMIT,
    TP_PACKED_INSTRUCTION = TP_PACKED_STORE_BLOCK * TP_PACKED_COUNT_LIMIT,
};

/* A block is a run of instructions with one entry. Blocks overlap where a branch enters another. */
struct tp_code_block {
    uint64_t count;
    uint64_t packed_totals; /* what one execution adds to tp_trace_totals */
    uint32_t site_index;    /* of its last instruction */
    uint32_t target_index;  /* the block that a direct branch goes to, or TP_NONE */
    uint32_t first_move;    /* in `move_site_indexes` */
    uint8_t move_count, payload_word_count;
    uint8_t flags;
    enum tp_block_exit exit;
    uint32_t module_index, offset, end_offset;
    uint32_t code_offset; /* TP_NONE until it is translated */
    uint32_t first_link;  /* until then, in the list of branches to it */
};

/* A conditional move, or the last instruction of the blocks that end there. */
struct tp_branch_site {
    uint64_t true_count;  /* for a branch: how often it was taken */
    uint64_t move_count;  /* executions of a conditional move */
    uint32_t block_index; /* one that contains it */
    uint32_t offset;
    bool is_move;
    uint8_t relation; /* of a move: the enum tp_relation in which its condition is true */
    /* These belong to the branch predictor. */
    int8_t prediction_counter;
    uint64_t move_history;
    uint64_t prediction_counts[2]; /* correct, and wrong */
};

struct tp_code_cache {
    struct tp_arena *arena;
    const struct tp_module_table *modules;
    struct tp_emitter emitter;
    uint32_t block_count, site_count, move_count, link_count, entry_count;
    struct tp_code_block *blocks;
    struct tp_branch_site *sites;
    uint32_t *move_site_indexes;
    struct tp_pending_link *links;
    struct tp_map block_indexes, site_indexes; /* by tp_code_key_create() */
};

struct tp_code_cache *tp_code_cache_new(struct tp_arena *arena,
                                        const struct tp_module_table *modules,
                                        struct tp_shadow_memory *memory);

/* Whether tp_code_cache_add_entry() may no longer be called. */
bool tp_code_cache_is_full(const struct tp_code_cache *cache);

/* Creates the entry point for `address`, which is in the executable `region`, and translates some
 * of the code that it reaches. Generated code is taken from the transfer buffer, and other code
 * from `memory_fd`. Returns false if the code cannot be read. */
bool tp_code_cache_add_entry(struct tp_code_cache *cache, int memory_fd,
                             const struct tp_region *region, uint64_t address);

#endif
