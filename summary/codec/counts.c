/* Serializes counts. Flow is conserved, so most counts can be derived from others.
 *
 * A block is visited once all of its incoming edges are known, and its count is their sum. Where a
 * loop prevents that, the first unvisited block stores the flow of its unknown incoming edges. A
 * block's count is then split among its outgoing edges, and the last one takes the remainder. Code
 * that never runs costs nothing. */
#include "summary/codec/serializer.h"

#include <stdckdint.h>

/* How an edge's count is derived from the remaining count of its source block. */
enum split {
    SPLIT_NONE,
    SPLIT_ALL,
    SPLIT_DEFICIT, /* the inflow that its target, which was already visited, still lacks */
    SPLIT_SMALL,   /* the count is stored */
    SPLIT_LARGE,   /* the remainder after this edge is stored */
    SPLIT_KIND_COUNT
};

struct flow_traversal {
    struct tp_serializer *serializer;
    const struct tp_body *body;
    struct tp_counts *counts;
    uint64_t *inflow; /* per block: the sum of its known incoming edges */
    uint32_t
        *unknown_edge_counts; /* per block: its unknown incoming edges; TP_NONE once it is queued */
    uint32_t *stack, stack_size;
};

static bool is_conserved(struct tp_arena *scratch, const struct tp_counts *counts,
                         const struct tp_body *body)
{
    uint64_t *inflow = TP_NEW(scratch, uint64_t, body->nblocks);
    for (uint32_t b = 0; b < body->nblocks; b++) {
        uint64_t remaining = counts->blocks[b];
        for (uint32_t e = body->blocks[b].first_edge; e < body->blocks[b + 1].first_edge; e++) {
            uint64_t *sum = &inflow[body->edges[e].target];
            if (ckd_sub(&remaining, remaining, counts->edges[e]) ||
                ckd_add(sum, *sum, counts->edges[e]))
                return false;
        }
        if (remaining && tp_body_get_successor_count(body, b))
            return false;
    }
    inflow[0] = counts->entry == TP_UNKNOWN ? 0 : counts->entry;
    return memcmp(inflow, counts->blocks, body->nblocks * sizeof *inflow) == 0;
}

static uint64_t serialize_split(struct flow_traversal *traversal, uint32_t edge, uint64_t remaining)
{
    struct tp_serializer *serializer = traversal->serializer;
    uint32_t target = traversal->body->edges[edge].target;
    uint64_t count = traversal->counts->edges[edge];
    uint64_t deficit = traversal->unknown_edge_counts[target] == TP_NONE
                           ? traversal->counts->blocks[target] - traversal->inflow[target]
                           : 0;
    uint64_t split = count == 0               ? SPLIT_NONE
                     : count == remaining     ? SPLIT_ALL
                     : count == deficit       ? SPLIT_DEFICIT
                     : count <= remaining / 2 ? SPLIT_SMALL
                                              : SPLIT_LARGE;
    switch (tp_serialize_bounded(serializer, TP_COLUMN_SPLIT, split, SPLIT_KIND_COUNT)) {
    case SPLIT_NONE:
        return 0;
    case SPLIT_ALL:
        return remaining;
    case SPLIT_DEFICIT:
        return tp_serializer_require(serializer, deficit < remaining,
                                     "an edge's count exceeds its block's")
                   ? deficit
                   : 0;
    case SPLIT_SMALL:
        return tp_serialize_bounded(serializer, TP_COLUMN_EXECUTION_COUNT, count, remaining);
    default:
        return remaining - tp_serialize_bounded(serializer, TP_COLUMN_EXECUTION_COUNT,
                                                remaining - count, remaining);
    }
}

static void push_block(struct flow_traversal *traversal, uint32_t block, uint64_t count)
{
    TP_ASSIGN_IF_READING(traversal->serializer, traversal->counts->blocks[block], count);
    traversal->unknown_edge_counts[block] = TP_NONE;
    traversal->stack[traversal->stack_size++] = block;
}

static void visit_block(struct flow_traversal *traversal, uint32_t block)
{
    uint64_t remaining = traversal->counts->blocks[block];
    uint32_t end = traversal->body->blocks[block + 1].first_edge;
    for (uint32_t e = traversal->body->blocks[block].first_edge; e < end; e++) {
        uint64_t count =
            remaining && e + 1 < end ? serialize_split(traversal, e, remaining) : remaining;
        uint32_t target = traversal->body->edges[e].target;
        TP_ASSIGN_IF_READING(traversal->serializer, traversal->counts->edges[e], count);
        remaining -= count;
        traversal->inflow[target] += count;
        if (traversal->unknown_edge_counts[target] != TP_NONE &&
            --traversal->unknown_edge_counts[target] == 0)
            push_block(traversal, target, traversal->inflow[target]);
    }
}

static void serialize_conserved_flow(struct tp_serializer *serializer, struct tp_counts *counts,
                                     const struct tp_body *body)
{
    struct flow_traversal traversal = {.serializer = serializer, .body = body, .counts = counts};
    traversal.inflow = TP_NEW(serializer->scratch, uint64_t, body->nblocks);
    traversal.unknown_edge_counts = TP_NEW(serializer->scratch, uint32_t, body->nblocks);
    traversal.stack = TP_NEW(serializer->scratch, uint32_t, body->nblocks);
    for (uint32_t e = 0; e < body->nedges; e++)
        traversal.unknown_edge_counts[body->edges[e].target]++;
    traversal.inflow[0] = counts->entry == TP_UNKNOWN ? 0 : counts->entry;
    for (uint32_t b = 0; b < body->nblocks; b++) {
        if (traversal.unknown_edge_counts[b] == TP_NONE)
            continue;
        uint64_t count = traversal.inflow[b];
        if (traversal.unknown_edge_counts[b])
            count += tp_serialize_number(serializer, TP_COLUMN_EXECUTION_COUNT,
                                         counts->blocks[b] - count);
        push_block(&traversal, b, count);
        while (traversal.stack_size)
            visit_block(&traversal, traversal.stack[--traversal.stack_size]);
    }
    if (serializer->reading)
        tp_serializer_require(serializer, is_conserved(serializer->scratch, counts, body),
                              "flow is not conserved");
}

/* For counts that are not conserved, because a sum has saturated. */
static void serialize_count_array(struct tp_serializer *serializer, uint64_t *counts,
                                  uint32_t length)
{
    for (uint32_t i = 0; i < length; i++)
        TP_ASSIGN_IF_READING(serializer, counts[i], tp_serialize_count(serializer, counts[i]));
}

void tp_serialize_counts(struct tp_serializer *serializer, struct tp_counts *counts,
                         const struct tp_body *body)
{
    TP_ASSIGN_IF_READING(serializer, counts->entry, tp_serialize_count(serializer, counts->entry));
    TP_ALLOCATE_IF_READING(serializer, counts->blocks, body->nblocks);
    TP_ALLOCATE_IF_READING(serializer, counts->edges, body->nedges);
    TP_ALLOCATE_IF_READING(serializer, counts->origins, body->nblocks);
    bool conserved = serializer->reading || is_conserved(serializer->scratch, counts, body);
    if (tp_serialize_bounded(serializer, TP_COLUMN_FUNCTION, conserved, 2)) {
        serialize_conserved_flow(serializer, counts, body);
    } else {
        serialize_count_array(serializer, counts->blocks, body->nblocks);
        serialize_count_array(serializer, counts->edges, body->nedges);
    }
    for (uint32_t b = 0; b < body->nblocks; b++)
        TP_SERIALIZE_FIELD(serializer, TP_COLUMN_ORIGIN, counts->origins[b], TP_ORIGIN_COUNT);
    TP_SERIALIZE_LIST(serializer, counts->values, counts->value_count, TP_COLUMN_DECISION);
    tp_serialize_value_profiles(serializer, counts->values, counts->value_count, body);
}
