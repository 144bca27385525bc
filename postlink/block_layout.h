/* Places the machine blocks of one function by the counts of a recording, and decides which of them
 * to move to a cold section. Any thread may call it for its own function. */
#ifndef TP_POSTLINK_BLOCK_LAYOUT_H
#define TP_POSTLINK_BLOCK_LAYOUT_H

#include "io/base/error.h"
#include "io/base/span.h"
#include "postlink/machine_function.h"

/* Sets the results in the function's blocks, which are all that is valid in them afterwards. Their
 * counts are ignored. `records` is an encoded tp_recorded_function_list. Fails with TP_NOT_FOUND if
 * no record has `code_hash`, or with TP_NO_MEMORY. */
enum tp_status tp_block_layout_compute(struct tp_machine_function *function, uint32_t code_hash,
                                       struct tp_span records, struct tp_error *err);

#endif
