/* Where backends run. thinprof does not schedule remote jobs; GNU parallel or Slurm does. */
#ifndef TP_TOOLS_COMMAND_BACKEND_ENGINE_H
#define TP_TOOLS_COMMAND_BACKEND_ENGINE_H

#include "tools/command/backend/remote.h"

#include <getopt.h>

enum tp_engine_kind {
    TP_ENGINE_LOCAL,
    TP_ENGINE_PARALLEL,
    TP_ENGINE_SLURM
};

/* Initialize as `{.arguments = {.arena = arena}}`. */
struct tp_engine {
    enum tp_engine_kind kind;
    struct tp_args arguments; /* for the engine's own command */
    const char *worker;       /* thinprof's path on workers, or NULL for the same as here */
    unsigned job_count;       /* of concurrent jobs; 0 for the default */
};

enum {
    TP_OPTION_ENGINE = 0x1001
};

#define TP_ENGINE_OPTIONS                                                                          \
    {"engine", required_argument, nullptr, TP_OPTION_ENGINE},                                      \
        {"engine-arg", required_argument, nullptr, TP_OPTION_ENGINE},                              \
        {"worker", required_argument, nullptr, TP_OPTION_ENGINE},                                  \
    {                                                                                              \
        "jobs", required_argument, nullptr, TP_OPTION_ENGINE                                       \
    }

#define TP_ENGINE_OPTIONS_HELP                                                                     \
    "Where backends run:\n"                                                                        \
    "  --engine NAME             local (the default), parallel or slurm\n"                         \
    "  --engine-arg ARGUMENT     pass it to GNU parallel or srun; may be repeated\n"               \
    "  --worker PATH             thinprof on the workers; default: the same path as here\n"        \
    "  --jobs N                  run N concurrently; with parallel, on each host\n"

/* Sets the option with the long name `name`. Fails with TP_USAGE if `value` is invalid. */
enum tp_status tp_engine_set_option(struct tp_engine *engine, const char *name, const char *value,
                                    struct tp_error *err);

/* Creates the exchange of a remote engine, which is removed with the arena of `arguments`.
 * `output_path` is any output of the link. */
enum tp_status tp_engine_create_exchange(const struct tp_engine *engine, const char *output_path,
                                         struct tp_exchange *exchange, struct tp_error *err);

/* Runs the exchange's jobs on a remote engine, and waits for them. */
enum tp_status tp_engine_run_jobs(const struct tp_engine *engine,
                                  const struct tp_exchange *exchange,
                                  const struct tp_toolchain *toolchain, size_t job_count,
                                  struct tp_error *err);

#endif
