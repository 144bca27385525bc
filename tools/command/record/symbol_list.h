/* Collects the functions that never ran, for the profile's symbol list. Without that list, a build
 * cannot tell them from new functions, and optimises them for speed. */
#ifndef TP_TOOLS_COMMAND_RECORD_SYMBOL_LIST_H
#define TP_TOOLS_COMMAND_RECORD_SYMBOL_LIST_H

#include "io/profile/profile.h"
#include "tools/command/record/address_counts.h"

/* The names are borrowed from the object files. They are unsorted, and may repeat. */
struct tp_symbol_list {
    struct tp_arena *arena;
    uint32_t count;
    struct tp_span *names;
};

/* Adds the functions that LLVM compiled for `file`, except those whose own code ran. */
void tp_symbol_list_add_unexecuted(struct tp_symbol_list *list, const struct tp_object_file *file,
                                   const struct tp_address_counts *counts);

/* Makes the symbol list of `profile` the sorted union of its present one and `list`. */
void tp_symbol_list_merge_into_profile(struct tp_symbol_list *list, struct tp_profile *profile);

#endif
