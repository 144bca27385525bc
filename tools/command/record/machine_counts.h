/* Converts counts by address to counts by function and basic block, for a layout relink. */
#ifndef TP_TOOLS_COMMAND_RECORD_MACHINE_COUNTS_H
#define TP_TOOLS_COMMAND_RECORD_MACHINE_COUNTS_H

#include "io/profile/recording_section.h"
#include "tools/command/record/code_map.h"

/* Adds each function of `map->file` that ran to `functions`, a list of `section`. A function gets
 * counts of blocks and edges if the file's address map has it, and the section's method sees
 * branches. `events` have no caller. */
void tp_machine_counts_add(struct tp_recording_section *section,
                           struct tp_recorded_function_list *functions,
                           const struct tp_code_map *map, const struct tp_event *events,
                           size_t event_count);

#endif
