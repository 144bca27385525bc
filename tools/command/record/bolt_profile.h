/* Writes an object's machine edges in BOLT's pre-aggregated format, which `llvm-bolt --pa` reads.
 */
#ifndef TP_TOOLS_COMMAND_RECORD_BOLT_PROFILE_H
#define TP_TOOLS_COMMAND_RECORD_BOLT_PROFILE_H

#include "io/profile/recording_section.h"
#include "tools/command/record/object_file.h"

/* `object` has the edges of `file`. The text lives as long as `arena`. */
struct tp_span tp_bolt_profile_encode(struct tp_arena *arena,
                                      const struct tp_recorded_object *object,
                                      const struct tp_object_file *file);

#endif
