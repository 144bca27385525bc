/* Prints a profile's recording section as text, one item on each line. */
#ifndef TP_TOOLS_COMMAND_REPORT_RECORDING_DUMP_H
#define TP_TOOLS_COMMAND_REPORT_RECORDING_DUMP_H

#include "io/base/file.h"

#include <stdio.h>

/* `input` is a profile. With a `symbol`, prints only the sites that have that function among their
 * frames. Adds the number of printed sites to `*site_count`. Fails with TP_NOT_FOUND if the profile
 * has no such section. */
enum tp_status tp_recording_dump(struct tp_arena *arena, FILE *out, struct tp_input input,
                                 const char *symbol, size_t *site_count, struct tp_error *err);

#endif
