/* LLVM's basic-block address map, as thinprof's backends emit it. A block's id is its index in the
 * function's usual layout. The entry block, whose index is always 0, has a tagged id instead, which
 * holds a hash of the function's name and machine code. A recording thus identifies the code that
 * it counted, and the map of a relink shows which functions it laid out. */
#ifndef TP_TOOLS_PLUGIN_INTERFACE_ADDRESS_MAP_H
#define TP_TOOLS_PLUGIN_INTERFACE_ADDRESS_MAP_H

#include "io/base/arena.h"
#include "io/base/span.h"

#include <stdint.h>

#define TP_ADDRESS_MAP_SECTION ".llvm_bb_addr_map"

constexpr uint32_t TP_ENTRY_ID_TAG = UINT32_C(1) << 31;
constexpr uint32_t TP_ENTRY_ID_LAID_OUT = UINT32_C(1) << 30;
constexpr uint32_t TP_ENTRY_ID_HASH_MASK = TP_ENTRY_ID_LAID_OUT - 1; /* the hash is never 0 */

struct tp_address_map_block {
    uint64_t start, end; /* virtual addresses */
    uint32_t index;
    bool can_fall_through;
};

struct tp_address_map_entry {
    uint32_t code_hash;
    bool is_laid_out;
    uint32_t block_count;
    const struct tp_address_map_block
        *blocks; /* in the order of the code, from the entry block on */
};

/* Calls `visit` for each function of the section that has a tagged entry id. The function lives
 * until `visit` returns. Stops at an entry that is malformed or has another version or features
 * than thinprof's backends emit, since its size is then unknown. */
void tp_address_map_visit(struct tp_arena *arena, struct tp_span section,
                          void (*visit)(void *context, const struct tp_address_map_entry *function),
                          void *context);

#endif
