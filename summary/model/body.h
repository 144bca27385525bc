/* A function body, reduced to what annotation needs: the control-flow graph, and the profile
 * locations in each block with their inline stacks. A body is immutable once it is built.
 *
 * Summaries store the values of these enumerations, so any change needs a new format version. */
#ifndef TP_SUMMARY_MODEL_BODY_H
#define TP_SUMMARY_MODEL_BODY_H

#include "io/base/arena.h"
#include "io/base/count.h"
#include "io/index/samples.h"

/* One level of an inline stack. Frame 0 is the function itself. A parent precedes its children,
 * and no two frames are equal. */
struct tp_frame {
    uint64_t call_location; /* of the inlined call, in the parent frame's function */
    uint32_t parent;        /* frame index; TP_NONE for frame 0 */
    uint32_t function;      /* index in the summary */
};

/* In order of motion rank: the higher the kind, the less likely it is that the optimiser moved
 * such an instruction out of its original block. */
enum tp_site_kind {
    TP_SITE_JUMP,   /* an unconditional branch */
    TP_SITE_VALUE,  /* an instruction without side effects, such as arithmetic */
    TP_SITE_SELECT, /* a select, which the code generator may turn into a branch */
    TP_SITE_LOAD,
    TP_SITE_RETURN,
    TP_SITE_STORE,  /* or another instruction with side effects */
    TP_SITE_BRANCH, /* the block's conditional branch or switch; always its last site */
    TP_SITE_PROBE,
    TP_SITE_CALL,
    TP_SITE_INDIRECT_CALL,
    TP_SITE_KIND_COUNT
};

/* A call, a branch, or all of a block's other instructions that share a profile location. Such a
 * group has the highest kind of its members. */
struct tp_site {
    uint64_t key;    /* the profile location; see tp_key(). A call may have none. */
    uint32_t frame;  /* index in the body */
    uint32_t callee; /* a direct call's function index in the summary; otherwise TP_NONE */
    uint16_t copies; /* the duplication factor of unrolled or vectorised code; at least 1 */
    uint8_t kind;    /* enum tp_site_kind */
    /* For stale matching. It is 0 except in prelink's initial snapshot, and for a pseudo-probe
     * without instructions. */
    uint8_t opcode_hash;
};

/* The kind of a block's terminator. */
enum tp_exit {
    TP_EXIT_RETURN,
    TP_EXIT_UNREACHABLE, /* or an exception that leaves the function */
    TP_EXIT_JUMP,
    TP_EXIT_BRANCH, /* edge 0 is taken when the condition is true */
    TP_EXIT_SWITCH, /* edge 0 is the default; several edges may share a target */
    TP_EXIT_INDIRECT,
    TP_EXIT_INVOKE, /* edge 1 is the unwind edge */
    TP_EXIT_OTHER,  /* a terminator that cannot have branch weights */
    TP_EXIT_COUNT
};

/* The condition of a conditional branch, for static branch heuristics. */
enum tp_test {
    TP_TEST_OTHER,
    TP_TEST_POINTER_EQUAL,
    TP_TEST_POINTER_UNEQUAL,
    TP_TEST_ZERO,
    TP_TEST_NONZERO,
    TP_TEST_EQUAL,
    TP_TEST_UNEQUAL,
    TP_TEST_NEGATIVE,
    TP_TEST_NONNEGATIVE,
    TP_TEST_COUNT
};

enum tp_block_flag {
    TP_BLOCK_WEIGHTED = 1 << 0, /* the terminator had branch weights when it was lifted */
    TP_BLOCK_HINTED = 1 << 1,   /* those weights come from __builtin_expect or [[likely]] */
    TP_BLOCK_COLD = 1 << 2,     /* the block calls a function with the `cold` attribute */
};

struct tp_block {
    uint32_t first_site, first_edge; /* each range ends where the next block's begins */
    uint8_t exit;                    /* enum tp_exit */
    uint8_t test;                    /* enum tp_test */
    uint8_t flags;                   /* enum tp_block_flag */
};

struct tp_edge {
    uint32_t target; /* block index */
    /* The weight that the edge had when it was lifted, as -16 * log2(weight / the block's largest
     * weight), up to TP_MAX_NEG_LOG_WEIGHT. It is 0 unless the block is TP_BLOCK_WEIGHTED. */
    uint32_t neg_log_weight;
};

enum {
    TP_MAX_NEG_LOG_WEIGHT = 16 * 32
};

/* One target in the value profile of an indirect call. */
struct tp_value_profile_entry {
    uint32_t site;
    uint64_t guid;  /* 0 for the entry that counts the calls to unlisted targets */
    uint64_t count; /* or TP_PROMOTED */
};

/* LLVM's count for a target that has already been promoted. */
#define TP_PROMOTED UINT64_MAX

/* A count that is not known. */
#define TP_UNKNOWN UINT64_MAX

struct tp_body {
    uint32_t nframes, nblocks, nedges, nsites, nvalues; /* at least one frame and one block */
    uint32_t size;                                      /* in instructions */
    uint64_t entry_count;                               /* when it was lifted, or TP_UNKNOWN */
    struct tp_frame *frames;
    struct tp_block *blocks; /* block 0 is the entry; a sentinel follows the last block */
    struct tp_edge *edges;
    struct tp_site *sites;
    struct tp_value_profile_entry *values; /* when it was lifted, sorted by site */
};

/* Copies a body that a host has lifted into `arena`. `weights` holds each edge's branch weight in
 * the IR. They set `neg_log_weight`, and identify hints that have lost their `expected` marker. */
struct tp_body *tp_body_copy_from_host(struct tp_arena *arena, const struct tp_body *lifted,
                                       const uint32_t *weights);

/* Returns whether `weights` are those that LLVM writes for __builtin_expect. */
bool tp_weights_match_expect_hint(const uint32_t *weights, uint32_t weight_count);

/* Returns the entries of `body->values` that belong to `site`, or NULL if there are none. */
const struct tp_value_profile_entry *
tp_body_get_value_profile(const struct tp_body *body, uint32_t site, uint32_t *entry_count);

bool tp_body_has_call(const struct tp_body *body, uint32_t block);

/* Returns the edge's lifted weight divided by the largest in its block, in (0, 1]. */
double tp_edge_get_relative_weight(const struct tp_edge *edge);

static inline uint32_t tp_body_get_successor_count(const struct tp_body *body, uint32_t block)
{
    return body->blocks[block + 1].first_edge - body->blocks[block].first_edge;
}

static inline bool tp_site_is_call(const struct tp_site *site)
{
    return site->kind == TP_SITE_CALL || site->kind == TP_SITE_INDIRECT_CALL;
}

#endif
