/* ThinLTO appends a module's hash to the name of each local symbol that another module refers to,
 * so any edit of a module would change the objects of those that import from it. The backend
 * program therefore uses placeholders (see backend_messages.h), and a result keeps them until it is
 * written to the job's output. */
#ifndef TP_TOOLS_COMMAND_BACKEND_PLACEHOLDER_NAMES_H
#define TP_TOOLS_COMMAND_BACKEND_PLACEHOLDER_NAMES_H

#include "io/base/arena.h"
#include "io/base/span.h"

#include <stdint.h>

/* The real hash of each of a job's modules. */
struct tp_placeholder_table {
    struct tp_arena *arena;
    const uint64_t *hashes;
    size_t module_count;
};

/* Both return their argument if it has no placeholder, and otherwise a copy in the table's arena.
 */
struct tp_span tp_placeholders_replace_in_text(const struct tp_placeholder_table *table,
                                               struct tp_span text);

/* Replaces them in the names of symbols and sections of a 64-bit little-endian ELF object from
 * LLVM, and in the pseudo-probes' GUIDs of those names. Returns any other file unchanged. */
struct tp_span tp_placeholders_replace_in_object(const struct tp_placeholder_table *table,
                                                 struct tp_span object);

#endif
