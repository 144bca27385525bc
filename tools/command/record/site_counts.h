/* Fills the recording section from the events that LLVM's format has no place for. */
#ifndef TP_TOOLS_COMMAND_RECORD_SITE_COUNTS_H
#define TP_TOOLS_COMMAND_RECORD_SITE_COUNTS_H

#include "io/profile/recording_section.h"
#include "tools/command/record/code_map.h"

/* Adds the site counts of `events`, which all have the same `caller`.
 * Sites without a location, or with more than TP_MAX_SITE_FRAMES frames, are left out. */
void tp_site_counts_add(struct tp_recording_section *section, const struct tp_code_map *map,
                        const struct tp_event *events, size_t event_count);

/* Adds and returns the object `name`, with the machine edges among `events` if it has a build id.
 */
struct tp_recorded_object *tp_machine_edges_add(struct tp_recording_section *section,
                                                const char *name, const char *build_id,
                                                const struct tp_event *events, size_t event_count);

#endif
