/* Reads /proc/PID/maps: which addresses the shadow may copy, and which module each piece of code
 * belongs to. */
#ifndef TP_TOOLS_COMMAND_RECORD_SHADOW_MEMORY_MAP_H
#define TP_TOOLS_COMMAND_RECORD_SHADOW_MEMORY_MAP_H

#include "tools/command/record/shadow/code_module.h"
#include "tools/command/record/shadow/protocol.h"

#include <sys/types.h>

struct tp_memory_map {
    uint32_t region_count;
    struct tp_region *regions; /* sorted by address */
    uint64_t vdso_address;
    /* Changes when copies of pages that the shadow keeps between segments may have become invalid.
     */
    uint64_t constant_region_hash;
    bool has_recordable_code;
};

/* Reads the mappings of thread `tid` into memory from `arena`, and adds their modules to `modules`.
 * The map is empty if the thread has exited or cannot be read. */
struct tp_memory_map tp_memory_map_read(struct tp_arena *arena, struct tp_module_table *modules,
                                        pid_t tid);

#endif
