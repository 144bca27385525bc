/* Compares the output of a layout relink with its recording. */
#ifndef TP_TOOLS_COMMAND_BACKEND_LAYOUT_CHECK_H
#define TP_TOOLS_COMMAND_BACKEND_LAYOUT_CHECK_H

#include "io/base/arena.h"
#include "io/base/span.h"

/* Prints a warning if the recording is of another program, or mostly of code that has changed. Sets
 * `*encoded_result` to the tp_layout_result, which lives as long as `arena`. */
enum tp_status tp_layout_check_output(struct tp_arena *arena, const char *recording_path,
                                      const char *output_path, struct tp_span *encoded_result,
                                      struct tp_error *err);

#endif
