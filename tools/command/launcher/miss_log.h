/* Explains cache misses. For each compile and backend, the local cache keeps a hash of each input
 * of its latest run. After a miss, the inputs whose hashes differ go to a log, which `thinprof
 * cache misses` prints. The log never affects a build, so it ignores errors. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_MISS_LOG_H
#define TP_TOOLS_COMMAND_LAUNCHER_MISS_LOG_H

#include "tools/command/launcher/manifest.h"

#include <stdio.h>

/* Initialize the fields up to `name`. The others live in the manifest's arena. */
struct tp_miss {
    const struct tp_manifest *manifest; /* for its arena, cache and settings */
    const char *kind;                   /* "compile" or "backend" */
    const char *output;                 /* the object or the program, which identifies the job */
    const char *name;                   /* of the source or the module */
    uint32_t input_count;
    struct tp_miss_input *inputs;
};

/* `description` identifies the input, and is a noun phrase. A secondary input changes along with
 * others, so it is named only if no other has changed. */
void tp_miss_add_input(struct tp_miss *miss, const char *description, uint64_t hash);
void tp_miss_add_secondary_input(struct tp_miss *miss, const char *description, uint64_t hash);

/* Adds each query of the run that has just finished, with its result in the current profile. */
void tp_miss_add_dependencies(struct tp_miss *miss,
                              const struct tp_profile_dependencies *dependencies);

/* Logs the changed inputs, and stores all for the next miss. If none has changed, it logs
 * `default_reason`, or nothing if that is NULL. */
void tp_miss_log_changes(const struct tp_miss *miss, const char *default_reason);

/* Logs a miss that does not depend on the inputs. */
void tp_miss_log_reason(const struct tp_miss *miss, const char *reason);

void tp_miss_log_print(struct tp_arena *arena, const struct tp_cache *cache, FILE *out);
void tp_miss_log_clear(struct tp_arena *arena, const struct tp_cache *cache);

#endif
