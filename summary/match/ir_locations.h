/* A function's distinct locations, in source order. This is the side of a function that is aligned
 * with a profile record or with a baseline entry. */
#ifndef TP_SUMMARY_MATCH_IR_LOCATIONS_H
#define TP_SUMMARY_MATCH_IR_LOCATIONS_H

#include "summary/model/summary.h"

/* Short hashes of the code at a location, with increasing context, as BOLT's BlendedBlockHash. */
struct tp_location_hashes {
    uint32_t callee;       /* the name of the first function that is called here, or 0 */
    uint16_t instructions; /* the location's own instructions */
    uint16_t block;        /* its block */
    uint16_t neighbors;    /* that block's predecessors and successors */
};

static inline bool tp_location_hashes_equal(struct tp_location_hashes a,
                                            struct tp_location_hashes b)
{
    return a.callee == b.callee && a.instructions == b.instructions && a.block == b.block &&
           a.neighbors == b.neighbors;
}

struct tp_ir_location {
    uint64_t location;
    uint8_t kind;        /* the highest enum tp_site_kind at the location */
    uint8_t opcode_hash; /* of the first site of that kind */
    struct tp_location_hashes hashes;
    uint32_t block; /* of that site */
    uint32_t callee_count;
    const uint32_t *callees; /* function indexes of the direct calls */
};

struct tp_ir_locations {
    const struct tp_body *body;
    uint32_t count;
    struct tp_ir_location *items; /* by ascending location */
};

/* Code that is already inlined counts as the call that it replaced. `hashes` are left 0. The result
 * borrows `body`, and lives as long as `arena`. */
struct tp_ir_locations tp_ir_locations_collect(struct tp_arena *arena, const struct tp_body *body);

/* Fills in `hashes`, which only a comparison with a baseline needs. With `omit_opcodes` they cover
 * only the kinds of sites. */
void tp_ir_locations_compute_hashes(struct tp_arena *scratch, const struct tp_summary *summary,
                                    struct tp_ir_locations *locations, bool omit_opcodes);

#endif
