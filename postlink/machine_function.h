/* The CFG of a machine function, as the code generator describes it to block_placement.h and
 * block_layout.h, and the layout that they choose for it. */
#ifndef TP_POSTLINK_MACHINE_FUNCTION_H
#define TP_POSTLINK_MACHINE_FUNCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tp_machine_block {
    uint32_t instruction_count; /* of those that emit code */
    uint32_t successor_count;
    const uint32_t *successors; /* block indices */
    /* Estimated or recorded executions of the block, and of the edge to each successor. */
    double count, *edge_counts;
    bool is_landing_pad;
    bool is_pinned;           /* it must stay in the section of the entry block */
    bool has_indirect_branch; /* so it falls through to none of its successors */
    bool has_range_check; /* that branch is a switch's, whose bounds its only predecessor tests */

    /* The results. */
    uint32_t position;          /* in the new order */
    uint32_t hottest_successor; /* TP_NONE if it never reached one */
    bool is_split;              /* it belongs in the cold section */
    bool is_aligned;
};

struct tp_weighted_edge {
    uint64_t source, target, count;
};

struct tp_weighted_graph {
    size_t node_count, edge_count;
    uint64_t *sizes_bytes, *counts; /* by node */
    struct tp_weighted_edge *edges;
};

struct tp_machine_function {
    uint32_t block_count;
    struct tp_machine_block *blocks; /* in their present order */
    /* LLVM's ext-TSP. It stores every node in `order`, starting with node 0. */
    void (*order_nodes)(const struct tp_weighted_graph *graph, uint64_t *order);
    /* Appends a copy of its only successor to a block, and returns false if that is illegal. It
     * creates and deletes no block, and the caller updates `blocks`. */
    bool (*duplicate_successor)(void *self, uint32_t block_index);
    void *self;

    /* A result: the alignment of the aligned blocks, or 0 for the target's loop alignment. */
    uint32_t alignment_bytes;
};

#endif
