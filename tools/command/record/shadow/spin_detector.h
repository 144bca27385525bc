/* Recognizes a loop that waits for another thread. In a shadow it would never end, since a page is
 * copied only once in a segment. */
#ifndef TP_TOOLS_COMMAND_RECORD_SHADOW_SPIN_DETECTOR_H
#define TP_TOOLS_COMMAND_RECORD_SHADOW_SPIN_DETECTOR_H

#include "tools/command/record/shadow/trace_counter.h"

enum {
    TP_SPIN_HISTORY_SIZE = 16
};

/* Belongs to one segment, and is initially zero. */
struct tp_spin_detector {
    uint64_t block_count, pause_count, store_block_count; /* at the last check */
    uint32_t hash_count;                                  /* since memory was last written */
    uint64_t register_hashes[TP_SPIN_HISTORY_SIZE];
};

/* Whether much of the trace since the last call consists of `pause` instructions. */
bool tp_spin_detector_check_pauses(struct tp_spin_detector *detector,
                                   const struct tp_trace_totals *totals);

/* Whether the registers had this hash at an earlier call, and memory has not been written since.
 * */
bool tp_spin_detector_check_registers(struct tp_spin_detector *detector,
                                      const struct tp_trace_totals *totals, uint64_t register_hash);

#endif
