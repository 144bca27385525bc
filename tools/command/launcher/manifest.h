/* Which part of the profile a compile or a backend depends on is known only after it has run. So,
 * as in ccache, the cache keeps a manifest for each: the profile dependencies of its latest runs,
 * with the key under which each run's result was cached. Dependencies whose queries still have the
 * same results lead to the same result. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_MANIFEST_H
#define TP_TOOLS_COMMAND_LAUNCHER_MANIFEST_H

#include "io/cache/cache.h"
#include "tools/plugin/interface/stage_inputs.h"

enum {
    TP_MANIFEST_MAX_ENTRIES = 8
};

struct tp_manifest_entry {
    struct tp_digest result_key;
    struct tp_profile_dependencies dependencies;
};

struct tp_manifest_entries {
    size_t count;
    struct tp_manifest_entry items[TP_MANIFEST_MAX_ENTRIES]; /* the latest first */
};

struct tp_span tp_manifest_encode(struct tp_arena *arena,
                                  const struct tp_manifest_entries *entries);

/* The result borrows from `bytes`, and is empty if they are corrupt. */
struct tp_manifest_entries tp_manifest_decode(struct tp_span bytes);

/* The manifest under `key` in `cache`. One thread may use it at a time. */
struct tp_manifest {
    struct tp_arena *arena;
    struct tp_cache *cache;
    const struct tp_settings *settings; /* which name the current profile and baseline */
    struct tp_digest key;
};

/* Whether the queries of `dependencies` have the same results in the current profile and baseline.
 */
bool tp_manifest_are_dependencies_current(const struct tp_manifest *manifest,
                                          const struct tp_profile_dependencies *dependencies);

/* The latest entry whose dependencies are current, or NULL. It lives as long as the arena. */
const struct tp_manifest_entry *tp_manifest_find_result(const struct tp_manifest *manifest);

/* Makes `entry` the latest, and drops the oldest if the manifest is full. */
void tp_manifest_add_result(const struct tp_manifest *manifest,
                            const struct tp_manifest_entry *entry);

#endif
