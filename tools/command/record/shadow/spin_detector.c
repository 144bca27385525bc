#include "tools/command/record/shadow/spin_detector.h"

#include "tools/command/record/shadow/params.h"

bool tp_spin_detector_check_pauses(struct tp_spin_detector *detector,
                                   const struct tp_trace_totals *totals)
{
    uint64_t pause_count = totals->pause_count - detector->pause_count;
    uint64_t block_count = totals->block_count - detector->block_count;
    if (pause_count * TP_SHADOW_PARAMS.spin_blocks_per_pause >= block_count)
        return pause_count >= TP_SHADOW_PARAMS.spin_pause_count;
    detector->pause_count = totals->pause_count;
    detector->block_count = totals->block_count;
    return false;
}

bool tp_spin_detector_check_registers(struct tp_spin_detector *detector,
                                      const struct tp_trace_totals *totals, uint64_t register_hash)
{
    if (totals->store_block_count != detector->store_block_count)
        detector->hash_count = 0;
    detector->store_block_count = totals->store_block_count;
    for (uint32_t i = 0; i < detector->hash_count && i < TP_SPIN_HISTORY_SIZE; i++)
        if (detector->register_hashes[i] == register_hash)
            return true;
    detector->register_hashes[detector->hash_count++ % TP_SPIN_HISTORY_SIZE] = register_hash;
    return false;
}
