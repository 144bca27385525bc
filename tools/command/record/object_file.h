/* The parts of an ELF program or library that symbolisation reads, through libelf and libdw.
 *
 * Debug information may be in the file itself, in split DWARF files or a package, or in a separate
 * debug file that is found by build id or by .gnu_debuglink. Only local files are read. An object
 * file and everything that it returns live as long as its arena, and belong to one thread. */
#ifndef TP_TOOLS_COMMAND_RECORD_OBJECT_FILE_H
#define TP_TOOLS_COMMAND_RECORD_OBJECT_FILE_H

#include "io/base/arena.h"
#include "io/base/span.h"
#include "tools/command/record/split_dwarf.h"

struct tp_symbol {
    const char *name;
    uint64_t address, size_bytes;
};

struct tp_object_file {
    Elf *elf;
    Elf *debug_elf; /* the separate debug file, or else `elf` */
    Dwarf *dwarf;   /* NULL if there is none, or GCC wrote the separate debug file */
    struct tp_split_dwarf_reader *split_reader;
    struct tp_span bytes;                     /* of the whole of `elf` */
    const char *build_id;                     /* in hexadecimal, or NULL */
    struct tp_span probes, probe_descriptors; /* the pseudo-probe sections, or empty */
    struct tp_span address_map;               /* the basic-block address map, or empty */
    uint32_t function_count;
    struct tp_symbol *functions; /* from the symbol table, by address */
    bool has_fs_discriminators;
    bool is_x86_64;
};

/* Reads the file that `descriptor` refers to, which must stay open. `name` is the path relative to
 * which a debug file is searched. With `should_copy`, later changes to the file have no effect;
 * otherwise it is mapped. Returns NULL if the file is not ELF. */
struct tp_object_file *tp_object_file_open(struct tp_arena *arena, int descriptor, const char *name,
                                           bool should_copy);

/* The bytes from `address` to the end of its executable segment; empty if it is in none. */
struct tp_span tp_object_file_get_code(const struct tp_object_file *file, uint64_t address);

/* Converts an offset in an executable segment of the file to its virtual address. */
bool tp_object_file_find_address(const struct tp_object_file *file, uint64_t offset,
                                 uint64_t *address);

/* The function symbol that contains `address`, or NULL. */
const struct tp_symbol *tp_object_file_find_function(const struct tp_object_file *file,
                                                     uint64_t address);

/* A compile unit. `root` has the functions, and `skeleton` the line table and the address ranges;
 * they are the same DIE unless the unit is split. */
struct tp_compile_unit {
    Dwarf_CU *handle;
    Dwarf_Die skeleton, root;
    bool is_split_file_missing; /* `root` is then the skeleton too */
    uint64_t missing_base;      /* the base address of range lists, if libdw does not know it */
};

/* The address ranges of a DIE. Initialize `die`, and `missing_base` from its unit. */
struct tp_die_ranges {
    Dwarf_Die *die;
    uint64_t missing_base;
    Dwarf_Addr start, end; /* the current range */
    Dwarf_Addr base;
    ptrdiff_t offset;
};

/* Advances `unit`, which starts zeroed, to the next compile unit. Returns false after the last. */
bool tp_object_file_get_next_unit(const struct tp_object_file *file, struct tp_compile_unit *unit);

/* Advances to the first or next range. Returns false after the last. */
bool tp_die_ranges_advance(struct tp_die_ranges *ranges);

/* A string attribute, also through DW_AT_abstract_origin and DW_AT_specification, or NULL. */
const char *tp_die_get_string(Dwarf_Die *die, unsigned attribute);

/* The symbol name of a function or of an inlined instance, or NULL if it has none. */
const char *tp_die_get_function_name(Dwarf_Die *die);

/* Calls `visit` for each DW_TAG_subprogram of `unit`, including declarations. */
void tp_compile_unit_visit_functions(struct tp_compile_unit *unit,
                                     void (*visit)(void *context, Dwarf_Die *function),
                                     void *context);

/* Whether an LLVM compiler wrote `unit` for a source that a profile can optimise. */
bool tp_compile_unit_is_from_llvm(struct tp_compile_unit *unit);

#endif
