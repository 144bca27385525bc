/* `thinprof distribute`: lld's DTLTO distributor. When the linker wrapper has set it up, it also
 * tells the wrapper whether the link is the same as one in process. */
#ifndef TP_TOOLS_COMMAND_BACKEND_DISTRIBUTOR_H
#define TP_TOOLS_COMMAND_BACKEND_DISTRIBUTOR_H

#include "tools/command/backend/engine.h"
#include "tools/command/launcher/options.h"

struct tp_distributor {
    struct tp_build_options build;
    struct tp_engine engine;
    const char *json_path;
    const char *outcome_directory; /* from the linker wrapper, or NULL */
    /* In place of those two, for a link with the linker plugin; else NULL. */
    const char *job_directory, *compiler;
};

enum tp_status tp_distributor_run(struct tp_arena *arena, struct tp_distributor *distributor,
                                  struct tp_error *err);

/* A distributor holds this lock until `arena` is freed, so the wrapper can wait for it to end. */
void tp_distributor_lock_directory(struct tp_arena *arena, const char *directory);

enum tp_distribution_outcome : char {
    TP_DISTRIBUTION_NONE = '0', /* lld did not start the distributor, or it was killed */
    TP_DISTRIBUTION_COMPLETE,
    /* The same, but DTLTO renamed some modules, so lld's own messages about them would differ. */
    TP_DISTRIBUTION_COMPLETE_RENAMED,
    TP_DISTRIBUTION_DECLINED,     /* the link must run in process */
    TP_DISTRIBUTION_ENGINE_FAILED /* a remote engine failed, and so the link fails */
};

/* Waits until a distributor with that `outcome_directory` has ended. For TP_DISTRIBUTION_DECLINED,
 * it sets `*reason` to a string in `arena`. */
enum tp_distribution_outcome tp_distributor_read_outcome(struct tp_arena *arena,
                                                         const char *outcome_directory,
                                                         const char **reason);

#endif
