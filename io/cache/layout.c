#include "io/cache/layout.h"

const char *tp_cache_layout_format_entry_path(struct tp_arena *arena, const char *directory,
                                              struct tp_digest key)
{
    const char *hex = tp_digest_format_hex(arena, key);
    return tp_arena_printf(arena, "%s/" TP_CACHE_ENTRIES_DIRECTORY "/%.2s/%s", directory, hex,
                           hex + 2);
}
