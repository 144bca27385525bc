/* Finds the split units that libdw 0.188 does not: those in a DWARF package, and those that
 * -gsplit-dwarf=single leaves in the object files.
 *
 * Each unit is given to libdw as an ELF file in memory, whose sections are the unit's parts of the
 * real ones. libdw cannot link it to its skeleton, so its range lists lack the skeleton's base
 * address. A reader and its units live as long as its arena, and belong to one thread. */
#ifndef TP_TOOLS_COMMAND_RECORD_SPLIT_DWARF_H
#define TP_TOOLS_COMMAND_RECORD_SPLIT_DWARF_H

#include "io/base/arena.h"

#include <elfutils/libdw.h>

struct tp_split_dwarf_reader;

/* `debug_elf` has the skeleton units of the object `name`, whose package is NAME.dwp. */
struct tp_split_dwarf_reader *tp_split_dwarf_reader_new(struct tp_arena *arena, Elf *debug_elf,
                                                        const char *name);

/* Sets `*root` to the split unit of `skeleton`, if there is one with its id. What has been found
 * once stays readable, whatever happens to its file. */
bool tp_split_dwarf_find_unit(struct tp_split_dwarf_reader *reader, Dwarf_Die *skeleton,
                              Dwarf_Die *root);

/* The name that the build gave the split unit's file; empty if it has none. */
const char *tp_skeleton_get_split_name(Dwarf_Die *skeleton);

#endif
