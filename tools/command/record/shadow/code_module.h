/* The unit of translation. A module is an executable file, the vDSO, or an aligned range of
 * addresses that holds generated code. Code is identified by its offset in a module, so all
 * processes and load addresses share translations and counters. A table and its modules live as
 * long as its arena. */
#ifndef TP_TOOLS_COMMAND_RECORD_SHADOW_CODE_MODULE_H
#define TP_TOOLS_COMMAND_RECORD_SHADOW_CODE_MODULE_H

#include "io/base/map.h"

struct tp_object_set;

struct tp_file_range {
    uint64_t offset, size, address;
};

struct tp_code_module {
    uint32_t index;
    bool is_generated;
    /* The rest is set only for a recordable object. */
    const char *object_path;
    uint32_t segment_count, plt_count;
    struct tp_file_range *segments, *plts;
    /* The addresses of memcpy, memmove and memset, and of the GOT slots that point to them. */
    struct tp_map memory_functions;
};

struct tp_module_table {
    struct tp_arena *arena;
    struct tp_object_set *objects;
    uint32_t module_count;
    struct tp_code_module **modules;
    struct tp_map module_indexes; /* by identity */
};

/* Returns the module with this `identity`, a hash that determines its code; NULL if there is none.
 */
struct tp_code_module *tp_module_table_find(const struct tp_module_table *table, uint64_t identity);

/* Adds a module that is not recordable. Returns NULL if the table is full. */
struct tp_code_module *tp_module_table_add(struct tp_module_table *table, uint64_t identity);

/* Makes `module` recordable if the object `name`, which can be opened at `open_path`, is. */
void tp_code_module_open(struct tp_module_table *table, struct tp_code_module *module,
                         const char *name, const char *open_path);

/* The ELF virtual address of a file offset in a recordable module. */
uint64_t tp_code_module_get_address(const struct tp_code_module *module, uint32_t offset);

bool tp_code_module_is_in_plt(const struct tp_code_module *module, uint32_t offset);

/* Whether the address `displacement` bytes from the code at `offset` is in `memory_functions`. */
bool tp_code_module_is_memory_function(const struct tp_code_module *module, uint32_t offset,
                                       int64_t displacement);

#endif
