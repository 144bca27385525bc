/* Orders, duplicates and aligns the machine blocks of one function by their counts. Any thread may
 * place the blocks of its own function. */
#ifndef TP_POSTLINK_BLOCK_PLACEMENT_H
#define TP_POSTLINK_BLOCK_PLACEMENT_H

#include "postlink/machine_function.h"
#include "summary/run/run.h"

/* The taken branches that a copy of a block must save for each of its instructions, in a function
 * that has samples. It is at least 1. */
uint64_t tp_block_placement_get_min_saved_count(struct tp_run *run);

/* Whether the block is the entry, or its count rounds to at least one execution. */
bool tp_machine_block_has_run(const struct tp_machine_function *function, uint32_t block_index);

/* Sets the results in the function's blocks, except `is_split`. Afterwards the blocks may refer to
 * `arena`. */
void tp_block_placement_plan(struct tp_arena *arena, struct tp_machine_function *function,
                             double min_saved_count);

/* The same for LLVM's estimated counts, which it corrects first. Only the results are valid
 * afterwards. Fails with TP_NO_MEMORY. */
enum tp_status tp_block_placement_compute(struct tp_machine_function *function,
                                          double min_saved_count, struct tp_error *err);

#endif
