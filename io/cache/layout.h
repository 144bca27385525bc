/* The names in a cache directory. Everything is in three subdirectories with thinprof's prefix, so
 * that eviction removes nothing else from a directory that a user names. */
#ifndef TP_IO_CACHE_LAYOUT_H
#define TP_IO_CACHE_LAYOUT_H

#include "io/cache/key.h"

#define TP_CACHE_ENTRIES_DIRECTORY "thinprof-entries"
#define TP_CACHE_FILES_DIRECTORY "thinprof-files"
#define TP_CACHE_STATE_DIRECTORY "thinprof-state"

/* The entry or file PATH is pinned while the empty file PATH.pin exists. */
#define TP_CACHE_PIN_SUFFIX ".pin"

/* The result lives as long as `arena`. */
const char *tp_cache_layout_format_entry_path(struct tp_arena *arena, const char *directory,
                                              struct tp_digest key);

#endif
