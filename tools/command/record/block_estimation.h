/* Estimates execution counts from address samples.
 *
 * A timer interrupts only a few instructions of a basic block, usually those after a slow one. All
 * of them ran equally often, so a block's samples are spread over its instructions. The result
 * still measures time and not executions, and says nothing about indirect calls. */
#ifndef TP_TOOLS_COMMAND_RECORD_BLOCK_ESTIMATION_H
#define TP_TOOLS_COMMAND_RECORD_BLOCK_ESTIMATION_H

#include "tools/command/record/address_counts.h"

/* Adds a range to `blocks` for each basic block of `file` that has `samples`, which are ranges of
 * one instruction, and a call for each direct call in it. `arena` gets only temporary allocations.
 */
void tp_block_counts_estimate(struct tp_arena *arena, const struct tp_object_file *file,
                              const struct tp_object_counts *samples,
                              struct tp_object_counts *blocks);

#endif
