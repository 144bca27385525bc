/* Reads ELF files of any class and byte order, with libelf. A file that is not ELF, or is corrupt,
 * has no sections and no build id. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_ELF_FILE_H
#define TP_TOOLS_COMMAND_LAUNCHER_ELF_FILE_H

#include "io/base/arena.h"
#include "io/base/span.h"

/* Finds the section `name`, if the file holds its contents. `*contents` borrows from `file`. */
bool tp_elf_find_section(struct tp_span file, const char *name, struct tp_span *contents);

struct tp_archive_member {
    const char *name;
    struct tp_span contents;
};

/* The members of a regular archive, in `arena`. Their contents borrow from `file`. */
const struct tp_archive_member *tp_archive_list_members(struct tp_arena *arena, struct tp_span file,
                                                        size_t *member_count);

/* The GNU build id of a program or library for this machine, in hexadecimal; NULL if it has none.
 * The string lives in `arena`. */
const char *tp_build_id_read(struct tp_arena *arena, struct tp_span file);

#endif
