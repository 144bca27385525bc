/* The interface between a stage and a compiler. The host lifts IR, checks legality and applies
 * edits; it makes no decisions. Function indexes follow the order of its declarations. Whatever a
 * callback returns is borrowed until the next callback. */
#ifndef TP_SUMMARY_RUN_HOST_H
#define TP_SUMMARY_RUN_HOST_H

#include "summary/model/summary.h"
#include "summary/run/value_edits.h"

struct tp_declaration {
    struct tp_span name, file;
    uint32_t line;
    uint32_t flags;    /* enum tp_function_flag */
    uint64_t checksum; /* of its pseudo-probes, or 0 */
    /* The encoded matches that prelink attached to the function. */
    uint32_t match_metadata_count;
    const struct tp_span *match_metadata;
};

/* Loop metadata for a loop with too few iterations to gain from a transformation. The host lets a
 * pragma on the loop take precedence. */
enum tp_loop_option {
    TP_LOOP_NO_VECTORIZE = 1 << 0,
    TP_LOOP_NO_RUNTIME_UNROLL = 1 << 1,
    TP_LOOP_NO_PEEL = 1 << 2,
};

/* The metadata to write on one function. */
struct tp_edits {
    const struct tp_body *body; /* the function's latest lift */
    const struct tp_counts *counts;
    const bool *count_capped; /* per site, or NULL: the call's count is to be `count_cap` */
    uint64_t count_cap;
    const uint64_t *imports; /* GUIDs for ThinLTO to import */
    uint32_t import_count;
    bool add_nomerge; /* mark the calls that get a value profile `nomerge` */
    /* Give join blocks their counts, which LLVM cannot derive in an irreducible loop. */
    bool add_irreducible_header_weights;
    bool clear_select_weights; /* remove the weights of selects, except hints */
    bool discard_body; /* instead of all other edits, an imported body may become a declaration */
    struct tp_value_edits values; /* applied last, since they may split blocks */
    const uint8_t *loop_options;  /* per loop header block, or NULL: enum tp_loop_option */
    /* Per block, or NULL: if above 1, it multiplies the duplication factor of each location. */
    const uint8_t *duplication_factors;
    /* If not 0, the code generator must not merge the tail of a block with at least this count. */
    uint64_t min_unmerged_count;
    /* If not 0, thinprof places the machine blocks. A copy of a block must then save this many
     * taken branches for each of its instructions. */
    uint64_t min_saved_branch_count;
    /* Per block, or NULL: the library functions that it calls are called through the GOT. */
    const bool *bypasses_plt;
};

struct tp_host {
    void *self;

    /* Returns the number of functions known so far, and their declarations with current flags.
     * Lifting may append more. */
    uint32_t (*declare)(void *self, const struct tp_declaration **declarations);

    /* Returns the function's current body, and each edge's branch weight. Site and block indexes in
     * later callbacks refer to the latest lift of their function. */
    void (*lift)(void *self, uint32_t function, struct tp_body *body, const uint32_t **weights);

    /* Sets `promotion` and `inlining` for the `site` and `callee` of `legality`. It is called only
     * before the first transform. */
    void (*check_legality)(void *self, uint32_t function, struct tp_call_legality *legality);

    /* Applies each decision with TP_DECISION_DONE to every call with its inline stack hash,
     * including calls that inlining introduces. A function that is inlined into itself contributes
     * the body of its initial snapshot. */
    void (*transform)(void *self, uint32_t function, const struct tp_decision *decisions,
                      uint32_t decision_count);

    /* Writes the entry count, branch weights, call counts and value profiles. */
    void (*annotate)(void *self, uint32_t function, const struct tp_edits *edits);

    /* Gives the optimiser the thresholds for hot and cold counts. */
    void (*set_thresholds)(void *self, const struct tp_thresholds *thresholds, bool partial);

    /* Reports a contradicted hint in `block`, as -Wmisexpect does. */
    void (*warn_hint)(void *self, uint32_t function, uint32_t block, const char *message);

    /* Reports a warning about a function. */
    void (*warn)(void *self, uint32_t function, const char *message);
};

#endif
