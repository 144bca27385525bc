/* GNU build ids, which identify a build of a program without the cost of hashing it. Any thread may
 * call these functions. */
#ifndef TP_TOOLS_PLUGIN_INTERFACE_BUILD_ID_H
#define TP_TOOLS_PLUGIN_INTERFACE_BUILD_ID_H

#include "io/base/arena.h"
#include "io/base/span.h"

/* Searches the contents of a PT_NOTE segment in this machine's byte order. The result borrows from
 * `notes`, and is empty if there is no build id. */
struct tp_span tp_build_id_find_in_notes(struct tp_span notes);

/* `id` in hexadecimal, in `arena`; NULL if it is empty. */
const char *tp_build_id_format(struct tp_arena *arena, struct tp_span id);

/* The formatted build id of the program or library that contains this code, or NULL. */
const char *tp_build_id_get_current(struct tp_arena *arena);

#endif
