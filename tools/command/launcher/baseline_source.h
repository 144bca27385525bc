/* The two sources of a baseline: a summary directory, and a name in the cache. In each function,
 * `arena` is for scratch and results, and must have the same root as the cache's. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_BASELINE_SOURCE_H
#define TP_TOOLS_COMMAND_LAUNCHER_BASELINE_SOURCE_H

#include "io/cache/cache.h"
#include "summary/store/summary_directory.h"

/* Encodes the directory's distinct prelink summaries in the format of summary/match/baseline.h.
 * Fails if a module list or a summary cannot be read. */
enum tp_status tp_baseline_source_encode(struct tp_arena *arena,
                                         const struct tp_summary_directory *directory,
                                         struct tp_span *baseline, struct tp_error *err);

/* Stores the prelink summaries of the summary directory `path` in `cache`, under `name`. */
enum tp_status tp_baseline_source_publish(struct tp_arena *arena, struct tp_cache *cache,
                                          const char *name, const char *path, struct tp_error *err);

/* Writes the summaries that were published under `name` to the summary directory `path`. */
enum tp_status tp_baseline_source_fetch(struct tp_arena *arena, struct tp_cache *cache,
                                        const char *name, const char *path, struct tp_error *err);

#endif
