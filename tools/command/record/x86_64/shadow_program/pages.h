/* Private copies of the guest's pages, at the guest's addresses.
 *
 * A page is fetched when translated code faults on it. When the next segment starts, each copy that
 * may have changed is either read again or unmapped, so a segment never sees older contents. */
#ifndef TP_TOOLS_COMMAND_RECORD_X86_64_SHADOW_PROGRAM_PAGES_H
#define TP_TOOLS_COMMAND_RECORD_X86_64_SHADOW_PROGRAM_PAGES_H

#include "tools/command/record/shadow/protocol.h"

enum tp_fetch_result {
    TP_FETCH_DONE,
    TP_FETCH_UNREADABLE,
    TP_FETCH_MEMORY_FULL,
};

/* `memory_fd` is the guest's /proc/PID/mem. */
void tp_pages_start_segment(int memory_fd);

/* Maps the page of `address`, which is in `region`, and possibly its neighbors. The contents of a
 * TP_REGION_CLOCK page must be in the transfer buffer. */
enum tp_fetch_result tp_pages_fetch(int memory_fd, const struct tp_region *region,
                                    uint64_t address);

#endif
