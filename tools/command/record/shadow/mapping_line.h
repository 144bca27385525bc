/* Parses one line of /proc/PID/maps. */
#ifndef TP_TOOLS_COMMAND_RECORD_SHADOW_MAPPING_LINE_H
#define TP_TOOLS_COMMAND_RECORD_SHADOW_MAPPING_LINE_H

#include <stdint.h>

struct tp_mapping {
    uint64_t start, end; /* multiples of the page size, in ascending order */
    uint64_t offset, inode;
    bool is_readable, is_writable, is_executable, is_shared;
    const char *name; /* the end of the line; may be empty */
};

/* `line` has no newline, and is not modified. Returns false if it is malformed. */
bool tp_mapping_line_parse(char *line, struct tp_mapping *mapping);

#endif
