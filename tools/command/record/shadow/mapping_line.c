#include "tools/command/record/shadow/mapping_line.h"

#include "tools/command/record/shadow/protocol.h"

#include <stdlib.h>
#include <string.h>

/* START-END PERMISSIONS OFFSET DEVICE INODE NAME */
bool tp_mapping_line_parse(char *line, struct tp_mapping *mapping)
{
    mapping->start = strtoull(line, &line, 16);
    if (*line != '-')
        return false;
    mapping->end = strtoull(line + 1, &line, 16);
    if (strlen(line) < strlen(" rwxp "))
        return false;
    mapping->is_readable = line[1] == 'r';
    mapping->is_writable = line[2] == 'w';
    mapping->is_executable = line[3] == 'x';
    mapping->is_shared = line[4] == 's';
    mapping->offset = strtoull(line + strlen(" rwxp"), &line, 16);
    line += strspn(line, " ");
    mapping->inode = strtoull(line + strcspn(line, " "), &line, 10);
    mapping->name = line + strspn(line, " ");
    return mapping->start < mapping->end && (mapping->start | mapping->end) % TP_PAGE_BYTES == 0;
}
