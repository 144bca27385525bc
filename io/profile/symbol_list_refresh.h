/* Refreshes a profile's symbol list, which decides whether a function without samples is cold.
 *
 * `thinprof record` lists only the functions that it never saw running, so a rarely executed one is
 * in some recordings' lists and not in others. While its samples are left out as noise, it must
 * stay listed, or its module would be rebuilt. */
#ifndef TP_IO_PROFILE_SYMBOL_LIST_REFRESH_H
#define TP_IO_PROFILE_SYMBOL_LIST_REFRESH_H

#include "io/profile/profile.h"

struct tp_refreshed_symbols {
    struct tp_span symbols; /* the new list, and the old symbols that the new profile names */
    bool has_new_symbol;    /* one that the old profile neither lists nor names */
};

/* The result lives as long as `new_version`, which must have only its own names. */
struct tp_refreshed_symbols tp_symbol_list_refresh(const struct tp_profile *old_version,
                                                   const struct tp_profile *new_version);

#endif
